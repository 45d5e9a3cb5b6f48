#!/usr/bin/env python3
"""Checks that the tests notice when a guarantee is broken.

Applies each mutant of tools/mutants.toml to a copy of the tree, one at a time, and runs the tests
until one fails. Exits with 0 if every mutant is caught, 1 if one survives, and 2 if the check
itself cannot be made.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

ROOT = Path(__file__).resolve().parent.parent


class CheckError(Exception):
    """Says nothing about the tests' bite either way."""


@dataclass(frozen=True)
class Mutant:
    name: str
    guarantee: str
    file: str
    old: str
    new: str
    first: str  # The tests to try first: a pytest file or test, or a unit tests' program.
    targets: list[str]  # What they need built.

    def applied_to(self, text: str) -> str:
        if (count := text.count(self.old)) != 1:
            raise CheckError(f"{self.name}: {self.file} has its text {count} times, not once")
        return text.replace(self.old, self.new)


class Copy:
    """The tracked files as they are now, with a build of their own."""

    def __init__(self, folder: Path, jobs: int, cmake_options: list[str]) -> None:
        self.folder = folder
        self.jobs = str(jobs)
        tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        for name in tracked.split("\0")[:-1]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        self._must("tools/configure.sh", *cmake_options)

    def _run(self, *command: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command, cwd=self.folder, env={**os.environ, "BUILD_DIR": str(self.folder / "build")},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")

    def _must(self, *command: str) -> None:
        if (done := self._run(*command)).returncode != 0:
            raise CheckError(f"{' '.join(command)} failed:\n{done.stdout[-4000:]}")

    def build(self, targets: list[str]) -> None:
        self._must("cmake", "--build", "build", "--parallel", self.jobs, "--target", *targets)

    def first_failure(self, tests: str) -> Optional[str]:
        """The name of the first test that fails."""
        if tests.startswith("tests"):
            done = self._run(sys.executable, "-m", "pytest", "-xq", "-rf", "-n", self.jobs,
                             "--dist", "loadgroup", tests)
            failure = re.search(r"^FAILED (.*?)( - .*)?$", done.stdout, re.MULTILINE)
        else:
            done = self._run(f"build/{tests}", "--gtest_fail_fast")
            failure = re.search(r"^\[  FAILED  \] (\S+\.\S+)", done.stdout, re.MULTILINE)
        if done.returncode == 0:
            return None
        if failure is None:
            raise CheckError(f"{tests} ended badly and named no test:\n{done.stdout[-4000:]}")
        return failure[1]

    def first_failure_anywhere(self) -> Optional[str]:
        self.build(["all"])
        units = sorted(path.name for path in (self.folder / "build").glob("*_test"))
        return next(filter(None, map(self.first_failure, [*units, "tests"])), None)

    def catcher_of(self, mutant: Mutant) -> Optional[str]:
        """A test that fails with the mutant, and passes without it."""
        path = self.folder / mutant.file
        original = path.read_text()
        path.write_text(mutant.applied_to(original))
        self.build(mutant.targets)
        catcher = self.first_failure(mutant.first)
        targets = mutant.targets if catcher else ["all"]
        catcher = catcher or self.first_failure_anywhere()
        path.write_text(original)
        if catcher is not None:
            self.build(targets)
            if not self.passes(catcher):
                raise CheckError(f"{catcher} fails without a mutant too")
        return catcher

    def passes(self, test: str) -> bool:
        if test.startswith("tests"):
            return self.first_failure(test) is None
        units = (self.folder / "build").glob("*_test")
        return all(self._run(str(unit), f"--gtest_filter={test}").returncode == 0 for unit in units)


def load(names: list[str]) -> list[Mutant]:
    table = tomllib.loads((ROOT / "tools" / "mutants.toml").read_text())
    if unknown := set(names) - table.keys():
        raise CheckError(f"no mutant is called {min(unknown)}; there are: {', '.join(table)}")
    mutants = [Mutant(name, **table[name]) for name in names or table]
    for mutant in mutants:
        mutant.applied_to((ROOT / mutant.file).read_text())
    return mutants


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MUTANT", help="default: all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument(
        "-D", dest="settings", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
    arguments = parser.parse_args()
    survivors = 0
    try:
        mutants = load(arguments.names)
        with tempfile.TemporaryDirectory(prefix="mutate") as folder:
            copy = Copy(Path(folder), arguments.jobs, [f"-D{s}" for s in arguments.settings])
            for mutant in mutants:
                catcher = copy.catcher_of(mutant)
                survivors += catcher is None
                fate = f"caught by {catcher}" if catcher else f"SURVIVED: {mutant.guarantee}"
                print(f"{mutant.name}: {fate}", flush=True)
    except CheckError as error:
        print(error, file=sys.stderr)
        return 2
    print(f"{len(mutants) - survivors} of {len(mutants)} mutants caught")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
