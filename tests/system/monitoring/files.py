"""What deploy/monitoring holds."""

import json
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[3]
MONITORING = ROOT / "deploy/monitoring"


def read(name):
    return yaml.safe_load((MONITORING / name).read_text())


DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(MONITORING.glob("dashboards/*.json"))}
RULES = [rule for group in read("alerts.yaml")["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
TARGETS = {
    f"{name}: {panel['title']} ({target['refId']})": target
    for name, dashboard in DASHBOARDS.items()
    for panel in dashboard["panels"]
    for target in panel["targets"]
}
QUERIES = {name: target["expr"] for name, target in TARGETS.items()}
