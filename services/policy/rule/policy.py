"""A policy, once its file has been read and found valid."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...common.labels import Label, Lattice
from ...common.verdicts import LOWERING_BY_DEFAULT
from .routes import Route
from .terms import Trust


@dataclass(frozen=True, slots=True)
class Identity:
    clearance: Label
    permissions: Mapping[str, frozenset[str]]  # actions by resource type


@dataclass(frozen=True, slots=True)
class Oidc:
    issuer: str
    audience: str
    groups: Mapping[str, tuple[str, ...]]  # identities by group
    strong_acr: frozenset[str]
    strong_amr: frozenset[str]
    jwks_uri: str = ""
    subject_claim: str = "sub"
    groups_claim: str = "groups"
    sign_in: str = "/oauth2/start"


@dataclass(frozen=True, slots=True)
class Policy:
    """The defaults permit nothing."""

    lattice: Lattice = field(default_factory=lambda: Lattice((), ()))
    actions: frozenset[str] = frozenset()
    altering: frozenset[str] = frozenset()
    identities: Mapping[str, Identity] = field(default_factory=dict)
    ceilings: Mapping[Trust, Label | None] = field(default_factory=dict)
    fresh_seconds: Mapping[int, int] = field(default_factory=dict)  # for every level that has a bound
    labels_from_app: frozenset[str] = frozenset()
    no_write_down: bool = False
    verdicts: frozenset[str] = LOWERING_BY_DEFAULT  # the kinds that lower a browser
    shadow: frozenset[str] = frozenset()  # apps
    routes: tuple[Route, ...] = ()
    oidc: Oidc | None = None

    @property
    def strictest_fresh_seconds(self) -> int | None:
        return min(self.fresh_seconds.values(), default=None)
