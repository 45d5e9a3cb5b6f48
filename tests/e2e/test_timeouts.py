"""Each attempt has a timer of its own, and a timeout costs one test."""

import re

from harness import Runner
from script import (Script, all_are, is_alive, only_attempt, outcomes, passing, play, ran, summary,
                    visits, wait_until)

ONE = "--parallel_jobs=1"
# Long enough that a test which should not time out does not, on a busy machine.
LIMIT = "--parallel_timeout=1s"
TWO_RERUNS = ["--parallel_reruns=2", "--parallel_rerun_delay=1.3s"]


def test_a_timeout_costs_one_test(run: Runner) -> None:
    script: Script = {
        "A.Before": [],
        "A.Hangs": ["print so far", "shell sleep 600 & echo $! >stray", "hang"],
        "A.After": [],
    }
    result = play(run, script, ONE, LIMIT, "--parallel_max_restarts=0")
    assert result.last_line == "FAILED: 3 selected = 2 passed + 1 timed_out"
    assert ran(run) == list(script)
    attempt = only_attempt(result, "A.Hangs")
    assert attempt["output"].startswith("so far\n")
    assert attempt["seconds"] > 0.9
    assert "timed out after 1s, from --parallel_timeout=1s" in summary(result)
    stray = int((run.folder / "stray").read_text())
    wait_until(lambda: not is_alive(stray), "the test's child has been killed")


def test_a_timeout_shows_the_stack(run_main: Runner) -> None:
    result = play(run_main, {"A.Hangs": "hang"}, LIMIT)
    assert "script::HangUntil" in only_attempt(result, "A.Hangs")["output"]
    assert "script::HangUntil" in result.stdout


def test_the_timer_covers_neither_other_tests_nor_set_up(run: Runner) -> None:
    script = {"@set_up A": "sleep 1100", **passing("A", 12, "sleep 100")}
    assert play(run, script, ONE, LIMIT).verdicts == all_are("passed", script)


def test_delays_neither_time_out_nor_hold_the_worker(run: Runner) -> None:
    script = {"A.Fails": "fail", **passing("B", 3)}
    result = play(run, script, ONE, LIMIT, *TWO_RERUNS)
    assert result.last_line == "FAILED: 4 selected = 3 passed + 1 failed"
    assert outcomes(result, "A.Fails") == ["failed"] * 3
    assert ran(run) == ["A.Fails", "B.T0", "B.T1", "B.T2", "A.Fails", "A.Fails"]
    first, second, third = (visit.seconds for visit in visits(run, "A.Fails"))
    assert second - first >= 1.3 and third - second >= 1.3


def test_a_hang_that_ignores_sigterm_times_out_in_each_attempt(run: Runner) -> None:
    script = {"Hangs.Meekly": ["hang"], "Hangs.Stubbornly": ["ignore_sigterm", "hang"], "B.T": []}
    result = play(run, script, "--parallel_jobs=3", "--parallel_timeout=300ms",
                  "--parallel_rule=B.* timeout=none", "--parallel_reruns=2",
                  "--parallel_rerun_delay=400ms")
    assert result.status == 1
    assert result.last_line == "FAILED: 3 selected = 1 passed + 2 timed_out"
    for name in "Hangs.Meekly", "Hangs.Stubbornly":
        assert outcomes(result, name) == ["timed_out"] * 3


def test_an_annotation_beats_the_flag_and_says_so(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Annotated.Hangs", "--parallel_timeout=1h")
    assert result.verdicts == {"Annotated.Hangs": "timed_out"}
    assert re.search(
        r"timed out after 1s, from macros\.cc:\d+; --parallel_timeout=1h is overridden",
        summary(result))


def test_a_rule_can_lift_the_limit(run: Runner) -> None:
    result = play(run, {"A.Slow": "sleep 200"}, "--parallel_timeout=10ms",
                  "--parallel_rule=A.Slow timeout=none")
    assert result.verdicts == {"A.Slow": "passed"}


def test_the_scale_applies_to_flags_and_rules(run: Runner) -> None:
    script = {"A.Slow": "sleep 100", "A.Hangs": "hang"}
    result = play(run, script, ONE, "--parallel_timeout=50ms", "--parallel_timeout_scale=1000",
                  "--parallel_rule=A.Hangs timeout=0.2ms")
    assert result.verdicts == {"A.Slow": "passed", "A.Hangs": "timed_out"}
    assert "timed out after 200ms" in summary(result)
    assert "--parallel_timeout_scale=1000" in summary(result)


def test_the_run_timeout_cancels_what_is_left(run: Runner) -> None:
    script: Script = {"A.Hangs": "hang", "A.Unstarted": []}
    result = play(run, script, ONE, "--parallel_run_timeout=1s", "--parallel_reruns=1")
    assert result.last_line == "FAILED: 2 selected = 2 cancelled"
    # On a busy machine the time may be up before the first test starts.
    assert ran(run) in ([], ["A.Hangs"])
    assert "cancelled by --parallel_run_timeout" in summary(result)
