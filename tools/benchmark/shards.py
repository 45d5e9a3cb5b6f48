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
from typing import Any

import workloads
from programs import ROOT, Programs
from workloads import Workload

WORKLOADS = {
    "uneven": workloads.UNEVEN,
    "skewed": workloads.SKEWED,
    "setup": workloads.SETUP,
    "abseil": workloads.ABSEIL,
}
ROUNDS = 3


@dataclass(frozen=True)
class Suite:
    program: Path
    workload: Workload
    folder: Path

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

    def slowest(self, total: int, *flags: str) -> float:
        """A shard's time is its best of ROUNDS. Only one that may be the slowest runs again."""
        runs = [[self.seconds(*flags, index=index, total=total)] for index in range(total)]
        while True:
            index = max(range(total), key=lambda each: min(runs[each]))
            if len(runs[index]) == ROUNDS:
                return min(runs[index])
            runs[index].append(self.seconds(*flags, index=index, total=total))


def _print_rows(name: str, suite: Suite, totals: list[int]) -> None:
    history, report = suite.folder / "times.json", suite.folder / "report.json"
    whole = suite.seconds(f"--parallel_history={history}", f"--parallel_report={report}")
    tests: list[dict[str, Any]] = json.loads(report.read_text())["tests"]
    times = {test["name"]: test["attempts"][0]["seconds"] for test in tests}
    quickest = min(times, key=times.__getitem__)
    # What no shard can avoid: start-up, the Environments and one suite's set-up.
    least = min(suite.seconds(f"--gtest_filter={quickest}") for _ in range(ROUNDS))
    least -= times[quickest]
    one_set_up = suite.workload.suite_setup_seconds
    for total in totals:
        even_share = (whole - least + one_set_up) / total - one_set_up
        ideal = least + max(even_share, sum(times.values()) / total, max(times.values()))
        ours = suite.slowest(total, f"--parallel_balance={history}")
        theirs = suite.slowest(total)
        print(f"| `{name}` | {total} | {ideal:.3f} s | {ours / ideal:.2f} | {theirs / ideal:.2f} |",
              flush=True)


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
            suite = Suite(programs.suite(workload.program, "linked"), workload, Path(folder))
            _print_rows(name, suite, arguments.shards)


if __name__ == "__main__":
    main()
