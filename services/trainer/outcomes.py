"""How a training run can end."""

from enum import StrEnum


class Outcome(StrEnum):
    RUNNING = "running"
    PUBLISHED = "published"
    GATE_FAILED = "gate_failed"
    TOO_FEW_EXAMPLES = "too_few_examples"
    ONE_CLASS = "one_class"
    DIVERGED = "diverged"
    FAILED = "failed"


class CannotTrain(Exception):
    """The run ends with no model. The message is one line, for the operator."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome
