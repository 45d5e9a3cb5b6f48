"""Death tests and mocks behave as under the stock main."""

import re

import pytest

from harness import Runner
from script import error_phases, only_attempt, passing, play, ran


def stock_verdicts(stock: Runner, tests: str) -> dict[str, str]:
    lines = re.findall(
        r"^\[ +(OK|FAILED) +\] ([^\s,]+).* ms\)$", stock("features", tests).stdout, re.MULTILINE)
    return {name: "passed" if tag == "OK" else "failed" for tag, name in lines}


@pytest.mark.parametrize("style", ["fast", "threadsafe"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_death_tests_get_the_stock_verdicts(
    run: Runner, stock: Runner, style: str, jobs: int
) -> None:
    tests = f"--gtest_filter=Each/StyleDeathTest.*/{style}"
    result = run("features", tests, f"--parallel_jobs={jobs}")
    assert result.last_line == "FAILED: 7 selected = 5 passed + 2 failed"
    assert result.verdicts == stock_verdicts(stock, tests)
    # GoogleTest warns so if the process has a second thread.
    assert "Death tests use fork()" not in result.stdout


def test_death_test_suites_run_first(run: Runner) -> None:
    play(run, {**passing("A", 1), **passing("LateDeathTest", 1)}, "--parallel_jobs=1")
    assert ran(run) == ["LateDeathTest.T0", "A.T0"]


def test_mocks_get_the_stock_verdicts(run: Runner, stock: Runner) -> None:
    result = run("features", "--gtest_filter=Mock.*", "--parallel_jobs=2")
    assert result.last_line == "FAILED: 4 selected = 2 passed + 2 failed"
    assert result.verdicts == stock_verdicts(stock, "--gtest_filter=Mock.*")
    assert "never called" in only_attempt(result, "Mock.IsNeverCalled")["failures"][0]["message"]
    assert "GMOCK WARNING" in only_attempt(result, "Mock.IsCalledWithoutInterest")["output"]


def test_a_leaked_mock_is_a_worker_error_at_exit(run: Runner) -> None:
    result = run("features", "--gtest_filter=Leak.OfAMock")
    assert result.status == 3
    assert result.last_line == "BROKEN: 1 selected = 1 passed; 1 worker error"
    assert error_phases(result) == ["exit"]
    assert "(used in test Leak.OfAMock) should be deleted but never is" in result.stdout


def test_googlemocks_flags_reach_the_workers(run_main: Runner) -> None:
    result = run_main("features", "--gtest_filter=Leak.OfAMock", "--gmock_catch_leaked_mocks=0")
    assert result.last_line == "PASSED: 1 selected = 1 passed"
