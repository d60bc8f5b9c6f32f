"""`python -m benchmarks.model`: each network's speed at batch 64, in every way that the device can run it.

It needs only this checkout, torch, numpy and safetensors. Speed does not depend on weights, so the paper's
networks are untrained.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch

from services.learning.manifest import STARTER
from services.learning.model import read_model
from services.learning.networks import NETWORKS, takes_image
from services.learning.runners import BATCH, Runner, find_device, runners_on

_PIXELS = 27
_ROUNDS = 7


def per_second(calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Fingerprints a second for calls that take one batch each: the median of rounds in which all take turns."""
    # Until it has freed a large block, glibc maps the convolutions' buffers anew for each call, at half their speed.
    np.ones(30_000_000, np.uint8)
    timers = {name: timeit.Timer(call) for name, call in calls.items()}
    numbers = {name: timer.autorange()[0] for name, timer in timers.items()}
    rounds = [{name: BATCH * n / timers[name].timeit(n) for name, n in numbers.items()} for _ in range(_ROUNDS)]
    return {name: statistics.median(one[name] for one in rounds) for name in calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    device = find_device(parser.parse_args().device)
    torch.set_num_threads(1)
    starter, random = read_model(STARTER.read_bytes()), np.random.default_rng(0)
    calls, errors = {}, {}
    for name, build in NETWORKS.items():
        width = _PIXELS if takes_image(name) else starter.manifest.schema.width
        network = build(width, len(starter.manifest.classes) + 1).eval() if takes_image(name) else starter.network
        inputs = random.random((BATCH, width), np.float32)
        for runner in runners_on(device, network, width):
            calls[way := f"{name}, {runner.name}"] = partial(runner.logits, inputs)
            errors[way] = np.abs(runner.logits(inputs) - Runner(network).logits(inputs)).max()
    speeds = per_second(calls)
    resnet = max(speed for way, speed in speeds.items() if way.startswith("resnet"))
    print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU, one thread", "- torch", torch.__version__)
    for way, speed in speeds.items():
        print(f"{way:<40} {speed:>12,.0f} a second {speed / resnet:>7.1f} x ResNet's best, off by {errors[way]:.3f}")


if __name__ == "__main__":
    main()
