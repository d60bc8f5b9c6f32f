"""`make stack`."""

import argparse
import signal
import sys
import time
from contextlib import suppress

from .backing import backing_servers
from .programs import StackError
from .services import Stack


def interrupt_once(*_: object) -> None:
    """A second Ctrl-C must not cut the stopping short, and leave servers behind."""
    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)
    print("Stopping...", flush=True)
    raise KeyboardInterrupt


STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
parser = argparse.ArgumentParser(description="Runs the whole stack on loopback until Ctrl-C. Nothing is kept.")
parser.add_argument("--port", type=int, default=8400, help="the demo's port")
parser.add_argument("--secure", action="store_true", help="mutual TLS, SASL and PostgreSQL over TLS")
arguments = parser.parse_args()
for number in STOPPING:
    signal.signal(number, interrupt_once)

print("Starting Kafka, PostgreSQL and the services...", flush=True)
try:
    with (
        suppress(KeyboardInterrupt),
        backing_servers(arguments.secure) as backing,
        Stack(backing, demo_port=arguments.port) as stack,
    ):
        print(stack.programs["demo"].log.read_text())
        for name, url in stack.ops_urls.items():
            print(f"  {name:<12} {url}/metrics")
        print(f"\nThe logs are in {stack.directory}; commands take that as --data-dir. Ctrl-C stops all.", flush=True)
        while True:
            time.sleep(60)
except StackError as error:
    sys.exit(str(error))
