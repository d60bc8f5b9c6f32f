"""Finds the packages under services/, and bundles the agent whenever a wheel is built."""

import subprocess
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithAgent(build_py):
    def run(self) -> None:
        # In a checkout the Makefile builds the agent, and only when its source has changed.
        if not self.editable_mode:
            agent = Path(__file__).parent / "agent"
            subprocess.run(["npm", "ci", "--omit=dev"], cwd=agent, check=True)
            subprocess.run(["npm", "run", "build"], cwd=agent, check=True)
        super().run()


setup(
    packages=["kenward", *(f"kenward.{name}" for name in find_packages("services"))],
    cmdclass={"build_py": BuildWithAgent},
)
