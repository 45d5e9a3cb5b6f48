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


@pytest.mark.parametrize("family", ["Pointer", "Text", "Owner", "Bytes"])
def test_printed_pointers_do_not_keep_a_family_in_one_process(run: Runner, family: str) -> None:
    result = run("diagnosis", f"--gtest_filter=Steady/{family}.*", "--parallel_jobs=2")
    assert result.last_line == "PASSED: 2 selected = 2 passed"
    assert result.report["warnings"] == []
