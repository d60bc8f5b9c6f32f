"""`kenward policy`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import BadInput
from ..common.files import ENCODING, read_text, reading
from .admin import call_admin
from .options import DataDir, Json, group, show

if TYPE_CHECKING:
    from ..policy.rule.policy import Policy

app = group("Try, test and apply a policy.")

PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY.yaml")]

_LONGEST_LINE = 65_536


@app.command()
def check(
    policy_file: PolicyFile,
    requests: Annotated[Path, typer.Argument(metavar="REQUESTS.jsonl")],
    as_json: Annotated[bool, typer.Option("--json", help="The output is always JSON Lines.")] = True,
) -> None:
    """Decide each line of a file by the rule alone. A bad line stops it before anything is printed."""
    from ..policy.rule.cases import parse_request

    policy, answers = _load(policy_file), []
    with reading(requests), requests.open(encoding=ENCODING) as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise BadInput(f"{requests}:{number}: the line is too long; write one JSON object on each line")
            if line.strip():
                outcome = parse_request(line.strip(), f"{requests}:{number}").decide(policy)
                answers.append(
                    sys.intern(json.dumps({"effect": outcome.effect.name, "reasons": outcome.reasons}) + "\n")
                )
    sys.stdout.writelines(answers)


@app.command("test")
def run_cases(
    policy_file: PolicyFile,
    cases_file: Annotated[Path, typer.Argument(metavar="CASES.yaml")],
    as_json: Json = False,
) -> None:
    """Run a file of test cases. Exits 1 if any fails."""
    from ..policy.rule.cases import parse_cases

    policy, cases = _load(policy_file), parse_cases(read_text(cases_file), str(cases_file))
    failures = [
        f"{case.place}: {case.name}: expected {case.effect.name}{f' ({case.reason})' if case.reason else ''}, "
        f"got {outcome.effect.name} ({', '.join(outcome.reasons)})"
        for case in cases
        if not case.passes(outcome := case.request.decide(policy))
    ]
    passed = len(cases) - len(failures)
    if as_json:
        show({"passed": passed, "failures": failures}, as_json)
    else:
        print(*failures, f"{passed} of {len(cases)} cases hold", sep="\n")
    raise typer.Exit(1 if failures else 0)


@app.command()
def apply(policy_file: PolicyFile, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Put a policy in force. An invalid one is refused whole, and the old one stays."""
    text = read_text(policy_file)
    show({"revision": call_admin(data_dir, lambda admin: admin.apply_policy(text, str(policy_file)))}, as_json)


def _load(path: Path) -> "Policy":
    from ..policy.rule.policy_file import parse_policy

    return parse_policy(read_text(path), str(path))
