#!/usr/bin/env python3
"""Compares what audit.py's edits selected with the tests that executed each edited function.

    gcov.py [--binary FILE] [--flags=...] BUILD_TREE ROWS

The tree is a second build of the same sources, by GCC with --coverage. ROWS is what audit.py
printed. Edits that lie in no function of a compiled file, or in one that no test executes, do not
count.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any, Iterator

from subject import add_arguments

Command = tuple[list[str], str]


def _output_of(*command: Any) -> bytes:
    return subprocess.run(command, check=True, capture_output=True).stdout


def _commands(arguments: argparse.Namespace) -> Iterator[Command]:
    if arguments.binary:
        suite = ""
        for line in _output_of(arguments.binary, "--gtest_list_tests").decode().splitlines():
            if line.startswith("  "):
                yield [str(arguments.binary), f"--gtest_filter={suite}{line.split()[0]}"], "."
            elif line:
                suite = line.split()[0]
        return
    listing = _output_of(
        "ctest", "--test-dir", arguments.tree, "--show-only=json-v1", *arguments.flags)
    for test in json.loads(listing)["tests"]:
        has = {each["name"]: each["value"] for each in test["properties"]}
        yield test["command"], has["WORKING_DIRECTORY"]


def _executed(counts: list[Path]) -> Iterator[tuple[str, int, int]]:
    """The file and the lines of each function that has run."""
    for line in _output_of("gcov", "--json-format", "--stdout", *counts).splitlines():
        for file in json.loads(line)["files"]:
            for function in file["functions"]:
                if function["execution_count"] > 0:
                    yield Path(file["file"]).name, function["start_line"], function["end_line"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("rows", type=Path, metavar="ROWS")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.rows.read_text().splitlines()]
    places = [row["place"].split(":") for row in rows]
    counts = [notes.with_suffix(".gcda") for notes in arguments.tree.rglob("*.gcno")
              if any(notes.stem == name for name, _ in places)]
    executors = [0] * len(rows)
    for command, folder in _commands(arguments):
        for file in counts:
            file.unlink(missing_ok=True)
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        functions = set(_executed(counts))
        for index, (name, line) in enumerate(places):
            executors[index] += any(
                file == name and first <= int(line) <= last for file, first, last in functions)
    ratios = sorted(len(row["selected"]) / count for row, count in zip(rows, executors) if count)
    print(f"{len(ratios)} edits; selected / executed: median {statistics.median(ratios):.2f}, "
          f"least {ratios[0]:.2f}, most {ratios[-1]:.2f}")


if __name__ == "__main__":
    main()
