"""The demo in front of two policy replicas and two detectors, on Kafka and PostgreSQL."""

from scripts.stack.programs import free_port
from scripts.stack.services import Stack
from tests.system.demo_process import DemoProcess


class DemoStack(DemoProcess):
    def __init__(self, backing, **settings):
        port = free_port()
        self.url, self.spare_origin = f"http://localhost:{port}", f"http://127.0.0.1:{free_port()}"
        self.stack = Stack(backing, demo_port=port, origins=self.spare_origin, **settings)
        self._data, self._output = self.stack.directory, self.stack.programs["demo"].log

    def start(self):
        self._output.unlink(missing_ok=True)
        self.stack.__enter__()
        self._read_announcements()

    def stop(self):
        self.stack.stop()
