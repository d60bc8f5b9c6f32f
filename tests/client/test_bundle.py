"""The built agent, as the collector serves it."""

import gzip
import json
import re
from importlib.resources import files
from pathlib import Path

BUNDLE = (files("kenward.collector") / "static/agent.js").read_text()
PACKAGE = json.loads((Path(__file__).parents[2] / "agent/package.json").read_text())


def test_it_is_at_most_25_kb_gzipped():
    assert len(gzip.compress(BUNDLE.encode(), 6)) <= 25_000


def test_it_keeps_the_licence_of_every_package_in_it():
    for name in PACKAGE["dependencies"].keys() - {"esbuild"}:
        notice = rf"{re.escape(name)} {PACKAGE['dependencies'][name]}\n.{{0,40}}Copyright"
        assert re.search(notice, BUNDLE, re.DOTALL), name


def test_fingerprintjs_cannot_call_home():
    assert "openfpcdn" not in BUNDLE
    assert "XMLHttpRequest" not in BUNDLE
