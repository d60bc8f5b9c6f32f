"""Takes the agent's capture from a real browser, with no driver attached, on a page served from loopback."""

import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

AGENT = Path(__file__).parents[2] / "agent"
_WAIT_SECONDS = 120
SCREEN = "1920x1080x24"
_POST = "new measuring.Fingerprint().measure().then((c) => fetch('/', { method: 'POST', body: JSON.stringify(c) }))"

# Given a profile, the command that opens a URL put after it.
Launch = Callable[[Path], Sequence[str]]


def _on(screen: str) -> list[str]:
    return ["xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {screen}"]


def chromium(*flags: str, program: str = "chromium", screen: str = "") -> Launch:
    """Headless, unless it is given a screen."""
    return lambda profile: [
        *([*_on(screen), program] if screen else [program, "--headless", "--remote-debugging-port=0"]),
        f"--user-data-dir={profile}",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *flags,
    ]


def firefox(preferences: Mapping[str, object] | None = None, program: str = "", screen: str = "") -> Launch:
    quiet = {
        "browser.sessionstore.resume_from_crash": False,
        "toolkit.startup.max_resumed_crashes": -1,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "termsofuse.bypassNotification": True,
    }

    def launch(profile: Path) -> list[str]:
        chosen = quiet | dict(preferences or {})
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in chosen.items())
        # Firefox keeps the last run's preferences there.
        (profile / "prefs.js").unlink(missing_ok=True)
        (profile / "user.js").write_text("".join(lines))
        path = program or shutil.which("firefox-esr") or "firefox"
        return [*([*_on(screen), path] if screen else [path, "-headless"]), "-no-remote", "-profile", str(profile)]

    return launch


def webkit(*flags: str) -> Launch:
    found = sorted(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"))
    assert found, "WebKitGTK's MiniBrowser is missing; run `make tools`"
    return lambda _: [*_on(SCREEN), str(found[-1]), *flags]


@cache
def _measuring() -> str:
    bundle = [AGENT / "node_modules/.bin/esbuild", "--bundle", "--global-name=measuring", AGENT / "src/fingerprint.ts"]
    return subprocess.run(bundle, capture_output=True, text=True, check=True).stdout


def capture(launch: Launch, prelude: str = "") -> dict[str, Any]:
    """`prelude` runs in the page first, as an extension's script would."""
    page = f"<!doctype html><meta charset=utf-8><body><script>{prelude}\n{_measuring()};{_POST}</script>".encode()
    posted: queue.Queue[bytes] = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(page)

        def do_POST(self) -> None:
            posted.put(self.rfile.read(int(self.headers["content-length"])))

        def log_message(self, *_: object) -> None:
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with running(launch, Path(profile), f"http://localhost:{server.server_port}/"):
                return json.loads(posted.get(timeout=_WAIT_SECONDS))
        finally:
            server.shutdown()


@contextmanager
def running(launch: Launch, profile: Path, url: str, **environment: str) -> Iterator[None]:
    """Afterwards every process that had the profile open has gone."""
    profile.mkdir(exist_ok=True)
    browser = subprocess.Popen(
        [*launch(profile), url],
        env=os.environ | {"HOME": str(profile), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        os.killpg(browser.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            browser.communicate(timeout=10)
        with suppress(ProcessLookupError):
            os.killpg(browser.pid, signal.SIGKILL)
        browser.wait()
