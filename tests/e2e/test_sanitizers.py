"""Binaries built with a sanitizer, or for coverage."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Iterator

import pytest

from harness import BUILD, ROOT, Result, Runner, fixture_binary
from script import outcomes, passing, play, write
from trees import Tree

COVERED = ROOT / "tests/fixtures/sanitized/coverage_branches.cc"
EXCUSES = ["--parallel_reruns=2", "--parallel_rule=*Once xfail"]


@pytest.fixture(params=["exec", "fork", "wrapper"])
def run(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """These fixtures are built with two mains only, and ours launches in two ways."""
    runner = Runner("wrapper" if request.param == "wrapper" else "linked", tmp_path)
    if request.param == "fork":
        command = runner.command
        setattr(runner, "command", lambda name: [*command(name), "--parallel_launch=fork"])
    yield runner
    runner.close()


def among_others(run: Runner, fixture: str, tests: str, *flags: str) -> Result:
    return run(fixture, f"--gtest_filter=*.Before:{tests}:*.After", "--parallel_jobs=1", *flags)


def assert_only_report(result: Result, test: str, words: str) -> None:
    """The one sanitizer report is tied to `test`, and the closing summary repeats it."""
    ((name, report),) = (
        (entry["name"], report)
        for entry in result.report["tests"]
        for attempt in entry["attempts"]
        for report in attempt.get("sanitizer_reports", []))
    assert name == test
    assert words in report
    summary = result.stdout.rpartition("[==========]")[2]
    assert report in summary.partition(test)[2], result


@pytest.mark.parametrize("excuse", EXCUSES)
def test_an_address_report_is_its_tests_crash_and_is_not_excused(run: Runner, excuse: str) -> None:
    result = among_others(run, "address_faults", "*.OverflowsOnce", excuse)
    assert result.last_line == "FAILED: 3 selected = 2 passed + 1 crashed"
    assert result.status == 1
    assert_only_report(result, "Memory.OverflowsOnce", "heap-buffer-overflow")


def test_a_process_without_faults_is_clean_under_the_sanitizers(run: Runner) -> None:
    for fixture in ("address_faults", "thread_faults", "undefined_faults"):
        result = run(fixture, "--gtest_filter=*.Before:*.After", "--parallel_jobs=2")
        assert (result.status, result.stderr, result.report["warnings"]) == (0, "", [])


@pytest.mark.parametrize("excuse", ["--parallel_reruns=2", "--parallel_rule=*Leaks xfail"])
def test_a_leak_breaks_the_run_at_its_workers_exit(run: Runner, excuse: str) -> None:
    result = among_others(run, "address_faults", "*.Leaks", excuse)
    (error,) = result.report["errors"]
    assert (result.status, error["phase"]) == (3, "exit")
    assert "Memory_Leaks_Test" in error["output"]
    (report,) = error["sanitizer_reports"]
    assert "400 byte(s) leaked" in report
    assert report in result.stdout.rpartition("[==========]")[2]
    assert "[  PASSED  ]" not in result.stdout


@pytest.mark.parametrize("excuse", EXCUSES)
def test_a_leak_does_not_hide_behind_a_failure_that_is_excused(run: Runner, excuse: str) -> None:
    """The stock main's status is 1 for either."""
    result = among_others(run, "address_faults", "*.Leaks:*.FailsOnce", excuse)
    assert result.verdicts["Memory.FailsOnce"] in ("flaky", "xfailed")
    assert (result.status, [error["phase"] for error in result.report["errors"]]) == (3, ["exit"])


def test_observing_changes_no_verdict(run: Runner) -> None:
    leak = among_others(run, "address_faults", "*.Leaks", "--parallel_only_changed")
    assert leak.status == 3 and "400 byte(s) leaked" in leak.stdout
    for fixture in ("address_faults", "thread_faults"):
        clean = among_others(run, fixture, "*.Before", "--parallel_only_changed")
        assert (clean.status, clean.stderr, clean.report["warnings"]) == (0, "", [])


def test_diagnosis_traces_a_leak_to_its_test(run: Runner) -> None:
    result = among_others(run, "address_faults", "*.Leaks:*.Last", "--parallel_diagnose")
    (error,) = result.report["errors"]
    assert error["diagnosis"]["culprits"] == ["Memory.Leaks"]
    assert result.last_line == "BROKEN: 4 selected = 4 passed; 1 worker error"


def test_a_race_in_a_passing_test_is_tied_to_it_and_is_never_green(run: Runner) -> None:
    result = among_others(run, "thread_faults", "*.Races")
    assert result.status == 3, result
    assert_only_report(result, "Threads.Races", "data race")


def test_a_race_is_not_forgotten_when_a_later_crash_is_excused(run: Runner) -> None:
    result = among_others(run, "thread_faults", "*.Races:*.QuitsOnce", "--parallel_reruns=1")
    assert (result.status, result.verdicts["Threads.QuitsOnce"]) == (3, "flaky")
    assert_only_report(result, "Threads.Races", "data race")


def test_undefined_behaviour_that_the_sanitizer_lets_pass_is_shown(run: Runner) -> None:
    result = among_others(run, "undefined_faults", "*.Overflows")
    assert result.status == 0
    assert_only_report(result, "Numbers.Overflows", "signed integer overflow")


