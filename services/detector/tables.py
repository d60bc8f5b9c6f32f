"""The detector's tables. common/migrations creates them."""

import sqlalchemy as sa

from ..common.tables import Bytes, Flag, Number, Text, table

metadata = sa.MetaData()

# Each enrolled browser's latest accepted capture, and that of its step-up (empty until it arrives). A removed
# browser keeps its row with both empty, so that an earlier change which comes again cannot bring it back.
fingerprints = table(
    metadata,
    "fingerprints",
    "pseudonym browser_id",
    pseudonym=Text,
    browser_id=Text,
    revision=Number,
    step_up_revision=Number,
    capture=Bytes,
    step_up_capture=Bytes,
)

# `waiting`: it arrived before the step-up that it has to be compared with.
observations = table(
    metadata,
    "observations",
    "id",
    id=Text,
    pseudonym=Text,
    browser_id=Text,
    session_id=Text,
    step_up_revision=Number,
    received_ms=Number,
    capture=Bytes,
    waiting=Flag,
)
sa.Index("observations_by_subject", observations.c.pseudonym, observations.c.waiting)
sa.Index("observations_by_time", observations.c.received_ms)
