"""`kenward demo` as a child process. Another deployment needs only the same public attributes and methods."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

import httpx
from dotenv import dotenv_values

from tests.system.waiting import until

KENWARD = str(Path(sys.executable).with_name("kenward"))


class DemoProcess:
    url: str
    spare_origin: str  # also accepted by the collector, for a relay to listen on
    admin_address: str
    admin_key: str
    app_key: str
    codes: dict[str, str]
    second_factor: str

    def __init__(self, directory: Path, **settings: str) -> None:
        self._settings = {f"KENWARD_{name.upper()}": value for name, value in settings.items()}
        self._data = directory / "data"
        self._output = directory / "output.txt"
        with socket.create_server(("127.0.0.1", 0)) as own, socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = own.getsockname()[1]
            self.spare_origin = f"http://127.0.0.1:{spare.getsockname()[1]}"
        self.url = f"http://localhost:{self._port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("KENWARD_")}
        with self._output.open("w") as output:
            self._process = subprocess.Popen(
                [KENWARD, "demo", "--port", str(self._port), "--data-dir", self._data],
                env=environment | self._settings | {"KENWARD_ORIGINS": self.spare_origin},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            until(self._is_ready, "the demo to be ready", 90)
        except AssertionError:
            self.stop()
            raise
        self._read_announcements()

    def _read_announcements(self) -> None:
        printed, settings = self._output.read_text(), dotenv_values(self._data / "kenward.env")
        self.codes = dict(re.findall(r"^ +(\w+) +(\w{4}-\w{4}-\w{4})$", printed, re.MULTILINE))
        [self.second_factor] = re.findall(r"second factor +(\d{6})", printed)
        self.admin_address = str(settings["KENWARD_POLICY_ADDRESS"])
        self.admin_key = str(settings["KENWARD_ADMIN_KEY"])
        self.app_key = str(settings["KENWARD_DEMO_KEY"])

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(30)
        finally:
            self._process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def audit_record(self, decision_id: str) -> dict[str, Any] | None:
        command = [KENWARD, "audit", "show", decision_id, "--json", "--data-dir", self._data]
        shown = subprocess.run(command, capture_output=True, check=False)
        return json.loads(shown.stdout) if shown.returncode == 0 else None

    def _is_ready(self) -> bool:
        assert self._process.poll() is None, f"the demo stopped:\n{self._output.read_text()}"
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).status_code == 200
        except httpx.TransportError:
            return False
