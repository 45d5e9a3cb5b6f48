"""A build tree's entries and properties, where test_tree_oracle.py does not reach."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import MERGE, WRAPPER
from script import is_alive, passing, summary, wait_until
from trees import Tree, entry_results, shell


def test_an_entry_that_is_not_built_fails_by_name(tree: Tree) -> None:
    tree.add("absent", [tree.build / "absent"], will_fail="ON")
    result = tree()
    assert "absent\n    not run: its program is not built" in summary(result)


def test_an_earlier_entry_may_build_the_program_which_may_be_a_bare_script(tree: Tree) -> None:
    tree.add("build", shell("echo 'exit 0' >late && chmod +x late"))
    tree.add("late [1]", [tree.run.folder / "late"], depends="build")
    assert tree().verdicts == {"build": "passed", "late [1]": "passed"}


def test_entries_that_are_not_built_do_not_each_ask_ctest(tree: Tree) -> None:
    asked = tree.run.folder / "asked"
    path = fake_ctest(tree, f'printf x >>{asked}; exec {shutil.which("ctest")} "$@"')
    for index in range(9):
        tree.add(f"e{index}", ["true" if index == 4 else tree.build / "absent"])
    assert (tree(env={"PATH": path}).report["counts"]["failed"], asked.read_text()) == (8, "xx")


def test_a_fixtures_server_lives_until_the_run_ends(tree: Tree) -> None:
    tree.add("up", shell("sleep 500 >/dev/null 2>&1 & echo $! >pid"), fixtures_setup="f")
    tree.add("use", shell('grep -q "(sleep) [RSD]\\|(sh) [RSD]" /proc/$(cat pid)/stat'),
             fixtures_required="f")
    assert tree().status == 0
    wait_until(lambda: not is_alive(int((tree.run.folder / "pid").read_text())), "it has ended")


def test_a_failed_set_up_blames_no_test_and_all_are_run_again(tree: Tree) -> None:
    tree.add("up", shell("test -f ready"), fixtures_setup="f")
    tree.discover(passing("S", 1), fixtures_required="f")
    tree.add("down", ["true"], fixtures_cleanup="f")
    tree.add("other", ["true"])
    result = tree()
    assert result.verdicts["S.T0"] == "cancelled"
    assert result.test("S.T0")["reason"] == "the fixture's set-up up did not pass"
    (tree.run.folder / "ready").touch()
    assert entry_results(tree("--rerun-failed")) == dict.fromkeys(["up", "S.T0", "down"], "passed")
    assert list(tree("--gtest_filter=S.*").verdicts) == ["up", "S.T0", "down"]


def test_one_worker_keeps_ctests_order(tree: Tree) -> None:
    for name, properties in [("a", {"run_serial": 1}), ("b", {}), ("c", {"cost": 9}), ("d", {})]:
        tree.add(name, shell(f"printf {name} >>order"), **properties)
    tree.with_ctest()
    tree("-j1")
    assert (tree.run.folder / "order").read_text() == "cabd" * 2


def test_timeouts_are_the_entrys_then_the_flags_then_the_projects(tree: Tree) -> None:
    tree.lines.append("set(DART_TESTING_TIMEOUT 77 CACHE STRING t)\ninclude(CTest)")
    for name, properties in [("own", {"timeout": 1.5}), ("none", {"timeout": 0}), ("plain", {})]:
        tree.add(name, ["true"], **properties)
    tree.configure()

    def timeouts(*flags: str) -> list[str]:
        lines = tree.command(tree.build, "--parallel_explain", *flags).stdout.splitlines()
        return [line.split(": ", 1)[1].split(";")[0] for line in lines if "  timeout:" in line]

    own = ["1.5s, from CTest's TIMEOUT", "none, from CTest's TIMEOUT"]
    assert timeouts() == [*own, "77s, from DartConfiguration.tcl"]
    assert timeouts("--timeout", "9") == [*own, "9s, from --timeout: --parallel_timeout=9"]


def test_nothing_excuses_a_timeout(tree: Tree) -> None:
    tree.add("slow", shell("echo ok && sleep 500"), timeout=0.5, will_fail="ON")
    tree.add("matched", shell("echo ok && sleep 500"), timeout=999, timeout_after_match="0.2;ok")
    result = tree()
    assert result.verdicts == {"slow": "timed_out", "matched": "timed_out"}
    assert "200ms, from CTest's TIMEOUT_AFTER_MATCH" in result.stdout


def test_a_timeout_sends_the_entrys_signal_and_waits(tree: Tree) -> None:
    """CTest 3.25 lacks these properties, so its answer is made up."""
    properties = {"TIMEOUT": 3, "TIMEOUT_SIGNAL_NAME": "SIGUSR1", "WORKING_DIRECTORY": "/",
                  "TIMEOUT_SIGNAL_GRACE_PERIOD": 50}
    text = "trap 'sleep 1.5; echo tidied; exit' USR1; sleep 500 & wait"
    answer = {"tests": [{"name": "t", "command": ["/bin/sh", "-c", text], "properties": [
        {"name": name, "value": value} for name, value in properties.items()]}]}
    path = fake_ctest(tree, f"cat <<'END'\n{json.dumps(answer)}\nEND")
    (attempt,) = tree(env={"PATH": path}).test("t")["attempts"]
    assert (attempt["outcome"], attempt["output"]) == ("timed_out", "tidied\n")


def fake_ctest(tree: Tree, text: str) -> str:
    """Returns a PATH that has it."""
    program = tree.run.folder / "ctest"
    program.write_text(f"#!/bin/sh\n{text}\n")
    program.chmod(0o755)
    return f"{program.parent}:{os.environ['PATH']}"


def test_what_cannot_be_honoured_is_named(tree: Tree) -> None:
    tree.add("gpu", ["true"], fail_regular_expression="a**")
    assert tree().report["warnings"] == [
        '"a**" is not a valid regular expression, and matches nothing, in the entry gpu']


def test_reports_name_the_entry_and_merge(tree: Tree, tmp_path: Path) -> None:
    tree.add_whole(passing("S", 2), labels="l")
    tree.add("a <b>", ["false"])
    shards = [
        tree("--output-junit", f"{index}.xml", f"--parallel_html={index}.html",
             env={"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": str(index)}) for index in (0, 1)]
    assert [list(shard.verdicts) for shard in shards] == [["S.T0", "S.T1"], ["a <b>"]]
    assert 'testcase name="a &lt;b&gt;"' in (tree.build / "1.xml").read_text()
    assert '"origin": "whole"' in (tmp_path / "0.html").read_text()
    merged = tmp_path / "merged.json"
    subprocess.run([MERGE, f"--parallel_report={merged}", *(each.report_path for each in shards)])
    tests = json.loads(merged.read_text())["tests"]
    assert [(test["entry"], test["labels"]) for test in tests] == [
        ("whole", ["l"]), ("whole", ["l"]), ("a <b>", [])]


def test_entries_in_an_order_stay_in_one_shard(tree: Tree) -> None:
    tree.add("up", ["true"], fixtures_setup="f")
    tree.discover(passing("S", 2), fixtures_required="f")
    shards = [tree(env={"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": index}) for index in "01"]
    assert [len(shard.verdicts) for shard in shards] == [3, 0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_every_entry_with_a_verdict(tree: Tree, number: signal.Signals) -> None:
    tree.add("first", shell("touch begun && sleep 500"))
    tree.discover(passing("S", 2), depends="first")
    tree.configure()
    running = tree.run.start_command([WRAPPER, tree.build])
    wait_until((tree.run.folder / "begun").exists, "it has begun")
    running.process.send_signal(number)
    result = running.wait()
    assert (result.status, list(result.verdicts.values())) == (-number, ["cancelled"] * 3)
