"""Random programs must be red or green as under the stock main.

ORACLE_SEEDS sets how many, and ORACLE_FIRST_SEED where they begin.
"""

import os
import shutil
from pathlib import Path

import pytest

from harness import ROOT
from oracle import DIFFERENCES, compose, disagreement, perform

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


@pytest.mark.parametrize("words", DIFFERENCES)
def test_each_difference_that_is_allowed_is_documented(words: str) -> None:
    assert words in (ROOT / "docs/differences.md").read_text(encoding="utf-8")
