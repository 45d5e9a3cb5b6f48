"""A `together` group always runs from its start, and in order."""

import pytest

from harness import Runner
from script import outcomes, passing, play, ran

TOGETHER = "--parallel_rule=S.* together"


def test_a_rerun_follows_its_predecessors(run: Runner) -> None:
    script = {"S.A": "set_state", "S.B": ("need_state", "first 1 fail once"), "S.C": "need_state"}
    result = play(run, script, TOGETHER, "--parallel_reruns=1", fixture="composed")
    assert result.verdicts == {"S.A": "passed", "S.B": "flaky", "S.C": "passed"}
    assert (result.status, outcomes(result, "S.A")) == (0, ["passed"])


@pytest.mark.parametrize("end, verdict", [("abort", "crashed"), ("hang", "timed_out")])
def test_what_follows_a_death_keeps_its_predecessors(run: Runner, end: str, verdict: str) -> None:
    script = {"S.A": "set_state", "S.B": end, "S.C": "need_state"}
    result = play(run, script, TOGETHER, "--parallel_rule=S.B timeout=2s", fixture="composed")
    assert result.verdicts == {"S.A": "passed", "S.B": verdict, "S.C": "passed"}
    assert ran(run) == ["S.A", "S.B", "S.A", "S.C"]


def test_a_predecessor_that_now_crashes_is_not_tried_for_ever(run: Runner) -> None:
    script = {"S.A": "attempt 2 abort", "S.B": "first 1 fail once"}
    result = play(run, script, TOGETHER, "--parallel_rule=S.B reruns=1")
    assert result.status == 1
    assert "S.A went wrong when it ran again ahead of a later test" in result.stdout


def test_only_failed_runs_the_predecessors_too(run: Runner) -> None:
    script = {"S.A": "set_state", "S.B": ("need_state", "first 1 fail once"), "S.C": (), "T.A": ()}
    assert play(run, script, TOGETHER, fixture="composed").status == 1
    result = play(run, script, TOGETHER, "--parallel_only_failed", fixture="composed")
    assert result.verdicts == {"S.A": "passed", "S.B": "passed"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_shuffling_keeps_a_groups_order(run: Runner, jobs: int) -> None:
    group = passing("S", 8)
    flags = ["--gtest_shuffle", "--gtest_random_seed=5", f"--parallel_jobs={jobs}"]
    play(run, {**group, **passing("T", 8)}, TOGETHER, *flags)
    assert [name for name in ran(run) if name in group] == list(group)
    assert [name for name in ran(run) if name not in group] != list(passing("T", 8))
