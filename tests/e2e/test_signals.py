"""However a run is ended or suspended, its workers go with it."""

import os
import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import Runner
from script import (Script, await_visits, cue, finish, is_alive, only_attempt, passing, play, ran,
                    start, state_of, summary, survivors, wait_until)

TWO = ["--parallel_jobs=2", "--parallel_isolation=suite"]
STRAY = "shell sleep 600 & echo $! >stray"
ENDING_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def await_end_of_stray(run: Runner) -> None:
    stray = int((run.folder / "stray").read_text())
    wait_until(lambda: not is_alive(stray), "the stray has been killed")


@pytest.mark.parametrize("number", ENDING_SIGNALS, ids=str)
def test_a_signal_ends_the_run_with_its_reports(run: Runner, number: signal.Signals) -> None:
    script: Script = {"A.Done": STRAY, "A.Hangs": ["print so far", "hang"], "A.Unstarted": []}
    running = start(
        run, script, "--parallel_jobs=1", "--gtest_output=xml:out.xml", start_new_session=True)
    await_visits(run, running, "A.Hangs")
    # A terminal signals the whole foreground group.
    os.killpg(running.process.pid, number)
    result = finish(run, running)
    assert result.status == -number
    assert result.last_line == (
        f"INTERRUPTED: 3 selected = 1 passed + 2 cancelled; stopped by {number.name}")
    assert "A.Hangs" in summary(result) and "A.Unstarted" not in summary(result)
    assert result.test("A.Unstarted")["attempts"] == []
    assert ran(run) == ["A.Done", "A.Hangs"]
    assert [
        case.attrib["name"] for case in ElementTree.parse(run.folder / "out.xml").iter("testcase")
        if case.attrib["classname"] == "A" and any(child.tag != "skipped" for child in case)
    ] == ["Hangs"]
    await_end_of_stray(run)


def test_ctrl_c_ends_workers_that_ignore_sigterm(run: Runner) -> None:
    steps = ["ignore_sigterm", "shell echo >>cues", "hang"]
    running = start(run, {"A.Hangs": steps, "B.Hangs": steps}, *TWO)
    cues = run.folder / "cues"
    wait_until(lambda: cues.exists() and cues.read_text().count("\n") == 2, "both are deaf")
    running.process.send_signal(signal.SIGINT)
    assert finish(run, running).verdicts == {"A.Hangs": "cancelled", "B.Hangs": "cancelled"}


@pytest.mark.parametrize("place", ["@environment", "@set_up A", "@environment_down"])
def test_ctrl_c_ends_a_phase_that_hangs(run: Runner, place: str) -> None:
    running = start(run, {"A.T": [], place: "hang"})
    await_visits(run, running, place)
    running.process.send_signal(signal.SIGINT)
    result = finish(run, running)
    assert result.status == -signal.SIGINT
    assert result.verdicts == {"A.T": "passed" if place == "@environment_down" else "cancelled"}


def test_ctrl_c_does_not_wait_for_a_reruns_delay(run: Runner) -> None:
    script: Script = {"A.Fails": "fail", "B.Hangs": "hang"}
    running = start(run, script, "--parallel_jobs=1", "--parallel_isolation=test",
                    "--parallel_reruns=1", "--parallel_rerun_delay=1h")
    await_visits(run, running, "B.Hangs")
    running.process.send_signal(signal.SIGINT)
    assert finish(run, running).verdicts == {"A.Fails": "failed", "B.Hangs": "cancelled"}


def test_sigkill_leaves_no_process_and_no_folder(run: Runner) -> None:
    script = {"A.Spawns": ["ignore_sigterm", STRAY], "A.Hangs": ["hang"], "B.Hangs": ["hang"]}
    running = start(run, script, *TWO, start_new_session=True)
    await_visits(run, running, "A.Hangs")
    await_visits(run, running, "B.Hangs")
    os.killpg(running.process.pid, signal.SIGKILL)
    assert running.wait().status == -signal.SIGKILL
    wait_until(lambda: not survivors(run), "the workers have been killed")
    await_end_of_stray(run)
    wait_until(lambda: not list(run.temp.iterdir()), "the run's folder has been removed")


def test_sigkill_leaves_no_worker_that_was_not_yet_listed(run: Runner) -> None:
    """The coordinator may die between starting a worker and noting its id."""
    running = start(run, {"A.Hangs": ["hang"]})
    (worker,) = await_visits(run, running, "A.Hangs")
    children = Path(f"/proc/{running.process.pid}/task/{running.process.pid}/children")
    (shell,) = (pid for pid in children.read_text().split()
                if Path(f"/proc/{pid}/comm").read_text() == "sh\n")
    groups = Path(f"/proc/{shell}/fd/3")
    wait_until(lambda: groups.exists() and str(worker.pid) in groups.read_text().split(),
               "the worker is listed")
    groups.write_text("")
    os.kill(running.process.pid, signal.SIGKILL)
    assert running.wait().status == -signal.SIGKILL
    wait_until(lambda: not survivors(run), "the worker has been killed")
    wait_until(lambda: not list(run.temp.iterdir()), "the run's folder has been removed")


def test_a_worker_killed_from_outside_costs_its_test(run: Runner) -> None:
    running = start(run, {"A.Victim": "hang", "A.Next": []}, "--parallel_jobs=1")
    (victim,) = await_visits(run, running, "A.Victim")
    os.kill(victim.pid, signal.SIGTERM)
    result = finish(run, running)
    assert result.verdicts == {"A.Victim": "crashed", "A.Next": "passed"}
    assert only_attempt(result, "A.Victim")["signal"] == "SIGTERM"


@pytest.mark.parametrize("ending, verdict", [("print", "passed"), ("abort", "crashed")])
def test_a_stray_process_is_killed_and_not_awaited(run: Runner, ending: str, verdict: str) -> None:
    assert play(run, {"A.Spawns": [STRAY, ending]}).verdicts == {"A.Spawns": verdict}
    await_end_of_stray(run)


def test_ctrl_z_stops_the_workers_and_the_clock(run: Runner) -> None:
    limit = 2
    # The kernel discards SIGTSTP in a group whose parent is in another session.
    running = start(run, {"A.Waits": "await 1 cue"}, f"--parallel_timeout={limit}",
                    preexec_fn=os.setpgrp)
    (worker,) = await_visits(run, running, "A.Waits")
    os.killpg(running.process.pid, signal.SIGTSTP)
    wait_until(lambda: state_of(running.process.pid) == state_of(worker.pid) == "T", "both stop")
    time.sleep(limit + 0.5)
    os.killpg(running.process.pid, signal.SIGCONT)
    wait_until(lambda: state_of(worker.pid) != "T", "the worker continues")
    cue(run)
    assert finish(run, running).last_line == "PASSED: 1 selected = 1 passed"


def test_an_inherited_signal_mask_hides_nothing(run: Runner) -> None:
    def deafen() -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGTERM])

    script = {"A.Dies": "_exit 5", "A.Ends": "shell kill $PPID; sleep 600",
              **passing("B", 1, "shell true")}
    result = play(run, script, "--parallel_jobs=1", preexec_fn=deafen)
    assert only_attempt(result, "A.Dies")["exit_status"] == 5
    assert only_attempt(result, "A.Ends")["signal"] == "SIGTERM"
    assert result.verdicts["B.T0"] == "passed"


def test_under_nohup_a_hangup_ends_nothing(run: Runner) -> None:
    running = start(run, {"A.Waits": "await 1 cue"},
                    preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    await_visits(run, running, "A.Waits")
    running.process.send_signal(signal.SIGHUP)
    cue(run)
    assert finish(run, running).status == 0
