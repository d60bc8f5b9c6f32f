import os
import shutil
from functools import cache

import pytest

from scripts.stack.services import KENWARD
from tests.embedded import ORIGIN
from tests.system.deploy.kubernetes import Manifests, api_server
from tests.system.installing import ROOT, run


@pytest.fixture(scope="session")
def deploy(tmp_path_factory):
    """A copy of deploy/, with secrets made as the manual says."""
    copy = tmp_path_factory.mktemp("checkout") / "deploy"
    shutil.copytree(ROOT / "deploy", copy, ignore=shutil.ignore_patterns("secrets"))
    run(*KENWARD, "init", copy / "compose/secrets", "--services", f"--origin={ORIGIN}", env={"PATH": os.defpath})
    return copy


@pytest.fixture(scope="package")
def kubectl(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kubernetes")) as kubectl:
        yield kubectl


@pytest.fixture(scope="package")
def render(kubectl, deploy):
    """An overlay together with a directory of secrets."""
    built = cache(lambda directory: kubectl("kustomize", directory).stdout)

    def render(overlay, secrets=deploy / "compose/secrets"):
        return Manifests(f"{built(deploy / 'k8s/overlays' / overlay)}---\n{built(secrets)}")

    return render