@pytest.mark.parametrize("excuse", EXCUSES)
@pytest.mark.parametrize("fixture, test, words", [
    ("thread_faults", "Threads.RacesAndFailsOnce", "data race"),
    ("undefined_faults", "Numbers.OverflowsAndFailsOnce", "signed integer overflow"),
    ("undefined_faults", "Numbers.OverflowsAmidNoiseAndFailsOnce", "signed integer overflow"),
    ("undefined_faults", "Numbers.OverflowsBeforeNoiseAndFailsOnce", "signed integer overflow"),
])
def test_a_failure_with_a_report_is_not_excused(
    run: Runner, fixture: str, test: str, words: str, excuse: str
) -> None:
    result = among_others(run, fixture, test, excuse)
    assert result.verdicts[test] == "failed"
    assert result.status in (1, 3)
    assert_only_report(result, test, words)


def line_counts(data: Path) -> dict[str, int]:
    """How often each line of the fixture's function Spell ran, by the files under `data`."""
    (counters,) = data.rglob("coverage_branches*.gcda")
    notes = counters.with_suffix(".gcno")
    notes.symlink_to("/" / notes.relative_to(data))
    listing = subprocess.check_output(["gcov", "--stdout", "--json-format", counters], cwd=data)
    (file,) = (f for f in json.loads(listing)["files"] if f["file"].endswith(COVERED.name))
    source = COVERED.read_text().splitlines()
    return {
        word: line["count"]
        for line in file["lines"]
        for word in re.findall(r'return "(\w+)";', source[line["line_number"] - 1])}


def test_coverage_from_four_workers_equals_a_serial_runs(run: Runner, tmp_path: Path) -> None:
    parallel, serial = tmp_path / "parallel", tmp_path / "serial"
    result = run(
        "coverage_branches", "--parallel_jobs=4", env={"GCOV_PREFIX": parallel, "AT_ONCE": "4"})
    assert result.status == 0, result
    stock = Runner("stock", tmp_path)
    assert stock("coverage_branches", env={"GCOV_PREFIX": serial, "AT_ONCE": "1"}).status == 0
    expected = {"one": 1, "two": 2, "three": 3, "four": 4, "many": 0}
    assert line_counts(parallel) == line_counts(serial) == expected


ONE_RERUN = ("--parallel_jobs=1", "--parallel_reruns=1")


def test_a_timeout_that_is_excused_hides_no_earlier_leak(run: Runner) -> None:
    script = {"S.A": "leak", "S.B": "first 1 hang"}
    limit = "--parallel_rule=S.B timeout=2s"
    result = play(run, script, *ONE_RERUN, limit, fixture="address_scripted")
    assert (result.status, result.verdicts) == (3, {"S.A": "passed", "S.B": "flaky"})
    assert "leaked" in result.report["errors"][0]["sanitizer_reports"][0]


@pytest.mark.parametrize("before, options", [
    (("capture_stderr",), ""),
    ((), "print_summary=0"),
    ((), "print_summary=0:color=always"),
    ((), "log_path=asan"),
    ((), "abort_on_error=1:log_exe_name=1:log_path='in full'"),
])
def test_an_address_report_is_not_excused_wherever_it_goes(
    run: Runner, before: tuple[str, ...], options: str
) -> None:
    script = {"S.A": [*(f"first 1 {step}" for step in before), "first 1 read_freed"]}
    result = play(
        run, script, *ONE_RERUN, fixture="address_scripted", env={"ASAN_OPTIONS": options})
    assert outcomes(result, "S.A") == ["crashed"]
    if run.way == "linked" or not before:
        assert "heap-use-after-free" in result.stdout


@pytest.mark.parametrize("lines", ["lines", "unbroken"])
@pytest.mark.parametrize("end", ["fail once", "abort"])
def test_an_undefined_report_amid_long_output_is_not_excused(
    run: Runner, lines: str, end: str
) -> None:
    steps = [f"flood {lines}", "first 1 overflow_int", f"flood {lines}", f"first 1 {end}"]
    result = play(run, {"S.A": steps}, *ONE_RERUN, fixture="undefined_scripted")
    (attempt,) = result.test("S.A")["attempts"]
    assert "signed integer overflow" in attempt["sanitizer_reports"][0]


@pytest.mark.skipif(not shutil.which("llvm-profdata") or not shutil.which("clang++"),
                    reason="needs Clang and llvm-profdata")
def test_clangs_profile_of_our_main_has_all_workers_counts(linked: Runner) -> None:
    (linked.folder / "test.cc").write_text(
        '#include <gtest/gtest.h>\nextern "C" void Counted() {}\n'
        + "".join(f"TEST(S, T{index}) {{ Counted(); }}\n" for index in range(6)))
    libraries = [BUILD / f"gtest_parallel/libgtest_parallel{part}.a"
                 for part in ("_main", "", "_engine")]
    subprocess.run(["clang++", "-fprofile-instr-generate", "test.cc", *libraries, "-lgmock",
                    "-lgtest", "-pthread", "-o", "test"], cwd=linked.folder, check=True)
    command = ["./test", "-j2", "--parallel_isolation=test"]
    for _ in range(2):
        assert linked.start_command(command).wait().status == 0
        shown = subprocess.check_output(
            ["llvm-profdata", "merge", "--text", "default.profraw", "-o", "-"],
            cwd=linked.folder, text=True)
        assert re.search(r"^Counted\n(.*\n){5}6$", shown, re.MULTILINE), shown


@pytest.mark.parametrize("step", ["read_freed", "leak"])
@pytest.mark.parametrize("flags", [[], ["--parallel_reruns=1"], ["--parallel_isolation=worker"]])
def test_one_report_among_discovered_tests_is_red(tree: Tree, step: str, flags: list[str]) -> None:
    steps = {**passing("S", 20), "S.T4": f"first 1 {step}"}
    write(tree.run, steps)
    for test in steps:
        tree.add(test, [fixture_binary("address_scripted", "stock"), f"--gtest_filter={test}"])
    result = tree("-j2", *flags)
    assert result.status in (1, 3) and "Sanitizer" in result.stdout, result
