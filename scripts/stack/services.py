"""The four services and the demo, in a database and topics of their own."""

import asyncio
import secrets
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Self

import asyncpg

from kenward.common.settings import OWN_SECRETS, SECRETS
from kenward.demo import POLICY

from .backing import Backing
from .programs import Program, answers, free_port, run, start_all, stop_all

KENWARD = (sys.executable, "-m", "kenward")
REPLICAS = {"policy": 2, "detector": 2, "collector": 1, "trainer": 1}


async def create_database(backing: Backing) -> str:
    name = f"kenward_{secrets.token_hex(4)}"
    connection = await asyncpg.connect(backing.postgres.url())
    await connection.execute(f"CREATE DATABASE {name}")
    await connection.close()
    return name


class Stack:
    """`programs` are named like `policy-1`. `directory` is the operator's: give it to commands as --data-dir."""

    def __init__(
        self,
        backing: Backing,
        replicas: Mapping[str, int] = REPLICAS,
        policy: str = POLICY.read_text(),
        demo_port: int | None = None,
        **settings: str,
    ) -> None:
        self.backing = backing
        self.database = asyncio.run(create_database(backing))
        self.directory = backing.directory / self.database
        self.directory.mkdir(0o700)
        (self.directory / "policy.yaml").write_text(policy)
        names = {f"{service}-{number + 1}": service for service, count in replicas.items() for number in range(count)}
        self.ports = {name: free_port() for name in names}
        self.http_ports = {name: free_port() for name in _named(names, ["policy"])}
        self.ops_urls = {name: f"http://127.0.0.1:{free_port()}" for name in names}

        demo_origins = [f"http://{host}:{demo_port}" for host in ("localhost", "127.0.0.1") if demo_port]
        self._shared = {
            **backing.kafka.settings,
            "kafka_prefix": f"{self.database}.",
            "kafka_partitions": "4",
            **{
                f"{service}_address": "ipv4:" + (",".join(self.addresses(service)) or f"127.0.0.1:{free_port()}")
                for service in ("policy", "detector", "trainer")
            },
            "trusted_proxies": "127.0.0.1",
            **settings,
            "origins": " ".join([*demo_origins, settings.get("origins", "")]),
        }
        self.secrets = {name: secrets.token_hex(32) for name in (*SECRETS, "demo_secret")}
        self.secrets["database_url"] = backing.postgres.url(self.database)
        operator = _variables(self._shared | self.secrets | self._tls("operator"))
        (self.directory / "kenward.env").touch(0o600)
        (self.directory / "kenward.env").write_text("".join(f"{name}={value}\n" for name, value in operator.items()))

        self.programs = {name: self._service(name, service) for name, service in names.items()}
        if demo_port:
            collectors = [f"--collector=http://{address}" for address in self.addresses("collector")]
            command = [*KENWARD, "demo", f"--port={demo_port}", f"--data-dir={self.directory}", *collectors]
            ready = partial(answers, f"http://127.0.0.1:{demo_port}/readyz")
            self.programs["demo"] = Program("demo", command, self.directory / "demo.log", ready)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        run(*KENWARD, "migrate", "--data-dir", self.directory)
        start_all(self.of(*OWN_SECRETS))
        start_all(self.of("demo"))

    def stop(self) -> None:
        stop_all(self.of("demo", "collector"))
        stop_all(self.of("detector", "policy", "trainer"))

    def of(self, *services: str) -> list[Program]:
        return [self.programs[name] for name in _named(self.programs, services)]

    def addresses(self, service: str) -> list[str]:
        return [f"127.0.0.1:{self.ports[name]}" for name in _named(self.ports, [service])]

    def _service(self, name: str, service: str) -> Program:
        (home := self.directory / name).mkdir()
        own = {
            "port" if service == "collector" else f"{service}_port": str(self.ports[name]),
            "ops_port": self.ops_urls[name].rpartition(":")[2],
            **{key: self.secrets[key] for key in OWN_SECRETS[service]},
            **self._tls(name),
        }
        if service == "policy":
            own["policy_http_port"] = str(self.http_ports[name])
            own["console_port"] = "0"
            own["policy_file"] = str(self.directory / "policy.yaml")
        command = [*KENWARD, "serve", service, f"--data-dir={home}"]
        ready = partial(answers, f"{self.ops_urls[name]}/readyz")
        return Program(name, command, self.directory / f"{name}.log", ready, _variables(self._shared | own))

    def _tls(self, name: str) -> dict[str, str]:
        if not (authority := self.backing.authority):
            return {}
        identity, trusted = str(authority.issue(f"{self.database}-{name}")), str(authority.certificate)
        return {"tls_cert": identity, "tls_key": identity, "tls_ca": trusted, "tls_client_ca": trusted}


def _named(names: Iterable[str], services: Iterable[str]) -> list[str]:
    return [name for name in names if name.partition("-")[0] in services]


def _variables(settings: Mapping[str, str]) -> dict[str, str]:
    return {f"KENWARD_{name.upper()}": value for name, value in settings.items()}
