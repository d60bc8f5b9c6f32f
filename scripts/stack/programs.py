"""Starts, watches and stops one child process."""

import itertools
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx

_START_SECONDS, _STOP_SECONDS = 90, 60
# Below the ephemeral range, so that no outgoing connection takes a port while its server restarts.
_PORTS = itertools.count(20_000 + os.getpid() % 100 * 100)


class StackError(Exception):
    pass


def free_port() -> int:
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False, verify=False).is_success  # noqa: S501
    except httpx.TransportError:
        return False


@dataclass
class Program:
    name: str
    command: Sequence[str | Path]
    log: Path
    is_ready: Callable[[], bool]
    environment: dict[str, str] = field(default_factory=dict)
    stop_signal: signal.Signals = signal.SIGTERM
    process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("KENWARD_", "PG"))}
        with self.log.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches only the launcher, which stops things in order.
            self.process = subprocess.Popen(
                self.command,
                env=inherited | self.environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def wait_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_ready():
            if not self.running or time.monotonic() > deadline:
                raise StackError(f"{self.name} did not become ready:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.1)

    def send(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def stop(self, number: signal.Signals | None = None) -> int | None:
        """Gives its exit status."""
        self.send(number or self.stop_signal)
        return self.wait_stopped()

    def wait_stopped(self) -> int | None:
        if self.process is None:
            return None
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_STOP_SECONDS)
        self.process.kill()
        return self.process.wait()


def start_all(programs: Sequence[Program]) -> None:
    for program in programs:
        program.start()
    for program in programs:
        program.wait_ready()


def stop_all(programs: Sequence[Program], number: signal.Signals | None = None) -> None:
    for program in programs:
        program.send(number or program.stop_signal)
    for program in programs:
        program.wait_stopped()


def run(*command: str | Path, cwd: Path | None = None) -> None:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if result.returncode:
        raise StackError(f"{' '.join(map(str, command[:6]))} failed: {result.stdout}{result.stderr}")
