"""gtest_parallel_run's command line, and its pool of many GoogleTest binaries."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Optional

import pytest

import journal
from differential import observe, xml_verdicts
from harness import WRAPPER, Argument, Result, Runner, Variables, fixture_binary

EVERYDAY = fixture_binary("everyday", "stock")
CUSTOMISED = fixture_binary("customised", "stock")


def wrap(wrapper: Runner, *arguments: Argument, env: Optional[Variables] = None) -> Result:
    variables: Variables = {"JOURNAL": wrapper.folder / "journal", **(env or {})}
    return wrapper.start_command([WRAPPER, *arguments], variables).wait()


def noted(wrapper: Runner, event: str) -> list[str]:
    return [note.detail for note in journal.entries(wrapper.folder, event)]


def under_bazel(folder: Path) -> dict[str, Argument]:
    return {
        "TEST_SRCDIR": folder,
        "TEST_TMPDIR": folder / "tmp",
        "TEST_TARGET": "//:some_test",
        "TEST_TIMEOUT": "300",
        "XML_OUTPUT_FILE": folder / "test.xml",
    }


@pytest.mark.parametrize("native", ["linked", "public_api", "posix"])
def test_native_and_stock_binaries_share_one_pool_and_one_report(
    wrapper: Runner, stock: Runner, native: str
) -> None:
    binaries = [EVERYDAY, fixture_binary("customised", native)]
    result = wrap(wrapper, "-j", "2", *binaries, "--gtest_output=xml:all.xml")
    expected = {
        (binary.name, name): verdict
        for binary in binaries
        for name, verdict in xml_verdicts(observe(stock, binary.name).output).items()
    }
    tests = result.report["tests"]
    assert {(Path(t["binary"]).name, t["name"]): t["verdict"] for t in tests} == expected, result
    assert sorted(noted(wrapper, "start")) == sorted(name for _, name in expected)
    assert {t["attempts"][0]["worker"] for t in tests} <= {"gw0", "gw1"}
    assert Counter(xml_verdicts(wrapper.folder / "all.xml").values()) == Counter(expected.values())
    assert (result.status, result.stdout.count(" selected = ")) == (1, 1)


def test_a_native_binary_is_driven_without_a_pool_of_its_own(wrapper: Runner) -> None:
    result = wrap(wrapper, "-j1", fixture_binary("customised"), env={"GTEST_PARALLEL_JOBS": "4"})
    hosts = {note.pid for note in journal.entries(wrapper.folder, "start")}
    assert (result.status, len(hosts)) == (1, 1), result
    assert noted(wrapper, "phase") == ["outer up", "inner up", "inner down", "outer down"]


def test_binaries_with_one_file_name_are_told_apart(wrapper: Runner) -> None:
    binaries = [EVERYDAY, fixture_binary("everyday")]
    result = wrap(wrapper, *binaries, "--gtest_filter=Plain.Passes")
    assert result.status == 0, result
    assert len({test["binary"] for test in result.report["tests"]}) == 2


def test_a_filter_may_match_in_one_binary_alone(wrapper: Runner) -> None:
    result = wrap(wrapper, EVERYDAY, CUSTOMISED, "--gtest_filter=Second.Passes")
    assert (result.status, result.verdicts) == (0, {"Second.Passes": "passed"})
    assert "WARNING" not in result.stdout
    assert "environment set-up" not in noted(wrapper, "phase")


def test_shards_of_many_binaries_cover_each_test_once(wrapper: Runner) -> None:
    whole = wrap(wrapper, EVERYDAY, CUSTOMISED).verdicts
    shards = [
        wrap(wrapper, EVERYDAY, CUSTOMISED, env={"GTEST_TOTAL_SHARDS": "3", "GTEST_SHARD_INDEX": i})
        for i in "012"
    ]
    together = [item for each in shards for item in each.verdicts.items()]
    assert sorted(together) == sorted(whole.items())


@pytest.mark.parametrize("jobs", [["-j", "3"], ["-j3"], ["--parallel_jobs=3"]], ids=" ".join)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_flags_go_before_between_or_after_the_binaries(
    wrapper: Runner, jobs: list[str], place: int
) -> None:
    arguments: list[Argument] = [EVERYDAY, fixture_binary("awkward", "stock")]
    arguments[place:place] = [*jobs, "--gtest_filter=Plain.P*:Shell.*"]
    result = wrap(wrapper, *arguments, env={"COMMAND": "test $GTEST_PARALLEL_WORKER_COUNT = 3"})
    assert (result.status, len(result.verdicts)) == (0, 3), result


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_arguments_after_two_dashes_go_to_every_process(wrapper: Runner, main: str) -> None:
    binary = fixture_binary("customised", main)
    result = wrap(wrapper, binary, "--gtest_filter=Second.*", "--", "-j", "two words", "", "--x=1")
    assert result.status == 0, result
    assert set(noted(wrapper, "arguments")) == {"<-j><two words><><--x=1>"}


def test_googletests_flags_count_after_two_dashes_too(wrapper: Runner) -> None:
    flags = ["--gtest_filter=Plain.Passes", "--gtest_repeat=2", "--gtest_output=xml:out.xml"]
    result = wrap(wrapper, EVERYDAY, "--", *flags)
    assert (result.status, noted(wrapper, "start")) == (0, ["Plain.Passes"] * 2), result
    assert xml_verdicts(wrapper.folder / "out.xml") == {"Plain.Passes": "passed"}


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_under_bazel_what_follows_the_binary_is_its_own(wrapper: Runner, main: str) -> None:
    arguments: list[Argument] = ["-j2", fixture_binary("customised", main), "data.txt", "-j", "9"]
    env = under_bazel(wrapper.folder)
    result = wrap(wrapper, *arguments, "--gtest_filter=Second.*", "--mine", env=env)
    assert result.status == 0, result
    assert set(noted(wrapper, "arguments")) == {"<data.txt><-j><9><--mine>"}
    assert xml_verdicts(wrapper.folder / "test.xml") == result.verdicts
    assert len(result.verdicts) == 2


@pytest.mark.parametrize(
    "arguments, culprit",
    [
        ([], "name a test binary"),
        ([EVERYDAY, "-j"], "-j"),
        ([EVERYDAY, "-j0"], "0"),
        (["-j", "many", EVERYDAY], "many"),
        ([EVERYDAY, "--workers=2"], "--workers"),
        ([EVERYDAY, "--parallel_job=2"], "--parallel_jobs"),
    ],
)
def test_a_bad_command_line_is_status_2(
    wrapper: Runner, arguments: list[Argument], culprit: str
) -> None:
    result = wrap(wrapper, *arguments)
    assert (result.status, noted(wrapper, "start")) == (2, []), result
    assert culprit in result.stderr


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_skips_are_told_from_failures_in_a_batch_that_later_crashes(
    wrapper: Runner, jobs: str
) -> None:
    ours = observe(wrapper, "awkward", "--gtest_filter=Mixed.*", jobs=int(jobs))
    assert ours.result.verdicts == {
        "Mixed.Passes": "passed",
        "Mixed.Skips": "skipped",
        "Mixed.Fails": "failed",
        "Mixed.SkipsAfterHalfALine": "skipped",
        "Mixed.FailsAndThenSkips": "failed",
        "Mixed.FailsAndClaimsToSkip": "failed",
        "Mixed.Aborts": "crashed",
        "Mixed.SkipsAfterTheCrash": "skipped",
    }
    assert sorted(ours.noted("start")) == sorted(ours.result.verdicts)


@pytest.mark.parametrize("flag", ["--gtest_brief=1", "--gtest_color=yes", "--gtest_print_time=0"])
def test_console_flags_do_not_hide_a_skip_before_a_crash(wrapper: Runner, flag: str) -> None:
    tests = "--gtest_filter=Mixed.Skips:Mixed.Aborts"
    result = wrapper("awkward", tests, flag, "--parallel_rule=* together")
    assert result.verdicts == {"Mixed.Skips": "skipped", "Mixed.Aborts": "crashed"}


def test_threadsafe_death_tests_are_not_taken_for_tests_or_crashes(wrapper: Runner) -> None:
    flags = ["--gtest_death_test_style=threadsafe", "--gtest_filter=*DeathTest.*:Plain.Passes"]
    result = wrapper("everyday", *flags, "--gtest_repeat=3", "--parallel_jobs=2")
    counts = result.report["counts"]
    assert (counts["selected"], counts["passed"], counts["failed"]) == (9, 6, 3), result
    assert result.report["errors"] == []


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_binary_is_found_by_a_relative_path(wrapper: Runner, main: str) -> None:
    shutil.copy(fixture_binary("everyday", main), wrapper.folder / "my test")
    for path in ("./my test", "my test"):
        result = wrap(wrapper, path, "--gtest_filter=*.Dies", "--gtest_death_test_style=threadsafe")
        assert (result.status, result.verdicts) == (0, {"LateDeathTest.Dies": "passed"}), result
