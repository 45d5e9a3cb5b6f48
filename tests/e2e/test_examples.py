"""The examples do what they say."""

import re

from harness import BUILD, Runner
from script import check_accounts, summary


def test_the_demo_shows_a_crash_a_failed_subtest_and_a_pass(linked: Runner) -> None:
    result = linked.start_command([BUILD / "examples" / "demo_test"]).wait()
    check_accounts(result)
    assert result.verdicts == {
        "Roman.ReadsLowerCase": "crashed",
        "Roman.ReadsNumerals": "failed",
        "Roman.ReadsOneDigit": "passed",
    }
    assert "not a Roman digit: x" in result.stdout
    assert "ParseRoman" in result.test("Roman.ReadsLowerCase")["attempts"][0]["output"]
    assert ", in IV" in summary(result)
    assert "3 subtests (1 failed)" in summary(result)


def test_each_sqlite_database_is_created_and_removed(linked: Runner) -> None:
    result = linked.start_command(
        [BUILD / "examples" / "sqlite_test", "--parallel_jobs=2", "--parallel_isolation=test"]
    ).wait()
    assert result.last_line == "PASSED: 4 selected = 4 passed"
    created = set(re.findall(r"created (.*)", result.stdout))
    assert len(created) == 4
    assert set(re.findall(r"removed (.*)", result.stdout)) == created
    assert list(linked.temp.iterdir()) == []
