"""Kenward as users install it, away from this checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.captures import FIREFOX
from tests.system import demo_process

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree's files, without anything that was built."""
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*author, "commit", "-m", "source")):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--out-dir", dist, source)
    return next(dist.glob("*.whl"))


def install(directory, requirement):
    run(UV, "venv", "--python", sys.executable, directory / "venv")
    constraints = ("--constraint", ROOT / "requirements.lock")
    run(UV, "pip", "install", *constraints, requirement, env=os.environ | {"VIRTUAL_ENV": str(directory / "venv")})
    return directory / "venv/bin"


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
