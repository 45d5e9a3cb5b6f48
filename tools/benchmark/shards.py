#!/usr/bin/env python3
"""Times the slowest shard under --parallel_balance, beside GoogleTest's split and the ideal.

The shards run one after another, with one worker each, as if each had a machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

import workloads
from programs import ROOT, Programs
from workloads import Workload

WORKLOADS = {
    "uneven": workloads.UNEVEN,
    "skewed": workloads.SKEWED,
    "setup": workloads.SETUP,
    "abseil": workloads.ABSEIL,
}
# A time is the best of at least so many runs, which together last at least so long.
LEAST_RUNS = 3
LEAST_SECONDS = 2


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    tests: dict[str, float] = field(compare=False)  # The seconds of each.


@dataclass(frozen=True)
class Suite:
    program: Path
    workload: Workload
    folder: Path
    scale: float

    def run(self, *flags: str, index: int = 0, total: int = 1) -> Run:
        tally, report = self.folder / "tally", self.folder / "report.json"
        tally.write_bytes(bytes(self.workload.size))
        report.unlink(missing_ok=True)
        shard = {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total),
                 "BENCHMARK_TALLY": str(tally)}
        start = time.perf_counter()
        subprocess.run(
            [str(self.program), "--parallel_jobs=1", "--parallel_history=off",
             f"--parallel_report={report}", *flags],
            env={**os.environ, **self.workload.variables(), **shard},
            cwd=self.folder, stdout=subprocess.DEVNULL, check=True,
        )
        seconds = time.perf_counter() - start
        tests: list[dict[str, Any]] = json.loads(report.read_text())["tests"]
        return Run(seconds, {test["name"]: test["attempts"][0]["seconds"] for test in tests})

    def is_enough(self, runs: list[Run]) -> bool:
        return (len(runs) >= LEAST_RUNS
                and sum(run.seconds for run in runs) >= LEAST_SECONDS * self.scale)

    def shards(self, total: int, *flags: str, between: Callable[[], None]) -> list[Run]:
        """The best run of each. Only a shard that may be the slowest runs again."""
        runs = [[self.run(*flags, index=index, total=total)] for index in range(total)]
        while True:
            index = max(range(total), key=lambda each: min(runs[each]))
            if self.is_enough(runs[index]):
                return [min(each) for each in runs]
            runs[index].append(self.run(*flags, index=index, total=total))
            if len(runs[index]) == max(map(len, runs)):
                between()


def _record(suite: Suite, number: int) -> tuple[Run, Path]:
    history = suite.folder / f"times{number}.json"
    return suite.run(f"--parallel_history={history}"), history


def _slowest_and_ideal(suite: Suite, whole: Run, total: int, *flags: str) -> tuple[float, float]:
    """The machine's speed drifts, so the ideal is made of times taken in and between the shards."""
    quickest = min(whole.tests, key=whole.tests.__getitem__)
    # What no shard can avoid: start-up, the Environments and one suite's set-up.
    floors = []

    def time_floor() -> None:
        run = suite.run(f"--gtest_filter={quickest}")
        floors.append(run.seconds - run.tests[quickest])

    shards = suite.shards(total, *flags, between=time_floor)
    if sorted(name for shard in shards for name in shard.tests) != sorted(whole.tests):
        sys.exit(f"{total} shards did not run each test once")
    times = [seconds for shard in shards for seconds in shard.tests.values()]
    one_set_up = suite.workload.suite_setup_seconds
    set_ups = one_set_up * sum(group.suites for group in suite.workload.groups)
    even_share = (sum(times) + set_ups) / total - one_set_up
    return max(shards).seconds, min(floors) + max(even_share, sum(times) / total, max(times))


def _row(suite: Suite, whole: Run, history: Path, total: int) -> str:
    splits = [_slowest_and_ideal(suite, whole, total, f"--parallel_balance={history}"),
              _slowest_and_ideal(suite, whole, total)]
    return " | ".join(f"{slowest:.3f} s | {slowest / ideal:.3f}" for slowest, ideal in splits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--shards", nargs="+", type=int, default=[2, 8, 64], metavar="N")
    parser.add_argument("--scale", type=float, default=1, metavar="F",
                        help="shrink the workloads, to check the benchmark itself")
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build-benchmark")
    arguments = parser.parse_args()
    programs = Programs(arguments.build_dir.resolve())
    chosen = {name: WORKLOADS[name].scaled(arguments.scale) for name in arguments.rows}
    programs.build(programs.suite(workload.program, main)
                   for workload in chosen.values() for main in ("stock", "linked"))
    print("| Workload | Shards | Balanced | ÷ ideal | GoogleTest's | ÷ ideal |")
    print("|---|---|---|---|---|---|")
    for name, workload in chosen.items():
        with tempfile.TemporaryDirectory() as folder:
            program = programs.suite(workload.program, "linked")
            suite = Suite(program, workload, Path(folder), arguments.scale)
            whole, history = min(_record(suite, number) for number in range(LEAST_RUNS))
            for total in arguments.shards:
                print(f"| `{name}` | {total} | {_row(suite, whole, history, total)} |", flush=True)


if __name__ == "__main__":
    main()
