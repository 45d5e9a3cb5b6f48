"""A seed makes a project. What its entries see, and how they fare, must be as under CTest.

TREE_SEEDS sets how many, and TREE_FIRST_SEED where they begin.
"""

import fcntl
import os
import shutil
import subprocess
from typing import Any, Iterator

import pytest

from harness import BUILD, ROOT, Result, Runner
from tree_projects import FILTERS, SHORT_LIMIT, Project
from tree_records import Record, differences
from trees import entry_results

FIRST = int(os.environ.get("TREE_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("TREE_SEEDS", "30")))

SELECTIONS = [["-L", "x"], ["-LE", "x", "-LE", "y"], ["-R", "^c|T1|x$"], ["-E", "up_|3"],
              ["-R", ".", "-E", "up_|3"]]
REPEATS = ["until-fail:2", "until-pass:2", "after-timeout:2"]


@pytest.fixture(scope="module", params=["system", "newest"])
def programs(request: pytest.FixtureRequest) -> str:
    """A PATH that starts with the CMake to use."""
    if request.param == "system":
        return os.environ["PATH"]
    if not shutil.which("micromamba"):
        pytest.skip("the newest CMake comes from conda-forge, by micromamba")
    prefix = BUILD / "newest_cmake"
    with open(BUILD / "newest_cmake.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([ROOT / ".ci/conda.sh", prefix, "cmake"], check=True)
    return f"{prefix}/bin:{os.environ['PATH']}"


class Comparison:
    """Runs a project in both ways, with the flags that its seed chooses."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.flags = ["-j3"] * project.is_parallel
        self.flags += ["--timeout", SHORT_LIMIT] * project.has_short_default
        self.flags += ["-C", project.pick("Debug", "Release")] * project.maybe(0.3)
        self.flags += ["--repeat", project.pick(*REPEATS)] * project.is_repeated
        self.options: dict[str, Any] = {
            "env": {"GTEST_FILTER": project.pick(*FILTERS)} if project.maybe(0.15) else {},
            "stdin": project.pick(subprocess.DEVNULL, subprocess.PIPE)}
        self.expected: dict[str, str] = {}
        self.skipped_late: set[str] = set()
        self.faults: list[str] = []

    def _ours(self, *flags: str) -> tuple[Result, dict[str, str]]:
        result = self.project(*self.flags, *flags, **self.options)
        entries = self.project.entries
        # To CTest, a binary whose tests all skip has passed.
        return result, {
            name: "passed" if fate == "skipped" and entries[name].kind == "whole" else fate
            for name, fate in entry_results(result).items()}

    def _note(self, flags: tuple[str, ...], result: Result, faults: list[str]) -> None:
        if faults:
            heading = f"With {[*self.flags, *flags]} and {self.options['env']}:"
            self.faults += [heading, *(f"* {fault}" for fault in dict.fromkeys(faults)),
                            repr(result)]

    def by_default(self, *flags: str, is_observed: bool = False) -> None:
        self.expected = self.project.with_ctest(*self.flags, *flags, **self.options)
        theirs = Record(self.project)
        assert not list(theirs.breaches(theirs.spans())), "CTest itself keeps no such order"
        result, fates = self._ours(*flags, *["--parallel_only_changed"] * is_observed)
        # CTest lets a skip make up for an earlier failure, and we do not.
        self.skipped_late = {
            test["entry"] for test in result.report["tests"]
            if len(test["attempts"]) > 1 and self.expected.get(test["entry"]) == "skipped"}
        self.expected |= dict.fromkeys(self.skipped_late, "failed")
        faults = [f"{name}: it has {fates.get(name)}, not {self.expected.get(name)}"
                  for name in sorted(fates.keys() | self.expected.keys())
                  if fates.get(name) != self.expected.get(name)]
        # A binary that is spread breaks the run, with status 3, if no worker can set it up.
        if (result.status != 0) != ("failed" in self.expected.values()):
            faults.append(f"the status is {result.status}")
        failed = {test["entry"] for test in result.report["tests"] for attempt in test["attempts"]
                  if attempt["outcome"] in ("failed", "crashed")}
        self._note(flags, result, [*faults, *differences(theirs, Record(self.project), failed)])

    def shared(self, *flags: str) -> None:
        """After `by_default`, with its flags."""
        flags += ("--parallel_isolation=worker",)
        result, fates = self._ours(*flags)
        faults = [f"{name}: it has {fates.get(name)}, not failed"
                  for name, fate in self.expected.items() if fate == "failed"
                  and fates.get(name) != fate and not self.project.entries[name].needs_state]
        record = Record(self.project)
        self._note(flags, result, [*faults, *record.breaches(record.bodies)])


@pytest.fixture
def project(wrapper: Runner, seed: int) -> Iterator[Project]:
    made = Project(wrapper, seed)
    yield made
    made.clear()


@pytest.mark.parametrize("seed", SEEDS)
def test_entries_fare_as_under_ctest(
    project: Project, seed: int, programs: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", programs)
    comparison = Comparison(project)
    selection = project.pick(*SELECTIONS) if project.maybe(0.4) else []
    comparison.by_default(*selection, is_observed=seed % 3 == 0)
    sequel = project.pick("none", "shared", "shared", "changed", "changed", "rerun", "rerun")
    if sequel == "shared":
        comparison.shared(*selection)
    elif sequel != "none":
        # It has the first run's history. CTest reruns by numbers, which a lone -E shifts.
        project.change()
        reruns = (sequel == "rerun" and "failed" in comparison.expected.values()
                  and selection[:1] != ["-E"] and not comparison.skipped_late)
        comparison.by_default(*(["--rerun-failed"] if reruns else selection))
    if comparison.faults:
        pytest.fail("\n".join(comparison.faults), pytrace=False)
