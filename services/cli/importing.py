"""Checks the rows of an import against the policy in force, so that every error can name its row and column."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..client import AsyncAdminClient, Grant, Resource
from ..common.errors import BadInput, Refusal
from ..policy.api.arguments import MOST_AT_ONCE, checked_identity, checked_label, checked_name, checked_stored_type
from ..policy.rule.policy_file import parse_policy
from .tables import Row, read_table

_MOST_ERRORS = 10


async def import_subjects(admin: AsyncAdminClient, path: Path, dry_run: bool) -> dict[str, object]:
    rows = read_table(path, ("subject", "identity"), ("clearance",), MOST_AT_ONCE)
    policy = parse_policy((await admin.get_policy()).text)
    checks: dict[str, Callable[[str], str]] = {
        "subject": lambda text: checked_name(text, "it"),
        "identity": partial(checked_identity, policy),
        "clearance": lambda text: text and checked_label(policy, text, "it").text,
    }
    grants = [(subject, Grant(identity, clearance)) for subject, identity, clearance in _checked(path, rows, checks)]
    return {"rows": len(grants), "revision": None if dry_run else await admin.grant_identities(grants)}


async def import_resources(admin: AsyncAdminClient, path: Path, dry_run: bool) -> dict[str, object]:
    rows = read_table(path, ("type", "id", "label"), (), MOST_AT_ONCE)
    policy = parse_policy((await admin.get_policy()).text)
    checks: dict[str, Callable[[str], str]] = {
        "type": lambda text: checked_stored_type(policy, text, "it"),
        "id": lambda text: checked_name(text, "it"),
        "label": lambda text: checked_label(policy, text, "it").text,
    }
    resources = [Resource(*cells) for cells in _checked(path, rows, checks)]
    return {"rows": len(resources), "revision": None if dry_run else await admin.set_labels(resources)}


def _checked(path: Path, rows: Sequence[Row], checks: Mapping[str, Callable[[str], str]]) -> list[tuple[str, ...]]:
    """The last column is a value, and the others are its key."""
    errors: list[str] = []
    found: dict[tuple[str, ...], tuple[int, str]] = {}
    for row in rows:
        cells = []
        for column, check in checks.items():
            try:
                cells.append(check(row.cells[column]))
            except Refusal as refusal:
                errors.append(row.error(column, str(refusal)))
        if len(cells) == len(checks):
            number, value = found.setdefault(tuple(cells[:-1]), (row.number, cells[-1]))
            if value != cells[-1]:
                errors.append(
                    row.error(column, f"row {number} gives another for the same {' and '.join(list(checks)[:-1])}")
                )
    if errors:
        more = [f"and {len(errors) - _MOST_ERRORS} more"] if len(errors) > _MOST_ERRORS else []
        raise BadInput("; ".join([*errors[:_MOST_ERRORS], *more, "nothing was imported"]).replace(f"; {path}: ", "; "))
    if not found:
        raise BadInput(f"{path}: there are no rows under the header")
    return [(*key, value) for key, (_, value) in found.items()]
