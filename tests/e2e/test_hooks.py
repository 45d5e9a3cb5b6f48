"""Each worker process is provisioned once, and cleaned up once however it ends."""

import os
import signal
from typing import Any

import pytest

from harness import Result, Runner
from script import (Script, all_are, await_visits, bodies, cue, error_phases, finish, is_alive,
                    only_attempt, passing, play, ran, start, summary, visits, wait_until)

ONE = "--parallel_jobs=1"
HOOKS: dict[str, Any] = {"fixture": "scripted_hooks"}
FAULTS = [
    ("fail objection", "objection"),
    ("throw objection", "objection"),
    ("segfault", "SIGSEGV"),
    ("exit 0", "status 0"),
    ("hang", "--parallel_setup_timeout"),
]


def check_hooks_frame_each_process(run: Runner) -> None:
    provisions = {visit.uuid: visit for visit in visits(run, "@provision")}
    downs = {visit.uuid: visit for visit in visits(run, "@down")}
    assert len(visits(run, "@provision")) == len(visits(run, "@down")) == len(provisions)
    assert provisions.keys() == downs.keys()
    assert bodies(run)
    for body in bodies(run):
        assert provisions[body.uuid].precedes(body)
        assert (body.end or body.begin) < downs[body.uuid].begin
        assert downs[body.uuid].end is not None
        assert provisions[body.uuid].worker == body.worker == downs[body.uuid].worker


def play_fault(run: Runner, script: Script, step: str, *flags: str) -> Result:
    limit = ["--parallel_setup_timeout=1s"] if step == "hang" else []
    return play(run, script, *flags, *limit, **HOOKS)


@pytest.mark.parametrize("flags", [
    "--parallel_jobs=3", "--parallel_isolation=test", "--parallel_in_process",
    "--parallel_launch=fork"])
def test_tests_read_what_their_process_was_provisioned(run_main: Runner, flags: str) -> None:
    script = passing("A", 6, "check_inputs", "check_warm")
    result = play(run_main, script, flags, **HOOKS)
    assert result.last_line == "PASSED: 6 selected = 6 passed"
    check_hooks_frame_each_process(run_main)


def test_an_unknown_input_fails_the_test(run_main: Runner) -> None:
    result = play(run_main, {"A.Asks": "input absent"}, **HOOKS)
    assert "absent" in only_attempt(result, "A.Asks")["failures"][0]["message"]


def test_inputs_past_the_limit_are_the_hooks_fault(run_main: Runner) -> None:
    result = play(run_main, {"A.T": []}, ONE, env={"HUGE_INPUT": "1"}, **HOOKS)
    assert error_phases(result) == ["provision hook"]
    assert "past the limit" in result.report["errors"][0]["message"]


@pytest.mark.parametrize("step, verdict", [("sigkill", "crashed"), ("hang", "timed_out")])
def test_a_dead_worker_is_cleaned_up(run_main: Runner, step: str, verdict: str) -> None:
    script = {"A.Ends": step, "A.Next": "check_inputs"}
    result = play(run_main, script, ONE, "--parallel_rule=A.Ends timeout=1s", **HOOKS)
    assert result.verdicts == {"A.Ends": verdict, "A.Next": "passed"}
    assert result.report["errors"] == []
    assert len(visits(run_main, "@down")) == 2
    check_hooks_frame_each_process(run_main)


def test_a_worker_that_dies_before_any_test_is_cleaned_up(run_main: Runner) -> None:
    result = play(run_main, {"A.T": [], "@environment": "abort"}, ONE, **HOOKS)
    assert error_phases(result) == ["Environment set-up"]
    (provision,), (down,) = visits(run_main, "@provision"), visits(run_main, "@down")
    assert provision.uuid == down.uuid


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=str)
def test_an_interrupted_run_is_cleaned_up(run_main: Runner, number: signal.Signals) -> None:
    running = start(run_main, passing("A", 2, "hang"), "--parallel_jobs=2",
                    "--parallel_isolation=test", start_new_session=True, **HOOKS)
    await_visits(run_main, running, "A.", 2)
    os.killpg(running.process.pid, number)
    result = finish(run_main, running)
    assert (result.status, result.report["errors"]) == (-number, [])
    check_hooks_frame_each_process(run_main)


