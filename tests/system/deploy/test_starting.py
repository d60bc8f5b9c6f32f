"""The production overlay's pods as processes, over mutual TLS, each with only what its image installs."""

import re
from pathlib import Path

import httpx
import pytest

from kenward.cli.clients import admin_client, connect_client
from kenward.client import AsyncClient, Login, Resource, Visit
from kenward.common.settings import Settings
from scripts.stack.backing import backing_servers
from scripts.stack.programs import Program, answers, free_port, start_all, stop_all
from scripts.stack.services import KENWARD
from tests.captures import CHROMIUM
from tests.embedded import ORIGIN, eventually
from tests.simulated_agent import SimulatedAgent
from tests.system.installing import ROOT, install, run

SERVICES = ("collector", "detector", "policy", "trainer")
PORTS = {name: field.default for name, field in Settings.model_fields.items() if name.endswith("port")}


class Pod:
    """Its command and environment are the manifest's, but for addresses, ports and where volumes are mounted."""

    def __init__(self, name, manifests, images, backing, grpc_ports):
        self.container, self.root = manifests.container(name), backing.directory / "pods" / name
        self.ports = {one["containerPort"]: free_port() for one in self.container.get("ports", [])}
        if name in grpc_ports:
            self.ports[PORTS[f"{name}_port"]] = grpc_ports[name]
        mounts = {one["name"]: one["mountPath"] for one in self.container["volumeMounts"]}
        for path in mounts.values():
            self.path(path).mkdir(parents=True)
        for volume in manifests.pods[name]["spec"]["volumes"]:
            for file, text in _contents(volume, manifests, backing.authority).items():
                (self.path(mounts[volume["name"]]) / file).write_text(text)
        self.given = set(self.root.rglob("*"))

        def moved(value):
            value = re.sub(f"(^|=)({'|'.join(mounts.values())})", rf"\1{self.root}\2", value)
            value = re.sub(r"^dns:///(\w+):\d+", lambda found: f"dns:///localhost:{grpc_ports[found[1]]}", value)
            value = re.sub(r"^localhost:(\d+)", lambda found: f"localhost:{self.ports[int(found[1])]}", value)
            value = value.replace("kafka.example.com:9093", backing.kafka.settings["kafka_servers"])
            return value.replace("0.0.0.0", "127.0.0.1")

        self.environment = {key: moved(value) for key, value in manifests.environment(name).items()}
        for setting, port in PORTS.items():
            if port in self.ports:
                self.environment[f"KENWARD_{setting.upper()}"] = str(self.ports[port])
        self.environment["TMPDIR"] = str(self.path("/tmp"))
        self.programs = images[re.search(r"kenward-(\w+):", self.container["image"])[1]]
        self.program = Program(
            name,
            self.command(*self.container["command"]),
            self.root / "log",
            lambda: answers(self.url(**self.container["readinessProbe"]["httpGet"])),
        )

    def path(self, inside):
        return self.root / Path(inside).relative_to("/")

    def command(self, *words):
        return ["env", "-i", f"PATH={self.programs}", *map("=".join, self.environment.items()), *words]

    def url(self, port, path=""):
        (number,) = (one["containerPort"] for one in self.container["ports"] if one["name"] == port)
        return f"http://127.0.0.1:{self.ports[number]}{path}"

    def settings(self):
        ours = {key: value for key, value in self.environment.items() if key.startswith("KENWARD_")}
        return Settings(**{key.removeprefix("KENWARD_").lower(): value for key, value in ours.items()})


def _contents(volume, manifests, authority):
    trusted = authority.certificate.read_text()
    if "secret" in volume:  # cert-manager's part
        certificates = {one["spec"]["secretName"]: name for name, one in manifests.of("Certificate").items()}
        identity = authority.issue(certificates[volume["secret"]["secretName"]]).read_text()
        key, start, certificate = identity.partition("-----BEGIN CERTIFICATE")
        return {"tls.key": key, "tls.crt": start + certificate, "ca.crt": trusted}
    if "configMap" not in volume:
        return {}
    if volume["configMap"]["name"] == "kenward-authorities":  # the operator's part
        return {"kafka.pem": trusted, "postgres.pem": trusted}
    return manifests.of("ConfigMap")[volume["configMap"]["name"]]["data"]


