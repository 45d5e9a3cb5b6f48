#!/usr/bin/env python3
"""Builds the benchmark, runs us beside other runners, and prints Markdown tables.

Run it on an idle Linux machine. The status is 1 if a run did not pass all its
tests, and 2 for bad input or a failed build. A missed target leaves it 0.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, Sequence

import runners
from programs import ROOT, Programs
from results import Cell, Results, combine, load
from rows import ROWS, Row, Trial
from runners import Runner
from sampler import RunFailed, Sampler
from table import markdown


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = [row.name for row in ROWS]
    add("--rows", nargs="+", choices=[*names, "all"], metavar="ROW",
        default=[row.name for row in ROWS if not row.optional],
        help=f"of {', '.join(names)}; or all. By default all but abseil, which fetches its "
        "sources with apt-get")
    add("--runners", nargs="+", choices=runners.NAMES, default=runners.NAMES, metavar="RUNNER",
        help=f"of {', '.join(runners.NAMES)} (default: all)")
    add("--quick", dest="runners", action="store_const",
        const=[name for name in runners.NAMES if name not in ("ctest", "lit")],
        help="leave out ctest and lit")
    add("--rounds", type=int, metavar="N", help="runs of each trial (default: 3 to 31, by row)")
    add("--slow-rounds", type=int, default=1, metavar="N",
        help="runs of ctest, lit and other slow trials (default: 1)")
    add("--scale", type=float, default=1, metavar="F",
        help="shrink the workloads, to check the benchmark itself")
    add("--lit", nargs="+", type=Path, default=[runners.installed_lit()], metavar="PROGRAM",
        help="one lit or several (default: that of Debian's llvm-N-tools, or the one on PATH)")
    add("--build-dir", type=Path, default=ROOT / "build-benchmark", metavar="FOLDER",
        help="configured as Release if it is new (default: build-benchmark)")
    add("--save", type=Path, metavar="FILE",
        help="for the raw results (default: results/TIME.json in the build folder)")
    add("--table", nargs="+", type=Path, metavar="FILE",
        help="run nothing, and print saved results; for each trial, the last file that has it wins")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    if arguments.slow_rounds < 1 or (arguments.rounds is not None and arguments.rounds < 1):
        parser.error("a number of rounds must be at least 1")
    if "lit" in arguments.runners and not arguments.table:
        for lit in arguments.lit:
            if not lit.is_file():
                parser.error(f"no lit at {lit}: install llvm-14-tools, name another with --lit, "
                             "or leave it out with --runners")
    return arguments


def _needed(trials: Sequence[Trial], programs: Programs) -> Iterator[Path]:
    yield programs.measure
    for trial in trials:
        yield programs.suite(trial.workload.program, "stock")
        yield programs.suite(trial.workload.program, trial.main)
        if trial.runner in ("wrapper", "tree"):
            yield programs.wrapper
        if trial.runner == "forks":
            yield programs.bare_forks


def _setting(programs: Programs, cores: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    try:
        commit = subprocess.check_output(
            ["git", "describe", "--always", "--dirty"],
            cwd=ROOT, text=True, stderr=subprocess.DEVNULL,
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    return (
        f"{time.strftime('%Y-%m-%d')}, commit {commit}, {programs.build_type()} build, "
        f"{cores} cores of {model[1] if model else os.uname().machine}, Linux {os.uname().release}"
    )


def _run_row(
    row: Row, chosen: Sequence[Runner], programs: Programs, arguments: argparse.Namespace
) -> list[Cell]:
    pairs = [(trial, each) for trial in row.trials for each in chosen if each.name == trial.runner]
    with tempfile.TemporaryDirectory(prefix="benchmark-", dir=programs.folder) as folder:
        entries = [
            (
                Cell(row.name, trial.name, trial.label(runner.label)),
                Sampler(row, trial, runner, programs, arguments.scale, Path(folder, str(index))),
                arguments.slow_rounds if trial.slow else arguments.rounds or row.rounds,
            )
            for index, (trial, runner) in enumerate(pairs)
        ]
        for done in range(max((rounds for _, _, rounds in entries), default=0)):
            # Every other round goes backwards, so that a drift of the machine favours none.
            for cell, sampler, rounds in reversed(entries) if done % 2 else entries:
                if done < rounds and not cell.error:
                    _add_sample(cell, sampler)
    return [cell for cell, _, _ in entries]


def _add_sample(cell: Cell, sampler: Sampler) -> None:
    print(f"{cell.row}: {cell.label}: ", end="", file=sys.stderr, flush=True)
    try:
        cell.samples.append(sampler.take())
        print(f"{cell.samples[-1].wall:.3f} s", file=sys.stderr)
    except RunFailed as failure:
        cell.error = str(failure).splitlines()[0]
        print(f"FAILED: {failure}", file=sys.stderr)


def _run(arguments: argparse.Namespace) -> Results:
    rows = [row for row in ROWS if {row.name, "all"} & set(arguments.rows)]
    trials = [trial for row in rows for trial in row.trials if trial.runner in arguments.runners]
    if not trials:
        raise ValueError("none of these rows has any of these runners")
    programs = Programs(arguments.build_dir.resolve())
    programs.build(_needed(trials, programs))
    lits = [lit.absolute() for lit in arguments.lit]
    chosen = runners.make_runners(arguments.runners, programs, lits)

    cores = len(os.sched_getaffinity(0))
    results = Results(cores, arguments.scale, _setting(programs, cores))
    path = arguments.save or programs.folder / "results" / time.strftime("%Y%m%d-%H%M%S.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    results.save(path)
    for row in rows:
        results.cells += _run_row(row, chosen, programs, arguments)
        results.save(path)
    print(f"The raw results are in {path}", file=sys.stderr)
    return results


def main() -> int:
    arguments = _parse_arguments()
    try:
        results = combine(list(map(load, arguments.table))) if arguments.table else _run(arguments)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 2
    print(markdown(results))
    return 1 if any(cell.error for cell in results.cells) else 0


if __name__ == "__main__":
    sys.exit(main())
