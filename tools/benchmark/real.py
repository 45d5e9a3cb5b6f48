#!/usr/bin/env python3
"""Times us on a real project, beside what it would run without us, and prints a Markdown row.

    real.py [-jN] BUILD_TREE [CTEST_FLAG...]     beside ctest
    real.py [-jN] BINARY...                      beside xargs

The status is 1 if a run did not pass. Run it on an idle Linux machine.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from programs import ROOT, Programs, output_of

Command = list[str]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--rounds", type=int, default=3, metavar="N", help="runs of each runner (default: 3)")
    add("--build-dir", type=Path, default=ROOT / "build-benchmark", metavar="FOLDER")
    add("--history", action="store_true", help="keep what an untimed run of each has learnt")
    add("--forks", action="store_true", help="also time the loop that only forks")
    add("--shared", action="store_true", help="also time --parallel_isolation=worker")
    add("--record", action="store_true",
        help="time a first run with --parallel_only_changed, beside ours with the same processes")
    add("-j", type=int, default=1, metavar="N", dest="jobs")
    add("subject", type=Path, metavar="BUILD_TREE or BINARY")
    add("rest", nargs=argparse.REMAINDER, metavar="...")
    return parser.parse_args()


def _loop_of_forks(tree: Path, flags: Command, programs: Programs, folder: Path) -> Command:
    """One loop for each program. It heeds no property of an entry but its folder."""
    listing = json.loads(output_of("ctest", "--test-dir", tree, "--show-only=json-v1", *flags))
    lines: dict[tuple[str, str], list[str]] = {}
    for test in listing["tests"]:
        has = {each["name"]: each["value"] for each in test.get("properties", [])}
        if not has.get("DISABLED"):
            program, *words = test["command"]
            lines.setdefault((has["WORKING_DIRECTORY"], program), []).append(
                "".join("\t" + word for word in words) + "\n")
    steps = []
    for number, ((place, program), own) in enumerate(lines.items()):
        (folder / f"forks{number}").write_text("".join(own))
        steps.append(shlex.join(["env", "-C", place, f"BARE_FORKS={folder}/forks{number}",
                                 f"LD_PRELOAD={programs.bare_forks}", program]))
    return ["sh", "-c", " && ".join(steps)]


def _with_recording(command: Command) -> dict[str, Command]:
    return {"we": command, "recording": [*command, "--parallel_only_changed"]}


def _commands(
    arguments: argparse.Namespace, programs: Programs, folder: Path
) -> dict[str, Command]:
    """The first is the reference."""
    subject, ours = arguments.subject.resolve(), str(programs.wrapper)
    if not subject.is_dir():
        binaries = [str(Path(each).resolve()) for each in (subject, *arguments.rest)]
        (folder / "programs").write_text("\0".join(binaries))
        jobs = arguments.jobs
        if arguments.record:
            return _with_recording([ours, f"-j{jobs}", "--parallel_isolation=test", *binaries])
        return {"xargs": ["xargs", "-0", "--arg-file=programs", "-n1", f"-P{jobs}", "env"],
                "we": [ours, f"-j{jobs}", *binaries]}
    flags = [f"-j{arguments.jobs}"] * (arguments.jobs > 1) + arguments.rest
    commands = {"ctest": ["ctest", "--test-dir", str(subject), *flags],
                "we": [ours, str(subject), *flags]}
    if arguments.record:
        return _with_recording(commands["we"])
    if arguments.shared:
        commands["shared"] = [*commands["we"], "--parallel_isolation=worker"]
    if arguments.forks:
        commands["forks"] = _loop_of_forks(subject, arguments.rest, programs, folder)
    return commands


def _measure(command: Command, copies: int, programs: Programs, folder: Path) -> Any:
    sample = json.loads(subprocess.check_output(
        [programs.measure, str(copies), "0", *command], cwd=folder, stdin=subprocess.DEVNULL,
        env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}))
    if sample["status"] != 0:
        end = (folder / "output-0.txt").read_text(errors="replace")[-2000:]
        sys.exit(f"{end}\n{shlex.join(command)[:200]}: exit status {sample['status']}")
    return sample


def _forget(tree: Path, folder: Path) -> None:
    for path in [*folder.glob("cache/*/*"), tree / "Testing/Temporary/CTestCostData.txt"]:
        if path.is_file():
            path.unlink()


def main() -> None:
    arguments = _parse_arguments()
    programs = Programs(arguments.build_dir.resolve())
    programs.build([programs.measure, programs.bare_forks, programs.wrapper])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = _commands(arguments, programs, folder)
        samples: dict[str, list[Any]] = {runner: [] for runner in commands}
        _forget(arguments.subject, folder)
        for done in range(-arguments.history, arguments.rounds):
            # Every other round goes backwards, so that a drift of the machine favours none.
            for runner in reversed(commands) if done % 2 else commands:
                copies = arguments.jobs if runner == "forks" else 1
                sample = _measure(commands[runner], copies, programs, folder)
                samples[runner] += [sample] * (done >= 0)
                if not arguments.history:
                    _forget(arguments.subject, folder)
    walls = {runner: statistics.median(each["wall"] for each in own)
             for runner, own in samples.items()}
    cells = [f"{runner} {wall:.3g} s, {wall / next(iter(walls.values())):.2f} ×, "
             f"{statistics.median(each['cpu'] for each in samples[runner]):.3g} s of CPU"
             for runner, wall in walls.items()]
    print("| " + " | ".join([arguments.subject.name, *cells]) + " |")


if __name__ == "__main__":
    main()
