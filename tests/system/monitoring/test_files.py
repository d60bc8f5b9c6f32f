"""The rules under promtool, and the dashboards' structure."""

import re
from itertools import product

import pytest

from scripts.stack.programs import run
from tests.system.monitoring.files import ALERTS, DASHBOARDS, MONITORING, QUERIES, ROOT, read

RULE_TESTS = sorted(MONITORING.glob("*.test.yaml"))
UNITS = {"short", "s", "percentunit", "bytes", "decbytes", "reqps", "ops", "opm", "mps"}


@pytest.mark.timeout(300)
def test_promtool_passes_the_configuration_and_the_rules():
    run("promtool", "check", "config", "--syntax-only", MONITORING / "prometheus.yaml")
    run("promtool", "test", "rules", *RULE_TESTS)


def test_every_alert_is_shown_both_firing_and_not():
    checks = [check for file in RULE_TESTS for case in read(file.name)["tests"] for check in case["alert_rule_test"]]
    assert {(check["alertname"], bool(check["exp_alerts"])) for check in checks} == set(product(ALERTS, (True, False)))


def test_every_alert_links_to_its_own_runbook_entry():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)
    assert entries == list(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"


@pytest.mark.parametrize("name", DASHBOARDS)
def test_a_dashboard_fills_its_grid_with_panels_on_the_provisioned_source(name):
    dashboard, [source] = DASHBOARDS[name], read("grafana/datasources/prometheus.yaml")["datasources"]
    panels, cells = dashboard["panels"], []
    assert dashboard["uid"] == f"kenward-{name}"
    assert len({panel["id"] for panel in panels}) == len({panel["title"] for panel in panels}) == len(panels)
    for panel in panels:
        assert panel["datasource"] == {"type": source["type"], "uid": source["uid"]}
        assert panel["fieldConfig"]["defaults"]["unit"] in UNITS
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"]) > 0
        x, y, width, height = map(panel["gridPos"].get, "xywh")
        cells += product(range(y, y + height), range(x, x + width))
    assert sorted(cells) == list(product(range(len(cells) // 24), range(24)))


def test_no_panel_invents_data_or_depends_on_a_job_name():
    assert [panel for panel, query in QUERIES.items() if re.search(r"vector\(|absent|job[=!]", query)] == []
