"""`kenward behaviour`."""

from typing import Any

from .admin import call_admin
from .behaviour_score import score
from .options import BULK_SECONDS, DataDir, Json, group, show

app = group("Score recordings of behaviour, and show what is known of a subject's.")
app.command()(score)

_BLOCKS = " ▁▂▃▄▅▆▇█"


@app.command()
def profile(subject: str, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Show when a subject is active, how regular that is, and what sets their behaviour apart."""
    found = call_admin(data_dir, lambda admin: admin.get_profile(subject), BULK_SECONDS)
    show(found if as_json else _in_words(found["inputs"], found["rhythm"]), as_json)


def _in_words(inputs: list[Any], rhythm: Any) -> dict[str, object]:
    if not (inputs or rhythm["hours"]):
        return {"profile": "nothing is learned yet; that takes KENWARD_BEHAVIOUR, and use of a trusted browser"}
    most, period = max(rhythm["by_hour"]) or 1, rhythm["period_hours"]
    bars = "".join(_BLOCKS[round(minutes / most * 8)] for minutes in rhythm["by_hour"])
    lines: dict[str, object] = {
        "by hour": f"0h |{bars}| 24h UTC, over {rhythm['hours']:,} hours",
        "period": f"{period} hours" if period else "none found" if rhythm["periodogram"] else "too early to say",
    }
    for field, name in (("sample_entropy", "sample entropy"), ("hurst", "Hurst exponent")):
        if test := rhythm.get(field):
            lines[name] = (
                f"{test['value']:.2f}, against {test['surrogates']:.2f} when shuffled (p = {test['p_value']:.2f})"
            )
    for one in inputs:
        named = ", ".join(feature["name"] for feature in one["features"] if feature["name"])
        lines[one["input"]] = f"{one['samples']:,} samples; {named or 'nothing stands out yet'}"
    return lines
