"""The Python client. It needs only grpcio and protobuf."""

from .access import AsyncClient
from .admin import AsyncAdminClient
from .errors import KenwardError
from .pages import Page, agent_tag, local_path, opening_page, renewal_headers, renewal_page
from .values import (
    ApiKey,
    Browser,
    DeadLetter,
    Decision,
    Effect,
    EnrolmentCode,
    Grant,
    Login,
    NewApiKey,
    OwnBrowsers,
    PolicyText,
    Resource,
    Session,
    Standing,
    Subject,
    Ticket,
    Trust,
    Visit,
    Write,
)

__all__ = [
    "ApiKey",
    "AsyncAdminClient",
    "AsyncClient",
    "Browser",
    "DeadLetter",
    "Decision",
    "Effect",
    "EnrolmentCode",
    "Grant",
    "KenwardError",
    "Login",
    "NewApiKey",
    "OwnBrowsers",
    "Page",
    "PolicyText",
    "Resource",
    "Session",
    "Standing",
    "Subject",
    "Ticket",
    "Trust",
    "Visit",
    "Write",
    "agent_tag",
    "local_path",
    "opening_page",
    "renewal_headers",
    "renewal_page",
]
