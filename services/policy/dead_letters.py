"""Keeps the messages that consumers set aside, for an operator to read and replay."""

import hashlib
from collections.abc import Sequence

from ..common.bus import Message
from ..common.store import Database
from ..v1.events_pb2 import DeadLetter
from .tables import dead_letters


async def store_dead_letters(database: Database, messages: Sequence[Message]) -> None:
    """Handles the topic `dead_letters`. A message that is set aside twice is kept once."""
    rows = []
    for message in messages:
        letter = DeadLetter.FromString(message.value)
        letter_id = hashlib.sha256(f"{letter.topic} {letter.group} ".encode() + letter.value).hexdigest()[:16]
        rows.append({"id": letter_id, "time_ms": letter.time_ms, "letter": message.value})
    async with database.write() as connection:
        await connection.execute(database.insert_new(dead_letters), rows)
