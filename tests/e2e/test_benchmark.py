"""The benchmark runs, refuses runs that did not pass, and does its sums. Nothing is timed."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from harness import BUILD, PATIENCE_SECONDS, ROOT, Argument, fixture_binary

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")

SMALL: list[Argument] = ["--build-dir", BUILD, "--scale", "0.0025"]


def benchmark(*arguments: Argument) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [sys.executable, ROOT / "tools" / "benchmark" / "benchmark.py", *arguments],
        capture_output=True,
        encoding="utf-8",
        timeout=2 * PATIENCE_SECONDS,  # It builds its programs first.
    )


def benchmark_of_script(folder: Path, script: str) -> "subprocess.CompletedProcess[str]":
    """Of 25 empty tests, with the script as lit 99. The results go to raw.json in the folder."""
    lit = folder / "lit"
    lit.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo lit 99\n{script}\n')
    lit.chmod(0o755)
    choice: list[Argument] = ["--rows", "empty", "--runners", "lit", "--lit", lit]
    return benchmark(*SMALL, *choice, "--save", folder / "raw.json")


def line_with(table: str, text: str) -> list[str]:
    """The columns after the one that holds `text`."""
    (line,) = (line for line in table.splitlines() if f"| {text} |" in line)
    columns = [column.strip() for column in line.split("|")[1:-1]]
    return columns[columns.index(text) + 1:]


def cell(row: str, trial: str, *walls: float, **fields: float) -> Any:
    sample: dict[str, float] = {"tests": 1, "workers": 2, "cpu": 1, "peak": 1, **fields}
    samples = [{**sample, "wall": wall} for wall in walls]
    return {"row": row, "trial": trial, "label": trial, "samples": samples}


def saved(path: Path, *cells: Any, scale: float = 1) -> Path:
    path.write_text(json.dumps({"cores": 2, "scale": scale, "setting": path.stem, "cells": cells}))
    return path


def test_every_row_runs_with_every_runner_and_prints_again_from_its_file(tmp_path: Path) -> None:
    raw = tmp_path / "raw.json"
    run = benchmark(*SMALL, "--rounds", "2", "--save", raw)
    assert run.returncode == 0, run.stderr
    assert "not run" not in run.stdout

    cells = json.loads(raw.read_text())["cells"]
    empty = {each["trial"]: each["samples"] for each in cells if each["row"] == "empty"}
    assert {trial: [sample["tests"] for sample in empty[trial]] for trial in empty} == {
        **dict.fromkeys(["linked", "wrapper", "stock", "shards"], [25, 25]),
        "tree, shared": [25, 25],
        **dict.fromkeys(["tree", "ctest", "lit"], [25]),
    }
    start_ups = {trial: empty[trial][0]["start_ups"] for trial in ("stock", "shards", "ctest")}
    assert start_ups == {"stock": 1, "shards": 2, "ctest": 25}
    assert benchmark("--table", raw).stdout == run.stdout


@pytest.mark.parametrize(
    "script, error",
    [
        ("echo '  Passed: 25'; exit 1", "exit status 1"),
        ("echo '  Passed: 24'", "it reported 24 passed of 25"),
        ("echo '  Passed: 25'", "0 of 25 tests ran exactly once"),
        ("./suite_test; ./suite_test; echo '  Passed: 25'", "0 of 25 tests ran exactly once"),
    ],
)
def test_a_run_that_did_not_pass_each_test_once_gets_no_figures(
    tmp_path: Path, script: str, error: str
) -> None:
    run = benchmark_of_script(tmp_path, script)
    assert run.returncode == 1, run.stderr
    assert line_with(run.stdout, "lit 99") == ["", f"**failed**: {error}", "", "", "", ""]


def test_the_shard_benchmark_prints_a_row_for_each_number_of_shards() -> None:
    table = subprocess.check_output(
        [sys.executable, ROOT / "tools" / "benchmark" / "shards.py", *SMALL,
         "--rows", "setup", "--shards", "2", "3"], encoding="utf-8", timeout=2 * PATIENCE_SECONDS)
    rows = [line.split(" | ") for line in table.splitlines()[2:]]
    assert [(row[:2], len(row)) for row in rows] == [(["| `setup`", count], 6) for count in "23"]


def test_a_real_project_is_timed_only_if_it_passes(tmp_path: Path) -> None:
    command: list[Argument] = [sys.executable, ROOT / "tools" / "benchmark" / "real.py",
                               "--build-dir", BUILD, "--rounds=1", "--forks", "-j2", tmp_path]
    for verb, status in ("pass", 0), ("fail_at_exit", 1):
        (tmp_path / "CTestTestfile.cmake").write_text("".join(
            f"add_test({name} {fixture_binary('plain', 'plain')} {name} {verb} -)\n"
            for name in "abc"))
        run = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS)
        assert (run.returncode, run.stdout.count(" s of CPU |")) == (status, 3 - 3 * status)
        if status == 0:
            assert len((tmp_path / "runs").read_text().splitlines()) == 9


def test_a_helper_that_outlasts_the_runner_is_counted(tmp_path: Path) -> None:
    helper = f"sleep 0.2; {sys.executable} -c 'b\"x\" * 200_000_000'"
    run = benchmark_of_script(tmp_path, f"./suite_test; echo '  Passed: 25'; ({helper}) &")
    assert run.returncode == 0, run.stderr
    (only,) = json.loads((tmp_path / "raw.json").read_text())["cells"]
    assert only["samples"][0]["peak"] > 200_000_000


@pytest.mark.parametrize(
    "longest, expected",
    [(1, ["6.00 s", "5.50 s", "1.091", "**no**"]), (7, ["6.00 s", "7.50 s", "0.800", "yes"])],
)
def test_the_ideal_is_the_longer_of_a_share_and_the_longest_test_plus_a_start_up(
    tmp_path: Path, longest: float, expected: list[str]
) -> None:
    raw = saved(
        tmp_path / "raw.json",
        cell("uneven", "linked", 5, 60, 6),
        cell("uneven", "stock", 11, total=10, longest=longest),
        cell("uneven", "stock, start-up", 0.5),
    )
    table = benchmark("--table", raw).stdout
    assert line_with(table, "linked ≤ 1.05 × ideal") == expected
    assert line_with(table, "linked")[:3] == ["3", "6.00 s", "5.00 s to 60.0 s"]
    assert line_with(table, "wrapper ≤ 1.15 × ideal")[-1] == "not run"


def test_workers_beyond_the_cores_queue_for_their_start_ups(tmp_path: Path) -> None:
    raw = saved(
        tmp_path / "raw.json",
        cell("sleepers", "linked", 12, workers=256),
        cell("sleepers", "shards", 13, workers=256, total=2560, longest=0.1),
        cell("sleepers", "stock, start-up", 0.01),
    )
    table = benchmark("--table", raw).stdout
    assert line_with(table, "linked ≤ 1.10 × ideal") == ["12.0 s", "11.3 s", "1.064", "yes"]


def test_the_coordinator_is_charged_what_it_adds_to_the_binary(tmp_path: Path) -> None:
    raw = saved(
        tmp_path / "raw.json",
        cell("large", "linked, 100,000", 1, tests=100_000, peak=900e6, own_peak=100e6),
        cell("large", "stock, start-up of 100,000", 1, tests=0, peak=40e6),
    )
    table = benchmark("--table", raw).stdout
    assert line_with(table, "it adds ≤ 1 KB a test at 100,000") == [
        "600 B", "1.00 KB", "0.600", "yes"
    ]


def test_a_later_file_replaces_only_the_trials_that_it_has(tmp_path: Path) -> None:
    old = saved(tmp_path / "old.json", cell("empty", "wrapper", 2), cell("empty", "ctest", 60))
    new = saved(tmp_path / "new.json", cell("empty", "wrapper", 1))
    target = "wrapper ≥ 50 × faster than ctest"
    assert line_with(benchmark("--table", old).stdout, target)[-2:] == ["30.0", "**no**"]
    assert line_with(benchmark("--table", old, new).stdout, target)[-2:] == ["60.0", "yes"]


def test_results_of_different_scales_are_not_combined(tmp_path: Path) -> None:
    run = benchmark("--table", saved(tmp_path / "a.json"), saved(tmp_path / "b.json", scale=0.1))
    assert (run.returncode, run.stdout) == (2, "")
    assert "different scales" in run.stderr
