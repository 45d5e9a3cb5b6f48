"""--parallel_balance, and what gtest_parallel_merge makes of shards and of several binaries."""

import json
import shutil
from typing import Any

import pytest

from harness import MERGE, ROOT, WRAPPER, Argument, Result, Runner, fixture_binary
from script import passing, write
from trees import Tree

BALANCE = "--parallel_balance=times.json"


def suite(overhead: float = 0, **seconds: float) -> Any:
    return {"overhead": overhead, "tests": {name: {"seconds": s} for name, s in seconds.items()}}


def record_times(run: Runner, **binaries: Any) -> None:
    history = {"format": "gtest_parallel history", "version": 1, "binaries": binaries}
    (run.folder / "times.json").write_text(json.dumps(history))


def shards(run: Runner, total: int, *words: Argument) -> list[Result]:
    return [run.start_command(words, {"GTEST_SHARD_INDEX": str(index),
                                      "GTEST_TOTAL_SHARDS": str(total)}).wait()
            for index in range(total)]


def split(results: list[Result]) -> list[list[str]]:
    return sorted(sorted(result.verdicts) for result in results)


def merge(run: Runner, *inputs: Any) -> Result:
    words = [each.report_path if isinstance(each, Result) else each for each in inputs]
    result = run.start_command([MERGE, "--parallel_report=merged.json", *words]).wait()
    result.report_path = run.folder / "merged.json"
    return result


def test_shards_are_split_by_time_and_the_file_is_only_read(run: Runner) -> None:
    write(run, {**passing("A", 4), "A.DISABLED_Old": []})
    record_times(run, scripted={"A": suite(T0=1, T1=1, T2=3, T3=1, Gone=50)})
    before = (run.folder / "times.json").read_bytes()
    results = shards(run, 2, *run.command("scripted"), BALANCE)
    assert split(results) == [["A.T0", "A.T1", "A.T3"], ["A.T2"]]
    assert (run.folder / "times.json").read_bytes() == before
    assert len({result.report["shard"]["balance_hash"] for result in results}) == 1
    merged = merge(run, *results)
    assert merged.last_line == "PASSED: 4 selected = 4 passed"
    assert len(merged.report["disabled"]) == 1
    explained = shards(run, 2, *run.command("scripted"), BALANCE, "--parallel_explain")
    assert [each.stdout.count("A.T") for each in explained] == [len(r.verdicts) for r in results]


def test_it_counts_set_ups_and_keeps_a_group_whole(run: Runner) -> None:
    write(run, {**passing("A", 2), **passing("B", 2), "C.New": []})
    record_times(run, scripted={"A": suite(5, T0=1, T1=1), "B": suite(5, T0=1, T1=1)})
    assert split(shards(run, 3, *run.command("scripted"), BALANCE)) == [
        ["A.T0", "A.T1"], ["B.T0", "B.T1"], ["C.New"]]
    grouped = shards(run, 4, *run.command("scripted"), BALANCE, "--parallel_rule=*.T0 together")
    assert ["A.T0", "B.T0"] in split(grouped)


def test_it_counts_the_start_ups_of_several_binaries(wrapper: Runner) -> None:
    write(wrapper, passing("A", 2))
    for name in "abcd":
        shutil.copy(fixture_binary("scripted", "stock"), wrapper.folder / name)
    record_times(wrapper, **{name: {"": suite(9), "A": suite(T0=1, T1=1)} for name in "abcd"})
    results = shards(wrapper, 2, WRAPPER, *"abcd", BALANCE)
    assert [len({test["binary"] for test in each.report["tests"]}) for each in results] == [2, 2]
    assert merge(wrapper, *results).last_line == "PASSED: 8 selected = 8 passed"


@pytest.mark.parametrize("flags", [[], [BALANCE]])
def test_a_trees_shards_keep_fixtures_whole_and_merge(tree: Tree, flags: list[str]) -> None:
    tree.add("first", ["true"])
    tree.discover(passing("A", 3))
    tree.add("up", ["true"], fixtures_setup="db")
    tree.add("use", ["true"], fixtures_required="db")
    tree.add("down", ["true"], fixtures_cleanup="db")
    tree.add("before", ["true"])
    tree.add("after", ["true"], depends="before")
    tree.configure()
    record_times(tree.run, **{name: {name: suite(main=1)} for name in (
        "up", "use", "down", "before", "after")}, first={"first": suite(main=0.1)},
        composed={"A": suite(T0=1, T1=1, T2=0.5)})
    results = shards(tree.run, 3, WRAPPER, tree.build, *flags)
    for order in ({"up", "use", "down"}, {"before", "after"}):
        assert any(order <= set(names) for names in split(results))
    assert (["down", "up", "use"] in split(results)) == bool(flags)
    assert merge(tree.run, *results).last_line == "PASSED: 9 selected = 9 passed"


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_missing_file_is_a_note_and_googletests_split(run: Runner, is_empty: bool) -> None:
    write(run, passing("A", 4))
    if is_empty:
        (run.folder / "times.json").touch()
    results = shards(run, 2, *run.command("scripted"), BALANCE)
    assert split(results) == [["A.T0", "A.T2"], ["A.T1", "A.T3"]]
    assert "times.json is missing or empty" in results[0].stdout


