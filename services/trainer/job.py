"""What a trainer and its worker say to each other: a line of JSON a message, over the worker's standard streams.

The trainer sends a Job, a line for each example and profile, and an empty line. The worker sends Reports.
"""

from pydantic import BaseModel, ConfigDict

from .outcomes import Outcome


class _Line(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    def to_line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Job(_Line):
    network: str
    seed: int
    accept_disputed: bool
    device: str
    false_match_budget: float
    crowd_subjects: int
    serving_file: bytes = b""
    serving_checksum: str = ""


class ExampleLine(_Line):
    pseudonym: str
    time_ms: int
    browser_id: str = ""
    capture: bytes = b""
    # In place of those two.
    input: str = ""
    profile: bytes = b""


class Report(_Line):
    """The last one has an outcome other than `running`, and with `published`, the model that may be."""

    outcome: Outcome
    message: str = ""
    share: float = 0
    file: bytes = b""
