"""What an app's backend calls: decisions and sessions."""

from functools import cached_property

from . import calls
from .connection import AsyncConnection, BlockingConnection, asynchronous, blocking
from .folding import Folder
from .values import Decision, Resource, Visit


class AsyncClient(AsyncConnection):
    """Every method raises `KenwardError` when it has no answer. A refusal is a `Decision`, not an error."""

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self)

    async def check(self, visit: Visit, action: str, resource: Resource, *, at_least_revision: int = 0) -> Decision:
        """May this session do this to that resource? Checks that are made at once share one stream."""
        return await self._folder.check(calls.check(visit, action, resource, at_least_revision=at_least_revision))

    check_batch = asynchronous(calls.check_batch)
    filter = asynchronous(calls.filter)
    create_label = asynchronous(calls.create_label)
    start_session = asynchronous(calls.start_session)
    end_session = asynchronous(calls.end_session)
    get_session = asynchronous(calls.get_session)
    list_own_browsers = asynchronous(calls.list_own_browsers)
    revoke_own_browser = asynchronous(calls.revoke_own_browser)


class Client(BlockingConnection):
    """The same for code that is not async. Threads may share one."""

    check = blocking(calls.check)
    check_batch = blocking(calls.check_batch)
    filter = blocking(calls.filter)
    create_label = blocking(calls.create_label)
    start_session = blocking(calls.start_session)
    end_session = blocking(calls.end_session)
    get_session = blocking(calls.get_session)
    list_own_browsers = blocking(calls.list_own_browsers)
    revoke_own_browser = blocking(calls.revoke_own_browser)
