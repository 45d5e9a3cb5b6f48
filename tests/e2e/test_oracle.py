"""Random programs must be red or green as under the stock main.

ORACLE_SEEDS sets how many, and ORACLE_FIRST_SEED where they begin.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, is_sanitized_build
from oracle import DIFFERENCES, Program, compose, disagreement, perform

FIRST = int(os.environ.get("ORACLE_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ORACLE_SEEDS", "60")))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_ends_as_under_the_stock_main(seed: int, tmp_path: Path) -> None:
    program = compose(seed)
    stock = perform("stock", program, tmp_path / "stock")
    for way in ("linked", "public_api", "wrapper"):
        found = disagreement(way, program, stock, tmp_path)
        assert found is None, f"{way}: {program}\n{found}"
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_wrapper_has_the_same_verdicts_however_it_starts_processes(
    seed: int, tmp_path: Path
) -> None:
    program = compose(seed)
    # One worker, so that the same tests share a process each time.
    flags = [flag for flag in program.our_flags if "launch" not in flag and "jobs" not in flag]
    script = {**program.script, "@no_start": ()}
    if any(flag.endswith(" together") for flag in flags):
        # A rerun runs the tests before it in its group too, and two reruns come in either order.
        # So it is open whether a test's second run is its second attempt.
        script.update({name: ("first 1 fail once",) for name, steps in script.items()
                       if steps == ("first 2 fail twice",)})

    def story(*more: str) -> tuple[int, dict[str, str]]:
        launched = Program(script, program.flags, [*flags, "--parallel_jobs=1", *more])
        result = perform("wrapper", launched, Path(tempfile.mkdtemp(dir=tmp_path), "run")).result
        # How far a batch gets before a signal stops it is a matter of chance.
        is_cut_short = "--gtest_fail_fast" in program.flags or program.does("set fail_fast")
        return result.status, {} if is_cut_short else result.verdicts

    usual = story("--parallel_launch=exec")
    assert [story(f"--parallel_launch={way}") for way in ("auto", "fork")] == [usual] * 2, program
    # A test that is observed has a process of its own, unless a flag says otherwise or its
    # binary counts as a whole file.
    if not is_sanitized_build() and not any("--parallel_isolation" in flag for flag in flags):
        usual = story("--parallel_isolation=test")
    assert story("--parallel_only_changed") == usual, program
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("words", DIFFERENCES)
def test_each_difference_that_is_allowed_is_documented(words: str) -> None:
    assert words in (ROOT / "docs/differences.md").read_text(encoding="utf-8")
