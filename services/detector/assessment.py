"""What the detector concludes from one fingerprint."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..common.verdicts import Kind
from ..learning.classifier import Classification
from ..learning.matcher import Comparison
from ..v1 import detector_pb2 as wire
from ..v1.types_pb2 import Evidence


class Finding(NamedTuple):
    kind: Kind
    name: str
    summary: str
    # The browser showed it at its step-up too, so it is not held against it, or its owner could never get in.
    accepted: bool = False


@dataclass(frozen=True)
class Assessment:
    # By browser, best first.
    comparisons: Mapping[str, Comparison]
    findings: list[Finding]
    classification: Classification
    link_id: str
    model_version: str

    def to_wire(self) -> wire.Assessment:
        found = self.classification
        return wire.Assessment(
            comparisons=[_comparison(browser_id, one) for browser_id, one in self.comparisons.items()],
            findings=[wire.Finding(**one._asdict()) for one in self.findings],
            classification=wire.Classification(
                claimed_family=found.claim.family,
                claimed_engine=found.claim.engine,
                detected_family=found.family,
                detected_engine=found.engine,
                confidence=found.confidence,
                genuine=found.genuine,
                spoofed=found.spoofed,
            ),
            link_id=self.link_id,
            model_version=self.model_version,
        )


def _comparison(browser_id: str, comparison: Comparison) -> wire.Comparison:
    return wire.Comparison(
        browser_id=browser_id,
        likeness=wire.Likeness.Value(f"LIKENESS_{comparison.likeness.name}"),
        score=comparison.score,
        evidence=[Evidence(**one._asdict()) for one in comparison.evidence],
        summary=comparison.summary,
    )
