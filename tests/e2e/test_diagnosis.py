"""--parallel_diagnose and --parallel_replay, on failures whose cause is known."""

import re
import shlex
import signal
from typing import Any, Optional

import pytest

import journal
import script
from harness import Result, Runner, Variables

ONE_AT_A_TIME = "--parallel_jobs=1"


def diagnose(run: Runner, tests: str, *flags: str, env: Optional[Variables] = None) -> Result:
    return run(
        "diagnosis", f"--gtest_filter={tests}", ONE_AT_A_TIME, "--parallel_diagnose", *flags,
        env=env)


def finding(entry: Any) -> tuple[str, list[str]]:
    return entry["diagnosis"]["kind"], entry["diagnosis"]["culprits"]


def advised_flag(result: Result, name: str) -> str:
    """The flag as a shell would read it from the summary."""
    advice = re.search(rf"{name}=('[^']*'|\S+)", result.stdout)
    assert advice, result
    return shlex.split(advice[0])[0]


def processes_so_far(run: Runner) -> int:
    return (run.folder / "processes").stat().st_size


def test_a_failure_and_a_crash_of_their_own_fail_alone(run: Runner) -> None:
    result = diagnose(run, "Plain.*")
    assert result.status == 1, result
    assert finding(result.test("Plain.Fails")) == ("fails_alone", [])
    assert finding(result.test("Plain.Crashes")) == ("fails_alone", [])
    assert "diagnosis" not in result.test("Plain.Before")
    assert "fails alone" in result.stdout


def test_a_flaky_test_gets_its_true_tally(run: Runner) -> None:
    result = diagnose(run, "Flaky.Before:Flaky.FailsEveryOtherTime")
    entry = result.test("Flaky.FailsEveryOtherTime")
    assert (result.status, entry["verdict"], finding(entry)) == (1, "failed", ("flaky", []))
    trials = (run.folder / "tries").stat().st_size - 1
    assert f"{trials // 2} of {trials} runs" in result.stdout


def test_a_failure_that_never_comes_back_is_inconclusive(run: Runner) -> None:
    result = diagnose(run, "Flaky.Before:Flaky.FailsOnce")
    entry = result.test("Flaky.FailsOnce")
    assert (result.status, entry["verdict"], finding(entry)) == (1, "failed", ("inconclusive", []))
    assert "inconclusive" in result.stdout


def test_diagnosis_ends_with_the_runs_time_limit(linked: Runner) -> None:
    result = diagnose(linked, "Flaky.FailsThenHangs", "--parallel_run_timeout=5s")
    assert finding(result.test("Flaky.FailsThenHangs")) == ("inconclusive", [])
    assert "diagnosing 1 of 1: Flaky.FailsThenHangs" in result.stdout
    assert (result.status, result.last_line) == (1, "FAILED: 1 selected = 1 failed")


def test_ctrl_c_ends_diagnosis_and_keeps_the_verdicts(run: Runner) -> None:
    running = run.start("diagnosis", "--gtest_filter=Flaky.FailsThenHangs", "--parallel_diagnose")
    journal.await_entries(running, run.folder, "hanging")
    running.process.send_signal(signal.SIGINT)
    result = running.wait()
    assert (result.status, result.verdicts) == (-signal.SIGINT, {"Flaky.FailsThenHangs": "failed"})


@pytest.mark.parametrize("victim", ["Order.FailsAfterOne", "Order.CrashesAfterOne"])
def test_the_test_that_left_state_behind_is_named(run: Runner, victim: str) -> None:
    result = diagnose(run, f"Order.*Before:Order.Pollutes:Order.Between:{victim}")
    assert finding(result.test(victim)) == ("order_dependent", ["Order.Pollutes"])
    assert "fails after Order.Pollutes" in result.stdout


def test_two_tests_that_pollute_only_together_are_both_named(run: Runner) -> None:
    result = diagnose(run, "Order.*-*AfterOne")
    assert finding(result.test("Order.FailsAfterBoth")) == (
        "order_dependent", ["Order.Pollutes", "Order.PollutesMore"])


@pytest.mark.parametrize("polluter", [0, 617, 999])
@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_a_polluter_among_1000_is_found_in_25_processes(run: Runner, polluter: int) -> None:
    env = {"POLLUTER": str(polluter)}
    plain = run("diagnosis", "--gtest_filter=Big/*", ONE_AT_A_TIME, env=env)
    assert plain.report["counts"]["passed"] == 1000
    without_diagnosis = processes_so_far(run)
    result = diagnose(run, "Big/*", env=env)
    assert finding(result.test("Big/Victim.Fails/0")) == (
        "order_dependent", [f"Big/Crowd.Member/{polluter}"])
    assert 0 < processes_so_far(run) - 2 * without_diagnosis <= 25


def test_a_needed_predecessor_is_named_and_the_advice_works(run: Runner) -> None:
    apart = "--parallel_isolation=test"
    result = diagnose(run, "Needs.*", apart)
    assert finding(result.test("Needs.Uses")) == ("needs_predecessor", ["Needs.Prepares"])
    advice = advised_flag(result, "--parallel_rule")
    mended = run("diagnosis", "--gtest_filter=Needs.*", "--parallel_jobs=4", apart, advice)
    assert mended.status == 0, mended


