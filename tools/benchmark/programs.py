"""Builds what the benchmark runs, and says where it is."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Optional, Union

ROOT = Path(__file__).resolve().parents[2]


def output_of(*command: Union[str, Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def _run(*command: Union[str, Path], cwd: Optional[Path] = None) -> None:
    """Standard output is kept for the table."""
    subprocess.run(command, check=True, stdout=sys.stderr, cwd=cwd)


def _fetch_abseil(destination: Path) -> None:
    """Takes the installed version's sources from the machine's own apt repositories.

    The deb-src list and its indexes are private, so this needs no root and changes no setting.
    """
    version = output_of("dpkg-query", "-W", "-f", "${source:Version}", "libabsl-dev")
    entries = output_of(
        "apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        "Identifier: Packages", "Origin: " + output_of("dpkg-vendor", "--query", "Vendor"),
    )
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as name:
        folder = Path(name)
        (folder / "sources.list").write_text("\n".join(sorted(set(entries.splitlines()))) + "\n")
        (folder / "lists" / "partial").mkdir(parents=True)
        apt = [
            "apt-get",
            f"-oDir::Etc::SourceList={folder}/sources.list",
            "-oDir::Etc::SourceParts=-",
            f"-oDir::State::Lists={folder}/lists",
            f"-oDir::Cache={folder}",
        ]
        _run(*apt, "update")
        _run(*apt, "source", f"abseil={version}", cwd=folder)
        (unpacked,) = folder.glob("abseil-*/")
        unpacked.rename(destination)


@dataclass(frozen=True)
class Programs:
    folder: Path  # A CMake build folder of this project.

    @property
    def measure(self) -> Path:
        return self.folder / "tools" / "benchmark" / "benchmark_measure"

    @property
    def bare_forks(self) -> Path:
        return self.measure.with_name("benchmark_bare_forks")

    @property
    def wrapper(self) -> Path:
        return self.folder / "tools" / "gtest_parallel_run"

    def suite(self, program: str, main: str) -> Path:
        """`main` is "stock" or "linked"."""
        return self.measure.with_name(f"benchmark_{program}_{main}")

    def build_type(self) -> str:
        cache = (self.folder / "CMakeCache.txt").read_text()
        found = re.search(r"^CMAKE_BUILD_TYPE:\w+=(.+)$", cache, re.MULTILINE)
        return found[1] if found else "untyped"

    def build(self, programs: Iterable[Path]) -> None:
        """A folder that is already configured keeps its settings."""
        targets = sorted({program.name for program in programs})
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "benchmark.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            options = []
            if not (self.folder / "CTestTestfile.cmake").exists():
                options += ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=ON"]
            if not (self.folder / "CMakeCache.txt").exists() and shutil.which("ninja"):
                options += ["-GNinja"]
            if self.suite("abseil", "stock").name in targets:
                source = self.folder / "abseil" / "source"
                if not source.exists():
                    _fetch_abseil(source)
                options += [f"-DGTEST_PARALLEL_ABSEIL_SOURCE={source}"]
            if options:
                _run("cmake", "-S", ROOT, "-B", self.folder, *options)
            jobs = str(len(os.sched_getaffinity(0)))
            _run("cmake", "--build", self.folder, "--parallel", jobs, "--target", *targets)
