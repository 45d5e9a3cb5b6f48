"""Reruns go to fresh processes, and every attempt is reported."""

import pytest

from harness import Runner
from script import bodies, outcomes, passing, play, ran, summary, visits

ONE = "--parallel_jobs=1"


@pytest.mark.parametrize("step, outcome", [("fail", "failed"), ("abort", "crashed")])
def test_a_pass_on_a_rerun_is_flaky(run: Runner, step: str, outcome: str) -> None:
    result = play(run, {"A.Flakes": f"first 2 {step}"}, "--parallel_reruns=5")
    assert result.last_line == "PASSED: 1 selected = 1 flaky"
    assert outcomes(result, "A.Flakes") == [outcome, outcome, "passed"]
    assert [visit.attempt for visit in bodies(run)] == ["1", "2", "3"]
    assert "passed on attempt 3" in summary(result)
    assert "2 reruns" in summary(result)


def test_each_attempt_keeps_its_own_outcome_and_output(run: Runner) -> None:
    steps = ["shell echo try $GTEST_PARALLEL_ATTEMPT", "attempt 1 hang", "attempt 2 _exit 0",
             "attempt 3 fail"]
    result = play(run, {"A.Flakes": steps}, "--parallel_reruns=3", "--parallel_timeout=1s")
    assert outcomes(result, "A.Flakes") == ["timed_out", "crashed", "failed", "passed"]
    for number, attempt in enumerate(result.test("A.Flakes")["attempts"], 1):
        assert attempt["output"].startswith(f"try {number}\n")
        assert f"try {number}\n" in result.stdout


def test_fail_on_flaky_fails_the_run(run: Runner) -> None:
    result = play(
        run, {"A.Flakes": "first 1 fail"}, "--parallel_reruns=1", "--parallel_fail_on_flaky")
    assert result.last_line == "FAILED: 1 selected = 1 flaky"
    assert "--parallel_fail_on_flaky" in summary(result)


def test_a_rerun_has_a_process_to_itself(run: Runner) -> None:
    play(run, {**passing("Fails", 3, "fail"), **passing("B", 3)}, ONE, "--parallel_reruns=1")
    reruns = [visit for visit in bodies(run) if visit.attempt == "2"]
    assert sorted(visit.place for visit in reruns) == ["Fails.T0", "Fails.T1", "Fails.T2"]
    for rerun in reruns:
        assert [visit for visit in bodies(run) if visit.pid == rerun.pid][0] == rerun
    assert [visit.attempt for visit in visits(run, "B.")] == ["1"] * 3


def test_nine_reruns_of_a_crash_lose_no_test(run: Runner) -> None:
    script = {"A.Dies": "abort", **passing("B", 10)}
    result = play(run, script, "--parallel_jobs=2", "--parallel_reruns=9")
    assert result.last_line == "FAILED: 11 selected = 10 passed + 1 crashed"
    assert outcomes(result, "A.Dies") == ["crashed"] * 10
    assert len(visits(run, "A.Dies")) == 10


def test_passes_and_skips_are_not_rerun(run: Runner) -> None:
    play(run, {"A.Passes": [], "A.Skips": "skip"}, ONE, "--parallel_reruns=3")
    assert ran(run) == ["A.Passes", "A.Skips"]


def test_a_rerun_that_skips_excuses_nothing(run: Runner) -> None:
    result = play(run, {"A.T": ["attempt 1 fail", "attempt 2 skip"]}, "--parallel_reruns=3")
    assert result.verdicts == {"A.T": "failed"}


def test_rerun_on_chooses_by_the_failures_text(run: Runner) -> None:
    script = {
        "A.Network": "first 1 fail connection reset by peer",
        "A.Logic": "first 1 fail wrong sum",
        "A.Aborts": "first 1 abort",
        "A.Faults": "first 1 segfault",
    }
    result = play(run, script, "--parallel_reruns=1", "--parallel_rerun_on=conn.* reset|SIGABRT")
    assert result.verdicts == {
        "A.Network": "flaky", "A.Logic": "failed", "A.Aborts": "flaky", "A.Faults": "crashed"}


def test_a_rule_sets_reruns_either_way(run: Runner) -> None:
    result = play(run, passing("A", 3, "fail"), "--parallel_reruns=1",
                  "--parallel_rule=A.T0 reruns=0", "--parallel_rule=A.T2 reruns=2")
    assert [len(outcomes(result, f"A.T{index}")) for index in range(3)] == [1, 2, 3]
