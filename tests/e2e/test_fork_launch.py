"""--parallel_launch=fork: workers come from a warmed template, and are as contained."""

import signal
from typing import Any

import pytest

from harness import Runner
from script import (Script, all_are, await_visits, bodies, finish, only_attempt, passing, play,
                    start, survivors, visits, wait_until, worker_processes)

FORK = ["--parallel_launch=fork", "--parallel_jobs=2", "--parallel_isolation=test"]
HOOKS: dict[str, Any] = {"fixture": "scripted_hooks"}


def test_warm_up_runs_once_for_all_workers(linked: Runner) -> None:
    script = {**passing("A", 6, "check_warm"), "@warm_up": "buffer warming up"}
    result = play(linked, script, *FORK, **HOOKS)
    assert result.verdicts == all_are("passed", script)
    assert len(visits(linked, "@warm_up")) == result.stdout.count("warming up") == 1
    assert len({visit.pid for visit in bodies(linked)}) == 6
    assert len({visit.uuid for visit in bodies(linked)}) == 6
    assert result.report["warnings"] == []


def test_forked_workers_skip_start_up_and_nothing_else(linked: Runner) -> None:
    play(linked, passing("A", 6, 'shell mkdir "$TEST_TMPDIR/one path"'), *FORK)
    assert len(visits(linked, "@start")) <= 2
    for body in bodies(linked):
        assert [visit.place for visit in visits(linked) if visit.pid == body.pid] == [
            "@environment", "@set_up A", body.place, "@tear_down A", "@environment_down", "@exit"]


def test_under_exec_each_worker_warms_up_before_its_environments(run_main: Runner) -> None:
    play(run_main, passing("A", 3), "--parallel_isolation=test", **HOOKS)
    assert len(visits(run_main, "@warm_up")) == 3
    for body in bodies(run_main):
        places = [visit.place for visit in visits(run_main) if visit.pid == body.pid]
        assert places[:3] == ["@start", "@warm_up", "@environment"]


@pytest.mark.parametrize("place", ["@start", "@warm_up"])
def test_a_second_thread_means_exec_and_says_so(linked: Runner, place: str) -> None:
    script = {**passing("A", 3, "check_warm"), place: "thread"}
    result = play(linked, script, *FORK, **HOOKS)
    assert result.verdicts == all_are("passed", script)
    assert "thread" in result.stdout and "exec" in result.stdout
    started = {visit.pid for visit in worker_processes(linked)}
    assert {visit.pid for visit in bodies(linked)} <= started


def test_crashes_and_timeouts_are_contained(run: Runner) -> None:
    script: Script = {
        "A.Faults": ["print so far", "segfault"], "A.Quits": "exit 0", "A.Hangs": "hang",
        "A.Flakes": "attempt 1 abort", "A.Passes": []}
    result = play(run, script, *FORK, "--parallel_rule=A.Hangs timeout=300ms",
                  "--parallel_rule=A.Flakes reruns=1")
    assert result.verdicts == {
        "A.Faults": "crashed", "A.Quits": "crashed", "A.Hangs": "timed_out", "A.Flakes": "flaky",
        "A.Passes": "passed"}
    assert only_attempt(result, "A.Faults")["signal"] == "SIGSEGV"
    assert only_attempt(result, "A.Faults")["output"].startswith("so far\n")
    assert only_attempt(result, "A.Quits")["exit_status"] == 0


def test_a_forked_worker_shows_its_stack(linked: Runner) -> None:
    assert "script::WriteThroughNull" in play(linked, {"A.Faults": "segfault"}, *FORK).stdout


def test_death_tests_work_in_forked_workers(linked: Runner) -> None:
    result = linked("features", "--gtest_filter=*DeathTest*-*Wrongly*", *FORK)
    assert result.last_line == "PASSED: 10 selected = 10 passed"


def test_a_forked_worker_checks_for_leaks_at_exit(linked: Runner) -> None:
    result = linked("features", "--gtest_filter=Leak.OfAMock", *FORK)
    assert result.last_line == "BROKEN: 1 selected = 1 passed; 1 worker error"


@pytest.mark.parametrize("launch", ["exec", "fork"])
@pytest.mark.parametrize("step, status", [("abort", 3), ("exit 0", 3), ("hang", 3), ("fatal", 1)])
def test_a_faulty_warm_up_never_passes(linked: Runner, launch: str, step: str, status: int) -> None:
    limit = ["--parallel_setup_timeout=1s"] if step == "hang" else []
    result = play(
        linked, {"A.T": [], "@warm_up": step}, f"--parallel_launch={launch}", *limit, **HOOKS)
    assert result.status == status
    assert result.verdicts == {"A.T": "lost" if status == 3 else "skipped"}


def test_ctrl_c_ends_forked_workers(linked: Runner) -> None:
    running = start(linked, passing("A", 2, "hang"), *FORK)
    await_visits(linked, running, "A.", 2)
    running.process.send_signal(signal.SIGINT)
    assert finish(linked, running).status == -signal.SIGINT


def test_sigkill_leaves_no_forked_worker(linked: Runner) -> None:
    running = start(linked, passing("A", 2, "hang"), *FORK)
    await_visits(linked, running, "A.", 2)
    running.process.kill()
    wait_until(lambda: not survivors(linked), "the workers have been killed")
