import json

import pytest
import typer
from typer.testing import CliRunner

from kenward.cli import fingerprint
from kenward.common.errors import BadInput
from tests.captures import CHROMIUM, FIREFOX, altered


def compare(*arguments):
    app = typer.Typer()
    app.add_typer(fingerprint.app, name="fingerprint")
    return CliRunner().invoke(app, ["fingerprint", "compare", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("newer", "likeness"),
    [
        (CHROMIUM.read_bytes(), "match"),
        (altered(CHROMIUM, hardwareConcurrency=8), "plausible"),
        (FIREFOX.read_bytes(), "contradiction"),
        (b'{"components": {}}', "withheld"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_a_match_is_the_same_browser(tmp_path, newer, likeness):
    (tmp_path / "b.json").write_bytes(newer)
    run = compare(CHROMIUM, tmp_path / "b.json", "--json")
    result = json.loads(run.stdout)
    assert run.exit_code == 0
    assert (result["likeness"], result["same_browser"]) == (likeness, likeness == "match")
    assert sum(row["bits"] for row in result["evidence"]) == pytest.approx(result["score"])


def test_the_table_gives_the_conclusion_and_then_the_heaviest_evidence():
    lines = [line.split() for line in compare(CHROMIUM, FIREFOX).stdout.splitlines() if line.strip()]
    assert lines[0][0] == "Contradiction."
    assert lines[3][:3] == ["browser", "engine", "different"]
    assert lines[-1][0] == "score"


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"{", "not JSON")])
def test_bad_input_names_the_file_and_the_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(BadInput, match=f"a.json: {cause}"):
        compare(tmp_path / "a.json", CHROMIUM)