@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_a_clashing_neighbour_is_named_and_the_advice_works(run: Runner) -> None:
    together = ["--gtest_filter=Beside.*", "--parallel_jobs=2"]
    result = run("diagnosis", *together, "--parallel_diagnose", env={"MEET": "1"})
    assert finding(result.test("Beside.WantsThePort")) == (
        "only_beside_others", ["Beside.HoldsThePort"])
    for name in ("--parallel_rule", "--parallel_serial"):
        (run.folder / "port").unlink(missing_ok=True)
        mended = run("diagnosis", *together, advised_flag(result, name))
        assert mended.status == 0, mended


def test_a_crash_at_exit_is_traced_to_its_test(run: Runner) -> None:
    result = diagnose(run, "Exit.*")
    (error,) = result.report["errors"]
    assert (result.status, error["phase"]) == (3, "exit")
    assert error["diagnosis"]["culprits"] == ["Exit.PlantsACrash"]
    assert set(result.verdicts.values()) == {"passed"}
    assert "only Exit.PlantsACrash" in result.stdout


@pytest.mark.parametrize("isolation", ["worker", "test"])
def test_a_crash_at_exit_that_any_test_would_bring_blames_none(run: Runner, isolation: str) -> None:
    (error,) = diagnose(run, "Doomed.*", f"--parallel_isolation={isolation}").report["errors"]
    assert finding(error) == ("inconclusive", [])


@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_diagnosis_changes_no_verdict_count_or_attempt(run: Runner) -> None:
    def account(result: Result) -> Any:
        attempts = [len(test["attempts"]) for test in result.report["tests"]]
        return result.status, result.last_line, result.verdicts, attempts, result.report["errors"]

    tests = "Plain.*:Order.*"
    plain = run("diagnosis", f"--gtest_filter={tests}", ONE_AT_A_TIME)
    assert plain.status == 1
    assert account(diagnose(run, tests)) == account(plain)


def test_one_line_hints_at_diagnosis_only_after_a_failure_in_a_shared_process(run: Runner) -> None:
    def hints(result: Result) -> int:
        return sum("--parallel_diagnose" in line for line in result.stdout.splitlines())

    assert hints(run("diagnosis", "--gtest_filter=Order.*", ONE_AT_A_TIME)) == 1
    assert hints(run("diagnosis", "--gtest_filter=Plain.Fails")) == 0
    assert hints(run("diagnosis", "--gtest_filter=*.Before", ONE_AT_A_TIME)) == 0


@pytest.mark.parametrize("order", [[], ["--gtest_shuffle", "--gtest_random_seed=7"]])
def test_replay_runs_in_process_what_the_worker_ran_up_to_the_test(
    run_main: Runner, order: list[str]
) -> None:
    first = run_main("diagnosis", "--gtest_filter=Big/*", "--parallel_jobs=3", *order)
    starts = journal.entries(run_main.folder, "start")
    target = starts[len(starts) // 2]
    before = [start.detail for start in starts if start.pid == target.pid]
    (run_main.folder / "journal").unlink()

    replay = run_main.start("diagnosis", f"--parallel_replay={first.report_path}:{target.detail}")
    assert replay.wait().status == 0
    assert journal.started(run_main.folder) == before[: before.index(target.detail) + 1]
    assert {entry.pid for entry in journal.entries(run_main.folder)} == {replay.process.pid}


def test_replay_brings_an_order_dependent_failure_back(run_main: Runner) -> None:
    first = run_main("diagnosis", "--gtest_filter=Order.*", ONE_AT_A_TIME)
    replay = run_main("diagnosis", f"--parallel_replay={first.report_path}:Order.FailsAfterOne")
    assert replay.status == 1
    assert replay.last_line == "FAILED: 6 selected = 5 passed + 1 failed"


def test_replay_of_a_test_that_the_report_lacks_runs_nothing(run_main: Runner) -> None:
    first = run_main("diagnosis", "--gtest_filter=Order.Before")
    replay = run_main("diagnosis", f"--parallel_replay={first.report_path}:Order.After")
    assert replay.status == 2
    assert "Order.After" in replay.stderr
    assert journal.started(run_main.folder) == ["Order.Before"]


@pytest.mark.parametrize("steps, flags", [
    ({"A.Soils": "soil", "A.Other": [], "B.Victim": "want_clean"}, []),
    # The stock order would not show these.
    ({"B.Victim": "want_clean", "A.Soils": "soil"}, ["--parallel_serial=B.*"]),
    ({"ADeathTest.Victim": "want_clean", "A.Soils": "soil"}, ["--gtest_repeat=2"]),
])
def test_an_order_dependent_tests_rerun_command_brings_its_failure_back(
    run: Runner, steps: script.Script, flags: list[str]
) -> None:
    if flags and run.way != "linked":
        pytest.skip("each batch has a process of its own")
    result = script.play(run, steps, ONE_AT_A_TIME, "--parallel_diagnose", *flags)
    (victim,) = (name for name in steps if "Victim" in name)
    (command,) = re.findall(r"rerun: (.*)", script.summary(result))
    again = run.start_command(["sh", "-c", command]).wait()
    assert again.status == 1 and f"[  FAILED  ] {victim}" in again.stdout, (command, again)
    assert "A.Other" not in again.stdout
