"""A seed makes a project. Each entry's result, and the order kept, must be as under CTest.

TREE_SEEDS sets how many, and TREE_FIRST_SEED where they begin.
"""

import fcntl
import os
import random
import subprocess
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import pytest

from harness import BUILD, ROOT, Argument, fixture_binary
from trees import SKIP_LINE, Tree, entry_results, shell

FIRST = int(os.environ.get("TREE_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("TREE_SEEDS", "30")))

ENDINGS = ["exit 0"] * 6 + ["exit 1", "exit 7", "kill -SEGV $$", 'test "$V" = a:b', "test -f here"]
OUTPUTS = ["", "ok", "ok\\r\\nbad 12", "a{2} (x)", "skip\\n"]
PATTERNS = ["ok", "^ok.bad", "bad [0-9]+.$", r"a{2} \(", r"\d", "skip|nothing", "^$", "x;ok",
            "[]a]"]
STEPS = [[]] * 8 + [["fail no"], ["skip no"], ["abort"], ["set_state"], ["need_state"],
                    ["need_no_state"], ["exit_badly"]]


@dataclass
class Project:
    tree: Tree
    chance: random.Random
    properties: dict[str, dict[str, Any]] = field(default_factory=dict)  # By entry.

    @property
    def log(self) -> Path:
        return self.tree.run.folder / "log"

    def some(self, odds: float, **choices: list[Any]) -> dict[str, Any]:
        return {key: self.chance.choice(values) for key, values in choices.items()
                if values and self.chance.random() < odds}

    def order(self) -> dict[str, Any]:
        return self.some(
            0.2, depends=[*self.properties, "nobody"], fixtures_required=["f", "g", "f;g"],
            resource_lock=["a", "b,c", "a;b,c"], labels=["x", "y", "x;y"],
        ) | self.some(0.08, run_serial=["ON"], processors=[2, 9], cost=[5], disabled=["ON"])

    def judging(self) -> dict[str, Any]:
        return self.some(
            0.12, will_fail=["ON"], skip_return_code=[0, 7], pass_regular_expression=PATTERNS,
            fail_regular_expression=PATTERNS, skip_regular_expression=PATTERNS,
            required_files=["here", "absent", self.tree.source],
            environment=["V=a", "V=a:b", "V"],
            environment_modification=["V=path_list_append:b", "V=set:c;V=reset:", "V=no:"])

    def add(self, name: str, command: list[Argument], **properties: Any) -> None:
        self.properties[name] = properties
        self.tree.add(name, command, **properties)

    def marks(self, name: str) -> str:
        return f"echo + {name} >>{self.log} && sleep 0.01 && echo - {name} >>{self.log}"

    def add_command(self, name: str, **properties: Any) -> None:
        pick = self.chance.choice
        command = shell(f"{self.marks(name)}\nprintf '{pick(OUTPUTS)}'\n{pick(ENDINGS)}")
        if self.chance.random() < 0.05:
            command = ["/no/such/program"]
        self.add(name, command, **self.judging(), **properties)

    def add_binary(self, name: str) -> None:
        folder = self.tree.run.folder / name
        folder.mkdir()
        whole = self.chance.random() < 0.4
        main = self.chance.choice(["stock", "stock", "linked"])
        steps = {f"{name}{index // 3}.T{index}": self.chance.choice(STEPS) for index in range(5)}
        # Sharing hides a test that needs another, and spreading one that another spoils.
        left_out = ["need_no_state"] if whole else ["need_state"]
        if whole and main == "linked":
            left_out += ["need_state", "exit_badly"]  # It shares its tests out under CTest too.
        if whole:
            steps[f"{name}1.T4"] = []  # To CTest, a binary whose tests all skip has passed.
        steps = {test: [step for step in each if step not in left_out]
                 for test, each in steps.items()}
        (folder / "script").write_text("".join(
            "\t".join([test, "shell " + self.marks(name if whole else test), *each]) + "\n"
            for test, each in steps.items()))
        binary = fixture_binary("composed", main)
        shared = {"working_directory": folder, **self.order()}
        if whole:
            self.add(name, [binary], **self.some(0.2, will_fail=["ON"]), **shared)
            return
        for test in steps:
            self.add(test, [binary, f"--gtest_filter={test}"], skip_regular_expression=SKIP_LINE,
                     **self.some(0.1, will_fail=["ON"]), **shared)

    def generate(self) -> None:
        (self.tree.run.folder / "here").touch()
        self.add_command("up_f", fixtures_setup="f", **self.some(0.1, disabled=["ON"]))
        self.add_command("up_g", fixtures_setup="g", **self.some(0.3, fixtures_required=["f"]))
        for index in range(self.chance.randint(3, 9)):
            if self.chance.random() < 0.3:
                self.add_binary(f"B{index}x")
            else:
                self.add_command(f"c{index}", **self.order())
        self.add_command("down_f", fixtures_cleanup="f")
        self.add_command("down_g", fixtures_cleanup="g")

    def listed(self, name: str, key: str) -> set[str]:
        return set(str(self.properties[name].get(key, "")).split(";")) - {""}

    def must_precede(self, first: str, second: str) -> bool:
        used = self.listed(first, "fixtures_required") | self.listed(first, "fixtures_setup")
        return bool(
            first in self.listed(second, "depends")
            or self.listed(first, "fixtures_setup") & self.listed(second, "fixtures_required")
            or used & self.listed(second, "fixtures_cleanup"))

    def must_not_meet(self, one: str, other: str) -> bool:
        shares = self.listed(one, "resource_lock") & self.listed(other, "resource_lock")
        return bool(shares) or any(
            self.listed(name, "run_serial") or self.listed(name, "processors") == {"9"}
            for name in (one, other))

    def check_order(self) -> None:
        """Against the log of the run that has just ended."""
        events = [line.split() for line in self.log.read_text().splitlines()]
        self.log.write_text("")
        running: list[str] = []
        for sign, name in events:
            (running.append if sign == "+" else running.remove)(name)
            for one, other in combinations(set(running), 2):
                assert not self.must_not_meet(one, other), events
        for (_, earlier), (_, later) in combinations(events, 2):
            assert not self.must_precede(later, earlier), events


@pytest.fixture(scope="module", params=["system", pytest.param("newest", marks=pytest.mark.long)])
def programs(request: pytest.FixtureRequest) -> str:
    """A PATH that starts with the CMake to use."""
    if request.param == "system":
        return os.environ["PATH"]
    prefix = BUILD / "newest_cmake"
    with open(BUILD / "newest_cmake.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([ROOT / ".ci/conda.sh", prefix, "cmake"], check=True)
    return f"{prefix}/bin:{os.environ['PATH']}"


@pytest.mark.parametrize("seed", SEEDS)
def test_entries_fare_as_under_ctest(
    tree: Tree, programs: str, monkeypatch: pytest.MonkeyPatch, seed: int
) -> None:
    monkeypatch.setenv("PATH", programs)
    project = Project(tree, random.Random(seed))
    project.generate()
    project.log.touch()
    flags = ["-j3", *project.chance.choice(
        [[], [], [], ["-L", "x"], ["-LE", "x", "-LE", "y"], ["-R", "^c|T1"], ["-E", "up_|3"],
         ["-R", ".", "-E", "up_|3"]])]
    expected = tree.with_ctest(*flags)
    project.check_order()
    # The second run has the first one's history.
    for more in [], [], ["--parallel_isolation=test"]:
        result = tree(*flags, *more)
        assert entry_results(result) == expected, result
        assert result.status == int("failed" in expected.values()), result
        project.check_order()