@pytest.mark.parametrize("text", [
    '{"format":"gtest_parallel history","version":1,"bin', '{"schema": 1, "tests": [', "[1]", "x",
    '{"format":"gtest_parallel history","version":2}'])
def test_a_damaged_file_is_refused(linked: Runner, text: str) -> None:
    (linked.folder / "times.json").write_text(text)
    for result in shards(linked, 2, *linked.command("scripted"), BALANCE):
        assert result.status == 2 and "--parallel_balance: times.json is not" in result.stderr


def test_the_merge_refuses_shards_that_were_split_differently(linked: Runner) -> None:
    write(linked, passing("A", 4))
    command = [*linked.command("scripted"), BALANCE]
    plain = shards(linked, 2, *command)
    record_times(linked, scripted={"A": suite(T0=1, T1=1, T2=3, T3=1)})
    one = shards(linked, 2, *command)
    grouped = shards(linked, 2, *command, "--parallel_rule=A.T1:A.T2 together")
    record_times(linked, scripted={"A": suite(T0=3, T1=1, T2=1, T3=1)})
    for other in plain, grouped, shards(linked, 2, *command):
        merged = merge(linked, one[0], other[1])
        assert merged.status == 3 and "was split differently" in merged.stdout, merged


def test_the_merge_writes_a_page_a_trace_and_the_next_runs_times(run: Runner) -> None:
    write(run, {"@set_up A": "sleep 20", **passing("A", 4), "A.T2": "sleep 1500"})
    results = shards(run, 2, *run.command("scripted"), "-j1")
    merged = merge(run, *results, "--parallel_html=run.html", "--parallel_trace=trace.json",
                   "--parallel_history=times.json", "--parallel_slowest=1")
    assert merged.status == 0 and "s A.T2\n" in merged.stdout, merged
    assert "shard 1 gw0" in (run.folder / "run.html").read_text()
    events = json.loads((run.folder / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["name"] for event in events if event["name"] == "thread_name"] == [
        "shard 0 gw0", "shard 1 gw0"]
    times = json.loads((run.folder / "times.json").read_text())["binaries"]["scripted"]
    assert times["A"]["tests"]["T2"]["seconds"] > 1 and times[""]["overhead"] > 0
    write(run, passing("A", 4))
    for file in "times.json", "merged.json":
        assert ["A.T2"] in split(shards(run, 2, *run.command("scripted"),
                                        f"--parallel_balance={file}"))


def test_the_merge_overwrites_no_other_file_with_history(linked: Runner) -> None:
    write(linked, passing("A", 1))
    (linked.folder / "notes.txt").write_text("mine")
    merged = merge(linked, linked("scripted"), "--parallel_history=notes.txt")
    assert (merged.status, (linked.folder / "notes.txt").read_text()) == (2, "mine")


def test_the_merge_joins_binaries_and_checks_the_shards_of_each(linked: Runner) -> None:
    write(linked, passing("A", 2))
    folder = linked.folder / "reports"
    for path in "a", "b", "sub/a":  # All three have the same tests.
        (linked.folder / path).parent.mkdir(exist_ok=True)
        shutil.copy(fixture_binary("scripted"), linked.folder / path)
        (folder / path).mkdir(parents=True)
        for index, result in enumerate(shards(linked, 2, f"./{path}")):
            shutil.copy(result.report_path, folder / path / f"{index}.json")
    (folder / "other.json").write_text('{"not": "a report"}')
    shutil.copy(ROOT / "tests/fixtures/release_0_1/report.json", folder)
    released = json.loads((folder / "report.json").read_text())

    merged = merge(linked, folder)
    assert not [error for error in merged.report["errors"] if error["phase"] == "merge"], merged
    assert merged.report["counts"]["selected"] == 6 + released["counts"]["selected"]
    assert {"./a", "b", "./sub/a"} < {binary["name"] for binary in merged.report["binaries"]}

    shutil.copy(folder / "b/1.json", folder / "again.json")
    assert "is a duplicate of" in merge(linked, folder).stdout
    (folder / "b/0.json").unlink()
    merged = merge(linked, folder)
    assert merged.status == 3 and "b: shard 0 of 2 is missing" in merged.stdout
    assert "holds no report" in merge(linked, linked.temp).stdout
