"""A rerun or an xfail excuses its own attempt, and nothing else in that process."""

import pytest

from harness import Runner
from script import Script, error_phases, outcomes, play, ran

ONE_RERUN = ("--parallel_jobs=1", "--parallel_reruns=1")
# What fails only as its process exits.
HIDDEN: dict[str, Script] = {
    "a leaked mock": {"S.A": "leak_mock"},
    "main's status": {"S.A": "set_state", "@return": "return 1_if_state"},
}


@pytest.mark.parametrize("hidden", HIDDEN)
@pytest.mark.parametrize("trouble", ["first 1 abort", "first 1 hang", "first 1 fail once"])
def test_an_excused_test_hides_no_error_at_exit(run: Runner, hidden: str, trouble: str) -> None:
    limit = "--parallel_rule=S.B timeout=2s"
    result = play(run, {**HIDDEN[hidden], "S.B": trouble}, *ONE_RERUN, limit, fixture="composed")
    assert result.verdicts == {"S.A": "passed", "S.B": "flaky"}
    assert (result.status, error_phases(result)) == (3, ["exit"])


def test_an_expected_failure_hides_no_status_of_main(run: Runner) -> None:
    script = {**HIDDEN["main's status"], "S.B": "fail known"}
    result = play(run, script, "--parallel_jobs=1", "--parallel_rule=S.B xfail", fixture="composed")
    assert (result.status, error_phases(result)) == (3, ["exit"])


def test_an_excused_crash_hides_no_failure_of_a_tear_down(run: Runner) -> None:
    script = {"@tear_down S": "need_state", "S.A": (), "S.B": ("set_state", "first 1 abort")}
    result = play(run, script, *ONE_RERUN, fixture="composed")
    assert (result.status, error_phases(result, "failure")) == (1, ["TearDownTestSuite of S"])


def test_the_checks_run_only_the_hidden_tests_and_count_no_attempt(run: Runner) -> None:
    result = play(run, {"S.A": (), "S.B": "first 1 abort", "S.C": ()}, *ONE_RERUN)
    assert result.last_line == "PASSED: 3 selected = 2 passed + 1 flaky"
    assert sorted(ran(run)) == ["S.A", "S.A", "S.B", "S.B", "S.C"]
    assert outcomes(result, "S.A") == ["passed"]
    assert "running 1 test again, to check for errors at exit" in result.stdout


@pytest.mark.parametrize("trouble", [(), ("abort",)])
def test_a_run_that_needs_no_excuse_or_gets_none_pays_nothing(
    run: Runner, trouble: tuple[str, ...]
) -> None:
    play(run, {"S.A": (), "S.B": trouble}, *ONE_RERUN)
    assert ran(run).count("S.A") == 1


def test_a_test_that_keeps_failing_in_its_check_fails_the_run(run: Runner) -> None:
    script = {"S.A": "shell mkdir made_once", "S.B": "first 1 abort"}
    result = play(run, script, *ONE_RERUN)
    assert result.status == 1
    assert ran(run).count("S.A") == 3
    assert "S.A went wrong when it ran again to check for errors" in result.stdout


def test_a_scripts_own_runtime_error_is_no_sanitizer_report(run: Runner) -> None:
    script = {"S.A": ("print calc.lua:3: runtime error: nil", "first 1 fail once")}
    assert play(run, script, *ONE_RERUN).verdicts == {"S.A": "flaky"}


def test_one_test_draws_on_the_restart_cap_once(run: Runner) -> None:
    script = {"S.A": "first 33 abort", "S.B": ()}
    result = play(run, script, "--gtest_repeat=100", "--parallel_jobs=2")
    assert result.last_line == "FAILED: 200 selected = 167 passed + 33 crashed"
