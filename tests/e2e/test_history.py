"""History orders the tests and feeds --parallel_only_failed; it changes no verdict."""

import json
from pathlib import Path
from typing import Any

import pytest

from harness import Runner
from script import Script, all_are, bodies, passing, play, ran, write

NAMED = "--parallel_history=history.json"
ONLY_FAILED = "--parallel_only_failed"
MIXED: Script = {"A.Passes": [], "A.Fails": "fail", "B.Dies": "abort", "B.Skips": "skip"}
MIXED_VERDICTS = {
    "A.Passes": "passed", "A.Fails": "failed", "B.Dies": "crashed", "B.Skips": "skipped"}


def write_history(run: Runner, suites: Any, version: int = 1) -> Path:
    path = run.folder / "history.json"
    path.write_text(json.dumps(
        {"format": "gtest_parallel history", "version": version, "binaries": {"scripted": suites}}))
    return path


def first_of_each_worker(run: Runner) -> set[str]:
    return set({visit.worker: visit.place for visit in reversed(bodies(run))}.values())


def test_a_run_records_durations_and_failures(run: Runner) -> None:
    play(run, {"A.Slow": "sleep 50", "A.Fails": "fail"}, NAMED)
    history = json.loads((run.folder / "history.json").read_text())
    tests = history["binaries"]["scripted"]["A"]["tests"]
    # The wrapper times a test by when it hears of it.
    assert tests["Slow"]["seconds"] > 0 and "failed" not in tests["Slow"]
    assert tests["Fails"]["failed"]


@pytest.mark.parametrize("entry", [{"seconds": 30}, {"seconds": 0.01, "failed": True}], ids=str)
def test_a_long_or_failed_test_starts_first(run: Runner, entry: Any) -> None:
    write_history(run, {"A": {"quick_mean": 0.0005}, "Z": {"tests": {"Notable": entry}}})
    # No worker gets a second test before the notable one has begun.
    script: Script = {**passing("A", 20, "await 1 begin Z.Notable"), "Z.Notable": []}
    assert play(run, script, NAMED, "--parallel_jobs=2").status == 0
    assert "Z.Notable" in first_of_each_worker(run)


def test_history_changes_neither_one_workers_order_nor_a_shard(run: Runner) -> None:
    write_history(run, {"A": {"tests": {"T4": {"seconds": 30, "failed": True}}}})
    play(run, passing("A", 6), NAMED, "--parallel_jobs=1",
         env={"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": "0"})
    assert ran(run) == ["A.T0", "A.T2", "A.T4"]


def test_only_failed_narrows_until_nothing_fails(run: Runner) -> None:
    play(run, MIXED)
    assert len(list((run.home / ".cache" / "gtest_parallel").glob("scripted-*.json"))) == 1
    result = play(run, {**MIXED, "B.Dies": []}, ONLY_FAILED)
    assert result.verdicts == {"A.Fails": "failed", "B.Dies": "passed"}
    assert play(run, {**MIXED, "A.Fails": []}, ONLY_FAILED).verdicts == {"A.Fails": "passed"}
    result = play(run, MIXED, ONLY_FAILED)
    assert result.last_line == "PASSED: 0 selected"
    assert ONLY_FAILED in result.stdout


def test_only_failed_with_no_history_runs_all_and_says_so(run: Runner) -> None:
    result = play(run, MIXED, ONLY_FAILED)
    assert result.verdicts == MIXED_VERDICTS
    assert ONLY_FAILED in result.stdout


def test_only_failed_includes_lost_tests_and_obeys_the_filter(run: Runner) -> None:
    play(run, {"A.Dies": "abort", "A.Lost": []}, "--parallel_jobs=1", "--parallel_max_restarts=0")
    play(run, {"A.Dies": "abort", "A.Lost": []}, ONLY_FAILED, "--gtest_filter=-A.Dies")
    assert ran(run) == ["A.Lost"]


def test_off_writes_nothing(run: Runner) -> None:
    play(run, MIXED, "--parallel_history=off")
    assert list(run.home.iterdir()) == []
    assert not (run.folder / "off").exists()


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_history_is_started_afresh(run: Runner, keep: float) -> None:
    play(run, MIXED)
    (path,) = run.home.rglob("*.json")
    path.write_bytes(path.read_bytes()[:int(keep * path.stat().st_size)])
    assert play(run, MIXED, ONLY_FAILED).verdicts == MIXED_VERDICTS
    assert play(run, MIXED, ONLY_FAILED).verdicts.keys() == {"A.Fails", "B.Dies"}


def test_a_newer_history_is_left_as_it_is(run: Runner) -> None:
    path = write_history(run, {}, version=2)
    before = path.read_bytes()
    result = play(run, MIXED, NAMED)
    assert result.verdicts == MIXED_VERDICTS
    assert "newer version" in result.stdout
    assert path.read_bytes() == before


@pytest.mark.parametrize("flags", [[], ["--parallel_history=home/.cache/history.json"]], ids=str)
def test_an_unwritable_history_changes_no_verdict(run: Runner, flags: list[str]) -> None:
    (run.home / ".cache").write_text("")
    assert play(run, passing("A", 2), *flags).last_line == "PASSED: 2 selected = 2 passed"


def test_concurrent_runs_keep_each_others_entries(run: Runner) -> None:
    # Each has read the history before any writes it.
    script = passing("A", 6, "await 6 begin @set_up A", "fail")
    write(run, script)
    runs = [run.start("scripted", f"--gtest_filter={name}") for name in script]
    assert [running.wait().status for running in runs] == [1] * 6
    assert play(run, {**passing("A", 7)}, ONLY_FAILED).verdicts == all_are("passed", script)


@pytest.mark.parametrize("place, step, again", [
    ("@environment", "fatal", ["A.T0", "B.T0"]),
    ("@environment_down", "fail", ["A.T0", "B.T0"]),
    ("@exit", "in worker abort", ["A.T0", "B.T0"]),
    ("@set_up B", "fail", ["B.T0"]),
    ("@tear_down B", "fail", ["B.T0"]),
    ("@tear_down B", "abort", ["B.T0"]),
])
def test_what_failed_outside_tests_runs_again_until_it_is_mended(
    run: Runner, place: str, step: str, again: list[str]
) -> None:
    script = {**passing("A", 1), **passing("B", 1)}
    status = play(run, {**script, place: step}, NAMED).status
    result = play(run, {**script, place: step}, NAMED, ONLY_FAILED)
    assert (result.status, sorted(result.verdicts)) == (status, again)
    assert status != 0
    assert sorted(play(run, script, NAMED, ONLY_FAILED).verdicts) == again
    assert play(run, script, NAMED, ONLY_FAILED).verdicts == {}
