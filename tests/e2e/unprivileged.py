"""Runs fixtures as a user whom permissions and limits bind, which root is not."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Iterator, Optional, Sequence

import pytest

from harness import Argument, Runner, Running, Variables

IS_ROOT = os.geteuid() == 0


class UnprivilegedRunner(Runner):
    """Under root, the user is one that no other process has."""

    def __init__(self, way: str) -> None:
        # Another user may reach neither pytest's folders nor the build's.
        super().__init__(way, Path(tempfile.mkdtemp(prefix="gtest_parallel_test")))
        self.user = 40000 + os.getpid() % 20000 if IS_ROOT else os.geteuid()
        self.give(self.folder, self.home, self.temp)

    def give(self, *paths: Path) -> None:
        for path in paths:
            os.chown(path, self.user, -1)

    def command(self, fixture: str) -> list[Argument]:
        return [shutil.copy(program, self.home) for program in super().command(fixture)]

    def start_command(
        self, command: Sequence[Argument], env: Optional[Variables] = None, **popen: Any
    ) -> Running:
        identity = {"user": self.user, "group": self.user, "extra_groups": []} if IS_ROOT else {}
        return super().start_command(command, env, **identity, **popen)

    def close(self) -> None:
        super().close()
        for folder, _, _ in os.walk(self.folder):
            os.chmod(folder, 0o700)
        shutil.rmtree(self.folder)


@pytest.fixture(name="user", params=["linked", "wrapper"])
def user_fixture(request: pytest.FixtureRequest) -> Iterator[UnprivilegedRunner]:
    runner = UnprivilegedRunner(request.param)
    yield runner
    runner.close()
