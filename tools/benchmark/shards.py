#!/usr/bin/env python3
"""Times the slowest shard under --parallel_balance, beside GoogleTest's split and the ideal.

The shards run one after another, with one worker each, as if each had a machine.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Suite:
    program: Path
    workload: Workload
    folder: Path
    scale: float

    def seconds(self, *flags: str, index: int = 0, total: int = 1) -> float:
        tally = self.folder / "tally"
        tally.write_bytes(bytes(self.workload.size + 1))
        shard = {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total),
                 "BENCHMARK_TALLY": str(tally)}
        start = time.perf_counter()
        subprocess.run(
            [str(self.program), "--parallel_jobs=1", "--parallel_history=off", *flags],
            env={**os.environ, **self.workload.variables(), **shard},
            cwd=self.folder, stdout=subprocess.DEVNULL, check=True,
        )
        return time.perf_counter() - start

    def is_enough(self, runs: list[float]) -> bool:
        return len(runs) >= LEAST_RUNS and sum(runs) >= LEAST_SECONDS * self.scale

    def slowest(self, total: int, *flags: str, between: Callable[[], None] = lambda: None) -> float:
        """Only a shard that may be the slowest runs again."""
        runs = [[self.seconds(*flags, index=index, total=total)] for index in range(total)]
        while True:
            index = max(range(total), key=lambda each: min(runs[each]))
            if self.is_enough(runs[index]):
                return min(runs[index])
            runs[index].append(self.seconds(*flags, index=index, total=total))
            if len(runs[index]) == max(map(len, runs)):
                between()


@dataclass(frozen=True)
class Recording:
    whole: float
    history: Path
    times: dict[str, float]


def _record(suite: Suite, number: int) -> Recording:
    history, report = suite.folder / f"times{number}.json", suite.folder / "report.json"
    whole = suite.seconds(f"--parallel_history={history}", f"--parallel_report={report}")
    tests: list[dict[str, Any]] = json.loads(report.read_text())["tests"]
    return Recording(
        whole, history, {test["name"]: test["attempts"][0]["seconds"] for test in tests})


def _row(suite: Suite, recording: Recording, total: int) -> str:
    times = recording.times
    quickest = min(times, key=times.__getitem__)
    # What no shard can avoid: start-up, the Environments and one suite's set-up. It is timed
    # between the shards, since the machine's speed drifts.
    floors = []

    def time_floor() -> None:
        floors.append(suite.seconds(f"--gtest_filter={quickest}") - times[quickest])

    ours = suite.slowest(total, f"--parallel_balance={recording.history}", between=time_floor)
    theirs = suite.slowest(total)
    floor, one_set_up = min(floors), suite.workload.suite_setup_seconds
    even_share = (recording.whole - floor + one_set_up) / total - one_set_up
    ideal = floor + max(even_share, sum(times.values()) / total, max(times.values()))
    return f"{total} | {ideal:.3f} s | {ours / ideal:.3f} | {theirs / ideal:.3f}"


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
    print("| Workload | Shards | Ideal | Balanced ÷ ideal | GoogleTest's ÷ ideal |")
    print("|---|---|---|---|---|")
    for name, workload in chosen.items():
        with tempfile.TemporaryDirectory() as folder:
            program = programs.suite(workload.program, "linked")
            suite = Suite(program, workload, Path(folder), arguments.scale)
            recording = min((_record(suite, number) for number in range(LEAST_RUNS)),
                            key=lambda each: each.whole)
            for total in arguments.shards:
                print(f"| `{name}` | {_row(suite, recording, total)} |", flush=True)


if __name__ == "__main__":
    main()
