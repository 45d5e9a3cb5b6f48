"""Whatever a test does to its terminal, session, user, limits or signals works as under stock."""

import fcntl
import os
import pty
import signal
import stat
import subprocess
import termios
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness import WRAPPER, Argument, Result, Runner, fixture_binary
from script import (
    Script, await_visits, bodies, cue, finish, is_alive, passing, play, start, state_of,
    wait_until, write)
from unprivileged import IS_ROOT


def composed(run: Runner, script: Script, *flags: Argument, **options: Any) -> Result:
    return play(run, script, *flags, fixture="composed", **options)


class Terminal:
    """With `options`, a run has it as its controlling terminal, in the foreground."""

    def __init__(self) -> None:
        self.keyboard, self.device = pty.openpty()
        self.options: dict[str, Any] = {
            "stdin": self.device,
            "start_new_session": True,
            "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        }


@pytest.fixture
def terminal() -> Iterator[Terminal]:
    opened = Terminal()
    yield opened
    os.close(opened.keyboard)
    os.close(opened.device)


@pytest.mark.parametrize("launch", ["exec", "fork"])
def test_tests_may_set_and_read_a_terminal_that_is_not_ours(
    run: Runner, terminal: Terminal, launch: str
) -> None:
    before = termios.tcgetattr(terminal.device)
    script = {
        "S.A": "read_terminal", "S.B": "shell stty -echo </dev/tty", "S.C": "raw_terminal",
        "S.D": "read_terminal", "S.E": "new_session"}
    flags = ["--parallel_jobs=1", f"--parallel_launch={launch}"]
    result = composed(run, script, *flags, **terminal.options)
    assert result.last_line == "PASSED: 5 selected = 5 passed"
    assert termios.tcgetattr(terminal.device) == before


def test_on_a_terminal_each_end_is_still_told_apart(run: Runner, terminal: Terminal) -> None:
    script = {"S.A": "segfault", "S.B": "exit 5", "S.C": "hang", "S.D": ()}
    result = composed(run, script, "--parallel_rule=S.C timeout=1s", **terminal.options)
    causes = [test["attempts"][0].get("cause", "") for test in result.report["tests"]]
    assert "status 5" in causes[1] and "timed out" in causes[2]
    assert result.last_line == "FAILED: 4 selected = 1 passed + 2 crashed + 1 timed_out"


@pytest.mark.parametrize("on_terminal", [False, True])
def test_signals_to_our_group_never_hit_a_starting_process(
    run: Runner, terminal: Terminal, on_terminal: bool
) -> None:
    options = terminal.options if on_terminal else {"start_new_session": True}
    flags = ["--gtest_repeat=-1", "--parallel_isolation=test", "--parallel_jobs=2"]
    with open(os.devnull, "wb") as nowhere:
        running = start(run, passing("S", 2), *flags, stdout=nowhere, **options)
    await_visits(run, running, "S.")
    pid = running.process.pid
    for _ in range(60):
        os.killpg(pid, signal.SIGQUIT)
        os.killpg(pid, signal.SIGTSTP)
        wait_until(lambda: state_of(pid) == "T", "the run is suspended")
        os.killpg(pid, signal.SIGCONT)
        await_visits(run, running, "S.", len(bodies(run)) + 1)
    os.killpg(pid, signal.SIGINT)
    result = running.wait()
    assert result.report["errors"] == []
    assert set(result.verdicts.values()) <= {"passed", "cancelled"}


@pytest.mark.parametrize("launch", ["exec", "fork"])
def test_a_test_may_start_a_session_and_is_still_stopped(run: Runner, launch: str) -> None:
    script = {"S.A": "new_session", "S.B": "hang"}
    flags = ["--parallel_jobs=1", "--parallel_rule=S.B timeout=1s", f"--parallel_launch={launch}"]
    assert composed(run, script, *flags).verdicts == {"S.A": "passed", "S.B": "timed_out"}


@pytest.mark.parametrize("restores", [True, False])
def test_a_test_may_limit_file_sizes_and_print(run: Runner, restores: bool) -> None:
    # The limit leaves the fixture room for its journal.
    steps = ["limit_file_size 20000", "flood 30", "print still here"]
    script = {"S.A": (), "S.B": steps + ["limit_file_size none"] * restores, "S.C": "print too"}
    result = composed(run, script, "--parallel_jobs=1")
    assert result.last_line == "PASSED: 3 selected = 3 passed"
    assert "still here" in result.stdout
    assert [visit.place for visit in bodies(run)] == list(script)


def test_a_test_may_leave_no_room_for_googletests_report(run: Runner) -> None:
    # The limit is more than the journal takes, and less than a report of the failures.
    script = {"S.A": ["limit_file_size 20000", "fail " + "x" * 30000], "S.B": "skip"}
    result = composed(run, script, "--parallel_jobs=1")
    assert result.verdicts == {"S.A": "failed", "S.B": "skipped"}
    assert result.report["errors"] == []


def test_a_test_that_outgrows_its_own_limit_crashes(run: Runner) -> None:
    result = composed(run, {"S.A": ("limit_file_size 10", "write_file big"), "S.B": ()})
    assert result.verdicts == {"S.A": "crashed", "S.B": "passed"}
    assert "SIGXFSZ" in result.stdout


@pytest.mark.skipif(not IS_ROOT, reason="only root can become another user")
def test_a_test_may_write_to_its_folder_as_another_user(run: Runner) -> None:
    # That user could not pass through pytest's folders.
    script = {"S.A": ("write_as_nobody", "shell echo $TEST_TMPDIR >folder", "await 1 cue")}
    running = start(run, script, fixture="composed", env={"TMPDIR": "/tmp"})
    told = run.folder / "folder"
    wait_until(lambda: told.exists() and told.read_text().endswith("\n"), "the test has written")
    folder = Path(told.read_text().strip())
    for each in (folder, folder.parent):
        assert each.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH) == 0
    cue(run)
    assert finish(run, running).status == 0


