"""Kenward as users install it, away from this checkout."""

import subprocess

import httpx
import pytest

from tests.captures import FIREFOX
from tests.system import demo_process
from tests.system.installing import install, run


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_demo_runs_from_an_install(kind, source, wheel, tmp_path, monkeypatch):
    programs = install(tmp_path, f"kenward[all] @ {wheel.as_uri() if kind == 'wheel' else 'git+' + source.as_uri()}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo_process, "KENWARD", str(programs / "kenward"))
    with demo_process.DemoProcess(tmp_path) as demo, httpx.Client(base_url=demo.url, trust_env=False) as http:
        assert "director" in http.get("/login").text
        assert "dpop+jwt" in http.get("/kenward/agent.js").text
    assert "looks like firefox" in run(programs / "kenward", "fingerprint", "classify", FIREFOX)
    run(programs / "kenward", "init", "fresh")
    run(programs / "kenward", "policy", "test", "fresh/policy.yaml", "fresh/policy.test.yaml")


def test_the_client_needs_no_extra_and_the_command_says_what_it_needs(wheel, tmp_path):
    programs = install(tmp_path, f"kenward @ {wheel.as_uri()}")
    run(programs / "python", "-c", "import kenward.client", cwd=tmp_path)
    result = subprocess.run([programs / "kenward", "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 2
    assert "[all]" in result.stderr
