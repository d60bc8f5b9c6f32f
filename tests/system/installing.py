"""Builds and installs Kenward away from this checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--out-dir", dist, source)
    return next(dist.glob("*.whl"))


def install(directory, requirement):
    run(UV, "venv", "--python", sys.executable, directory / "venv")
    constraints = ("--constraint", ROOT / "requirements.lock")
    run(UV, "pip", "install", *constraints, requirement, env=os.environ | {"VIRTUAL_ENV": str(directory / "venv")})
    return directory / "venv/bin"