@pytest.fixture(scope="module")
def images(wheel, tmp_path_factory):
    """What each of the Dockerfile's targets installs."""
    targets = re.findall(r"AS (\w+)\nRUN .*\.whl\)(\[\w+\])\"\nUSER 10001", (ROOT / "Dockerfile").read_text())
    return {
        name: install(tmp_path_factory.mktemp(name), f"kenward{extra} @ {wheel.as_uri()}") for name, extra in targets
    }


@pytest.fixture(scope="module")
def pods(images, render):
    with backing_servers(secure=True) as backing:
        url = backing.postgres.url().replace(
            str(backing.authority.certificate), "/etc/kenward/authorities/postgres.pem"
        )
        secrets = backing.directory / "secrets"
        run(*KENWARD, "init", secrets, "--services", f"--origin={ORIGIN}", env={"KENWARD_DATABASE_URL": url})
        for name in (*SERVICES, "migrate"):
            with (secrets / f"{name}.env").open("a") as file:
                for setting in ("kafka_username", "kafka_password"):
                    print(f"KENWARD_{setting.upper()}={backing.kafka.settings[setting]}", file=file)
        manifests = render("production", secrets)
        grpc_ports = {name: free_port() for name in ("policy", "detector", "trainer")}
        pods = {name: Pod(name, manifests, images, backing, grpc_ports) for name in manifests.pods}
        run(*pods.pop("migrate").program.command, cwd=backing.directory)
        programs = [pod.program for pod in pods.values()]
        try:
            start_all(programs)
            yield pods
        finally:
            stop_all(programs)


@pytest.mark.parametrize("service", SERVICES)
def test_its_probes_answer(pods, service):
    pod = pods[service]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert answers(pod.url(**pod.container[probe]["httpGet"])), probe


def test_only_the_images_that_learn_hold_torch(images):
    def holding(package):
        return {name for name, programs in images.items() if any(programs.parent.glob(f"lib/*/*/{package}"))}

    assert holding("torch") == holding("numpy") == {"detector", "trainer"}
    assert holding("sqlalchemy") == {"detector", "policy", "trainer"}


async def test_a_login_goes_through_every_service(pods):
    policy = pods["policy"]
    key = run(*policy.command("kenward", "keys", "create", "app"), cwd=policy.root).strip()  # as `kubectl exec`
    async with (
        admin_client(policy.settings(), 30) as admin,
        connect_client(AsyncClient, policy.settings(), key, 30) as client,
        httpx.AsyncClient(trust_env=False) as http,
    ):

        async def log_in(strong):
            agent = SimulatedAgent(ORIGIN, CHROMIUM, url=pods["collector"].url("http"), http=http)
            await agent.must("open", ticket=(await client.start_session("owner", Login(strong=strong))).value)
            return agent

        async def recognised_by_the_detector():
            return (await log_in(strong=False)).trust == "familiar"

        await admin.grant_identity("owner", "analyst")
        agent = await log_in(strong=True)
        visit = Visit("owner", agent.token, agent.address, agent.user_agent)
        assert (await client.check(visit, "read", Resource("document", "1", "internal"))).allowed
        await eventually(recognised_by_the_detector, 90)
    run(*policy.command("kenward", "models", "list"), cwd=policy.root)  # asks the trainer


def test_each_writes_only_to_its_volumes_and_stops_cleanly(pods):
    trainer = pods["trainer"]
    run(*trainer.command("python", "-c", "import kenward.trainer.report, kenward.trainer.worker"), cwd=trainer.root)
    for name, pod in pods.items():
        writable = [pod.path(one["mountPath"]) for one in pod.container["volumeMounts"] if not one.get("readOnly")]
        written = set(pod.root.rglob("*")) - pod.given - {pod.program.log}
        assert all(any(map(file.is_relative_to, writable)) for file in written), name
    assert any(trainer.path("/tmp").rglob("fontlist*"))  # matplotlib's cache
    assert pods["policy"].path("/var/lib/kenward/outbox.db").exists()
    stop_all([pod.program for pod in pods.values()])
    assert {name: pod.program.process.returncode for name, pod in pods.items()} == dict.fromkeys(SERVICES, 0)
