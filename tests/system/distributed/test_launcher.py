import signal
import subprocess
import sys
from pathlib import Path

import httpx

from scripts.stack.programs import free_port


def test_the_stack_serves_the_demo_and_ctrl_c_stops_all_of_it():
    port = free_port() + 50  # clear of the ports that the launcher takes, should it start from the same one
    command = [sys.executable, "-m", "scripts.stack", f"--port={port}"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE, text=True) as launcher:
        try:
            assert any("Ctrl-C" in line for line in launcher.stdout)
            children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
            assert "dpop+jwt" in httpx.get(f"http://127.0.0.1:{port}/kenward/agent.js", trust_env=False).text
        finally:
            launcher.send_signal(signal.SIGINT)
        assert launcher.wait(120) == 0
    assert len(children) == 9
    assert not any(Path(f"/proc/{child}").exists() for child in children)
