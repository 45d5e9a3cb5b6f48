"""Serial tests run after all others, one at a time, on one host."""

from harness import Runner
from script import Script, all_are, any_overlap, passing, play, ran, summary, visits

SERIAL = "--parallel_serial=Serial.*"
THREE = "--parallel_jobs=3"


def hosts(run: Runner) -> list[str]:
    return [visit.worker for visit in visits(run, "Serial.")]


def test_serial_tests_follow_all_others_and_their_reruns(run: Runner) -> None:
    serial = passing("Serial", 4, "sleep 10")
    script = {**serial, **passing("A", 6, "sleep 10"), "B.Flakes": "first 1 fail"}
    # Alone in its process, it has no other test run again.
    rerun = ["--parallel_rule=B.Flakes reruns=1 isolation=test", "--parallel_rerun_delay=200ms"]
    result = play(run, script, THREE, SERIAL, *rerun)
    assert result.last_line == "PASSED: 11 selected = 10 passed + 1 flaky"
    assert ran(run)[-4:] == list(serial)
    assert hosts(run) == ["gw0"] * 4
    first = visits(run, "Serial.")[0]
    assert all(visit.precedes(first) for visit in visits(run) if visit.pid != first.pid
               and visit.worker and visit.worker != "gw0")
    assert not any_overlap(visits(run, "Serial.") + visits(run, "B."))


def test_the_lowest_survivor_takes_over_from_a_host_that_crashes(run: Runner) -> None:
    script: Script = {**passing("A", 6), "Serial.First": [], "Serial.Dies": "abort",
                      **passing("Serial", 2)}
    result = play(run, script, THREE, SERIAL)
    assert result.verdicts == {**all_are("passed", script), "Serial.Dies": "crashed"}
    assert hosts(run) == ["gw0", "gw0", "gw1", "gw1"]


def test_a_worker_that_crashed_earlier_does_not_host(run: Runner) -> None:
    result = play(run, {"A.Dies": "in gw0 abort", **passing("Serial", 2)}, THREE, SERIAL)
    assert result.last_line == "FAILED: 3 selected = 2 passed + 1 crashed"
    assert hosts(run) == ["gw1", "gw1"]


def test_a_replacement_hosts_when_no_other_is_left(run: Runner) -> None:
    result = play(run, {"Serial.Dies": "abort", "Serial.Next": []}, "--parallel_jobs=1", SERIAL)
    assert result.verdicts == {"Serial.Dies": "crashed", "Serial.Next": "passed"}
    assert hosts(run) == ["gw0", "gw0"]


def test_with_no_host_left_serial_tests_are_lost(run: Runner) -> None:
    script = {**passing("Serial", 2), **passing("Dies", 2, "abort")}
    result = play(run, script, "--parallel_jobs=2", SERIAL, "--parallel_max_restarts=0",
                  "--parallel_isolation=test")
    assert result.last_line == "BROKEN: 4 selected = 2 crashed + 2 lost; 2 worker errors"
    assert "[   LOST   ] Serial.T0\n[   LOST   ] Serial.T1\n" in summary(result)


def test_a_serial_tests_rerun_is_serial_too(run: Runner) -> None:
    script = {"Serial.Flakes": ["sleep 20", "first 1 fail"], **passing("Serial", 4, "sleep 20")}
    result = play(run, script, THREE, "--parallel_rule=Serial.* serial reruns=1")
    assert result.last_line == "PASSED: 5 selected = 4 passed + 1 flaky"
    assert not any_overlap(visits(run, "Serial."))


def test_a_serial_test_waits_for_the_down_hooks(run_main: Runner) -> None:
    script = {
        "@down": "sleep 300", "A.Left": "await 1 begin B.Right", "B.Right": "await 1 begin A.Left",
        "C.Serial": ()}
    flags = ["--parallel_jobs=2", "--parallel_serial=C.*", "--parallel_isolation=test"]
    assert play(run_main, script, *flags, fixture="scripted_hooks").status == 0
    (serial,) = visits(run_main, "C.Serial")
    assert sum(hook.precedes(serial) for hook in visits(run_main, "@down")) == 2
