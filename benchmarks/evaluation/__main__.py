"""`make evaluate`: prints the tables of docs/evaluation.md, and writes every run to build/evaluate/."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from . import detection, paper

EXPERIMENTS = {"detection": detection, "paper": paper}
OUTPUT = Path("build/evaluate")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lab", type=Path, help="fingerprintjs2_lab.jsonl")
parser.add_argument("traffic", type=Path, help="user-agents.json")
parser.add_argument("--only", choices=EXPERIMENTS)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--jobs", type=int, default=os.cpu_count())
options = parser.parse_args()

torch.set_num_threads(1)
OUTPUT.mkdir(parents=True, exist_ok=True)
with ProcessPoolExecutor(options.jobs) as pool:
    for name in [options.only] if options.only else EXPERIMENTS:
        experiment = EXPERIMENTS[name]
        trials = experiment.trials(range(options.seeds))
        futures = [pool.submit(experiment.run, options.lab, options.traffic, trial) for trial in trials]
        runs = [trial._asdict() | future.result() for trial, future in zip(trials, futures, strict=True)]
        (OUTPUT / f"{name}.json").write_text(json.dumps(runs, indent=1) + "\n")
        print(*experiment.tables(runs), sep="\n\n", end="\n\n", flush=True)
