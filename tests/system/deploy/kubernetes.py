"""A real API server with no nodes, and manifests as a kubelet would read them."""

import base64
import os
import secrets
import ssl
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from signal import SIGKILL

import httpx
import yaml

from scripts.stack.certificates import Authority
from scripts.stack.programs import Program, answers, free_port, start_all, stop_all

COMPONENT = "app.kubernetes.io/component"


@contextmanager
def api_server(directory):
    """Gives `kubectl`, as its administrator."""
    authority, token, port = Authority(directory), secrets.token_hex(16), free_port()
    identity, url = authority.issue("server"), f"https://127.0.0.1:{port}"
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (directory / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    config = {
        "clusters": [{"name": "it", "cluster": {"server": url, "certificate-authority": str(authority.certificate)}}],
        "users": [{"name": "it", "user": {"token": token}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }
    (directory / "config").write_text(yaml.safe_dump(config))

    def is_ready():
        trusting = ssl.create_default_context(cafile=authority.certificate)
        with suppress(httpx.TransportError):
            headers = {"authorization": f"Bearer {token}"}
            return httpx.get(f"{url}/readyz", headers=headers, verify=trusting, trust_env=False).is_success
        return False

    def kubectl(*arguments, given=None, check=True):
        environment = os.environ | {"KUBECONFIG": str(directory / "config"), "HOME": str(directory), "NO_PROXY": "*"}
        result = subprocess.run(["kubectl", *arguments], input=given, env=environment, capture_output=True, text=True)
        assert not (check and result.returncode), result.stderr
        return result

    etcd = f"etcd --unsafe-no-fsync --listen-client-urls={store} --advertise-client-urls={store}"
    server = f"""kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --secure-port={port}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24
        --tls-cert-file={identity.name} --tls-private-key-file={identity.name} --token-auth-file=tokens
        --authorization-mode=RBAC --service-account-issuer={url} --service-account-key-file={identity.name}
        --service-account-signing-key-file={identity.name}"""
    etcd_ready = partial(answers, f"{store}/health")
    programs = [
        Program("etcd", [*etcd.split(), f"--listen-peer-urls={peers}"], directory / "etcd.log", etcd_ready),
        Program("kube-apiserver", server.split(), directory / "server.log", is_ready),
    ]
    try:
        start_all(programs)
        yield kubectl
    finally:
        stop_all(programs, SIGKILL)


class Manifests:
    def __init__(self, text):
        self.resources = list(yaml.safe_load_all(text))

    def of(self, *kinds):
        return {one["metadata"]["name"]: one for one in self.resources if one["kind"] in kinds}

    @property
    def pods(self):
        """Each workload's template."""
        return {name: one["spec"]["template"] for name, one in self.of("Deployment", "StatefulSet", "Job").items()}

    def container(self, name):
        (container,) = self.pods[name]["spec"]["containers"]
        return container

    def secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self.of("Secret")[name]["data"].items()}

    def environment(self, name):
        container, variables = self.container(name), {}
        for source in container["envFrom"]:
            if "secretRef" in source:
                variables |= self.secret(source["secretRef"]["name"])
            else:
                variables |= self.of("ConfigMap")[source["configMapRef"]["name"]]["data"]
        return variables | {one["name"]: one["value"] for one in container.get("env", [])}
