"""The parts of a running policy replica, as its calls and jobs see them."""

from dataclasses import dataclass

from ..common.runtime import Runtime
from ..common.store import Database
from .audit.lookup import AuditReader
from .audit.outbox import Outbox
from .audit.sealing import Sealer
from .root_secret import RootSecret
from .sessions.codes import Codes
from .sessions.lifetimes import Lifetimes
from .sessions.recognition import Recogniser
from .sessions.tokens import Signer
from .state.replica import Replica
from .state.writer import Writer


@dataclass(frozen=True)
class Parts:
    runtime: Runtime
    database: Database
    secret: RootSecret
    replica: Replica
    writer: Writer
    outbox: Outbox
    sealer: Sealer
    audit: AuditReader
    signer: Signer
    codes: Codes
    lifetimes: Lifetimes
    recogniser: Recogniser
