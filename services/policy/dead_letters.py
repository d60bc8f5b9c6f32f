"""Keeps the messages that consumers set aside, for an operator to read and replay."""

import hashlib
from collections.abc import Sequence

import sqlalchemy as sa
from google.protobuf.message import DecodeError

from ..common.bus import Message, Topic
from ..common.clock import DAY
from ..common.errors import Cause, Refusal
from ..common.verdicts import is_id
from ..v1.events_pb2 import DeadLetter
from .parts import Parts
from .tables import dead_letters, erasures

_PAGE_BYTES = 2_000_000

OF_THE_ERASED = sa.exists().where(erasures.c.pseudonym == dead_letters.c.key)


async def store_dead_letters(parts: Parts, messages: Sequence[Message]) -> None:
    """Handles the topic `dead_letters`. A message that is set aside twice is kept once."""
    rows = []
    for message in messages:
        try:
            letter = DeadLetter.FromString(message.value)
        except DecodeError as error:
            letter = DeadLetter(
                topic=Topic.DEAD_LETTERS,
                key=message.key,
                value=message.value,
                cause=str(error),
                time_ms=parts.runtime.clock(),
            )
        if not 0 < letter.time_ms < parts.runtime.clock() + DAY:
            letter.time_ms = parts.runtime.clock()
        letter_id = hashlib.sha256(f"{letter.topic} {letter.group} ".encode() + letter.value).hexdigest()[:16]
        key = letter.key if is_id(letter.key) else ""
        rows.append({"id": letter_id, "key": key, "time_ms": letter.time_ms, "letter": letter.SerializeToString()})
    async with parts.database.write() as connection:
        await connection.execute(parts.database.upsert(dead_letters, if_greater="time_ms"), rows)
        await connection.execute(
            sa.delete(dead_letters).where(OF_THE_ERASED, dead_letters.c.id.in_([row["id"] for row in rows]))
        )


async def dead_letters_after(parts: Parts, after_id: str) -> dict[str, DeadLetter]:
    page, size = {}, 0
    query = sa.select(dead_letters).where(dead_letters.c.id > after_id).order_by(dead_letters.c.id).limit(100)
    for row in await parts.database.rows(query):
        page[row.id] = DeadLetter.FromString(row.letter)
        if (size := size + len(row.letter)) > _PAGE_BYTES:
            break
    return page


async def replay_dead_letter(parts: Parts, letter_id: str, actor: str) -> int:
    this_one = dead_letters.c.id == letter_id
    rows = await parts.database.rows(sa.select(dead_letters).where(this_one))
    if not rows:
        raise Refusal(Cause.NOT_FOUND, f"there is no dead letter {letter_id}")
    letter = DeadLetter.FromString(rows[0].letter)
    if letter.topic not in set(Topic):
        raise Refusal(Cause.INVALID_ARGUMENT, f"dead letter {letter_id} is from no topic of Kenward's")
    await parts.runtime.bus.publish(Topic(letter.topic), [Message(letter.key, letter.value)])
    async with parts.writer.write(actor) as write:
        # If it has been set aside again already, its time has moved, and it stays.
        await write.connection.execute(
            sa.delete(dead_letters).where(this_one, dead_letters.c.time_ms == rows[0].time_ms)
        )
        write.audit("replay_dead_letter", id=letter_id, topic=letter.topic)
    return write.revision
