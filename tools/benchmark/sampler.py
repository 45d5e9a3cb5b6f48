"""Runs a trial, and takes its measurements only if every test really passed."""

import json
import math
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path
from typing import Any, Sequence

from programs import Programs
from results import Sample
from rows import Row, Trial
from runners import Job, Runner

_WATCH_MS = 2
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "TMPDIR")


class RunFailed(Exception):
    """The first line says what was wrong. The end of the run's output may follow."""


def _listing(binary: Path) -> list[str]:
    listed = subprocess.check_output(
        [binary, "--gtest_list_tests"], env=_inherited(), text=True, errors="replace"
    )
    names, suite = [], ""
    for line in listed.splitlines():
        name = line.split("#")[0].strip()
        if line.startswith("  "):
            names.append(suite + name)
        else:
            suite = name
    return [name for name in names if "DISABLED_" not in name]


def _inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def _end_of(path: Path) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - 2000))
        return file.read().decode(errors="replace")


def _durations(outputs: Sequence[Path]) -> dict[str, float]:
    """A test's own time is cut to whole milliseconds, so the sum is each process's total."""
    text = "".join(path.read_text(errors="replace") for path in outputs)
    totals = re.findall(r"^\[==========\] .* ran\. \((\d+) ms total\)$", text, re.MULTILINE)
    tests = re.findall(r"\[       OK \] .* \((\d+) ms\)$", text, re.MULTILINE)
    return {"total": sum(map(int, totals)) / 1000, "longest": max(map(int, tests)) / 1000}


class Sampler:
    """One trial with one runner, in a folder that is its working folder and its home."""

    def __init__(
        self, row: Row, trial: Trial, runner: Runner, programs: Programs, scale: float, folder: Path
    ) -> None:
        self._row, self._trial, self._runner = row, trial, runner
        self._measure = programs.measure
        self._workload = trial.workload.scaled(scale)
        self._tally, self._starts = folder / "tally", folder / "tally.starts"
        self._has_history = False

        stock = programs.suite(self._workload.program, "stock")
        if self._workload.groups:
            every = self._workload.names()
            tests = every[: trial.first]
        else:
            every = _listing(stock)
            tests = every[:: round(1 / scale)][: trial.first]
        variables = {**self._workload.variables(), "BENCHMARK_TALLY": str(self._tally)}
        if len(tests) < len(every):
            variables["GTEST_FILTER"] = ":".join(tests) or "-*"
        program = programs.suite(self._workload.program, trial.main)
        workers = max(2, math.ceil(row.workers * scale))
        self._job = Job(program, self._workload.binaries, tests, workers, variables, folder)

    def take(self) -> Sample:
        if self._trial.history and not self._has_history:
            self._run()
            self._has_history = True
        return self._run()

    def _run(self) -> Sample:
        job = self._job
        if job.folder.exists() and not self._has_history:
            shutil.rmtree(job.folder)
        job.folder.mkdir(exist_ok=True)
        self._tally.write_bytes(bytes(self._workload.size))
        self._starts.write_bytes(b"")
        outputs = [job.folder / f"output-{shard}.txt" for shard in range(self._runner.shards(job))]
        try:
            measured = self._launch(len(outputs))
            self._check_output(measured.pop("status"), outputs)
            if self._workload.groups:
                measured["start_ups"] = self._check_tally()
            if self._trial.durations:
                measured.update(_durations(outputs))
            return Sample(tests=len(job.tests), workers=job.workers, **measured)
        finally:
            # Or the next run would share the disk with the writing back of this one's.
            for output in outputs:
                output.unlink(missing_ok=True)

    def _launch(self, shards: int) -> Any:
        def limit_descriptors() -> None:
            if (limit := self._row.descriptors) is not None:
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

        job = self._job
        watches = self._row.is_watched and self._trial.runner in ("linked", "wrapper")
        command = [*self._runner.prepare(job), *self._trial.flags]
        if rule := self._trial.rule:
            names = (test.split(".") for test in job.tests)
            lines = (rule.format(suite=suite, name=name) + "\n" for suite, name in names)
            (job.folder / "rules").write_text("".join(lines))
            command.append("--parallel_rules=rules")
        return json.loads(
            subprocess.check_output(
                [self._measure, str(shards), str(_WATCH_MS * watches), *command],
                cwd=job.folder,
                env={**_inherited(), "HOME": str(job.folder), **job.variables},
                stdin=subprocess.DEVNULL,
                preexec_fn=limit_descriptors,
            )
        )

    def _check_output(self, status: int, outputs: Sequence[Path]) -> None:
        ends = [_end_of(output) for output in outputs]
        counts = [re.search(self._runner.passed, end, re.MULTILINE) for end in ends]
        telling = next((end for end, count in zip(ends, counts) if not count), ends[0])
        if status != 0:
            raise RunFailed(f"exit status {status}\n{telling}")
        passed = sum(int(count[1]) for count in counts if count)
        expected = self._runner.count(self._job)
        if not all(counts) or passed != expected:
            raise RunFailed(f"it reported {passed} passed of {expected}\n{telling}")

    def _check_tally(self) -> int:
        """Returns the number of start-ups."""
        tally, selected = self._tally.read_bytes(), len(self._job.tests)
        if (once := tally.count(self._job.binaries, 0, selected)) != selected:
            raise RunFailed(f"{once} of {selected} tests ran exactly once")
        if tally.count(0, selected) != self._workload.size - selected:
            raise RunFailed("tests ran that were not selected")
        return self._starts.stat().st_size
