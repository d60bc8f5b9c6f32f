"""A real Prometheus on the shipped configuration, with only the addresses and the pace changed."""

from contextlib import contextmanager
from functools import partial

import httpx
import yaml

from scripts.stack.programs import Program, answers, free_port, start_all
from tests.system.monitoring.files import MONITORING, read


@contextmanager
def scraping(stack, directory):
    """Yields its URL."""
    config = read("prometheus.yaml")
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(MONITORING / "alerts.yaml")]
    for job in config["scrape_configs"]:
        [service] = job.pop("dns_sd_configs")[0]["names"]
        targets = [stack.ops_urls[program.name].removeprefix("http://") for program in stack.of(service)]
        job["static_configs"] = [{"targets": targets}]
    (directory / "prometheus.yaml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [
        "prometheus",
        "--config.file=prometheus.yaml",
        "--storage.tsdb.path=data",
        f"--web.listen-address={address}",
    ]
    program = Program(
        "prometheus", command, directory / "prometheus.log", partial(answers, f"http://{address}/-/ready")
    )
    try:
        start_all([program])
        yield f"http://{address}"
    finally:
        program.stop()


def ask(url, path, **parameters):
    response = httpx.get(f"{url}/api/v1/{path}", params=parameters, trust_env=False)
    assert response.is_success, response.text
    return response.json()["data"]


def series(url, query):
    """Each one's labels and value, as a panel would get them. NaN is no data."""
    query = query.replace("$__rate_interval", "5m").replace("$__range", "1h")
    found = ask(url, "query", query=query)["result"]
    return [(one["metric"], float(one["value"][1])) for one in found if one["value"][1] != "NaN"]
