"""A model's report: one page, with its plots inside it."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from ..learning.behaviour.terms import MOTOR
from ..learning.manifest import Manifest
from ..learning.schema import Matrix, Schema, image_layout
from ..v1.model_pb2 import Model

_PAGES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined)
_METRICS = {
    "accuracy": "Family accuracy",
    "balanced_accuracy": "Balanced accuracy over families",
    "false_spoof_rate": "Honest browsers called spoofed",
    "false_reject_rate": "Honest browsers taken for noise",
    "spoof_catch_rate": "Caught, if they claimed another engine",
    "uniform_acceptance": "Uniform random inputs accepted",
    "well_formed_acceptance": "Random well-formed captures accepted",
    "common_value_acceptance": "The same, with values as common as they really are",
    "recognition_rate": "Matcher: changed browsers recognised",
    "false_match_rate": "Matcher: strangers matched",
} | {
    f"{input}_{name}": f"{input.title()} encoder: {meaning}"
    for input in MOTOR
    for name, meaning in (("eer", "equal error rate"), ("uniform_acceptance", "uniform random inputs accepted"))
}


def render_report(model: Model, manifest: Manifest) -> str:
    report = manifest.report
    return _PAGES.get_template("report.html").render(
        model=model,
        manifest=manifest,
        metrics=[(meaning, manifest.metrics[name]) for name, meaning in _METRICS.items() if name in manifest.metrics],
        curves=_as_url(_curves(report["curves"])),
        confusion=_as_url(_confusion(report["confusion"])),
        rows=[(one["class"], _as_url(_rows(manifest.schema, one))) for one in report["rows"]],
    )


def _curves(points: Sequence[dict[str, float]]) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    for place, measure in enumerate(("loss", "accuracy"), 1):
        axes = figure.add_subplot(1, 2, place)
        for part, style in (("training", "-"), ("validation", "--")):
            axes.plot([one["step"] for one in points], [one[f"{part}_{measure}"] for one in points], style, label=part)
        axes.set(xlabel="step", ylabel=measure, ylim=(0, 1.02) if measure == "accuracy" else (0, None))
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    return figure


def _confusion(cells: Sequence[tuple[str, str, int]]) -> Figure:
    families = sorted({family for *pair, _ in cells for family in pair})
    counts = np.zeros((len(families), len(families)))
    for claimed, detected, count in cells:
        counts[families.index(claimed), families.index(detected)] = count
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure = Figure((2.5 + 0.45 * len(families),) * 2, layout="constrained")
    axes = figure.add_subplot()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{counts[row, column]:.0f}", ha="center", va="center", color=colour)
    names = [family or "too little shown" for family in families]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="detected", ylabel="claimed")
    return figure


def _rows(schema: Schema, shown: dict[str, Any]) -> Figure:
    figure = Figure((9, 1.05))
    for half, kind in zip(figure.subfigures(1, 2, squeeze=False, wspace=0.05)[0], ("real", "generated"), strict=True):
        half.suptitle(kind, fontsize=9)
        places = half.subplots(1, 6, gridspec_kw={"left": 0, "right": 1, "bottom": 0, "top": 0.8, "wspace": 0.08})
        for axes in places:
            axes.set_axis_off()
        for axes, inputs in zip(places, schema.inputs(np.array(shown[kind], np.float32)), strict=False):
            axes.imshow(_picture(inputs, schema.image), cmap="gray", vmin=0, vmax=1)
    return figure


def _picture(inputs: Matrix, padded: bool) -> Matrix:
    side, margins = image_layout(len(inputs))
    return np.pad(np.pad(inputs, (0, side * side - len(inputs))).reshape(side, side), margins if padded else 0)


def _as_url(figure: Figure) -> str:
    figure.savefig(image := io.BytesIO(), format="png", dpi=160)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
