"""A project's build tree, and its tests as we and as the oracles run them."""

import argparse
import json
import os
import shlex
import subprocess
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]


class TooSlow(Exception):
    """So many tests hang that the run has been stopped."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--runner", type=Path, default=ROOT / "build/tools/gtest_parallel_run", metavar="FILE")
    add("--binary", type=Path, help="spread this binary's tests, in place of running the tree")
    add("--flags", type=shlex.split, default=[], help="CTest's, such as --flags='-E slow'")
    add("--limit", type=int, default=60, metavar="SECONDS", help="of a test; a run has 5 x")
    add("--target", action="append", default=[], help="what to build, if not all")
    add("tree", type=Path, metavar="BUILD_TREE")


@dataclass
class Outcome:
    """Each test or entry that ran, by name."""

    seconds: dict[str, float]
    failed: set[str]
    is_red: bool


class Subject:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._arguments = arguments
        self._folder = folder
        self.record = folder / "history.passed"

    def _run(self, *command: Union[str, Path]) -> int:
        status = subprocess.run(
            ["timeout", str(5 * self._arguments.limit), *command], stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
        if status == 124:
            raise TooSlow
        return status

    def build(self) -> bool:
        targets = [word for name in self._arguments.target for word in ("--target", name)]
        return subprocess.run(["cmake", "--build", self._arguments.tree, *targets],
                              capture_output=True).returncode == 0

    def report(self, flags: Sequence[str]) -> Any:
        arguments = self._arguments
        report = self._folder / "report.json"
        report.unlink(missing_ok=True)
        subject = ([arguments.binary, f"--parallel_timeout={arguments.limit}s"] if arguments.binary
                   else [arguments.tree, "-j", "--timeout", str(arguments.limit)])
        self._run(arguments.runner, *subject, *arguments.flags, *flags,
                  f"--parallel_report={report}", f"--parallel_history={self._folder}/history")
        return json.loads(report.read_text())

    def _ours(self, *flags: str) -> Outcome:
        report = self.report(flags)
        outcome = Outcome({}, set(), report["status"] != "passed")
        for test in report["tests"]:
            name = test.get("entry", test["name"])
            seconds = sum(attempt["seconds"] for attempt in test["attempts"])
            outcome.seconds[name] = outcome.seconds.get(name, 0) + seconds
            if test["verdict"] not in ("passed", "skipped"):
                outcome.failed.add(name)
        return outcome

    def run_changed(self) -> Outcome:
        return self._ours("--parallel_only_changed")

    def run_all(self) -> Outcome:
        """Unobserved: under CTest, or a binary's tests with a process each."""
        arguments = self._arguments
        if arguments.binary:
            kept = self.record.read_bytes() if self.record.exists() else b""
            outcome = self._ours("--parallel_isolation=test")
            self.record.write_bytes(kept)
            return outcome
        report = self._folder / "junit.xml"
        status = self._run("ctest", "--test-dir", arguments.tree, f"-j{os.cpu_count()}",
                           "--timeout", str(arguments.limit), "--output-junit", report,
                           *arguments.flags)
        cases = [case.attrib for case in ElementTree.parse(report).iter("testcase")]
        return Outcome({case["name"]: float(case["time"]) for case in cases},
                       {case["name"] for case in cases if case["status"] == "fail"}, status != 0)

    def settle(self) -> Outcome:
        """Records every test. A first run may make files that the second then finds."""
        first = self.run_changed()
        self.run_changed()
        return first
