"""Clears away what has run out, and rotates the token key. Any number of replicas may do it at once."""

from ..common.clock import DAY, HOUR, MINUTE
from .dead_letters import OF_THE_ERASED
from .parts import Parts
from .sessions.revocation import end_session
from .sessions.tokens import rotate_key
from .tables import change_log, codes, dead_letters, spent

_ROTATE_MS = DAY
# Observations that still wait on the bus need the key that signed their pass.
_KEEP_KEYS_MS = 30 * DAY
# A replica that is further behind loads a snapshot.
_KEEP_CHANGES_MS = HOUR
_KEEP_DEAD_LETTERS_MS = 30 * DAY
_MOST_AT_ONCE = 5000


async def keep_house(parts: Parts) -> None:
    async with parts.writer.write("kenward") as write:
        state, now = write.state, write.now
        # The minute leaves time for activity that another replica has yet to save.
        expired = [one for one in state.sessions.values() if not parts.lifetimes.is_live(one, now - MINUTE)]
        for session in expired[:_MOST_AT_ONCE]:
            end_session(write, session, "expired")
        if all(now - key.create_ms >= _ROTATE_MS for key in state.token_keys.values()):
            rotate_key(write)
        for key in sorted(state.token_keys.values(), key=lambda key: key.id)[:-1]:
            if now - key.create_ms >= _KEEP_KEYS_MS:
                write.remove(key)
    for time, kept_ms in (
        (spent.c.expire_ms, 0),
        (codes.c.expire_ms, 0),
        (change_log.c.time_ms, _KEEP_CHANGES_MS),
        (dead_letters.c.time_ms, _KEEP_DEAD_LETTERS_MS),
    ):
        await parts.database.delete(time.table, time < now - kept_ms)
    # One that was being stored while its subject was erased.
    await parts.database.delete(dead_letters, OF_THE_ERASED)
