"""Suites that others wrote get, test for test, the verdicts that the stock main gives them."""

import shutil
import subprocess
from pathlib import Path
from typing import Sequence

import pytest

from differential import xml_verdicts
from harness import WRAPPER, Argument, Result, Runner, fixture_binary

DAVIX = Path("/usr/bin/davix-unit-tests")
# A network client's suite gets a network of its own, with nothing in it but loopback.
OWN_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]

# Each of these fails on purpose, and then erases the failure from GoogleTest's private state.
# We have heard of it by then, and a failure that was heard stands.
ERASE_THEIR_FAILURES = {
    "HasFailureTest.ReturnsTrueWhenThereAreFatalAndNonfatalFailures",
    "HasFailureTest.ReturnsTrueWhenThereIsFatalFailure",
    "HasFailureTest.ReturnsTrueWhenThereIsNonfatalFailure",
    "HasFailureTest.WorksOutsideOfTestBody2",
    "HasNonfatalFailureTest.ReturnsFalseWhenThereIsOnlyFatalFailure",
    "HasNonfatalFailureTest.ReturnsTrueWhenThereAreFatalAndNonfatalFailures",
    "HasNonfatalFailureTest.ReturnsTrueWhenThereIsNonfatalFailure",
    "HasNonfatalFailureTest.WorksOutsideOfTestBody2",
}


def stock_verdicts(stock: Runner, command: Sequence[Argument]) -> dict[str, str]:
    xml = stock.folder / "stock.xml"
    stock.start_command([*command, f"--gtest_output=xml:{xml}"]).wait()
    return xml_verdicts(xml)


def differences(ours: Result, theirs: dict[str, str]) -> set[str]:
    assert ours.verdicts.keys() == theirs.keys(), ours
    return {name for name, verdict in ours.verdicts.items() if verdict != theirs[name]}


@pytest.mark.parametrize("jobs", [1, 2, 8])
@pytest.mark.parametrize("suite, least", [("samples", 48), ("death_tests", 70)])
@pytest.mark.parametrize("way", ["linked", "wrapper"])
def test_a_suite_gets_the_stock_verdicts(
    request: pytest.FixtureRequest, stock: Runner, way: str, suite: str, least: int, jobs: int
) -> None:
    theirs = stock_verdicts(stock, stock.command(suite))
    ours = request.getfixturevalue(way)(suite, f"--parallel_jobs={jobs}")
    assert len(theirs) >= least
    assert (differences(ours, theirs), ours.status) == (set(), 0), ours


@pytest.mark.parametrize("jobs", [1, 2, 8])
def test_googletests_own_suite_gets_the_stock_verdicts(
    linked: Runner, stock: Runner, jobs: int
) -> None:
    theirs = stock_verdicts(stock, stock.command("gtest_all_test"))
    ours = linked("gtest_all_test", f"--parallel_jobs={jobs}")
    assert len(theirs) > 750
    assert differences(ours, theirs) == ERASE_THEIR_FAILURES, ours
    assert (ours.status, ours.report["errors"]) == (1, [])


def test_the_parameterised_suite_passes_with_one_together_rule(
    linked: Runner, stock: Runner
) -> None:
    theirs = stock_verdicts(stock, stock.command("param_tests"))
    ours = linked("param_tests", "--parallel_jobs=4", "--parallel_rule=* together")
    assert len(theirs) > 80
    assert (differences(ours, theirs), ours.status) == (set(), 0), ours


@pytest.mark.long
@pytest.mark.parametrize("jobs", [1, 2, 8])
def test_googlemocks_own_suite_gets_the_stock_verdicts_through_the_wrapper(
    wrapper: Runner, stock: Runner, jobs: int
) -> None:
    theirs = stock_verdicts(stock, [fixture_binary("gmock_all_test", "stock")])
    ours = wrapper("gmock_all_test", f"--parallel_jobs={jobs}")
    assert len(theirs) > 1100
    assert (differences(ours, theirs), ours.status) == (set(), 0), ours


@pytest.mark.parametrize("jobs", [1, 2, 8])
def test_a_binary_from_debian_gets_the_stock_verdicts_through_the_wrapper(
    wrapper: Runner, stock: Runner, jobs: int
) -> None:
    if not DAVIX.exists():
        pytest.skip("the package davix-tests is not installed")
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode != 0:
        pytest.skip("no network namespace can be made")
    theirs = stock_verdicts(stock, [*OWN_NETWORK, DAVIX])
    ours = wrapper.start_command([*OWN_NETWORK, WRAPPER, f"-j{jobs}", DAVIX]).wait()
    assert len(theirs) > 100
    assert (differences(ours, theirs), ours.status) == (set(), 0), ours
