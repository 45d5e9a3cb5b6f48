"""A crash costs one test, and the counts say what really ran."""

import re
from collections import Counter

import pytest

from harness import Runner
from script import (Script, all_are, bodies, error_phases, only_attempt, passing, play, ran,
                    summary, visits, worker_processes)

ONE = "--parallel_jobs=1"


@pytest.mark.parametrize("step, signal, status", [
    ("segfault", "SIGSEGV", None),
    ("overflow", "SIGSEGV", None),
    ("abort", "SIGABRT", None),
    ("sigkill", "SIGKILL", None),
    ("exit 0", None, 0),
    ("exit 1", None, 1),
    ("_exit 0", None, 0),
    ("_exit 42", None, 42),
])
def test_a_crash_costs_one_test(run: Runner, step: str, signal: object, status: object) -> None:
    script: Script = {
        "A.Before": "print not mine",
        "A.Dies": ["print to stdout", "warn to stderr", step],
        "A.After": [],
        "B.Later": [],
    }
    result = play(run, script, ONE)
    assert result.status == 1
    assert result.verdicts == {**all_are("passed", script), "A.Dies": "crashed"}
    assert ran(run) == list(script)
    assert result.report["errors"] == []
    attempt = only_attempt(result, "A.Dies")
    assert (attempt["signal"], attempt["exit_status"]) == (signal, status)
    assert attempt["output"].startswith("to stdout\nto stderr\n")
    cause = f"killed by {signal}" if signal else f"exited with status {status}"
    assert f"crashed while running this test: {cause}" in summary(result)
    assert re.findall(r"^\[  FAILED  \] (\S+) \(", result.stdout, re.MULTILINE) == ["A.Dies"]


@pytest.mark.parametrize("step, function", [
    ("segfault", "script::WriteThroughNull"),
    ("overflow", "script::Recurse"),
    ("abort", "abort"),
])
def test_a_crash_shows_its_stack(run_main: Runner, step: str, function: str) -> None:
    result = play(run_main, {"A.Dies": step})
    assert function in only_attempt(result, "A.Dies")["output"]
    assert function in result.stdout


def test_a_crash_keeps_output_that_was_never_flushed(run_main: Runner) -> None:
    result = play(run_main, {"A.Dies": ["buffer last words", "sigkill"]})
    assert only_attempt(result, "A.Dies")["output"] == "last words\n"


@pytest.mark.parametrize(
    "end", ["print", "fail", "abort", "segfault", "overflow", "exit 0", "hang"])
def test_an_unfinished_line_stays_with_its_test(run_main: Runner, end: str) -> None:
    script = {"A.First": ["unfinished last words", end], "A.Next": "unfinished more"}
    result = play(run_main, script, ONE, *["--parallel_rule=A.First timeout=2s"] * (end == "hang"))
    assert only_attempt(result, "A.First")["output"].startswith("last words")
    assert only_attempt(result, "A.Next")["output"] == "more"


def test_a_failure_survives_a_later_crash(run: Runner) -> None:
    result = play(run, {"A.Dies": ["fail one", "fail two", "sigkill"]})
    assert result.verdicts == {"A.Dies": "crashed"}
    messages = [failure["message"] for failure in only_attempt(result, "A.Dies")["failures"]]
    assert [message.split()[-1] for message in messages] == ["one", "two"]


def test_exit_0_hides_no_earlier_verdict(run: Runner) -> None:
    script = {"A.Fails": "fail", "A.Skips": "skip", "A.Quits": "exit 0", "A.Passes": "print"}
    result = play(run, script, ONE)
    assert result.status == 1
    assert result.verdicts == {
        "A.Fails": "failed", "A.Skips": "skipped", "A.Quits": "crashed", "A.Passes": "passed"}


def test_a_replacement_keeps_the_name_and_sets_up_again(run: Runner) -> None:
    result = play(run, {"A.Dies": "abort", "A.After": []}, ONE)
    dead, replacement = bodies(run)
    assert dead.worker == replacement.worker == "gw0"
    assert dead.uuid != replacement.uuid
    for visit in dead, replacement:
        attempt = only_attempt(result, visit.place)
        assert (attempt["worker"], attempt["worker_uuid"]) == (visit.worker, visit.uuid)
    assert [visit.place for visit in visits(run) if visit.pid == replacement.pid] == [
        "@start", "@environment", "@set_up A", "A.After", "@tear_down A", "@environment_down",
        "@exit"]


