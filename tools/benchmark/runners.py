"""The ways to run a suite: the command of each, and how it says that tests passed."""

import re
import shutil
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from programs import Programs, output_of

NAMES = ("linked", "wrapper", "stock", "shards", "ctest", "lit")


@dataclass(frozen=True)
class Job:
    """What a runner is asked to do. It keeps any history in `folder`."""

    stock: Path
    linked: Path
    tests: Sequence[str]
    workers: int
    variables: dict[str, str]
    folder: Path


class Runner(ABC):
    name: str
    # At the end of the output of a run, or shard, that passed. Its group is the count.
    passed: str

    @property
    def label(self) -> str:
        return self.name

    def shards(self, job: Job) -> int:
        return 1

    @abstractmethod
    def prepare(self, job: Job) -> list[str]:
        """Writes the files that the runner reads, and returns its command."""


class Linked(Runner):
    name = "linked"
    passed = r"^PASSED: (\d+) selected = \1 passed\n\Z"

    def prepare(self, job: Job) -> list[str]:
        return [str(job.linked), f"--parallel_jobs={job.workers}"]


class Wrapper(Runner):
    name = "wrapper"
    passed = Linked.passed

    def __init__(self, program: Path) -> None:
        self._program = program

    def prepare(self, job: Job) -> list[str]:
        return [str(self._program), f"--parallel_jobs={job.workers}", str(job.stock)]


class Stock(Runner):
    name = "stock"
    passed = r"^\[  PASSED  \] (\d+) tests?\.$"

    def prepare(self, job: Job) -> list[str]:
        return [str(job.stock)]


class Shards(Stock):
    name = "shards"

    def shards(self, job: Job) -> int:
        return job.workers


class CTest(Runner):
    """One CTest test a test, as gtest_discover_tests writes at build time."""

    name = "ctest"
    passed = r"^100% tests passed, 0 tests failed out of (\d+)$"

    def prepare(self, job: Job) -> list[str]:
        (job.folder / "CTestTestfile.cmake").write_text(
            "".join(
                f"add_test([=[{test}]=] [=[{job.stock}]=] [=[--gtest_filter={test}]=])\n"
                f"set_tests_properties([=[{test}]=] PROPERTIES"
                ' FAIL_REGULAR_EXPRESSION "Running 0 tests|  SKIPPED ")\n'
                for test in job.tests
            )
        )
        return ["ctest", f"-j{job.workers}"]


class Lit(Runner):
    name = "lit"
    passed = r"^ +Passed *: (\d+)\b"

    def __init__(self, program: Path) -> None:
        self._command = [sys.executable] * (program.suffix == ".py") + [str(program)]
        # Up to 14 it starts a process a test. Later versions use static shards.
        version = re.search(r"\d+", output_of(*self._command, "--version"))
        self._label = f"lit {version[0]}" if version else "lit"

    @property
    def label(self) -> str:
        return self._label

    def prepare(self, job: Job) -> list[str]:
        link = job.folder / "suite_test"
        link.unlink(missing_ok=True)
        link.symlink_to(job.stock)
        (job.folder / "lit.cfg").write_text(
            "import lit.formats\n"
            "config.name = 'benchmark'\n"
            "config.test_format = lit.formats.GoogleTest('.', '_test')\n"
            f"config.environment.update({job.variables!r})\n"
        )
        return [*self._command, f"-j{job.workers}", "."]


def installed_lit() -> Path:
    """Debian's, or else the one on PATH. It may not exist."""
    packaged = Path("/usr/lib").glob("llvm-*/build/utils/lit/lit.py")
    return min(packaged, default=Path(shutil.which("lit") or "lit"))


def make_runners(names: Sequence[str], programs: Programs, lits: Sequence[Path]) -> list[Runner]:
    runners = [Linked(), Wrapper(programs.wrapper), Stock(), Shards(), CTest()]
    if Lit.name in names:
        runners += [Lit(lit) for lit in lits]
    return [runner for runner in runners if runner.name in names]
