"""Runs fixture binaries as a user would, and hands back what they did."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR", ROOT / "build")).resolve()
WRAPPER = BUILD / "tools" / "gtest_parallel_run"
MERGE = BUILD / "tools" / "gtest_parallel_merge"

# Only a run that hangs gets near this, however busy the machine is.
PATIENCE_SECONDS = int(os.environ.get("PATIENCE_SECONDS", "300"))

Argument = Union[str, Path]
Variables = Mapping[str, Argument]


def fixture_binary(name: str, main: str = "linked") -> Path:
    """`main` is "linked", "stock", "public_api" or "posix"."""
    return BUILD / "tests" / main / name


def is_sanitized_build() -> bool:
    """Whether the product and every fixture have sanitizers."""
    return "\nGTEST_PARALLEL_FUZZ:BOOL=ON\n" in (BUILD / "CMakeCache.txt").read_text()


@dataclass
class Result:
    """A run that has ended."""

    status: int  # Negative for a signal.
    stdout: str
    stderr: str
    report_path: Path

    @property
    def last_line(self) -> str:
        return self.stdout.splitlines()[-1]

    @cached_property
    def report(self) -> Any:
        return json.loads(self.report_path.read_text(encoding="utf-8"))

    @property
    def verdicts(self) -> dict[str, str]:
        return {test["name"]: test["verdict"] for test in self.report["tests"]}

    def test(self, name: str) -> Any:
        """The report's one entry for a test."""
        (entry,) = (test for test in self.report["tests"] if test["name"] == name)
        return entry

    def __repr__(self) -> str:
        return f"status {self.status}\n{self.stdout[-4000:]}\n{self.stderr[-2000:]}"


@dataclass
class Running:
    """A run that may not have ended."""

    process: "subprocess.Popen[bytes]"
    report_path: Path

    def wait(self) -> Result:
        stdout, stderr = self.process.communicate(timeout=PATIENCE_SECONDS)
        return Result(
            self.process.returncode,
            (stdout or b"").decode(errors="backslashreplace"),
            (stderr or b"").decode(errors="backslashreplace"),
            self.report_path,
        )


class Runner:
    """Runs fixtures in one way: "linked", "public_api", "posix", "wrapper" or "stock".

    All runs of one Runner share a working folder, a home and a TMPDIR, which no
    other Runner sees.
    """

    def __init__(self, way: str, folder: Path) -> None:
        self.way = way
        self.folder = folder
        self.home = folder / "home"
        self.temp = folder / "tmp"
        self.home.mkdir(exist_ok=True)
        self.temp.mkdir(exist_ok=True)
        self._started: list[Running] = []

    def command(self, fixture: str) -> list[Argument]:
        if self.way == "wrapper":
            return [WRAPPER, fixture_binary(fixture, "stock")]
        return [fixture_binary(fixture, self.way)]

    def variables(self, extra: Optional[Variables] = None) -> dict[str, str]:
        base = {"PATH": os.environ["PATH"], "HOME": self.home, "TMPDIR": self.temp}
        return {name: str(value) for name, value in {**base, **(extra or {})}.items()}

    def start_command(
        self, command: Sequence[Argument], env: Optional[Variables] = None, **popen: Any
    ) -> Running:
        """Starts any command. A run of ours writes the report that Result reads."""
        report = self.folder / f"report-{self.way}-{len(self._started)}.json"
        options: dict[str, Any] = {
            "cwd": self.folder,
            "env": self.variables({"GTEST_PARALLEL_REPORT": report, **(env or {})}),
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        self._started.append(Running(subprocess.Popen(command, **{**options, **popen}), report))
        return self._started[-1]

    def start(
        self, fixture: str, *flags: Argument, env: Optional[Variables] = None, **popen: Any
    ) -> Running:
        return self.start_command([*self.command(fixture), *flags], env, **popen)

    def __call__(
        self, fixture: str, *flags: Argument, env: Optional[Variables] = None, **popen: Any
    ) -> Result:
        return self.start(fixture, *flags, env=env, **popen).wait()

    def close(self) -> None:
        """Ends the runs that a failed test left behind."""
        for running in self._started:
            running.process.kill()
            running.process.wait()
