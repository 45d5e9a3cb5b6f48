"""What the runner shows of a test that does not end."""

import re
import signal

import journal
from harness import Runner


def test_a_deadlock_is_readable_from_the_stacks_of_its_threads(linked: Runner) -> None:
    result = linked("diagnosis", "--gtest_filter=Hang.Deadlocks", "--parallel_timeout=2s")
    entry = result.test("Hang.Deadlocks")
    assert (result.status, entry["verdict"]) == (1, "timed_out")
    stacks = entry["attempts"][0]["output"].split("*** Stack")[1:]
    for function in ("LockLeftThenRight", "LockRightThenLeft", "Hang_Deadlocks_Test::TestBody"):
        assert sum(function in stack for stack in stacks) == 1, result
        assert function in result.stdout
    assert len(stacks) == 3


def test_sigquit_says_what_each_worker_runs_and_the_run_goes_on(run: Runner) -> None:
    console = run.folder / "console"
    with console.open("wb") as stdout:
        running = run.start(
            "diagnosis", "--gtest_filter=Hang.Waits*", "--parallel_jobs=2", stdout=stdout)
    journal.await_entries(running, run.folder, "start", 2)
    running.process.send_signal(signal.SIGQUIT)

    def announced() -> dict[str, str]:
        lines = re.findall(r"(gw\d): (.*) is still running after \d", console.read_text())
        return {test: worker for worker, test in lines}

    journal.until(lambda: len(announced()) == 2 or running.process.poll(), "the announcement")
    (run.folder / "go").touch()
    result = running.wait()
    assert result.status == 0
    assert announced() == {
        test["name"]: test["attempts"][0]["worker"] for test in result.report["tests"]}
