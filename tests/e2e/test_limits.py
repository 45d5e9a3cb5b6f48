"""Each limit of docs/reference.md, tried past its edge with little memory.

Those that move gigabytes are left to `.ci/run long`.
"""

import os
import signal
from pathlib import Path
from typing import Any, Iterator

import pytest

import journal
from harness import MERGE, Argument, Result, Runner

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


@pytest.fixture(params=["linked", "wrapper"])
def run(request: pytest.FixtureRequest) -> Iterator[Runner]:
    yield request.getfixturevalue(request.param)


def memory_cap(size: int = 256 * MIB) -> list[Argument]:
    """On each process's address space."""
    return ["prlimit", f"--as={size}"]


def produce(run: Runner, test: str, count: int, *flags: Argument, cap: int = 256 * MIB) -> Result:
    """Runs the test, and then another, which must come to no harm."""
    command = [*memory_cap(cap), *run.command("limits"), f"--gtest_filter={test}:Limit.Next"]
    return run.start_command(
        [*command, "--parallel_jobs=1", *flags], {"COUNT": str(count)}).wait()


def only_attempt(result: Result, test: str) -> Any:
    assert result.verdicts["Limit.Next"] == "passed", result
    (attempt,) = result.test(test)["attempts"]
    return attempt


def assert_middle_is_cut(text: str, size: int, kept: int) -> None:
    head, mark, tail = text.partition(f"\n[... {size - kept} bytes cut ...]\n")
    assert mark, text[kept // 2 - 50:][:150]
    assert (len(head), len(tail)) == (kept // 2, kept // 2)
    assert "HEAD" in head and "TAIL" in tail


def sparse_file(path: Path, size: int) -> Path:
    path.touch()
    os.truncate(path, size)
    return path


def test_output_at_the_limit_is_kept_whole(run: Runner) -> None:
    output = only_attempt(produce(run, "Limit.Lines", MIB), "Limit.Lines")["output"]
    assert (len(output), "cut" in output) == (MIB, False)


@pytest.mark.parametrize("test, size", [
    ("Limit.Lines", MIB + 1),
    ("Limit.OneLine", 300 * MIB),
    pytest.param("Limit.Lines", GIB, marks=pytest.mark.long),
    pytest.param("Limit.OneLine", GIB, marks=pytest.mark.long),
])
def test_longer_output_loses_its_middle(run: Runner, test: str, size: int) -> None:
    result = produce(run, test, size)
    assert result.status == 0, result
    assert_middle_is_cut(only_attempt(result, test)["output"], size, MIB)
    assert len(result.stdout) < 2 * MIB


def test_long_output_of_a_phase_loses_its_middle(run: Runner) -> None:
    (error,) = produce(run, "Phase.*", 20 * MIB).report["errors"]
    assert len(error["output"]) < MIB + KIB
    assert all(words in error["output"] for words in ("HEAD", "bytes cut", "TAIL"))


@pytest.mark.parametrize(
    "flags", [["--parallel_max_output=8M"], pytest.param([], marks=pytest.mark.long)])
def test_a_runaway_test_is_stopped(run: Runner, flags: list[str]) -> None:
    result = produce(run, "Limit.Runaway", 0, *flags)
    assert result.status == 1, result
    assert "--parallel_max_output" in only_attempt(result, "Limit.Runaway")["cause"]


@pytest.mark.long
@pytest.mark.parametrize("test", ["Passes", "Fails"])
def test_a_run_keeps_only_so_much_output(run: Runner, test: str) -> None:
    command = [*memory_cap(GIB), *run.command("limits"), f"--gtest_filter=Many/Loud.{test}/*"]
    with open(os.devnull, "wb") as nowhere:
        result = run.start_command(command, {"COUNT": str(MIB)}, stdout=nowhere).wait()
    assert result.status == (1 if test == "Fails" else 0), result
    outputs = [entry["attempts"][0]["output"] for entry in result.report["tests"]]
    cut = [output for output in outputs if len(output) < MIB]
    assert len(outputs) == 300
    assert len(outputs) - len(cut) in (256, 257)  # The one that crosses the limit may stay whole.
    assert all("bytes cut" in output for output in cut)


@pytest.mark.parametrize("count", [1000, 1001, 20000])
def test_only_the_first_failures_are_kept(run: Runner, count: int) -> None:
    attempt = only_attempt(produce(run, "Limit.Failures", count), "Limit.Failures")
    assert (attempt["outcome"], len(attempt["failures"])) == ("failed", 1000)
    assert "number 999" in attempt["failures"][-1]["message"]
    assert (f"{count - 1000} more failure" in attempt["output"]) == (count > 1000)


def test_passing_subtests_past_the_limit_do_not_hide_a_failing_one(linked: Runner) -> None:
    attempt = only_attempt(produce(linked, "Limit.Subtests", 12001), "Limit.Subtests")
    assert [subtest["outcome"] for subtest in attempt["subtests"]] == (
        ["passed"] * 10000 + ["failed"])
    assert "2000 more subtests cut" in attempt["output"]


def test_a_long_message_loses_its_middle(run: Runner) -> None:
    result = produce(run, "Limit.Message", MIB)
    (failure,) = only_attempt(result, "Limit.Message")["failures"]
    assert_middle_is_cut(failure["message"], len("Failed\n") + MIB, 256 * KIB)


def test_a_long_property_loses_its_middle(run: Runner) -> None:
    (entry,) = only_attempt(produce(run, "Limit.Property", MIB), "Limit.Property")["properties"]
    assert_middle_is_cut(entry["value"], MIB, 256 * KIB)


def test_a_long_subtest_name_loses_its_middle(linked: Runner) -> None:
    result = produce(linked, "Limit.SubtestName", MIB)
    (subtest,) = only_attempt(result, "Limit.SubtestName")["subtests"]
    assert_middle_is_cut(subtest["name"], MIB, 256 * KIB)


def test_our_main_cuts_a_message_that_would_not_fit_a_frame(linked: Runner) -> None:
    result = produce(linked, "Limit.Message", 17 * MIB, cap=GIB)  # GoogleTest copies it often.
    (failure,) = only_attempt(result, "Limit.Message")["failures"]
    assert_middle_is_cut(failure["message"], len("Failed\n") + 17 * MIB, 256 * KIB)


def test_too_long_a_line_of_googletests_stream_is_a_worker_error(wrapper: Runner) -> None:
    result = produce(wrapper, "Limit.Message", 17 * MIB, cap=GIB)
    assert result.status == 3, result
    assert str(16 * MIB) in result.report["errors"][0]["message"]
    assert result.verdicts == {"Limit.Message": "lost", "Limit.Next": "passed"}


def test_an_endless_run_counts_all_and_keeps_a_late_first_failure(run: Runner) -> None:
    command = [*memory_cap(), *run.command("limits"), "--gtest_filter=Many/Endless.*"]
    with open(os.devnull, "wb") as nowhere:
        running = run.start_command(
            [*command, "--gtest_repeat=-1", "--parallel_jobs=1"], {"COUNT": "22"}, stdout=nowhere)
    journal.await_entries(running, run.folder, "iteration", 24)
    running.process.send_signal(signal.SIGINT)
    report = running.wait().report
    verdicts = [test["verdict"] for test in report["tests"]]
    assert (verdicts.count("passed"), verdicts.count("failed")) == (20000, 1)
    assert len(verdicts) + report["omitted_tests"] == report["counts"]["selected"] >= 23000


@pytest.mark.parametrize("flag", ["--parallel_jobs={}", "--parallel_rule=* cpus={}"])
def test_too_many_workers_are_refused(run: Runner, flag: str) -> None:
    assert produce(run, "", 0, flag.format(4096)).status == 0
    result = produce(run, "", 0, flag.format(4097))
    assert (result.status, "4096" in result.stderr) == (2, True), result


@pytest.mark.parametrize("flag", ["--parallel_rules", "--gtest_flagfile"])
@pytest.mark.parametrize("file", ["huge", "/dev/zero"])
def test_too_large_a_file_of_rules_or_flags_is_refused(run: Runner, flag: str, file: str) -> None:
    sparse_file(run.folder / "huge", 64 * MIB + 1)
    result = produce(run, "", 0, f"{flag}={file}")
    assert result.status == 2, result
    assert f"{file}: it is larger than the limit of 64 MiB" in result.stderr


def test_too_large_a_history_is_neither_used_nor_written(run: Runner) -> None:
    history = sparse_file(run.folder / "history", 256 * MIB + 1)
    result = produce(run, "", 0, f"--parallel_history={history}")
    assert (result.status, history.stat().st_size) == (0, 256 * MIB + 1)
    assert "256 MiB" in result.stdout


def test_a_history_nested_too_deeply_does_no_harm(run: Runner) -> None:
    history = run.folder / "history"
    history.write_text('{"format":"gtest_parallel history","version":1,"x":' + "[" * MIB)
    result = produce(run, "", 0, f"--parallel_history={history}")
    assert (result.status, "is damaged" in result.stdout) == (0, True), result


@pytest.mark.parametrize("name, words", [("huge", "2047 MiB"), ("deep", "32 levels")])
def test_too_large_or_deep_a_report_is_refused(linked: Runner, name: str, words: str) -> None:
    sparse_file(linked.folder / "huge", 2047 * MIB + 1)
    (linked.folder / "deep").write_text('{"schema": 1, "x": ' + "[" * MIB)
    replay = produce(linked, "", 0, f"--parallel_replay={name}:Limit.Next")
    merge = linked.start_command([*memory_cap(), MERGE, name]).wait()
    assert (replay.status, merge.status) == (2, 3)
    for text in (replay.stderr, merge.stdout + merge.stderr):
        assert name in text and words in text
