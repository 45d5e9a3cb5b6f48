#!/usr/bin/env python3
"""Checks that --parallel_only_changed leaves out no test that would fail.

    audit.py [--count N] [--seed N] BUILD_TREE FILE...

It mutates the files, one edit at a time, builds, and compares a run of what has changed with a
run of everything. Without --count it makes the edits that the files' comments name. It prints a
line of JSON for each. The status is 1 if a test was missed, or had another verdict when observed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterable, Optional

import mutations
from subject import Subject, TooSlow, add_arguments


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    add = parser.add_argument
    add("--count", type=int, metavar="N", help="of random edits that compile")
    add("--seed", type=int, default=1, metavar="N")
    add("--kind", action="append", default=[], help="of edit, if not all")
    add("--every", type=int, default=1, metavar="N", help="take one named edit in N, by the seed")
    add("--carry", action="store_true",
        help="keep the record from edit to edit, in place of starting from the first each time")
    add("files", type=Path, nargs="+", metavar="FILE")
    return parser.parse_args()


def _try(mutation: mutations.Mutation, subject: Subject) -> Optional[dict[str, Any]]:
    """None if it does not compile, or many tests hang."""
    text = mutations.read(mutation.file)
    mutations.write(mutation.file, mutation.applied_to(text))
    try:
        if not subject.build():
            return None
        changed, everything = subject.run_changed(), subject.run_all()
    except TooSlow:
        return None
    finally:
        mutations.write(mutation.file, text)
    return {
        "kind": mutation.kind,
        "place": f"{mutation.file.name}:{mutation.line_in(text)}",
        "edit": f"{text[mutation.start:mutation.end]} => {mutation.new}",
        "tests": len(everything.seconds),
        "failed": len(everything.failed),
        "selected": sorted(changed.seconds),
        # A program that dies as it is listed has no tests, but the run is red.
        "missed": sorted(everything.failed - set(changed.seconds)) or (
            ["the run"] if everything.is_red and not changed.is_red else []),
        "other_verdict": sorted((everything.failed ^ changed.failed) & set(changed.seconds)),
    }


def main() -> int:
    arguments = _parse_arguments()
    chosen: Iterable[mutations.Mutation]
    if arguments.count is None:
        named = [each for file in arguments.files for each in mutations.named_in(file)]
        chosen = named[arguments.seed % arguments.every::arguments.every]
    else:
        chosen = mutations.random_in(arguments.files, arguments.seed, arguments.kind)
    status = done = 0
    with tempfile.TemporaryDirectory() as folder:
        subject = Subject(arguments, Path(folder))
        if not subject.build() or subject.settle().is_red:
            sys.exit("audit.py: the project must build, and pass, before any edit")
        first = subject.record.read_bytes()
        for mutation in chosen:
            if done == arguments.count:
                break
            if not arguments.carry:
                subject.record.write_bytes(first)
            row = _try(mutation, subject)
            if row is None and arguments.count is None:
                sys.exit(f"audit.py: {mutation} does not compile, or hangs")
            if row is not None:
                done += 1
                status |= bool(row["missed"] or row["other_verdict"])
                print(json.dumps(row), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
