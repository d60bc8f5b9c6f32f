"""The kinds of verdict, which the detector finds and the policy file chooses among."""

import re
from enum import StrEnum


class Kind(StrEnum):
    COPIED_PROFILE = "copied_profile"
    SPOOFED = "spoofed"
    TAMPERING = "tampering"
    MANY_ACCOUNTS = "many_accounts"
    AUTOMATION = "automation"
    BEHAVIOUR = "behaviour"
    ABNORMAL_ACCESS = "abnormal_access"


# Automation is left out so that a site's own browser tests keep working.
LOWERING_BY_DEFAULT = frozenset(Kind) - {Kind.AUTOMATION}

# Of a pseudonym, or a browser.
is_id = re.compile(r"[A-Za-z0-9_-]{1,64}").fullmatch
