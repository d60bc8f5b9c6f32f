import json
from functools import partial

import pytest
import typer
from typer.testing import CliRunner

from kenward.cli import fingerprint
from kenward.common.errors import BadInput
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.population import AGENTS


def run(*arguments):
    app = typer.Typer()
    app.add_typer(fingerprint.app, name="fingerprint")
    return CliRunner().invoke(app, ["fingerprint", *map(str, arguments)], catch_exceptions=False)


compare, classify = partial(run, "compare"), partial(run, "classify")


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
    ran = compare(CHROMIUM, tmp_path / "b.json", "--json")
    result = json.loads(ran.stdout)
    assert ran.exit_code == 0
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


LINES = [altered(CHROMIUM).decode(), altered(FIREFOX, AGENTS["Edge"][2]).decode(), '{"components": {}}']


@pytest.mark.parametrize(("encoding", "between"), [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")])
def test_each_line_is_classified_however_the_file_was_saved(tmp_path, encoding, between):
    (tmp_path / "a.jsonl").write_bytes((between + between.join(LINES)).encode(encoding))
    results = map(json.loads, classify(tmp_path / "a.jsonl", "--json").stdout.splitlines())
    assert [(one["claimed"], one["detected"], one["spoofed"]) for one in results] == [
        ("chrome", "chrome", False),
        ("edge", "firefox", True),
        ("unknown", "unknown", False),
    ]


def test_one_capture_may_take_many_lines():
    assert classify(FIREFOX).stdout.startswith("not spoofed  claims firefox on gecko; looks like firefox on gecko")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "a: it is empty"),
        (f"{LINES[0]}\n\n{{\n", "a:3: not JSON"),
        ("[]", "a:1: not a capture"),
        ("{\n", "a: not JSON"),
    ],
    ids=range(4),
)
def test_what_cannot_be_classified_is_named(tmp_path, content, cause):
    (tmp_path / "a").write_text(content)
    with pytest.raises(BadInput, match=cause):
        classify(tmp_path / "a")
