"""A program that several entries start is forked for each, and that changes no verdict."""

import shutil
import signal
import sys
from pathlib import Path
from typing import Any

import pytest

from harness import WRAPPER, Argument, Result, fixture_binary
from script import only_attempt, wait_until
from trees import Tree, entry_results, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux and glibc")

PLAIN = fixture_binary("plain", "plain")
ALL_PASS = {"a": "passed", "b": "passed", "c": "passed"}


def add(tree: Tree, kind: str = "", program: Argument = PLAIN, **deeds: str) -> None:
    """The entries a, b and c, and any others. Each deed is a verb and its word."""
    for name, deed in ({"a": "", "b": "", "c": ""} | deeds).items():
        verb, _, word = deed.partition(" ")
        tree.add(name, [program, name, verb or "pass", word or "-"], environment=f"START_UP={kind}")


def take(tree: Tree, name: str) -> list[str]:
    path = tree.run.folder / name
    lines = path.read_text().splitlines() if path.exists() else []
    path.unlink(missing_ok=True)
    return lines


def runs_of(tree: Tree, entry: str) -> list[str]:
    return [line.split()[1] for line in take(tree, "runs") if line.split()[0] == entry]


def how_started(result: Result) -> set[tuple[str, str]]:
    return {(each["started"], each.get("why_afresh", "")) for each in result.report["binaries"]}


@pytest.mark.parametrize("kind", ["", "variable", "worker", "keeps_array", "reads", "stat"])
def test_one_start_up_serves_all_entries(tree: Tree, kind: str) -> None:
    add(tree, kind)
    result = tree()
    assert result.verdicts == ALL_PASS
    assert take(tree, "runs") == ["a forked", "b forked", "c forked"]
    assert len(take(tree, "starts")) == 1
    assert how_started(result) == {("forked", "")}
    assert f"{PLAIN} is forked" in tree.command(tree.build, "--parallel_explain").stdout
    assert take(tree, "runs") == []


def test_each_worker_has_a_start_up_of_its_own(tree: Tree) -> None:
    meet = "shell touch {}; until [ -e {} ]; do sleep 0.01; done"
    add(tree, "worker", a=meet.format(1, 2), b=meet.format(2, 1),
        **{f"more{number}": "" for number in range(20)})
    result = tree("-j2")
    assert (result.status, result.report["warnings"]) == (0, []), result
    assert len(take(tree, "starts")) == 2


def test_discovered_tests_are_forked_under_either_main(tree: Tree) -> None:
    for main in "stock", "linked":
        for test in "HasLeftWhatItMade", "HasNoChildAndLeadsNoGroup":
            tree.add(main + test, [fixture_binary("start_up", main), f"--gtest_filter=*.{test}"])
    result = tree()
    assert result.status == 0, result
    assert {each for each, _ in how_started(result)} == {"forked"}
    # Our main starts a worker in each entry.
    assert (len(take(tree, "starts")), len(take(tree, "exits"))) == (4, 6)


@pytest.mark.parametrize("flag", ["--parallel_launch=exec", "--parallel_launcher=env"])
def test_forks_can_be_turned_off(tree: Tree, flag: str) -> None:
    add(tree, "pid")
    result = tree(flag)
    assert take(tree, "runs") == ["a afresh", "b afresh", "c afresh"]
    ((started, why),) = how_started(result)
    assert started == "afresh" and "launch" in why


@pytest.mark.parametrize("kind, reason", [
    ("thread", "thread"), ("makes", "makes or rewrites"), ("copies_argument", "its arguments"),
    ("cmdline", "its arguments")])
def test_a_start_up_that_forks_cannot_share_goes_on_as_its_entry(
    tree: Tree, kind: str, reason: str
) -> None:
    add(tree, kind)
    result = tree()
    assert result.verdicts == ALL_PASS
    assert take(tree, "runs") == ["a afresh", "b afresh", "c afresh"]
    assert len(take(tree, "starts")) == 3
    ((started, why),) = how_started(result)
    assert started == "afresh" and reason in why
    explained = tree.command(tree.build, "--parallel_explain").stdout
    assert f"{PLAIN} starts afresh, since {why}\n" in explained
    assert take(tree, "runs") == []


