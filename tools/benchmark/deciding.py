#!/usr/bin/env python3
"""Times how long --parallel_only_changed takes to decide what runs, in a large binary.

It writes a program of 10,000 tests, each with a function of its own, and records them, a suite to a
process. It then edits a function that no test calls and links again, so that all of the next run is
deciding. It also runs 100 copies of the binary, unchanged. Run it on an idle Linux machine.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import ROOT, Programs

FILES = 20
ROUNDS = 5


def _source(number: int, tests: int) -> str:
    return "#include <gtest/gtest.h>\n" + "".join(
        f"int Work{number}_{test}(int a) {{ return a * {test} + {number}; }}\n"
        f"TEST(Suite{number}_{test // 50}, Test{test}) {{\n"
        f'  EXPECT_EQ(Work{number}_{test}(1), {test + number}) << "in test {test}";\n}}\n'
        for test in range(tests))


def _timed(runner: Path, folder: Path, expected: str, *words: str) -> float:
    start = time.perf_counter()
    said = subprocess.run(
        [runner, "--parallel_only_changed", "--parallel_isolation=suite", *words], cwd=folder,
        check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True,
        env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}).stdout
    if expected not in said:
        raise SystemExit(f"deciding.py: expected {expected!r} in:\n{said[-2000:]}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=10000, metavar="N")
    parser.add_argument("--copies", type=int, default=100, metavar="N")
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build-benchmark",
                        metavar="FOLDER")
    arguments = parser.parse_args()
    programs = Programs(arguments.build_dir.resolve())
    programs.build([programs.wrapper])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def compiled(stem: str, text: str) -> str:
            (folder / f"{stem}.cc").write_text(text)
            subprocess.run(["c++", "-g", "-c", f"{stem}.cc"], cwd=folder, check=True)
            return f"{stem}.o"

        def link(value: int) -> None:
            # It grows, so all that follows it moves.
            steps = "value += 7; " * 5 * value
            edited = compiled("edited", f"int Edited() {{ int value = 0; {steps}return value; }}")
            subprocess.run(["c++", edited, *objects, "-lgtest_main", "-lgtest", "-pthread", "-o",
                            "large"], cwd=folder, check=True)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(
                compiled, [f"tests{number}" for number in range(FILES)],
                [_source(number, arguments.tests // FILES) for number in range(FILES)]))
        link(0)
        _timed(programs.wrapper, folder, f"{arguments.tests} passed", "large")
        times = []
        for value in range(1, ROUNDS + 1):
            link(value)
            times.append(_timed(programs.wrapper, folder, "0 selected", "large"))
        print(f"After a relink of {(folder / 'large').stat().st_size / 1e6:.0f} MB: "
              f"{statistics.median(times):.2f} s")

        # Without symbols, a binary is recorded whole, which is quick. Zeros make up its size.
        subprocess.run(["strip", "large", "-o", "bare"], cwd=folder, check=True)
        os.truncate(folder / "bare", (folder / "large").stat().st_size)
        copies = [Path(shutil.copy(folder / "bare", folder / f"copy{number}")).name
                  for number in range(arguments.copies)]
        _timed(programs.wrapper, folder, "PASSED", *copies)
        times = [_timed(programs.wrapper, folder, "0 selected", *copies) for _ in range(ROUNDS)]
        print(f"{len(copies)} unchanged copies: {statistics.median(times):.3f} s")


if __name__ == "__main__":
    main()
