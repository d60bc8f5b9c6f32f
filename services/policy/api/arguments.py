"""Checks on the names and labels that callers send to be stored."""

import re

from ...common.errors import Cause, Refusal
from ...common.labels import Label, LabelError
from ...v1.types_pb2 import Grant, Resource
from ..rule.policy import Policy
from ..state.records import StoredLabel

MOST_AT_ONCE = 10_000

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LONGEST_NAME = 512  # bytes; two of them still fit a PostgreSQL index entry


def invalid(message: str) -> Refusal:
    return Refusal(Cause.INVALID_ARGUMENT, message)


def checked_name(value: str, what: str) -> str:
    if not value:
        raise invalid(f"{what} is empty")
    if len(value.encode()) > _LONGEST_NAME:
        raise invalid(f"{what} is over {_LONGEST_NAME} bytes")
    if _CONTROL.search(value):
        raise invalid(f"{what} holds a control character")
    return value


def checked_label(policy: Policy, text: str, what: str) -> Label:
    try:
        return policy.lattice.find(text) or policy.lattice.parse(text)
    except LabelError as error:
        raise invalid(f'{what} is "{text[:256]}"; {error}') from None


def checked_identity(policy: Policy, name: str) -> str:
    if name not in policy.identities:
        raise invalid(f'the policy has no identity "{name[:256]}"; it has {", ".join(policy.identities) or "none"}')
    return name


def checked_grant(policy: Policy, subject: str, grant: Grant) -> tuple[str, str, str | None]:
    name, identity = checked_name(subject, "subject"), checked_identity(policy, grant.identity)
    return name, identity, checked_label(policy, grant.clearance, "clearance").text if grant.clearance else None


def checked_stored_type(policy: Policy, name: str, what: str) -> str:
    if name in policy.labels_from_app:
        raise invalid(f'{what} is "{name}"; the app passes that type\'s labels, so none can be stored')
    return checked_name(name, what)


def checked_resource(policy: Policy, resource: Resource, what: str) -> StoredLabel:
    return StoredLabel(
        checked_stored_type(policy, resource.type, f"{what}.type"),
        checked_name(resource.id, f"{what}.id"),
        checked_label(policy, resource.label, f"{what}.label").text,
    )
