#!/usr/bin/env python3
"""Replays a project's last commits, and prints the share of tests and of time that was selected.

    replay.py [--commits N] --by-binary FILE BUILD_TREE CLONE

It checks the commits out in CLONE, which must have no changes of your own. Selection by binary is
what a run would select that compared whole programs and libraries. Times are the tests' own, in a
run of everything.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable

from subject import Subject, add_arguments


def _git(clone: Path, *words: str) -> str:
    return subprocess.run(["git", "-C", clone, *words], check=True, capture_output=True,
                          text=True).stdout


def _share(selected: Iterable[str], seconds: dict[str, float]) -> tuple[float, float]:
    names = set(selected) & set(seconds)
    return len(names) / len(seconds), sum(seconds[name] for name in names) / sum(seconds.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--commits", type=int, default=30, metavar="N")
    parser.add_argument("--by-binary", type=Path, required=True, metavar="FILE",
                        help="a gtest_parallel_run that was built without Capstone")
    parser.add_argument("clone", type=Path, metavar="CLONE")
    arguments = parser.parse_args()
    commits = _git(arguments.clone, "rev-list", "--first-parent", "--reverse",
                   f"-{arguments.commits + 1}", "HEAD").split()
    shares = []
    missed = 0
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        ours = Subject(arguments, Path(one))
        whole = Subject(argparse.Namespace(**{**vars(arguments), "runner": arguments.by_binary}),
                        Path(other))
        for commit in commits:
            _git(arguments.clone, "checkout", "--quiet", commit)
            if not ours.build():
                sys.exit(f"replay.py: {commit} does not build")
            if commit == commits[0]:
                ours.settle()
                whole.settle()
                continue
            changed, by_binary, everything = ours.run_changed(), whole.run_changed(), ours.run_all()
            missed += len(everything.failed - set(changed.seconds))
            shares.append(_share(changed.seconds, everything.seconds)
                          + _share(by_binary.seconds, everything.seconds))
            title = re.sub(r"\s+", " ", _git(arguments.clone, "log", "-1", "--format=%h %s"))
            print(*(f"{share:4.0%}" for share in shares[-1]), title[:60], flush=True)
    means = [sum(column) / len(shares) for column in zip(*shares)]
    print("By function: {:.0%} of tests, {:.0%} of time. By binary: {:.0%}, {:.0%}.".format(*means),
          f"Failures that were left out: {missed}.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