def test_ctrl_c_during_provisioning_still_cleans_up(run_main: Runner) -> None:
    script: Script = {"A.T": "hang", "@provision": "await 1 cue"}
    running = start(run_main, script, start_new_session=True, **HOOKS)
    (provision,) = await_visits(run_main, running, "@provision")
    os.killpg(running.process.pid, signal.SIGINT)
    cue(run_main)
    assert finish(run_main, running).verdicts == {"A.T": "cancelled"}
    assert [visit.uuid for visit in visits(run_main, "@down")] == [provision.uuid]


@pytest.mark.parametrize("step, cause", FAULTS)
def test_a_faulty_provision_hook_costs_only_its_worker(
    run_main: Runner, step: str, cause: str
) -> None:
    script = {**passing("A", 4), "@provision": f"in gw0 {step}"}
    result = play_fault(run_main, script, step, "--parallel_jobs=2")
    assert result.last_line == "BROKEN: 4 selected = 4 passed; 1 worker error"
    assert error_phases(result) == ["provision hook"]
    assert cause in summary(result)
    assert {visit.worker for visit in bodies(run_main)} == {"gw1"}


def test_with_no_worker_provisioned_all_is_lost(run_main: Runner) -> None:
    script = {**passing("A", 4), "@provision": "abort"}
    result = play(run_main, script, "--parallel_jobs=2", **HOOKS)
    assert result.verdicts == all_are("lost", script)
    assert visits(run_main, "@down") == []


@pytest.mark.parametrize("step, cause", FAULTS)
def test_a_faulty_down_hook_breaks_a_complete_run(run_main: Runner, step: str, cause: str) -> None:
    result = play_fault(run_main, {**passing("A", 2), "@down": step}, step, ONE)
    assert result.last_line == "BROKEN: 2 selected = 2 passed; 1 worker error"
    assert error_phases(result) == ["worker-down hook"]
    assert cause in summary(result)
    assert len(visits(run_main, "@down")) == 1


def test_a_slow_provision_hook_stalls_no_other_worker(run_main: Runner) -> None:
    script = {**passing("A", 4), "@provision": "in gw0 await 1 end A.T0"}
    assert play(run_main, script, "--parallel_jobs=2", **HOOKS).status == 0


def test_a_replacement_does_not_wait_for_the_clean_up(run_main: Runner) -> None:
    script: Script = {"A.Dies": "abort", "A.Next": [], "@down": "await 1 end A.Next"}
    result = play(run_main, script, ONE, **HOOKS)
    assert result.last_line == "FAILED: 2 selected = 1 passed + 1 crashed"


def test_hooks_are_outside_a_tests_timer(run_main: Runner) -> None:
    script: Script = {"A.T": [], "@provision": "sleep 1100"}
    assert play(run_main, script, "--parallel_timeout=1s", **HOOKS).status == 0


def test_a_provisioned_server_lives_until_the_clean_up_ends(run_main: Runner) -> None:
    alive = "shell grep -q '^State:.[RSD]' /proc/$(cat server)/status"
    script = {"@provision": "shell sleep 600 & echo $! >server", "A.T": alive, "@down": alive}
    assert play(run_main, script, **HOOKS).status == 0
    server = int((run_main.folder / "server").read_text())
    wait_until(lambda: not is_alive(server), "the server has been killed")


@pytest.mark.parametrize("place, phase, tests", [
    ("@provision", "provision hook", []), ("@down", "worker-down hook", ["A.T"])])
def test_in_process_a_hook_that_fails_breaks_the_run(
    run_main: Runner, place: str, phase: str, tests: list[str]
) -> None:
    result = play(run_main, {"A.T": [], place: "fail"}, "--parallel_in_process", **HOOKS)
    assert result.status == 3
    assert error_phases(result) == [phase]
    assert ran(run_main) == tests


def test_in_process_exit_0_is_a_crash_and_is_cleaned_up(run_main: Runner) -> None:
    script: Script = {"A.Quits": "exit 0", "A.Next": []}
    result = play(run_main, script, "--parallel_in_process", **HOOKS)
    assert result.verdicts == {"A.Quits": "crashed", "A.Next": "lost"}
    assert "provision hook" not in error_phases(result)
    check_hooks_frame_each_process(run_main)


@pytest.mark.parametrize("flag", ["--parallel_explain", "--gtest_list_tests", "--gtest_filter=-*"])
def test_no_hook_runs_where_no_test_does(run_main: Runner, flag: str) -> None:
    assert start(run_main, passing("A", 1), flag, **HOOKS).wait().status == 0
    assert [visit.place for visit in visits(run_main)] == ["@start", "@exit"]
