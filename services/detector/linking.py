"""Gives each key the id of the browser behind it, across all subjects. A link never raises anyone's trust."""

import zlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from ..common.clock import DAY
from ..common.proofs import digest
from ..common.store import Database
from ..learning.buckets import buckets_of
from ..learning.captures import Fingerprint, pack, unpack
from ..learning.matcher import Likeness, compare
from ..learning.scoring import Weights
from .tables import BUCKETS, linked_keys, links

# A bucket with this many links says too little to be worth comparing with, whatever the population.
FULL = 6

_KNOWN = sa.select(linked_keys).where(linked_keys.c.browser_id.in_(sa.bindparam("browser_ids", expanding=True)))
_CANDIDATES = sa.union_all(
    *(
        sa.select(sa.literal_column(str(number)).label("bucket"), links.c.id, links.c.seen_ms, links.c.fingerprint)
        .where(links.c[name] == sa.bindparam(name))
        .limit(sa.literal_column(str(FULL)))
        .subquery()
        .select()
        for number, name in enumerate(BUCKETS)
    )
)


class Linker:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._put_link = database.upsert(links)
        self._put_key = database.upsert(linked_keys)
        self._add_key = database.insert_new(linked_keys).returning(linked_keys.c.link_id)

    async def link(
        self, shown: Mapping[str, Fingerprint], weights: Weights, now: int, accepted: bool = False
    ) -> dict[str, str]:
        """By key. A key keeps its link for good, so a repeat changes nothing. `accepted`: policy trusts these."""
        known = {row.browser_id: row for row in await self._database.rows(_KNOWN, {"browser_ids": list(shown)})}
        found = {}
        for browser_id, fingerprint in shown.items():
            row = known.get(browser_id)
            found[browser_id] = row.link_id if row else await self._add(browser_id, fingerprint, weights, now)
            if row and (accepted or row.digest != zlib.crc32(pack(fingerprint)) or row.seen_ms < now - DAY):
                await self._follow(
                    browser_id, link_row(row.link_id, fingerprint, now, browser_id), fingerprint, accepted
                )
        return found

    async def _follow(self, browser_id: str, link: Mapping[str, Any], shown: Fingerprint, accepted: bool) -> None:
        """Anyone can join a link by showing its fingerprint, so only a trusted key may move it far."""
        async with self._database.write() as connection:
            await connection.execute(self._put_key, _key_row(browser_id, link))
            stored = (
                None if accepted else await connection.scalar(sa.select(links.c.fingerprint).filter_by(id=link["id"]))
            )
            if stored is None or compare(unpack(stored), shown).likeness is Likeness.MATCH:
                await connection.execute(self._put_link, link)

    async def _add(self, browser_id: str, fingerprint: Fingerprint, weights: Weights, now: int) -> str:
        link = link_row(digest(browser_id.encode()), fingerprint, now, browser_id)
        async with self._database.write() as connection:
            # Only fingerprints in one widest bucket can find each other, so detectors wait on each other only there.
            await self._database.take_turn(connection, f"link {link[BUCKETS[-1]]}")
            link["id"] = await _find(connection, link, fingerprint, weights) or link["id"]
            if await connection.scalar(self._add_key, _key_row(browser_id, link)):
                await connection.execute(self._put_link, link)
                return str(link["id"])
            return str((await connection.execute(_KNOWN, {"browser_ids": [browser_id]})).one().link_id)


def link_row(link_id: str, fingerprint: Fingerprint, now: int, shown_by: str = "") -> dict[str, Any]:
    buckets = dict(zip(BUCKETS, buckets_of(fingerprint), strict=True))
    return {"id": link_id, "seen_ms": now, "shown_by": shown_by, "fingerprint": pack(fingerprint), **buckets}


def _key_row(browser_id: str, link: Mapping[str, Any]) -> dict[str, Any]:
    shown = zlib.crc32(link["fingerprint"])
    return {"browser_id": browser_id, "link_id": link["id"], "seen_ms": link["seen_ms"], "digest": shown}


async def _find(
    connection: AsyncConnection, link: Mapping[str, Any], shown: Fingerprint, weights: Weights
) -> str | None:
    buckets = defaultdict(list)
    for row in await connection.execute(_CANDIDATES, {name: link[name] for name in BUCKETS}):
        buckets[row.bucket].append(row)
    scores = []
    for row in {row.id: row for rows in buckets.values() if len(rows) < FULL for row in rows}.values():
        comparison = compare(unpack(row.fingerprint), shown, weights, (link["seen_ms"] - row.seen_ms) / DAY)
        if comparison.likeness is Likeness.MATCH:
            scores.append((comparison.score, row.seen_ms, row.id))
    # Among equals the latest, so that a browser which has come to have two links settles on one.
    return max(scores)[-1] if scores else None
