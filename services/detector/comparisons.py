"""The matcher's result, as it travels."""

from ..learning.matcher import MODEL_VERSION, Comparison
from ..v1 import detector_pb2 as wire
from ..v1.types_pb2 import Evidence


def to_wire(browser_id: str, comparison: Comparison) -> wire.Comparison:
    return wire.Comparison(
        browser_id=browser_id,
        likeness=wire.Likeness.Value(f"LIKENESS_{comparison.likeness.name}"),
        score=comparison.score,
        evidence=[Evidence(attribute=one.attribute, level=one.level, bits=one.bits) for one in comparison.evidence],
        summary=comparison.summary,
        model_version=MODEL_VERSION,
    )
