"""Puts the console together."""

from contextlib import AbstractAsyncContextManager

from starlette.routing import Router

from ...common.callers import Authenticate
from ...common.http_server import serving_http
from ..api.admin import AdminApi
from ..api.models import ModelApi
from ..parts import Parts


def serving_console(
    parts: Parts, authenticate: Authenticate, admin: AdminApi, models: ModelApi
) -> AbstractAsyncContextManager[int]:
    settings = parts.runtime.settings
    return serving_http(Router([]), settings.host, settings.console_port, settings)
