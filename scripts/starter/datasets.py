"""The public sets of fingerprints, read as the product reads any capture.

- The lab captures of ulixee/double-agent (MIT): real, from 2020, by FingerprintJS 2.
- npm's user-agents (BSD-2-Clause): real traffic, with a few attributes a row.
- apify-fingerprint-datapoints (Apache-2.0): a Bayesian network fitted to real traffic. Its rows are sampled.
"""

import json
import math
import random
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import apify_fingerprint_datapoints

from kenward.learning.captures import Fingerprint, read_capture
from kenward.learning.features import claim_of
from kenward.learning.manifest import STARTER

_VENDORS = {"blink": "Google Inc.", "webkit": "Apple Computer, Inc.", "gecko": ""}
# Apify's network lacks these. An engine has them the same on every machine.
_BY_ENGINE = (
    "audio",
    "languages",
    "invertedColors",
    "reducedTransparency",
    "privateClickMeasurement",
    "openDatabase",
    "webGlExtensions",
)


class LabCapture(NamedTuple):
    os: str
    fingerprint: Fingerprint


class Visit(NamedTuple):
    user_agent: str
    fingerprint: Fingerprint
    # Both sets hold bots. A row counts as honest when its vendor is that of the engine that it claims.
    honest: bool


@cache
def lab(path: Path) -> list[LabCapture]:
    return [LabCapture(json.loads(line)["os"], read_capture(line)) for line in path.read_bytes().splitlines()]


@cache
def traffic(path: Path) -> list[Visit]:
    return [
        _visit(
            row["userAgent"],
            {
                "vendor": row.get("vendor", ""),
                "osCpu": row.get("oscpu"),
                "platform": row.get("platform"),
                "screenResolution": [row["screenWidth"], row["screenHeight"]],
                "plugins": [{}] * row["pluginsLength"],
            },
        )
        for row in json.loads(path.read_bytes())
    ]


def sampled(seed: int) -> Iterator[Visit]:
    """Half of the rows are completed from a reference capture of their engine."""
    with zipfile.ZipFile(apify_fingerprint_datapoints.get_fingerprint_network()) as archive:
        network = json.loads(archive.read(archive.namelist()[0]))
    nodes = {node["name"]: node["conditionalProbabilities"] for node in network["nodes"]}
    references = defaultdict(list)
    for line in STARTER.with_name("references.jsonl").read_bytes().splitlines():
        components = {name: one.get("value") for name, one in json.loads(line)["components"].items()}
        references[components["vendor"]].append(components)
    chance = random.Random(seed)
    for user_agent, share in nodes["userAgent"].items():
        for _ in range(6 + round(300 * math.sqrt(share))):
            components = _sample(nodes, user_agent, chance)
            if chance.random() < 0.5:
                reference = chance.choice(references[components["vendor"]])
                components |= {name: reference[name] for name in _BY_ENGINE}
                basics = reference["webGlBasics"]
                components["webGlBasics"] = basics | components["webGlBasics"] if isinstance(basics, dict) else basics
            yield _visit(user_agent, components)


def _sample(nodes: dict[str, Any], user_agent: str, chance: random.Random) -> dict[str, Any]:
    def draw(name: str) -> Any:
        odds = nodes[name]["deeper"].get(user_agent) or nodes[name].get("skip") or {"*MISSING_VALUE*": 1}
        [value] = chance.choices(list(odds), list(odds.values()))
        if value.startswith("*STRINGIFIED*"):
            return json.loads(value.removeprefix("*STRINGIFIED*"))
        return None if value == "*MISSING_VALUE*" else value

    screen, card = draw("screen") or {}, draw("videoCard") or {}
    return {
        "userAgentData": draw("userAgentData"),
        "vendor": draw("vendor") or "",
        "vendorFlavors": (draw("extraProperties") or {}).get("vendorFlavors"),
        "osCpu": draw("oscpu"),
        "platform": draw("platform"),
        "deviceMemory": draw("deviceMemory"),
        "hardwareConcurrency": draw("hardwareConcurrency"),
        "touchSupport": {"maxTouchPoints": draw("maxTouchPoints")},
        "screenResolution": [screen.get("width"), screen.get("height")],
        "colorDepth": screen.get("colorDepth"),
        "plugins": (draw("pluginsData") or {}).get("plugins"),
        "fonts": draw("fonts"),
        "webGlBasics": {"vendorUnmasked": card.get("vendor"), "rendererUnmasked": card.get("renderer")},
    }


def _visit(user_agent: str, values: dict[str, Any]) -> Visit:
    components = {name: {"value": value} for name, value in values.items()}
    fingerprint = read_capture(json.dumps({"userAgent": user_agent, "components": components}).encode())
    return Visit(user_agent, fingerprint, _VENDORS.get(claim_of(fingerprint).engine) == values["vendor"])
