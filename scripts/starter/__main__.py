"""`make starter`: trains the model that ships in the wheel."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

import torch

from kenward.learning.manifest import STARTER, checksum_of
from kenward.learning.scoring import Weights
from kenward.trainer.candidates import make_candidate
from kenward.trainer.fitting import recipe_for
from kenward.trainer.regression import count_frequencies

from . import datasets
from .rows import starter_split

# What Apify's network has from real traffic. No set that may ship has pairs, so the weights stay the published ones.
COUNTED = ("graphics card", "fonts", "processor cores", "memory", "touch screen", "screen size", "colour depth")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lab", type=Path, help="fingerprintjs2_lab.jsonl")
parser.add_argument("traffic", type=Path, help="user-agents.json")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

torch.set_num_threads(1)
rows = starter_split(datasets.lab(options.lab), options.traffic, options.seed)
model = make_candidate(recipe_for("compact", options.seed), rows)
shown = ((str(number), visit.fingerprint) for number, visit in enumerate(datasets.sampled(options.seed)))
weights = Weights(frequencies=count_frequencies(shown, COUNTED))
model = replace(model, manifest=replace(model.manifest, matcher=asdict(weights)))
STARTER.write_bytes(file := model.to_file())
print(f"{len(file):,} bytes, SHA-256 {checksum_of(file)}, augmentation: {model.manifest.augmentation}")
for name, value in model.manifest.metrics.items():
    print(f"{name:<26} {value:g}")
