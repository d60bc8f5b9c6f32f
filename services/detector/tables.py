"""The detector's tables. common/migrations creates them."""

import sqlalchemy as sa

from ..common.tables import Bytes, Flag, Number, Text, table
from ..learning.buckets import BUCKET_COUNT

metadata = sa.MetaData()

# Each enrolled browser's latest accepted captures, and that of its step-up. A removed browser keeps one row with an
# empty capture, so that an earlier change which comes again cannot bring it back.
fingerprints = table(
    metadata,
    "fingerprints",
    "pseudonym browser_id revision step_up_revision",
    pseudonym=Text,
    browser_id=Text,
    revision=Number,
    step_up_revision=Number,
    time_ms=Number,
    machine=Number,
    capture=Bytes,
)
sa.Index("fingerprints_by_browser", fingerprints.c.browser_id)
sa.Index("fingerprints_by_machine", fingerprints.c.machine, fingerprints.c.pseudonym)

# `waiting`: it arrived before the step-up that it has to be compared with.
observations = table(
    metadata,
    "observations",
    "id",
    id=Text,
    pseudonym=Text,
    browser_id=Text,
    link_id=Text,
    session_id=Text,
    step_up_revision=Number,
    received_ms=Number,
    capture=Bytes,
    waiting=Flag,
)
sa.Index("observations_by_subject", observations.c.pseudonym, observations.c.waiting)
sa.Index("observations_by_time", observations.c.received_ms)

# A browser across keys and subjects, with its latest fingerprint, packed, and the key that showed it.
# Its id is a hash of its first key's.
BUCKETS = [f"bucket_{number}" for number in range(BUCKET_COUNT)]
links = table(
    metadata, "links", "id", id=Text, seen_ms=Number, shown_by=Text, fingerprint=Bytes, **dict.fromkeys(BUCKETS, Number)
)
for column in ("seen_ms", *BUCKETS):
    sa.Index(f"links_by_{column}", links.c[column])

# `digest` is of the fingerprint that the key last showed.
linked_keys = table(metadata, "linked_keys", "browser_id", browser_id=Text, link_id=Text, seen_ms=Number, digest=Number)
sa.Index("linked_keys_by_link", linked_keys.c.link_id)
sa.Index("linked_keys_by_time", linked_keys.c.seen_ms)

# A key that has had a session of a subject who has not enrolled it.
attempts = table(
    metadata, "attempts", "browser_id pseudonym", browser_id=Text, pseudonym=Text, link_id=Text, time_ms=Number
)
sa.Index("attempts_by_link", attempts.c.link_id, attempts.c.time_ms)
sa.Index("attempts_by_time", attempts.c.time_ms)
sa.Index("attempts_by_subject", attempts.c.pseudonym)

erasures = table(metadata, "detector_erasures", "pseudonym", pseudonym=Text, time_ms=Number)

# What is known of a subject's behaviour, by learning/behaviour/following.py's names. `stamp` is new at every write.
profiles = table(
    metadata, "profiles", "pseudonym name", pseudonym=Text, name=Text, stamp=Number, time_ms=Number, state=Bytes
)
sa.Index("profiles_by_time", profiles.c.name, profiles.c.time_ms)
# behaviour/standing.py says what the columns mean.
watches = table(
    metadata,
    "watches",
    "pseudonym browser",
    pseudonym=Text,
    browser=Text,
    step_up_ms=Number,
    time_ms=Number,
    alarm_ms=Number,
    alarm=Text,
    verdict=Bytes,
    state=Bytes,
)
# So that nothing which comes again is learned twice, or taken for a replay.
windows_seen = table(metadata, "windows_seen", "id", id=Text, pseudonym=Text, received_ms=Number)
sa.Index("windows_seen_by_subject", windows_seen.c.pseudonym, windows_seen.c.received_ms)
sa.Index("windows_seen_by_time", windows_seen.c.received_ms)
decisions_seen = table(metadata, "decisions_seen", "writer", writer=Text, sequence=Number, time_ms=Number)
