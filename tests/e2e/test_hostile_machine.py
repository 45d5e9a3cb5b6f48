"""Runs on a machine that is short of something, or changes under them."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import journal
from harness import WRAPPER, Argument, Result, Runner, fixture_binary
from unprivileged import IS_ROOT, UnprivilegedRunner, user_fixture  # noqa: F401

WORK = "--gtest_filter=Some/Work.*"
LOUD = "--gtest_filter=Some/Loud.*"
STEPS = ["--gtest_filter=Steps.*", "--parallel_jobs=1"]
VERDICTS_OF_STEPS = {
    "Steps.Waits": "passed", "Steps.Crashes": "crashed",
    "Steps.Passes": "passed", "Steps.Fails": "failed",
}


def under(run: Runner, launcher: list[Argument], *flags: Argument) -> Result:
    return run.start_command([*launcher, *run.command("machine"), *flags]).wait()


def in_shell(run: Runner, script: str, *flags: Argument) -> Result:
    """In `script`, "$@" is the run."""
    return under(run, ["bash", "-c", script, "bash"], *flags)


def assert_runs_with_fewer_workers(run: Runner, limit: str) -> None:
    """The tests are held, or the first workers might finish them before the limit is reached."""
    (run.folder / "hold").touch()
    console = run.folder / "console"
    flags = [WORK, "--parallel_jobs=32"]
    if run.way in ("public_api", "wrapper"):
        # Where starting is slow, a few batches would take all the tests.
        flags.append("--parallel_isolation=test")
    with console.open("w") as stdout:
        running = run.start_command(
            ["prlimit", limit, *run.command("machine"), *flags], stdout=stdout)
    journal.until(lambda: "fewer workers" in console.read_text(), "the warning")
    (run.folder / "go").touch()
    assert running.wait().status == 0, console.read_text()
    assert console.read_text().endswith("\nPASSED: 32 selected = 32 passed\n")
    assert len(journal.started(run.folder)) == 32


def test_short_of_descriptors_it_runs_with_fewer_workers_and_says_so(run: Runner) -> None:
    assert_runs_with_fewer_workers(run, "--nofile=30")


@pytest.mark.parametrize("limit", range(4, 24))
@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_no_descriptor_limit_blames_a_test_or_hides_one(run: Runner, limit: int) -> None:
    result = under(
        run, ["prlimit", f"--nofile={limit}"], "--gtest_filter=Some/Work.*/?", "--parallel_jobs=3")
    if result.status == 0:
        assert len(journal.started(run.folder)) == 10
    else:
        assert result.status in (2, 3), result
        assert "Too many open files" in result.stdout + result.stderr, result
        assert "[  FAILED  ]" not in result.stdout
    journal.until(lambda: not any(run.temp.iterdir()), "the temporary folder to go")


@pytest.mark.skipif(not IS_ROOT, reason="needs a user with no other process")
def test_short_of_processes_it_runs_with_fewer_workers_and_says_so(
    user: UnprivilegedRunner,
) -> None:
    assert_runs_with_fewer_workers(user, "--nproc=5")


def test_with_no_process_to_be_had_the_run_is_refused_with_the_reason(
    user: UnprivilegedRunner,
) -> None:
    result = under(user, ["prlimit", "--nproc=1"], WORK)
    assert result.status in (2, 3), result
    assert "Resource temporarily unavailable" in result.stdout + result.stderr
    assert list(user.temp.iterdir()) == []


@pytest.mark.parametrize(
    "flag", ["--parallel_report=", "--parallel_trace=", "--parallel_html=", "--gtest_output=xml:"])
def test_a_report_on_a_full_disk_breaks_the_run(run: Runner, flag: str) -> None:
    result = run("machine", "--gtest_filter=Steps.Passes", flag + "/dev/full")
    assert result.status == 3
    assert result.last_line.startswith("BROKEN")
    assert "No space left on device" in result.stdout
    assert "[  PASSED  ]" not in result.stdout


def test_a_report_that_outgrows_the_file_size_limit_is_not_left_half_written(run: Runner) -> None:
    result = under(
        run, ["prlimit", "--fsize=100000"], "--gtest_filter=Some/Work.*", "--gtest_repeat=10",
        "--parallel_jobs=8")
    assert result.status == 3, result
    assert "File too large" in result.stdout
    assert sorted(path.name for path in run.folder.iterdir()) == ["home", "journal", "tmp"]


def on_a_small_disk(run: Runner, setup: str, *flags: Argument) -> Result:
    """TMPDIR holds 1 MiB, in a mount namespace that ends with the run."""
    namespace = ["unshare", "--mount", *([] if IS_ROOT else ["--map-root-user"])]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    script = f'mount -t tmpfs -o size=1m tmpfs "$TMPDIR" || exit 99; {setup}; exec "$@"'
    return under(run, [*namespace, "sh", "-c", script, "sh"], *flags)


def test_a_disk_that_fills_up_mid_run_turns_nothing_green(run: Runner) -> None:
    result = on_a_small_disk(run, "true", "--gtest_filter=Disk.*", "--parallel_jobs=1")
    assert result.status in (1, 3), result
    assert result.verdicts == {
        "Disk.FillsUp": "passed", "Disk.FailsUnheard": "failed",
        "Disk.Crashes": "crashed", "Disk.Passes": "passed"}
    assert "on a full disk" in result.stdout
    assert "x" * 600000 in result.test("Disk.FailsUnheard")["attempts"][0]["output"]


def test_a_disk_that_is_full_from_the_start_blames_no_test(run: Runner) -> None:
    result = on_a_small_disk(run, 'cat /dev/zero >"$TMPDIR/ballast" 2>&-', WORK)
    if result.status == 0:
        assert len(journal.started(run.folder)) == 32
    else:
        assert result.status in (2, 3), result
        assert re.search(r"No space left on device|\bdisk\b", result.stdout + result.stderr), result


@pytest.mark.parametrize("redirection", [">&-", ">&- 2>&- <&-", ">/dev/full", "| head -c 1"])
def test_without_a_stdout_the_status_and_the_report_still_tell(
    run: Runner, redirection: str
) -> None:
    script = f'"$@" {redirection}; exit "${{PIPESTATUS[0]}}"'
    result = in_shell(run, script, "--gtest_filter=Some/Loud.*:Steps.Fails", "--parallel_jobs=2")
    assert result.status == 1, result
    assert (result.report["counts"]["passed"], result.report["counts"]["failed"]) == (8, 1)


@pytest.mark.parametrize("console", ["gtest", "live"])
@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_timers_blame_no_test_for_a_stalled_stdout(run: Runner, console: str) -> None:
    running = run.start(
        "machine", LOUD, "--parallel_jobs=2", f"--parallel_console={console}",
        "--parallel_timeout=3s", "--parallel_setup_timeout=3s")
    journal.await_entries(running, run.folder, "end")
    time.sleep(4)  # The stall itself: nothing reads the pipe.
    assert running.process.poll() is None
    result = running.wait()
    assert result.last_line == "PASSED: 8 selected = 8 passed", result
    assert result.stdout.count("x" * 99) == 8000


@pytest.mark.parametrize("redirection", ["<&-", "</dev/zero"])
def test_tests_read_an_empty_stdin_whatever_the_runs_is(run: Runner, redirection: str) -> None:
    result = in_shell(run, f'exec "$@" {redirection}', "--gtest_filter=Input.*")
    assert result.last_line == "PASSED: 1 selected = 1 passed"


def test_it_needs_no_variable_at_all(run: Runner) -> None:
    (run.folder / "go").touch()
    result = under(run, ["env", "-i"], *STEPS)
    assert result.last_line == "FAILED: 4 selected = 2 passed + 1 failed + 1 crashed"
    assert result.stderr == ""
    assert sorted(path.name for path in run.folder.iterdir()) == ["go", "home", "journal", "tmp"]


def test_a_read_only_working_folder_and_home_do_no_harm(user: UnprivilegedRunner) -> None:
    command = user.command("machine")
    user.home.chmod(0o555)
    result = user.start_command(
        [*command, WORK], env={"JOURNAL": user.folder / "journal"}, cwd=user.home).wait()
    assert (result.status, result.last_line) == (0, "PASSED: 32 selected = 32 passed")


def test_a_report_in_a_read_only_folder_is_refused_before_any_test_runs(
    user: UnprivilegedRunner,
) -> None:
    command = user.command("machine")
    user.home.chmod(0o555)
    result = user.start_command([*command, WORK, "--parallel_report=home/report.json"]).wait()
    assert result.status in (2, 3)
    assert "home/report.json: Permission denied" in result.stdout + result.stderr
    assert journal.started(user.folder) == []


@pytest.mark.parametrize("change", ["deleted", "rebuilt"])
def test_a_binary_that_changes_mid_run_is_never_mixed_with_its_successor(
    run: Runner, change: str
) -> None:
    *launcher, original = run.command("machine")
    binary = Path(shutil.copy(original, run.folder))
    running = run.start_command([*launcher, binary, *STEPS])
    journal.await_entries(running, run.folder, "start")
    binary.unlink()
    if change == "rebuilt":
        shutil.copy(run.command("limits")[-1], binary)
    (run.folder / "go").touch()
    result = running.wait()
    if run.way in ("linked", "public_api"):
        assert (result.status, result.verdicts) == (1, VERDICTS_OF_STEPS)
    else:  # These start their workers by the file's name.
        assert result.status == 3, result
        assert result.verdicts == {
            **VERDICTS_OF_STEPS, "Steps.Passes": "lost", "Steps.Fails": "lost"}


@pytest.mark.parametrize("jump", ["+400d", "-400d"])
def test_a_wall_clock_that_jumps_moves_no_timer_and_no_duration(run: Runner, jump: str) -> None:
    libraries = sorted(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))
    assert libraries, "install libfaketime"
    clock = run.folder / "clock"
    clock.write_text("+0\n")
    env: dict[str, Argument] = {
        "LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": clock, "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
    began = time.monotonic()
    running = run.start(
        "machine", *STEPS, "--parallel_timeout=1h", "--parallel_run_timeout=2h", env=env)
    journal.await_entries(running, run.folder, "start")
    (run.folder / "next").write_text(jump + "\n")
    os.replace(run.folder / "next", clock)
    (run.folder / "go").touch()
    result = running.wait()
    took = time.monotonic() - began
    assert result.verdicts == VERDICTS_OF_STEPS
    for test in result.report["tests"]:
        (attempt,) = test["attempts"]
        assert 0 <= attempt["start"] <= attempt["start"] + attempt["seconds"] <= took
    assert 0 <= result.report["seconds"] <= took
    today = run.start_command(["date", "+%s"], env).wait()
    assert abs(int(today.stdout) - time.time()) > 399 * 86400, "the clock did not jump"


def test_templates_of_many_binaries_do_not_pile_up(linked: Runner) -> None:
    (linked.folder / "script").write_text("A.T0\nA.T1\n")
    binaries = [linked.folder / f"test{number}" for number in range(60)]
    for binary in binaries:
        binary.symlink_to(fixture_binary("scripted"))
    flags = ["--parallel_launch=fork", "--parallel_jobs=2"]
    result = linked.start_command(["prlimit", "--nofile=48", WRAPPER, *flags, *binaries]).wait()
    assert result.last_line == "PASSED: 120 selected = 120 passed"
    assert result.report["warnings"] == []
