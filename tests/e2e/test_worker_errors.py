"""What goes wrong outside a test names its phase, and blames no test."""

from xml.etree import ElementTree

import pytest

from harness import Runner
from script import (Script, all_are, error_phases, passing, play, ran, summary, visits,
                    worker_processes)

ONE = "--parallel_jobs=1"
TESTS = {**passing("A", 2), **passing("B", 2)}

# A place, its phase, and what becomes of the suites A and B if a worker ends there.
PHASES = [
    ("@start", "collection", "lost", "lost"),
    ("@environment", "Environment set-up", "lost", "lost"),
    ("@set_up A", "SetUpTestSuite of A", "lost", "passed"),
    ("@tear_down A", "TearDownTestSuite of A", "passed", "passed"),
    ("@environment_down", "Environment tear-down", "passed", "passed"),
    ("@exit", "exit", "passed", "passed"),
]


# So that the process which lists the tests is no worker.
EXEC = "--parallel_launch=exec"


def by_suite(a: str, b: str) -> dict[str, str]:
    return {"A.T0": a, "A.T1": a, "B.T0": b, "B.T1": b}


@pytest.mark.parametrize("place, phase, a, b", PHASES)
def test_a_crash_names_its_phase(run: Runner, place: str, phase: str, a: str, b: str) -> None:
    result = play(run, {**TESTS, place: ["in worker warn last words", "in worker abort"]}, ONE)
    assert result.status == 3
    assert result.verdicts == by_suite(a, b)
    (error,) = result.report["errors"]
    assert (error["kind"], error["worker"], error["phase"]) == ("worker_error", "gw0", phase)
    assert "SIGABRT" in error["message"]
    assert "last words" in error["output"]
    assert f"Worker error: {phase}, in gw0" in summary(result)
    assert "[  PASSED  ]" not in result.stdout


@pytest.mark.parametrize("place, phase, a, b", PHASES)
def test_a_hang_names_its_phase(run: Runner, place: str, phase: str, a: str, b: str) -> None:
    result = play(run, {**TESTS, place: "in worker hang"}, ONE, "--parallel_setup_timeout=1s",
                  *[EXEC] * (place == "@start"))
    assert result.status == 3
    assert result.verdicts == by_suite(a, b)
    assert error_phases(result) == [phase]
    assert "--parallel_setup_timeout" in summary(result)


@pytest.mark.parametrize("place, phase, a, b", PHASES[:-1])
def test_status_0_is_no_excuse(run: Runner, place: str, phase: str, a: str, b: str) -> None:
    result = play(run, {**TESTS, place: "in worker _exit 0"}, ONE)
    assert result.status == 3
    assert result.verdicts == by_suite(a, b)
    assert error_phases(result) == [phase]


def test_a_bad_status_at_exit_breaks_a_run_of_passes(run: Runner) -> None:
    result = play(run, {**TESTS, "@exit": "in worker _exit 1"}, ONE)
    assert result.last_line == "BROKEN: 4 selected = 4 passed; 1 worker error"
    assert error_phases(result) == ["exit"]


def test_broken_wins_over_failed(run: Runner) -> None:
    result = play(run, {"A.Fails": "fail", "@exit": "in worker abort"})
    assert result.last_line == "BROKEN: 1 selected = 1 failed; 1 worker error"


@pytest.mark.parametrize("place", ["@start", "@environment", "@set_up A"])
def test_a_set_up_that_crashes_is_not_restarted(run: Runner, place: str) -> None:
    script = {**passing("A", 20), place: "in worker abort"}
    result = play(run, script, "--parallel_jobs=2", EXEC)
    assert result.verdicts == all_are("lost", script)
    assert len(worker_processes(run)) <= 2


def test_others_take_over_from_a_worker_that_cannot_start(run: Runner) -> None:
    result = play(run, {**TESTS, "@start": "in gw0 abort"}, "--parallel_jobs=2")
    assert result.last_line == "BROKEN: 4 selected = 4 passed; 1 worker error"
    assert error_phases(result) == ["collection"]


def test_names_that_differ_between_processes_are_shown(run_main: Runner) -> None:
    result = play(run_main, {"A.Same": [], "A.Of{pid}": []}, ONE)
    assert result.status == 3
    assert error_phases(result) == ["collection"]
    assert ran(run_main) == []
    for process in visits(run_main, "@start"):
        assert f"A.Of{process.pid}" in summary(result)


def test_a_listing_that_crashes_is_never_a_pass(wrapper: Runner) -> None:
    result = play(wrapper, {**TESTS, "@start": "abort"})
    assert result.status == 3
    assert error_phases(result) == ["collection"]
    assert "SIGABRT" in summary(result)


def test_a_listing_that_hangs_is_ended(wrapper: Runner) -> None:
    result = play(wrapper, {**TESTS, "@start": "hang"}, "--parallel_setup_timeout=1s")
    assert result.status == 3
    assert error_phases(result) == ["collection"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_environment_that_skips_skips_all(run: Runner, jobs: int) -> None:
    result = play(run, {**TESTS, "@environment": "skip no GPU"}, f"--parallel_jobs={jobs}")
    assert result.last_line == "PASSED: 4 selected = 4 skipped"
    assert "no GPU" in result.stdout
    assert ran(run) == []


def test_an_environment_must_skip_in_all_workers_or_none(run: Runner) -> None:
    script = {**TESTS, "@environment": ["await 2 begin @environment", "in gw1 skip"]}
    result = play(run, script, "--parallel_jobs=2")
    assert result.last_line == "BROKEN: 4 selected = 4 passed; 1 worker error"
    assert error_phases(result) == ["Environment set-up"]


def test_an_environment_that_fails_fatally_is_shown_once(run: Runner) -> None:
    script = {**TESTS, "@environment": ["await 2 begin @environment", "fatal no server"]}
    result = play(run, script, "--parallel_jobs=2")
    assert result.last_line == "FAILED: 4 selected = 4 skipped; 1 failure outside tests"
    assert error_phases(result, "failure") == ["Environment set-up"]
    assert result.stdout.removesuffix(summary(result)).count("no server") == 1
    assert summary(result).count("no server") == 1
    assert ran(run) == []


@pytest.mark.parametrize("place, step, phase, a", [
    ("@environment", "fail", "Environment set-up", "passed"),
    ("@set_up A", "fail", "SetUpTestSuite of A", "skipped"),
    ("@set_up A", "throw", "SetUpTestSuite of A", "skipped"),
    ("@tear_down A", "fail", "TearDownTestSuite of A", "passed"),
    ("@environment_down", "fail", "Environment tear-down", "passed"),
])
def test_an_assertion_fails_the_run_under_its_phase(
    run: Runner, place: str, step: str, phase: str, a: str
) -> None:
    script: Script = {**TESTS, place: f"{step} objection"}
    result = play(run, script, ONE, "--gtest_output=xml:out.xml")
    assert result.status == 1
    assert result.verdicts == by_suite(a, "passed")
    assert error_phases(result, "failure") == [phase]
    assert f"Outside any test: {phase}" in summary(result)
    (failure,) = ElementTree.parse(run.folder / "out.xml").iter("failure")
    assert "objection" in failure.attrib["message"]


def test_an_exception_outside_any_test_is_quoted_in_the_summary(run: Runner) -> None:
    result = play(run, {**TESTS, "@set_up A": "throw objection"}, ONE)
    assert "objection" in summary(result)
