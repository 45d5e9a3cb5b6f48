"""Features that are used together still give a sound run."""

from collections import Counter

import pytest

from harness import Runner
from script import Script, all_are, any_overlap, bodies, passing, play, ran, visits


@pytest.mark.parametrize("flags", [
    ["--parallel_jobs=1"],
    ["--parallel_jobs=4"],
    ["--parallel_jobs=3", "--parallel_isolation=suite", "--gtest_shuffle", "--gtest_random_seed=7"],
    ["--parallel_jobs=3", "--parallel_isolation=test", "--parallel_launch=fork"],
], ids=str)
def test_all_rules_at_once_keep_their_promises(run: Runner, flags: list[str]) -> None:
    script: Script = {
        **passing("Plain", 6),
        **passing("Locked", 2, "sleep 10", "attempt 1 fail"),
        **passing("Chain", 3, "sleep 10"),
        "Big.Dies": "abort",
        "Known.Fails": "fail",
        "Serial.Hangs": "hang",
        "Serial.Flakes": "attempt 1 exit 0",
    }
    (run.folder / "rules.txt").write_text("""
        * reruns=2
        Locked.*:Chain.T1 lock=db
        Chain.* together
        Big.* cpus=3 isolation=test
        Known.* xfail
        Serial.* serial
        Serial.Hangs timeout=200ms reruns=1
    """)
    result = play(run, script, "--parallel_rules=rules.txt", "--parallel_rerun_delay=20ms",
                  "--parallel_max_restarts=2", *flags)
    assert result.verdicts == {
        **all_are("passed", script), "Locked.T0": "flaky", "Locked.T1": "flaky",
        "Big.Dies": "crashed", "Known.Fails": "xfailed", "Serial.Hangs": "timed_out",
        "Serial.Flakes": "flaky"}
    assert result.status == 1
    assert not any_overlap(visits(run, "Locked.") + visits(run, "Chain.T1"))
    assert len({visit.pid for visit in visits(run, "Chain.")}) == 1
    is_serial = [name.startswith("Serial.") for name in ran(run)]
    assert is_serial == sorted(is_serial)


def test_each_iteration_has_its_own_reruns_and_serial_phase(run: Runner) -> None:
    script: Script = {"Serial.T": [], "A.Flakes": "attempt 1 fail"}
    result = play(run, script, "--gtest_repeat=3", "--parallel_jobs=2", "--parallel_reruns=1",
                  "--parallel_serial=Serial.*")
    assert result.last_line == "PASSED: 6 selected = 3 passed + 3 flaky"
    assert ran(run) == ["A.Flakes", "A.Flakes", "Serial.T"] * 3


def test_fail_fast_waits_for_a_failures_reruns(run: Runner) -> None:
    script = {"A.Flakes": "attempt 1 fail", **passing("B", 3)}
    result = play(run, script, "--parallel_jobs=1", "--gtest_fail_fast", "--parallel_reruns=1")
    assert result.last_line == "PASSED: 4 selected = 3 passed + 1 flaky"


@pytest.mark.parametrize("place", ["@set_up A", "A.T0", "@tear_down A"])
def test_what_fail_fast_leaves_is_cancelled_wherever_the_failure_was(
    run: Runner, place: str
) -> None:
    script = {**passing("A", 1), place: "fail", **passing("B", 3)}
    result = play(run, script, "--parallel_jobs=1", "--gtest_fail_fast")
    assert result.status == 1
    # A lasting worker learns that A is over only by getting the next test.
    assert [result.verdicts[name] for name in ("B.T1", "B.T2")] == ["cancelled"] * 2
    assert result.verdicts["B.T0"] == ("passed" if "B.T0" in ran(run) else "cancelled")
    assert visits(run, "@environment_down")


def test_timeouts_draw_on_no_restart_budget(run: Runner) -> None:
    script = {**passing("Hangs", 6, "hang"), **passing("B", 2)}
    result = play(run, script, "--parallel_jobs=3", "--parallel_max_restarts=0",
                  "--parallel_rule=Hangs.* timeout=100ms")
    assert result.last_line == "FAILED: 8 selected = 2 passed + 6 timed_out"
    assert set(Counter(visit.place for visit in bodies(run)).values()) == {1}