def test_a_variable_that_differs_is_never_stale(tree: Tree) -> None:
    add(tree, "uuid")
    for name in "de":
        tree.add(name, [PLAIN, name, "pass", "-"], environment=f"START_UP=variable;V={name}")
    result = tree()
    assert (result.status, len(take(tree, "runs"))) == (0, 5), result
    assert any("GTEST_PARALLEL_WORKER_UUID" in why for _, why in how_started(result))


@pytest.mark.parametrize("kind", ["reads", "access", "stat", "lists"])
def test_a_start_up_sees_what_an_earlier_entry_has_written(tree: Tree, kind: str) -> None:
    add(tree, kind, b="write new")
    result = tree()
    assert (result.verdicts, runs_of(tree, "c")) == (ALL_PASS, ["afresh"])
    assert "has since changed" in how_started(result).pop()[1]


def test_a_program_that_an_entry_replaces_is_not_forked_from_the_old(tree: Tree) -> None:
    program = shutil.copy(PLAIN, tree.run.folder / "program")
    add(tree, program=program, b=f"shell cp {shutil.which('false')} new && mv new program")
    assert tree().verdicts == ALL_PASS | {"c": "failed"}


def test_each_fork_prints_what_a_fresh_start_would(tree: Tree) -> None:
    add(tree, "prints", a="print one", b="print two", c="print three")
    outputs = [[only_attempt(result, name)["output"] for name in "abc"]
               for result in (tree(), tree("--parallel_launch=exec"))]
    assert outputs[0] == outputs[1] == [
        f"at once\n{word}\nbuffered\n" for word in ("one", "two", "three")]


def test_crashes_and_hangs_have_stacks_and_exits_are_real(tree: Tree) -> None:
    add(tree, a="crash", b="hang", c="fail_at_exit", d="")
    result = tree("--parallel_rule=b timeout=2s")
    assert result.verdicts == {"a": "crashed", "b": "timed_out", "c": "failed", "d": "passed"}
    assert "CrashHere" in only_attempt(result, "a")["output"]
    assert "HangHere" in only_attempt(result, "b")["output"]
    # A timeout is not tried again.
    assert take(tree, "runs") == [
        "a forked", "a afresh", "b forked", "c forked", "c afresh", "d forked"]


@pytest.mark.parametrize("kind, verdict", [("hangs", "timed_out"), ("crashes", "crashed")])
def test_a_start_up_that_goes_wrong_is_its_entrys(tree: Tree, kind: str, verdict: str) -> None:
    add(tree, kind)
    result = tree(*["--timeout", "0.3"] * (kind == "hangs"))
    assert result.verdicts == dict.fromkeys("abc", verdict)


@pytest.mark.parametrize("kind, entry, runs", [
    ("pid", "a", "forked afresh forked forked afresh afresh"),
    ("keeps_argument", "a", "forked afresh forked forked afresh afresh"),
    ("seed", "b", "forked afresh forked forked forked forked afresh afresh")])
def test_a_failure_that_only_forks_have_is_theirs_until_the_program_changes(
    tree: Tree, kind: str, entry: str, runs: str
) -> None:
    program = Path(shutil.copy(PLAIN, tree.run.folder / "program"))
    add(tree, kind, program)
    result = tree()
    assert (result.verdicts, result.status) == (ALL_PASS, 0), result
    assert runs_of(tree, entry) == runs.split()
    assert f"{entry} failed only because it was forked" in result.stdout

    again = tree()
    assert take(tree, "runs") == ["a afresh", "b afresh", "c afresh"]
    assert how_started(again) == {("afresh", "an entry has failed only in forks of it")}
    assert "only in forks" in tree.command(tree.build, "--parallel_explain").stdout
    program.write_bytes(PLAIN.read_bytes() + b"\0")
    assert tree().verdicts == ALL_PASS
    assert take(tree, "runs")[0] == "a forked"


