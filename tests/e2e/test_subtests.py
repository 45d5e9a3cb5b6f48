"""Traces, subtests and families of parameterised tests."""

from harness import Result, Runner
from script import only_attempt, summary


def subtests(result: Result, name: str) -> dict[str, str]:
    return {each["name"]: each["outcome"] for each in only_attempt(result, name)["subtests"]}


def traces(result: Result, name: str) -> list[list[str]]:
    return [failure["trace"] for failure in only_attempt(result, name)["failures"]]


def test_failures_are_grouped_by_their_trace(run: Runner) -> None:
    result = run("features", "--gtest_filter=Traces.Nest")
    assert traces(result, "Traces.Nest") == [["outer", "left"]] * 2 + [["outer", "right"]] * 2
    for failure in only_attempt(result, "Traces.Nest")["failures"]:
        assert failure["file"].endswith("features.cc") and failure["line"] > 0
    assert result.stdout.count("In outer / left:") == 1
    assert summary(result).count("2 failures, first at") == 2


def test_value_parameters_are_grouped_by_family(run: Runner) -> None:
    result = run("features", "--gtest_filter=Forty/*", "--parallel_jobs=3")
    assert result.last_line == "FAILED: 40 selected = 37 passed + 3 failed"
    assert [
        test["value_param"] for test in result.report["tests"] if test["verdict"] == "failed"
    ] == ["13", "26", "39"]
    assert "Forty/Number.IsNotAMultipleOf13/*: 3 of 40 instances failed" in summary(result)
    assert "IsNotAMultipleOf13/25, where GetParam() = 26" in summary(result)


def test_type_parameters_are_grouped_by_family(run: Runner) -> None:
    result = run("features", "--gtest_filter=Type/*")
    assert result.test("Type/2.IsNarrow")["type_param"] == "double"
    assert "Type/*.IsNarrow: 1 of 3 instances failed" in summary(result)
    assert "Type/2.IsNarrow, where TypeParam = double" in summary(result)


def test_subtests_that_pass_are_counted(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Subtests.AllPass:Subtests.OneFails")
    assert subtests(result, "Subtests.AllPass") == {"0": "passed", "1": "passed", "2": "passed"}
    assert subtests(result, "Subtests.OneFails") == {
        "before": "passed", "bad": "failed", "after": "passed"}
    assert traces(result, "Subtests.OneFails") == [["bad"]]
    assert "6 subtests (1 failed)" in summary(result)
    assert result.last_line == "FAILED: 2 selected = 1 passed + 1 failed"


def test_a_failure_fails_the_subtests_around_it(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Subtests.Nest")
    assert traces(result, "Subtests.Nest") == [["outer", "trace", "bad"]]
    assert subtests(result, "Subtests.Nest") == {
        "outer": "failed", "outer / bad": "failed", "outer / good": "passed"}


def test_an_exception_fails_the_subtest_that_it_leaves(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Subtests.Throw")
    assert result.verdicts == {"Subtests.Throw": "failed"}
    assert subtests(result, "Subtests.Throw") == {"thrower": "failed"}


def test_a_crash_names_the_subtest_in_flight(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Subtests.Crash")
    assert subtests(result, "Subtests.Crash") == {
        "good": "passed", "bad": "failed", "deadly": "crashed"}
    assert traces(result, "Subtests.Crash") == [["bad"]]
    assert 'killed by SIGABRT, in subtest "deadly"' in summary(result)


def test_a_crash_blames_no_subtest_that_has_ended(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Subtests.CrashAfterTheLast")
    assert subtests(result, "Subtests.CrashAfterTheLast") == {"good": "passed"}
    assert "in subtest" not in result.stdout


def test_a_timeout_names_the_subtest_in_flight(run_main: Runner) -> None:
    result = run_main("macros", "--gtest_filter=Annotated.Hangs")
    assert subtests(result, "Annotated.Hangs") == {"stuck": "timed_out"}


def test_under_the_stock_main_a_subtest_is_a_trace(stock: Runner) -> None:
    result = stock("macros", "--gtest_filter=Subtests.OneFails")
    assert result.status == 1
    assert ": bad\n" in result.stdout.partition("Google Test trace:")[2]
