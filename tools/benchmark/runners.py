"""The ways to run a suite: the command of each, and how it says that tests passed."""

import re
import shutil
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from programs import Programs, output_of

NAMES = ("linked", "wrapper", "tree", "stock", "stdbuf", "shards", "forks", "xargs", "ctest",
         "lit")


@dataclass(frozen=True)
class Job:
    """What a runner is asked to do. It keeps any history in `folder`."""

    program: Path
    binaries: int  # How many times over, each under another name.
    tests: Sequence[str]
    workers: int
    variables: dict[str, str]
    folder: Path

    def programs(self) -> list[str]:
        if self.binaries == 1:
            return [str(self.program)]
        links = [self.folder / f"test_{number}" for number in range(self.binaries)]
        for link in links:
            link.unlink(missing_ok=True)
            link.symlink_to(self.program)
        return list(map(str, links))


class Runner(ABC):
    name: str
    # At the end of the output of a run, or shard, that passed. Its group is the count.
    passed: str

    @property
    def label(self) -> str:
        return self.name

    def shards(self, job: Job) -> int:
        return 1

    def count(self, job: Job) -> int:
        """How many it is to report as passed."""
        return len(job.tests) * job.binaries

    @abstractmethod
    def prepare(self, job: Job) -> list[str]:
        """Writes the files that the runner reads, and returns its command."""


class Linked(Runner):
    name = "linked"
    passed = r"^PASSED: (\d+) selected = \1 passed\n\Z"

    def prepare(self, job: Job) -> list[str]:
        return [str(job.program), f"--parallel_jobs={job.workers}"]


class Wrapper(Runner):
    name = "wrapper"
    passed = Linked.passed

    def __init__(self, program: Path) -> None:
        self._program = program

    def prepare(self, job: Job) -> list[str]:
        return [str(self._program), f"--parallel_jobs={job.workers}", *job.programs()]


class Stock(Runner):
    name = "stock"
    passed = r"^\[  PASSED  \] (\d+) tests?\.$"

    def prepare(self, job: Job) -> list[str]:
        return [str(job.program)]


class Stdbuf(Stock):
    name = "stdbuf"

    def prepare(self, job: Job) -> list[str]:
        return ["stdbuf", "-oL", str(job.program)]


class Shards(Stock):
    name = "shards"

    def shards(self, job: Job) -> int:
        return job.workers


class Forks(Shards):
    name = "forks"
    passed = r"^(\d+) forks passed$"

    def __init__(self, library: Path) -> None:
        self._library = library

    def prepare(self, job: Job) -> list[str]:
        (job.folder / "forks").write_text(
            "".join(f"\t--gtest_filter={test}\n" for test in job.tests))
        return ["env", "BARE_FORKS=forks", f"LD_PRELOAD={self._library}", str(job.program)]


class Xargs(Stock):
    name = "xargs"

    def count(self, job: Job) -> int:
        """Of one binary. The tally vouches for the others."""
        return len(job.tests)

    def prepare(self, job: Job) -> list[str]:
        (job.folder / "programs").write_text("\0".join(job.programs()))
        return ["xargs", "-0", "--arg-file=programs", "-n1", f"-P{job.workers}", "env"]


def _entries(job: Job) -> dict[str, str]:
    """By name, one for each test as gtest_discover_tests writes them.

    But a suite called Command… is hidden in a script, and one called Binary… is one entry.
    """
    entries = {}
    for test in job.tests:
        name = test
        command = f"[=[{job.program}]=] --gtest_filter={test} --gtest_also_run_disabled_tests"
        properties = r"SKIP_REGULAR_EXPRESSION [=[\[  SKIPPED \]]=]"
        if test.startswith("Command"):
            command = f"sh -c [=[exec '{job.program}' --gtest_filter={test}]=]"
        elif test.startswith("Binary"):
            name = test.partition(".")[0]
            command = f"[=[{job.program}]=] --gtest_filter={name}.*"
            properties = f"ENVIRONMENT UNLIKE_THE_OTHERS={name}"
        entries[name] = (
            f"add_test({name} {command})\nset_tests_properties({name} PROPERTIES {properties})\n"
        )
    return entries


def _write_tree(job: Job) -> None:
    if not (path := job.folder / "CTestTestfile.cmake").exists():
        path.write_text("".join(_entries(job).values()))


class CTest(Runner):
    name = "ctest"
    passed = r"^100% tests passed, 0 tests failed out of (\d+)$"

    def count(self, job: Job) -> int:
        return len(_entries(job))

    def prepare(self, job: Job) -> list[str]:
        _write_tree(job)
        return ["ctest", f"-j{job.workers}"]


class Tree(Wrapper):
    name = "tree"

    def prepare(self, job: Job) -> list[str]:
        _write_tree(job)
        return [str(self._program), f"-j{job.workers}"]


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
        link.symlink_to(job.program)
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
    runners = [Linked(), Wrapper(programs.wrapper), Tree(programs.wrapper), Stock(),
               Stdbuf(), Shards(), Forks(programs.bare_forks), Xargs(), CTest()]
    if Lit.name in names:
        runners += [Lit(lit) for lit in lits]
    return [runner for runner in runners if runner.name in names]
