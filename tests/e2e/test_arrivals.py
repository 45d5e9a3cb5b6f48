"""With more binaries than workers, tests run while later binaries are still being listed."""

import signal
from itertools import groupby
from typing import Any

import pytest

from harness import WRAPPER, Argument, Runner, Running, fixture_binary
from script import Script, any_overlap, await_visits, bodies, finish, passing, visits, write


@pytest.fixture
def run(wrapper: Runner) -> Runner:
    return wrapper


def start(run: Runner, mains: str, script: Script, *flags: Argument, **options: Any) -> Running:
    """The scripted fixture as b0, b1 and so on, with a stock or a linked main for each letter."""
    write(run, script)
    for number, letter in enumerate(mains):
        (run.folder / f"b{number}").unlink(missing_ok=True)
        (run.folder / f"b{number}").symlink_to(
            fixture_binary("scripted", {"s": "stock", "l": "linked"}[letter]))
    names = [f"./b{number}" for number in range(len(mains))]
    return run.start_command([WRAPPER, *names, *flags], **options)


def test_each_binary_runs_before_the_next_is_listed_and_never_beside_it(run: Runner) -> None:
    result = finish(run, start(run, "sls", passing("A", 1), "-j1"))
    assert result.last_line == "PASSED: 3 selected = 3 passed"
    assert "[==========] Running the tests of 3 programs.\n" in result.stdout
    steps = [visit for visit in visits(run) if visit.place in ("@start", "A.T0")]
    # A sanitized binary starts twice.
    assert [place for place, _ in groupby(visit.place for visit in steps)] == ["@start", "A.T0"] * 3
    assert not any_overlap(visits(run))


@pytest.mark.parametrize("flags", [
    [], ["--gtest_shuffle", "--gtest_random_seed=5"], ["--gtest_filter=No.Such"],
    ["--parallel_rule=A.* together", "--parallel_rule=B.Fails xfail", "--parallel_rule=C.* serial"],
    ["--parallel_rule=A.T0 serial", "--parallel_rule=B.* binary=b4 reruns=1"],
])
def test_the_report_is_as_if_all_had_been_listed_first(run: Runner, flags: list[str]) -> None:
    script = {**passing("A", 3), "B.Fails": "fail", "B.Dies": "abort", "B.DISABLED_Off": []}
    stories = []
    for jobs in "-j2", "-j5":
        result = finish(run, start(run, "slssl", script, jobs, *flags))
        tests = [(test["binary"], test["name"], test["verdict"], len(test["attempts"]))
                 for test in result.report["tests"]]
        stories.append([tests, result.stdout.count("[ DISABLED ]"), *(
            result.report[key] for key in ("status", "collection_hash", "warnings", "disabled"))])
    assert stories[0] == stories[1]


def test_the_serial_phase_waits_for_the_last_listing(run: Runner) -> None:
    script = {"A.Alone": [], "A.Plain": []}
    finish(run, start(run, "lsll", script, "-j2", "--parallel_serial=A.Alone"))
    assert [visit.place for visit in bodies(run)] == ["A.Plain"] * 4 + ["A.Alone"] * 4


def test_fail_fast_cancels_the_tests_of_binaries_that_are_listed_later(run: Runner) -> None:
    result = finish(run, start(run, "sls", {"A.Fails": "fail"}, "-j1", "--gtest_fail_fast"))
    assert result.last_line.startswith("FAILED: 3 selected = 1 failed + 2 cancelled")


def test_a_signal_ends_a_listing_that_is_under_way(run: Runner) -> None:
    running = start(run, "sss", {"A.T": [], "@start": "shell test ! -e stop || sleep 1000",
                                 "@environment": "shell touch stop"}, "-j1")
    await_visits(run, running, "@start", 3)
    running.process.send_signal(signal.SIGINT)
    result = finish(run, running)
    assert (result.status, result.verdicts) == (-signal.SIGINT, {"A.T": "passed"})


def test_a_late_listing_that_dies_breaks_the_run(run: Runner) -> None:
    script = {"A.T": "shell touch stop", "@start": "shell test ! -e stop || kill -9 $PPID"}
    result = finish(run, start(run, "ss", script, "-j1"))
    assert (result.status, result.verdicts) == (3, {"A.T": "passed"})
    assert result.report["errors"][0]["message"].startswith("./b1: it died while")


def test_a_long_test_on_record_has_its_binary_listed_first(run: Runner) -> None:
    first = finish(run, start(run, "sll", {"A.T": "sleep 2100"}, "-j2"))
    assert "Running the tests of 3 programs" in first.stdout
    assert "Running 3 tests" in finish(run, start(run, "sll", {"A.T": []}, "-j2")).stdout
