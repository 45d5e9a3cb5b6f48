"""A printed rerun command, pasted in a shell, fails as the run did."""

import json
import re
import signal
from typing import Any, Callable

import pytest

from harness import MERGE, WRAPPER, Result, Runner
from script import Script, play, ran, summary
from trees import Tree, shell

SHARE = "--parallel_isolation=worker"


def command_in(result: Result) -> str:
    (command,) = re.findall(r"(?m)^ +rerun: (.*)$", summary(result))
    assert set(re.findall(r"(?m)^ +rerun: (.*)$", result.stdout)) == {command}
    return str(command)


def paste(run: Runner, command: str, **options: Any) -> Result:
    (run.folder / "journal").write_text("")
    return run.start_command(["bash", "-c", command], **options).wait()


def failures(result: Result) -> list[tuple[str, str, str]]:
    """With the start of each cause: the rest may tell where a limit was set."""
    return [(test["name"], test["verdict"], attempt.get("cause", "").split(",")[0])
            for test in result.report["tests"] if test["verdict"] != "passed"
            for attempt in test["attempts"] or [{}]]


def fixtures(tree: Tree) -> None:
    tree.add("up", ["touch", "served"], fixtures_setup="f")
    tree.add("t", shell("! test -f served"), fixtures_required="f")
    tree.add("down", ["rm", "served"], fixtures_cleanup="f")


# Each of these programs passes, or never ends, when it is started by hand.
JUDGED: dict[str, tuple[Callable[[Tree], None], list[str]]] = {
    "will_fail": (lambda tree: tree.add("c++ (a|b) [x]*$", ["true"], will_fail="ON"), []),
    "pass_regex": (lambda tree: tree.add("-t", ["true"], pass_regular_expression="ok"), []),
    "fail_regex": (lambda tree: tree.add("t", ["echo"], fail_regular_expression="bad"),
                   ["--", "bad"]),
    "configuration": (lambda tree: tree.add("t", ["echo", "$<CONFIG>"], will_fail="ON"),
                      ["-C", "Debug"]),
    "property_limit": (lambda tree: tree.add("t", ["sleep", "500"], timeout=0.2), []),
    "ctests_limit": (lambda tree: tree.add("t", ["sleep", "500"]), ["--timeout", "0.2"]),
    "our_limit": (lambda tree: tree.add_whole({"S.A": (), "S.B": "hang"}),
                  ["--parallel_rule=S.B timeout=0.3"]),
    "shared_limit": (lambda tree: tree.discover({"S.A": (), "S.B": "hang"}),
                     [SHARE, "--parallel_rule=S.B timeout=0.3"]),
    "required_file": (lambda tree: tree.add("t", ["true"], required_files="absent"), []),
    "not_built": (lambda tree: tree.add("t", [tree.build / "absent"]), []),
    "fixtures": (fixtures, []),
    "early_exit": (lambda tree: tree.discover({"S.A": "exit 0"}), []),
    "inner_early_exit": (lambda tree: tree.add_whole({"S.A": (), "S.B": "exit 0"}), []),
    "forgiving_main": (lambda tree: tree.discover({"S.A": "fail no", "@return": "return 0"}), []),
    "xpassed": (lambda tree: tree.add("t", ["true"]), ["--parallel_rule=t xfail"]),
    "later_round": (lambda tree: tree.discover({"S.A": "shell mkdir once || ! rmdir once"}),
                    ["--repeat", "until-fail:5"]),
}


@pytest.mark.parametrize("case", JUDGED)
def test_what_only_a_runner_can_judge_goes_through_us(tree: Tree, case: str) -> None:
    make, flags = JUDGED[case]
    make(tree)
    tree.add("other", ["true"])
    first = tree(*flags)
    again = paste(tree.run, command_in(first), cwd="/")
    assert (again.status, failures(again)) == (1, failures(first))
    assert "other" not in again.verdicts


def test_the_program_that_stands_in_for_ctest_gives_its_own_name(tree: Tree) -> None:
    tree.add_whole({"S.A": (), "S.B": "exit 0"})
    tree.configure()
    command = [WRAPPER.with_name("gtest_parallel_ctest"), "--test-dir", tree.build]
    first = tree.run.start_command(command).wait()
    again = paste(tree.run, first.test("S.B")["rerun"], cwd="/")
    assert (again.status, failures(again)) == (8, failures(first))


def test_a_presets_variables_and_a_rules_file_come_along(tree: Tree) -> None:
    tree.add("t", shell("test $WHO = preset"))
    tree.configure()
    (tree.source / "rules").write_text("t xfail\n")
    (tree.source / "CMakePresets.json").write_text(json.dumps({
        "version": 3, "configurePresets": [{"name": "c", "binaryDir": str(tree.build)}],
        "testPresets": [{"name": "p", "configurePreset": "c", "environment": {"WHO": "preset"}}]}))
    first = tree.command("--preset", "p", env={"GTEST_PARALLEL_RULES": "rules"}, cwd=tree.source)
    assert paste(tree.run, command_in(first), cwd="/").verdicts == {"t": "xpassed"}


@pytest.mark.parametrize("steps, status, tests", [
    ({"S.A": (), "S.B": "fail no"}, 1, ["S.B"]),
    ({"S.A": (), "S.B": "abort"}, 128 + signal.SIGABRT, ["S.B"]),
    ({"S.A": "set_state", "S.B": "need_no_state"}, 1, ["S.B", "S.A", "S.B"]),
    ({"S.A": "exit_badly"}, 9, ["S.A"])], ids=["fails", "crashes", "victim", "at_exit"])
@pytest.mark.parametrize("is_merged", [False, True], ids=["run", "merge"])
def test_an_entrys_program_is_started_itself_where_that_will_do(
    tree: Tree, steps: Script, status: int, tests: list[str], is_merged: bool
) -> None:
    tree.add_whole({**steps, "T.LeftOut": "fail no"}, "--gtest_filter=S.*")
    first = tree()
    if is_merged:
        first = tree.run.start_command([MERGE, first.report_path]).wait()
    again = paste(tree.run, command_in(first) + "; exit $?", cwd="/")
    assert (again.status, ran(tree.run), again.report_path.exists()) == (status, tests, False)


def test_an_entry_has_its_configuration(tree: Tree) -> None:
    tree.add("t", shell('test "$CMAKE_CONFIG_TYPE" != Debug'))
    assert paste(tree.run, command_in(tree("-C", "Debug"))).status == 1


@pytest.mark.parametrize("steps, flags, verdict", [
    ("hang", ["--parallel_timeout=0.1", "--parallel_timeout_scale=3"], "timed_out"),
    ("exit 0", [], "crashed"), ((), ["--parallel_rule=S.B xfail"], "xpassed"),
    (["flood 3000", "hang"], ["--parallel_max_output=1K"], "crashed")],
    ids=["limit", "early_exit", "xpassed", "flood"])
def test_a_named_binarys_command_has_what_judged_it(
    run: Runner, steps: Any, flags: list[str], verdict: str
) -> None:
    first = play(run, {"S.B": steps}, *flags, fixture="composed")
    assert first.verdicts == {"S.B": verdict}
    again = paste(run, command_in(first))
    assert (again.status, failures(again)) == (1, failures(first))


def test_a_failure_of_a_later_iteration_is_repeated_up_to_it(linked: Runner) -> None:
    steps = {"S.A": ["need_no_state", "set_state"]}
    first = play(linked, steps, "--gtest_repeat=2", "--parallel_jobs=1", fixture="composed")
    again = paste(linked, command_in(first))
    assert (again.status, failures(again)) == (1, failures(first))
