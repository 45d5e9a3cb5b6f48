"""What a program's main or an Environment sets, reads and returns counts."""

from typing import Any

import pytest

from harness import Argument, Result, Runner
from script import Script, error_phases, only_attempt, passing, play, ran, start


def composed(run: Runner, script: Script, *flags: Argument, **options: Any) -> Result:
    return play(run, script, *flags, fixture="composed", **options)


@pytest.mark.parametrize("others", [{}, {"S.A": ()}])
def test_a_main_has_disabled_tests_run(run: Runner, others: Script) -> None:
    result = composed(run, {"@after_init": "set disabled", "S.DISABLED_B": "fail no", **others})
    assert (result.status, result.verdicts["S.DISABLED_B"]) == (1, "failed")


def test_no_run_of_such_a_test_goes_uncounted(run: Runner) -> None:
    script = {"@after_init": "set disabled", "S.DISABLED_B": "first 1 fail"}
    assert composed(run, script).status == 1


def test_nor_does_one_that_exits_without_a_word(run: Runner) -> None:
    script = {"@after_init": ["set disabled", "remove printer"], "S.DISABLED_B": "_exit 3"}
    assert composed(run, script).status == 1


def test_an_explanation_runs_not_even_such_a_test(run: Runner) -> None:
    script = {"@after_init": "set disabled", "S.DISABLED_B": ()}
    assert start(run, script, "--parallel_explain", fixture="composed").wait().status == 0
    assert ran(run) == []


def test_a_disabled_test_stays_so_otherwise(run: Runner) -> None:
    assert composed(run, {"S.A": (), "S.DISABLED_B": "fail no"}).status == 0
    assert ran(run) == ["S.A"]


@pytest.mark.parametrize("place", ["@after_init", "@environment", "@set_up S"])
def test_fail_fast_from_code_skips_nothing_for_an_excused_failure(run: Runner, place: str) -> None:
    script = {place: "set fail_fast", "S.A": "first 1 fail once", "S.B": "fail always"}
    result = composed(run, script, "--parallel_jobs=1", "--parallel_reruns=1")
    assert (result.status, result.verdicts["S.B"]) == (1, "failed")


def test_fail_fast_from_an_environment_ends_the_run(linked: Runner) -> None:
    script = {"@environment": "set fail_fast", "S.A": "fail no", "T.A": "hang", "U.A": ()}
    result = composed(linked, script, "--parallel_jobs=1")
    assert result.verdicts == {"S.A": "failed", "T.A": "cancelled", "U.A": "cancelled"}


@pytest.mark.parametrize("how", ["any_failed", "failed_count", "unit_failed"])
@pytest.mark.parametrize("step, status", [("print fine", 0), ("fail no", 1), ("abort", 1)])
def test_a_main_may_read_its_status_from_unit_test(
    run: Runner, how: str, step: str, status: int
) -> None:
    result = composed(run, {"@return": f"return {how}", "S.A": (), "S.B": step})
    assert (result.status, result.report["errors"]) == (status, [])


def test_the_coordinators_unit_test_counts_the_run(linked: Runner) -> None:
    script = {
        "@return": "print_counts", **passing("S", 3), "T.A": "fail no", "T.B": "abort",
        "T.C": "skip no", "T.D": "first 1 fail once", "T.DISABLED_E": ()}
    result = start(linked, script, "--parallel_reruns=1", fixture="composed").wait()
    assert result.last_line == "counts: 7 run, 4 passed, 2 failed, 1 skipped"


@pytest.mark.parametrize("step, status", [("abort", 1), ("leak_mock", 3)])
def test_a_main_cannot_wave_away_what_would_have_ended_it(
    run: Runner, step: str, status: int
) -> None:
    assert composed(run, {"@return": "return 0", "S.A": step}).status == status


@pytest.mark.parametrize("other, status", [("print passes", 0), ("skip too", 77)])
def test_a_main_may_return_77_for_skips(run: Runner, other: str, status: int) -> None:
    script = {"@return": "return 77_if_all_skipped", "S.A": "skip no", "T.A": other}
    result = start(run, script, "--parallel_isolation=test", fixture="composed").wait()
    # On GoogleTest's public API the coordinator's main cannot count skips.
    expected = 0 if run.way == "public_api" else status
    assert (result.status, result.report["status"]) == (expected, "passed")


