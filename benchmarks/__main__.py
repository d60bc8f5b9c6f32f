"""`make bench`, or `python -m benchmarks NAME...` for some of it."""

import json
import sys
from pathlib import Path

from scripts.stack.backing import backing_servers

from . import propagation, snapshot

BENCHMARKS = {"revocation": propagation.revocation, "observation": propagation.observation, "snapshot": snapshot.load}
RESULTS = Path("build/bench/results.json")

results = []
for name in sys.argv[1:] or BENCHMARKS:
    with backing_servers() as backing:
        for result in BENCHMARKS[name](backing):
            print(f"{result.name:<36} {result.ours:>10,} {result.unit}", flush=True)
            results.append(vars(result))
RESULTS.parent.mkdir(parents=True, exist_ok=True)
RESULTS.write_text(json.dumps(results, indent=1) + "\n")
