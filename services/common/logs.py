"""JSON lines on standard error. Log ids and causes: never a secret, a token or a fingerprint."""

import logging

import structlog
from structlog.typing import Processor

from .errors import Cause, Refusal

log = structlog.get_logger(__name__)


def configure_logs(level: str) -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *shared,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared)
    )
    # Libraries stay at warnings: below that, some of them log the values that they send.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("kenward").setLevel(level.upper())


def as_refusal(error: Exception, call: str) -> Refusal:
    """What to tell a caller. The details of an unforeseen error go to the log alone."""
    if isinstance(error, Refusal):
        return error
    log.error("request failed", call=call, exc_info=error)
    return Refusal(Cause.INTERNAL, "Kenward failed; its log says why")
