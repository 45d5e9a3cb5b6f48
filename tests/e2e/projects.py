"""Small programs that a test writes, compiles and edits."""

import platform
import shutil
import subprocess
from typing import Sequence

import pytest

from harness import WRAPPER, Argument, Result, Runner
from script import check_accounts


def needs(compiler: str) -> None:
    if platform.machine() != "x86_64" or not shutil.which(compiler):
        pytest.skip(f"it takes x86-64 and {compiler}")


class Program:
    """`program` in the runner's folder, of the files that it has been given."""

    def __init__(self, run: Runner, compiler: str = "g++", flags: Sequence[str] = (),
                 libraries: Sequence[str] = ("-lgtest_main", "-lgtest")) -> None:
        needs(compiler)
        self.run = run
        self.path = run.folder / "program"
        self._command = [compiler, "-std=c++17", "-w", *flags]
        self._libraries = libraries
        self._objects: dict[str, str] = {}

    def compile(self, *words: Argument) -> None:
        subprocess.run([*self._command, *words], cwd=self.run.folder, check=True)

    def write(self, **sources: str) -> None:
        for name, text in sources.items():
            (self.run.folder / f"{name}.cc").write_text(text)
            self.compile("-c", f"{name}.cc")
            self._objects[name] = f"{name}.o"
        self.compile(*self._objects.values(), *self._libraries, "-pthread", "-o", self.path)

    def edit(self, name: str, old: str, new: str) -> None:
        text = (self.run.folder / f"{name}.cc").read_text()
        assert old in text
        self.write(**{name: text.replace(old, new)})

    def __call__(self, *words: Argument) -> Result:
        result = self.run.start_command([WRAPPER, "--parallel_only_changed", *words]).wait()
        if "--parallel_explain" not in words:
            check_accounts(result)
        return result

    def ran(self, *words: Argument) -> list[str]:
        """The tests that run of the binary, all of which must pass."""
        result = self(self.path, *words)
        assert result.status == 0, result
        return sorted(result.verdicts)