def test_a_stored_time_is_found_by_a_template_as_old(tree: Tree) -> None:
    add(tree, "time", a="sleep 3")
    result = tree()
    assert result.verdicts == ALL_PASS, result
    assert "b failed only because it was forked" in result.stdout


def test_a_failure_that_comes_with_one_seed_stands(tree: Tree) -> None:
    add(tree, "first_is_unlucky")
    result = tree()
    assert result.verdicts == ALL_PASS | {"b": "failed"}
    assert "that may be chance, so the failure counts" in result.stdout


@pytest.mark.parametrize("rhythm", ["x", "x.", "xx.", "x.x.x.x.x.", "x..x..x..x", "x.xx.x."])
@pytest.mark.parametrize("flags", [[], ["--repeat", "until-pass:2"]], ids=["once", "twice"])
def test_the_check_of_a_fork_is_no_second_chance(
    tree: Tree, rhythm: str, flags: list[str]
) -> None:
    add(tree, b=f"follow {rhythm}")
    expected = tree.with_ctest(*flags)
    take(tree, "b.runs")
    result = tree(*flags)
    assert (entry_results(result), result.report["warnings"]) == (expected, []), result
    assert len(result.test("b")["attempts"]) == (2 if flags else 1)


def test_a_sanitizers_report_is_not_checked(tree: Tree) -> None:
    add(tree, b="shell echo 'SUMMARY: AddressSanitizer: heap-use-after-free a.cc:1'; false")
    assert (tree().verdicts["b"], runs_of(tree, "b")) == ("failed", ["forked"])


def test_an_entry_that_is_to_fail_is_not_helped_by_a_fork(tree: Tree) -> None:
    for name in "ab":
        tree.add(name, [PLAIN, name, "pass", "-"], environment="START_UP=pid", will_fail="ON")
    assert tree().verdicts == {"a": "failed", "b": "failed"}


def test_repeats_get_start_ups_of_their_own(tree: Tree) -> None:
    add(tree)
    assert tree("--repeat", "until-fail:3").status == 0
    assert runs_of(tree, "b") == ["forked", "afresh", "afresh"]


def test_a_signal_during_a_check_leaves_the_failure_standing(tree: Tree) -> None:
    add(tree, b="shell [ -e failed ] && touch again && sleep 600; touch failed; false")
    tree.configure()
    running = tree.run.start_command([WRAPPER, tree.build])
    wait_until((tree.run.folder / "again").exists, "the check has begun")
    running.process.send_signal(signal.SIGTERM)
    assert running.wait().verdicts == {"a": "passed", "b": "failed", "c": "cancelled"}


def test_a_template_that_is_killed_costs_no_entry(tree: Tree) -> None:
    # Of the runner's children, the template is the other one with this name.
    add(tree, b="shell for id in $(pgrep -x -P $(ps -o ppid= $PPID) plain); do "
                "[ $id = $PPID ] || kill -9 $id; done")
    assert (tree().verdicts, runs_of(tree, "c")) == (ALL_PASS, ["afresh"])


def test_a_tool_is_started_afresh(tree: Tree) -> None:
    for name in "ab":
        tree.add(name, shell("echo run >>runs; false"))
    assert how_started(tree()) == {("afresh", "it is a tool on PATH")}
    assert len(take(tree, "runs")) == 2


def test_the_hint_names_a_slow_start_and_its_reason(tree: Tree) -> None:
    more: dict[str, Any] = {name: "" for name in "def"}
    add(tree, "slow_thread", **more)
    result = tree()
    assert f"{PLAIN} starts afresh, since its start-up leaves a thread running" in result.stdout
