"""Sets a fingerprint against an enrolled browser's: the matcher's result, narrowed by the classifier's."""

from collections.abc import Sequence

from ..common.metrics import Metrics
from ..common.verdicts import VERDICTS
from ..learning.captures import Fingerprint
from ..learning.classifier import Classification
from ..learning.matcher import MODEL_VERSION, Comparison, Likeness, compare
from ..v1 import detector_pb2 as wire
from ..v1.types_pb2 import Evidence
from .batcher import Batcher


class Comparer:
    def __init__(self, batcher: Batcher, metrics: Metrics) -> None:
        self._batcher = batcher
        self._metrics = metrics

    @property
    def version(self) -> str:
        return _both_versions(self._batcher.classifier.version)

    async def compare(
        self, pairs: Sequence[tuple[str, Fingerprint, Fingerprint]], only_verdicts: bool = False
    ) -> list[wire.Comparison | None]:
        """Takes browsers' ids, accepted fingerprints and shown ones. With `only_verdicts`, the rest give None."""
        if not pairs:
            return []
        version, results = await self._batcher.classify([one for _, *both in pairs for one in both])
        comparisons: list[wire.Comparison | None] = []
        for (browser_id, older, newer), accepted, shown in zip(pairs, results[::2], results[1::2], strict=True):
            comparison = compare(older, newer)
            likeness, summary = _narrowed(comparison, accepted, shown)
            self._metrics.comparisons.labels(wire.Likeness.Name(likeness).removeprefix("LIKENESS_").lower()).inc()
            if only_verdicts and likeness not in VERDICTS:
                comparisons.append(None)
                continue
            evidence = [
                Evidence(attribute=one.attribute, level=one.level, bits=one.bits) for one in comparison.evidence
            ]
            comparisons.append(
                wire.Comparison(
                    browser_id=browser_id,
                    likeness=likeness,
                    score=comparison.score,
                    evidence=evidence,
                    summary=summary,
                    model_version=_both_versions(version),
                    classification=_on_the_wire(shown),
                )
            )
        return comparisons


def _narrowed(
    comparison: Comparison, accepted: Classification, shown: Classification
) -> tuple[wire.Likeness.ValueType, str]:
    """What a step-up has accepted is not held against a browser again, or its owner could never get in."""
    same_disguise = accepted.disputed and (accepted.claim.engine, accepted.engine) == (shown.claim.engine, shown.engine)
    if shown.spoofed and not same_disguise and comparison.likeness is not Likeness.CONTRADICTION:
        claimed = f"{shown.claim.family} on {shown.claim.engine}"
        return wire.LIKENESS_SPOOFED, f"This browser says that it is {claimed}, but its engine is {shown.engine}."
    if comparison.likeness is Likeness.PLAUSIBLE and accepted.genuine and not shown.genuine:
        return wire.LIKENESS_WITHHELD, "This browser cannot be recognised: its attributes do not belong together."
    return wire.Likeness.Value(f"LIKENESS_{comparison.likeness.name}"), comparison.summary


def _on_the_wire(found: Classification) -> wire.Classification:
    return wire.Classification(
        claimed_family=found.claim.family,
        claimed_engine=found.claim.engine,
        detected_family=found.family,
        detected_engine=found.engine,
        confidence=found.confidence,
        genuine=found.genuine,
        spoofed=found.spoofed,
    )


def _both_versions(classifier: str) -> str:
    return f"{MODEL_VERSION}+{classifier}"