def test_a_crash_does_not_blame_the_test_beside_it(run: Runner) -> None:
    script: Script = {
        "A.Dies": ["await 1 begin B.Bystander", "abort"],
        "B.Bystander": ["await 1 begin A.Dies", "sleep 50"],
    }
    result = play(run, script, "--parallel_jobs=2", "--parallel_isolation=suite")
    assert result.verdicts == {"A.Dies": "crashed", "B.Bystander": "passed"}


def test_by_default_no_number_of_crashes_loses_a_test(run: Runner) -> None:
    result = play(run, {**passing("Dies", 12, "abort"), "A.Last": []}, ONE)
    assert result.status == 1
    assert result.last_line == "FAILED: 13 selected = 1 passed + 12 crashed"


def test_past_the_cap_the_rest_is_lost_by_name(run: Runner) -> None:
    script = {**passing("Dies", 5, "abort"), **passing("Rest", 2)}
    result = play(run, script, ONE, "--parallel_max_restarts=4")
    assert result.status == 3
    assert result.last_line == "BROKEN: 7 selected = 5 crashed + 2 lost; 1 worker error"
    assert re.findall(r"\[   LOST   \] (Rest\S+)", summary(result)) == ["Rest.T0", "Rest.T1"]
    assert "--parallel_max_restarts" in summary(result)
    assert len(worker_processes(run)) == 5


@pytest.mark.parametrize("cap, last_line", [
    ("0", "BROKEN: 7 selected = 1 crashed + 6 lost; 1 worker error"),
    ("6", "FAILED: 7 selected = 1 passed + 6 crashed"),
    ("unlimited", "FAILED: 7 selected = 1 passed + 6 crashed"),
])
def test_the_cap_can_be_set(run: Runner, cap: str, last_line: str) -> None:
    script: Script = {**passing("Dies", 6, "abort"), "A.Last": []}
    assert play(run, script, ONE, f"--parallel_max_restarts={cap}").last_line == last_line


def test_survivors_drain_the_queue_of_a_retired_worker(run: Runner) -> None:
    script = {"Dies.Now": "abort", **passing("A", 10), **passing("B", 10)}
    result = play(
        run, script, "--parallel_jobs=2", "--parallel_max_restarts=0", "--parallel_isolation=suite")
    assert result.last_line == "BROKEN: 21 selected = 20 passed + 1 crashed; 1 worker error"
    (dead,) = visits(run, "Dies.")
    assert [visit for visit in bodies(run) if visit.worker == dead.worker][-1] == dead


@pytest.mark.parametrize("jobs", [1, 2, 8])
def test_406_tests_whose_workers_keep_dying_reconcile(run: Runner, jobs: int) -> None:
    deaths = ["segfault", "exit 0", "sigkill", "abort", "_exit 0"]
    script = {
        f"S{index // 29}.T{index}": deaths[index % 5] if index % 11 == 10 else "print"
        for index in range(406)
    }
    result = play(run, script, f"--parallel_jobs={jobs}", "--gtest_color=yes",
                  f"--parallel_max_restarts={max(jobs, 4)}")
    assert result.status == 3
    assert set(Counter(ran(run)).values()) == {1}
    happened = {visit.place: "passed" if visit.end else "crashed" for visit in bodies(run)}
    assert result.verdicts == {**all_are("lost", script), **happened}
    # The queue may run dry before every worker has met its last crash.
    retired = result.report["counts"]["crashed"] - max(jobs, 4)
    assert 1 <= retired <= jobs
    assert error_phases(result) == ["restart budget"] * retired
    for name in script.keys() - happened.keys():
        assert f"{name}\n" in summary(result)
    assert "[  PASSED  ]" not in result.stdout
    assert not re.search(r"\x1b\[(0;)?32m", result.stdout)
