"""Parameters that a name has in one process and not in another."""

import pytest

import journal
from harness import Runner


@pytest.mark.parametrize("family", ["Shifting/Numbers", "Shifting/Texts"])
def test_every_value_runs_once_though_the_values_change_places(
    run_main: Runner, family: str
) -> None:
    result = run_main(
        "diagnosis", f"--gtest_filter={family}.*", "--parallel_jobs=4", env={"SHIFT": "1"})
    assert result.status == 0, result
    values = journal.entries(run_main.folder, "value")
    assert sorted(value.detail for value in values) == list("0123456789")
    (warning,) = result.report["warnings"]
    assert family in warning
    assert "change places" in result.stdout


@pytest.mark.parametrize(
    "family", ["Hidden/Pointers", "Hidden/Bytes", "Counted/Bytes", "Hidden/Alike"])
def test_values_that_hide_their_order_stay_in_one_process(run: Runner, family: str) -> None:
    result = run("diagnosis", f"--gtest_filter={family}.*", "--parallel_jobs=4", env={"SHIFT": "1"})
    assert result.status == 0, result
    values = journal.entries(run.folder, "value")
    assert sorted(value.detail for value in values) == list("0123456789")
    assert len({value.pid for value in values}) == 1


@pytest.mark.parametrize("family", ["Shifting/Numbers", "Shifting/Texts"])
def test_a_stock_binary_whose_values_have_changed_places_does_not_pass(
    wrapper: Runner, family: str
) -> None:
    flags = [f"--gtest_filter={family}.*", "--parallel_jobs=2", "--parallel_isolation=test"]
    result = wrapper("diagnosis", *flags, env={"SHIFT": "1"})
    assert result.status == 3, result
    rule = f"{family}.Run/* together"
    assert rule in result.report["errors"][0]["message"]
    assert wrapper("diagnosis", *flags).status == 0
    assert wrapper("diagnosis", *flags, f"--parallel_rule={rule}", env={"SHIFT": "1"}).status == 0


@pytest.mark.parametrize("family", ["Number", "Choice", "Struct", "Text", "Owner", "Named"])
def test_a_family_that_shows_its_order_is_spread(run: Runner, family: str) -> None:
    result = run("diagnosis", f"--gtest_filter=Steady/{family}.*", "--parallel_jobs=2")
    assert result.last_line == "PASSED: 2 selected = 2 passed"
    assert result.report["warnings"] == []