def test_a_main_may_return_77_for_its_listing(wrapper: Runner) -> None:
    script = {"@return": "return 77_if_all_skipped", "S.DISABLED_A": ()}
    assert composed(wrapper, script).status == 0


def test_a_crash_counts_though_its_rerun_only_fails(run: Runner) -> None:
    script = {"@return": "return 0", "S.A": ("first 1 abort", "fail no")}
    assert composed(run, script, "--parallel_reruns=1").status == 1


def test_77_after_tests_that_all_passed_is_an_error(run: Runner) -> None:
    result = start(run, {"@return": "in worker return 77", "S.A": ()}, fixture="composed").wait()
    assert (result.status, error_phases(result)) == (3, ["exit"])


def test_a_main_may_set_output_after_init(run: Runner) -> None:
    script = {
        "@after_init": ("set output", "print Phantom.", "print   Test"),
        "S.A": (), "S.B": "skip no", "T.A": "fail no"}
    assert composed(run, script).verdicts == {"S.A": "passed", "S.B": "skipped", "T.A": "failed"}


@pytest.mark.parametrize("step, verdict", [
    ("print fine", "passed"), ("fail no", "failed"), ("first 1 fail once", "failed")])
def test_skips_are_known_without_the_default_listeners(
    run: Runner, step: str, verdict: str
) -> None:
    script = {"@after_init": ("remove printer", "remove report"), "S.A": "skip no", "S.B": step}
    result = composed(run, script, "--parallel_jobs=1")
    # Of a stock binary's suite that has failed, nothing says which test only skipped.
    is_unknown = run.way == "wrapper" and verdict == "failed"
    assert result.verdicts == {"S.A": "failed" if is_unknown else "skipped", "S.B": verdict}
    assert ran(run) == ["S.A", "S.B"]


@pytest.mark.parametrize("reason", ["Succeeded elsewhere", "Succeeded"])
def test_a_skip_or_a_failure_may_be_worded_as_a_success(run: Runner, reason: str) -> None:
    script = {"S.A": ("succeed well", f"skip {reason}"), "S.B": f"fail_with {reason}",
              "S.C": "succeed well"}
    result = composed(run, script, "--parallel_jobs=1")
    assert result.verdicts == {"S.A": "skipped", "S.B": "failed", "S.C": "passed"}
    for name, field in ("S.A", "skips"), ("S.B", "failures"):
        attempt = only_attempt(result, name)
        assert [part["message"].strip() for part in attempt[field]] == [reason]
        assert attempt["output"] == ""


def test_a_binary_may_ignore_flag_files(wrapper: Runner) -> None:
    script = {"@ignores_flag_file": (), **passing("S", 3)}
    assert composed(wrapper, script, "--parallel_isolation=test").status == 0
    assert sorted(ran(wrapper)) == ["S.T0", "S.T1", "S.T2"]


def test_a_name_may_hold_a_newline(run: Runner) -> None:
    script = {"@before_init": "add_test_with_newline S", "S.two": (), "two lines.x": ()}
    result = composed(run, script, "--parallel_jobs=1")
    assert result.last_line == "PASSED: 3 selected = 3 passed"


@pytest.mark.parametrize("step, status, verdict", [
    ("print done", 0, "passed"), ("in worker return 4", 1, "failed")])
def test_a_program_that_never_calls_googletest_is_any_other_program(
    wrapper: Runner, step: str, status: int, verdict: str
) -> None:
    result = composed(wrapper, {"@no_googletest": (), "@before_init": step})
    assert (result.status, result.verdicts) == (status, {"composed.main": verdict})


def test_but_not_if_it_died(wrapper: Runner) -> None:
    result = composed(wrapper, {"@no_googletest": (), "@before_init": "abort"})
    assert (result.status, error_phases(result)) == (3, ["collection"])


def test_a_binary_without_tests_fails_if_a_variable_says_so(wrapper: Runner) -> None:
    assert composed(wrapper, {}).status == 0
    result = composed(wrapper, {}, env={"GTEST_FAIL_IF_NO_TEST_LINKED": "1"})
    assert (result.status, error_phases(result, "failure")) == (1, ["collection"])


def test_a_binary_without_tests_fails_if_a_flag_says_so(wrapper: Runner) -> None:
    result = composed(wrapper, {}, "--", "--gtest_fail_if_no_test_linked")
    is_unknown_flag = "tests written using Google Test" in result.stdout
    assert result.status == (3 if is_unknown_flag else 1)