def test_an_ignored_sigpipe_is_inherited(run: Runner) -> None:
    script = {"S.A": "write_to_closed_pipe"}
    assert composed(run, script, restore_signals=False).verdicts == {"S.A": "passed"}
    assert composed(run, script).verdicts == {"S.A": "crashed"}


def test_a_trap_gives_one_stack(run_main: Runner) -> None:
    result = composed(run_main, {"S.A": "trap"})
    assert result.verdicts == {"S.A": "crashed"}
    assert result.stdout.count("*** Crashed; stack") == 1


def test_a_crash_shows_what_was_captured_from_stderr(run_main: Runner) -> None:
    result = composed(run_main, {"S.A": ("capture_stderr", "warn the reason", "abort")})
    assert "*** Captured from stderr:\nthe reason\n" in result.stdout


@pytest.mark.parametrize("escape", ["timeout 99", "setsid", "setsid env -i"])
def test_a_child_that_leaves_the_group_is_killed(run: Runner, escape: str) -> None:
    if run.way == "posix":
        pytest.skip("POSIX has no way to find it")
    child = "/bin/sh -c 'echo $$ >pid; exec /bin/sleep 99'"
    step = f"shell {escape} {child} & until [ -s pid ]; do sleep 0.01; done"
    assert play(run, {"S.A": step}).status == 0
    assert not is_alive(int((run.folder / "pid").read_text()))


def test_a_child_lives_as_long_as_its_own_worker(linked: Runner) -> None:
    child = "sh -c 'echo $$ >pid; exec sleep 99'"
    script = {
        "S.A": (f"shell setsid {child} & until [ -s pid ]; do sleep 0.01; done",
                "await 1 begin T.B", "shell kill -0 $(cat pid)"),
        "T.A": ("await 1 begin S.A", "shell until [ -s pid ]; do sleep 0.01; done"),
        "T.B": "shell while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done"}
    assert play(linked, script, "--parallel_jobs=2", "--parallel_isolation=test").status == 0


@pytest.mark.parametrize("step, flag", [
    ("helper H.Ends", "--parallel_launch=exec"),
    ("helper H.Ends", "--parallel_launch=fork"),
    ("helper H.Ends", "--parallel_in_process"),
    ("helper H.StartsAnother", "--parallel_launch=exec"),
    ("bare_helper H.Ends", "--parallel_launch=exec"),
    ("bare_helper H.Ends", "--parallel_launch=fork"),
    ("shell {binary} --gtest_filter=H.Ends && true", "--parallel_launch=exec"),
])
def test_a_test_may_start_its_own_binary_as_a_helper(
    linked: Runner, step: str, flag: str
) -> None:
    script = {"S.A": step.format(binary=fixture_binary("scripted")),
              "H.StartsAnother": "helper H.Ends", "H.Ends": "_exit 0"}
    assert play(linked, script, "--gtest_filter=S.A", flag).verdicts == {"S.A": "passed"}
    assert [visit.place for visit in bodies(linked)].count("H.Ends") == 1


def test_the_wrapper_has_a_linked_binarys_helper_act_stock(linked: Runner) -> None:
    write(linked, {"@no_start": (), "S.A": "bare_helper H.Ends", "H.Ends": "_exit 0"})
    running = linked.start_command([WRAPPER, fixture_binary("scripted"), "--gtest_filter=S.A"])
    assert running.wait().verdicts == {"S.A": "passed"}


@pytest.mark.parametrize("command", ["{} --parallel_jobs=1", "GTEST_PARALLEL_JOBS=1 {}"])
def test_a_test_may_still_ask_for_a_run_of_ours(linked: Runner, command: str) -> None:
    inner = command.format(fixture_binary("scripted"))
    script = {"S.A": f"shell {inner} --gtest_filter=H.Ends || true", "H.Ends": "_exit 0"}
    result = play(linked, script, "--gtest_filter=S.A")
    assert "1 selected = 1 crashed" in result.test("S.A")["attempts"][0]["output"]


def test_a_tree_of_any_depth_is_removed(run: Runner) -> None:
    assert composed(run, {"S.A": "deep_tree 3000"}).status == 0


def test_an_endless_run_ends_with_its_reader(run: Runner) -> None:
    running = start(run, passing("S", 2), "--gtest_repeat=-1")
    assert running.process.stdout is not None
    running.process.stdout.readline()
    running.process.stdout.close()
    assert running.process.wait(timeout=120) == -signal.SIGPIPE
    assert list(run.temp.iterdir()) == []


def test_a_threadsafe_death_test_passes_in_a_binary_found_through_path(run_main: Runner) -> None:
    write(run_main, {"S.A": "death"})
    folder = fixture_binary("composed", run_main.way).parent
    running = run_main.start_command(
        ["composed", "--gtest_death_test_style=threadsafe"],
        env={"PATH": f"{folder}:{os.environ['PATH']}"}, stderr=subprocess.STDOUT)
    assert running.wait().verdicts == {"S.A": "passed"}
