"""By default an entry runs as CTest runs it, and the tests inside it are only heard."""

import json
import os
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, WRAPPER, fixture_binary, is_sanitized_build
from script import Script, all_are, bodies, is_alive, only_attempt, outcomes, passing, ran, summary
from script import wait_until, write
from trees import Tree, entry_results, shell

COMPOSED = fixture_binary("composed", "stock")
SHAPES = pytest.mark.parametrize("whole", [False, True], ids=["discovered", "whole"])
JOBS = pytest.mark.parametrize("jobs", [[], ["-j2"]], ids=["alone", "j2"])


def add(tree: Tree, steps: Script, whole: bool) -> None:
    (tree.add_whole if whole else tree.discover)(steps)


def processes(tree: Tree) -> int:
    return len({visit.pid for visit in bodies(tree.run)})


def assert_as_ctest(tree: Tree, *flags: str) -> None:
    expected = tree.with_ctest(*flags)
    result = tree(*flags)
    assert entry_results(result) == expected, result
    assert result.status == int("failed" in expected.values()), result


@JOBS
@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_discovered_test_has_no_help_from_another(tree: Tree, jobs: list[str], main: str) -> None:
    tree.discover({"A.Init": "set_state", "A.Use": "need_state", "A.Skips": "skip no"}, main)
    assert tree(*jobs).verdicts == {"A.Init": "passed", "A.Use": "failed", "A.Skips": "skipped"}


@JOBS
def test_a_whole_binary_keeps_its_one_process(tree: Tree, jobs: list[str]) -> None:
    tree.add_whole({"A.Spoils": "set_state", "B.Skips": ["print x", "skip why"],
                    "C.Victim": ["print before", "need_no_state"]})
    result = tree(*jobs)
    assert result.verdicts == {"A.Spoils": "passed", "B.Skips": "skipped", "C.Victim": "failed"}
    attempt = only_attempt(result, "C.Victim")
    assert attempt["output"].strip() == "before"
    assert attempt["failures"][0]["file"].endswith("composed.cc")
    assert "Value of: state_is_set" in attempt["failures"][0]["message"]
    assert (processes(tree), only_attempt(result, "B.Skips")["skips"][0]["message"]) == (1, "why")


def test_without_a_job_count_entries_run_one_at_a_time(tree: Tree) -> None:
    tree.add("generate", shell("sleep 0.3 && echo new >file"))
    tree.add("compare", shell("grep -q new file && rm file"))
    result = tree()
    assert (result.status, result.report["workers"]) == (0, 1)


def test_the_order_is_ctests_with_dependencies_first(tree: Tree) -> None:
    for name, properties in [("a", {"depends": "e;d"}), ("b", {}), ("c", {"cost": 2}),
                             ("d", {"depends": "f"}), ("e", {}), ("f", {"cost": -1})]:
        tree.add(name, shell(f"printf {name} >>order"), **properties)
    tree.with_ctest()
    tree()
    assert (tree.run.folder / "order").read_text() == "cfdeab" * 2


@SHAPES
@pytest.mark.parametrize("place, step", [
    ("S.B", "fail no"), ("S.B", "abort"), ("S.B", "exit_badly"), ("@environment_down", "abort"),
    ("S.B", "warn SUMMARY: AddressSanitizer: made up\texit 1")])
@pytest.mark.parametrize("flags", [[], ["--repeat", "until-fail:3"]])
def test_what_goes_wrong_once_is_red(
    tree: Tree, whole: bool, place: str, step: str, flags: list[str]
) -> None:
    add(tree, {"S.A": (), "S.B": (), place: [f"first 1 {each}" for each in step.split("\t")]},
        whole)
    assert tree(*flags).status == 1


def test_until_fail_repeats_each_entry_in_a_row_and_stops(tree: Tree) -> None:
    tree.add("a", shell("printf a >>order"))
    tree.add("b", shell("printf b >>order && mkdir once"))
    tree.with_ctest("--repeat", "until-fail:3")
    (tree.run.folder / "once").rmdir()
    result = tree("--repeat", "until-fail:3")
    assert (tree.run.folder / "order").read_text() == "aaabb" * 2
    assert result.last_line == "FAILED: 5 selected = 4 passed + 1 failed"


def test_until_fail_stops_at_a_skip(tree: Tree) -> None:
    tree.add("a", shell("mkdir once && exit 7"), skip_return_code=7)
    assert tree("--repeat", "until-fail:2").verdicts == {"a": "skipped"}


def test_a_rerun_is_of_the_whole_entry_and_keeps_every_attempt(tree: Tree) -> None:
    tree.add_whole({"S.A": "set_state", "S.B": ["need_state", "first 1 fail no"]})
    result = tree("--repeat", "until-pass:2")
    assert result.verdicts == {"S.A": "passed", "S.B": "flaky"}
    assert [outcomes(result, name) for name in ("S.A", "S.B")] == [
        ["passed", "passed"], ["failed", "passed"]]


def test_one_tests_rerun_is_no_chance_for_another(tree: Tree) -> None:
    tree.add_whole(passing("S", 2, "first 1 fail no"))
    assert tree("--parallel_rule=S.T1 reruns=1").verdicts == {"S.T0": "failed", "S.T1": "flaky"}


def test_a_failure_at_exit_is_the_entrys_own_and_can_be_rerun(tree: Tree) -> None:
    tree.add_whole({"S.A": "first 1 exit_badly"})
    result = tree()
    assert result.verdicts == {"S.A": "passed", "whole": "failed"}
    assert "exited with status 9" in summary(result)
    write(tree.run, {"S.B": "first 1 exit_badly"})
    assert outcomes(tree("--parallel_reruns=1"), "whole") == ["failed", "passed"]


@pytest.mark.parametrize("step", ["segfault", "exit 0", "_exit 1"])
def test_after_a_crash_the_rest_run_in_another_process(tree: Tree, step: str) -> None:
    steps = {"A.T": (), "B.T0": "fail no", "B.T1": step, "B.T2": (), "C.T": step, "D.T": (),
             "E.LeftOut": "fail no"}
    tree.add_whole(steps, "--gtest_filter=-E.*")
    result = tree()
    assert list(result.verdicts.values()) == [
        "passed", "failed", "crashed", "passed", "crashed", "passed"]
    assert (ran(tree.run), processes(tree)) == (list(steps)[:-1], 3)


def test_a_main_that_heeds_no_filter_crashes_only_twice(tree: Tree) -> None:
    write(tree.run, {"S.A": "abort", "S.B": ()})
    tree.add("t", ["sh", "-c", 'exec "$0"', COMPOSED, "--gtest_filter=S.*"])
    result = tree()
    assert (outcomes(result, "S.A"), result.status) == (["crashed"] * 2, 1)
    assert "1 later test of the entry did not run" in result.stdout


@SHAPES
@pytest.mark.parametrize("step, verdict", [("segfault", "crashed"), ("hang", "timed_out")])
def test_a_crash_or_a_hang_has_its_stack(
    tree: Tree, whole: bool, step: str, verdict: str
) -> None:
    add(tree, {"S.A": step}, whole)
    result = tree("--timeout", "2")
    assert result.verdicts == {"S.A": verdict}
    assert is_sanitized_build() or only_attempt(result, "S.A")["stacks"], result


@SHAPES
@pytest.mark.parametrize("place, step", [("@set_up T", "fail no"), ("@exit", "abort"),
                                         ("@tear_down T", "fail no")])
def test_a_quarantined_failure_explains_no_other(
    tree: Tree, whole: bool, place: str, step: str
) -> None:
    add(tree, {"T.Q": "fail no", place: step}, whole)
    assert tree("--parallel_rule=T.Q quarantine").status == 1
    write(tree.run, {"T.Q": "fail no"})
    assert tree("--parallel_rule=T.Q quarantine").verdicts == {"T.Q": "xfailed"}


@pytest.mark.parametrize("first, status", [((), 0), ("exit_badly", 1)])
def test_a_quarantined_crash_hides_no_bad_exit(tree: Tree, first: str, status: int) -> None:
    tree.add_whole({"S.A": first, "S.Q": "abort"})
    result = tree("--parallel_rule=S.Q quarantine")
    assert (result.status, outcomes(result, "S.A")) == (status, ["passed"])


@pytest.mark.parametrize("arguments, set_up", [
    (["--gtest_brief=1"], ()), ([], "set brief"), ([], "remove printer"), ([], ())])
def test_an_exit_in_a_test_is_red_however_little_is_printed(
    tree: Tree, arguments: list[str], set_up: str
) -> None:
    place = "@before_init" if set_up == "set brief" else "@after_init"
    tree.add_whole({"S.A": (), "S.B": "exit 0", "S.C": "fail no", place: set_up}, *arguments)
    result = tree()
    assert (result.status, result.verdicts.get("S.C")) in [(1, None), (1, "failed")]
    write(tree.run, {"S.A": (), place: set_up})
    assert tree().status == 0


@pytest.mark.parametrize("steps", [
    {"S.A": "fail no", "@return": "return 0"}, {"S.A": (), "@set_up S": "fatal no"}])
def test_two_more_things_fail_a_discovered_test_that_ctest_passes(
    tree: Tree, steps: Script
) -> None:
    tree.discover(steps)
    assert tree.with_ctest()["S.A"] != "failed"
    assert tree().verdicts == {"S.A": "failed"}


def test_a_main_that_forgives_a_failure_passes_as_under_ctest(tree: Tree) -> None:
    tree.add_whole({"S.A": (), "S.B": "fail no", "@return": "return 0"})
    assert tree.with_ctest() == {"whole": "passed"}
    assert tree().verdicts == {"S.A": "passed", "S.B": "xfailed"}


@SHAPES
@pytest.mark.parametrize("steps", [
    {"S.A": ["print [ RUN      ] T.Inner", "print [  FAILED  ] T.Inner (0 ms)"]},
    {"S.A": ["print [       OK ] S.A (0 ms)", "fail no"]},
    {"S.A": "capture_stdout"}, {"S.A": "write no newline"}, {"S.A": (), "@environment": "exit 0"},
    {"S.A": (), "@environment_down": "exit 0"}, {"S.A": (), "@return": "return 3"},
    {"S.A": "leak_mock"}, {"S.A": "fail no", "@after_init": "set colour"},
    {"S.A": "fail no", "@after_init": "set no_time"}, {"S.A": "flood 3000"},
    {"S.A": ["need_state", "set_state"], "@after_init": "set repeat"}, {"S.A": "new_session"}])
def test_what_a_program_prints_changes_no_result(tree: Tree, whole: bool, steps: Script) -> None:
    add(tree, steps, whole)
    assert_as_ctest(tree)


@SHAPES
@pytest.mark.parametrize("tag, step, verdict", [
    ("      OK", "fail no", "failed"), (" FAILED ", "print fine", "passed")])
def test_a_test_that_runs_itself_in_a_child_has_its_own_result(
    tree: Tree, whole: bool, tag: str, step: str, verdict: str
) -> None:
    childs = [f"[ {tag} ] S.A (0 ms)", "[==========] 1 test from 1 test suite ran. (0 ms total)",
              f"[ {tag} ] S.A"]
    add(tree, {"S.A": [*(f"print {line}" for line in childs), step], "S.B": ()}, whole)
    assert tree().verdicts == {"S.A": verdict, "S.B": "passed"}


@SHAPES
def test_a_googletest_that_an_entry_leaves_running_cannot_fail_it(tree: Tree, whole: bool) -> None:
    begin = "echo 0 >$TEST_PREMATURE_EXIT_FILE; echo '[ RUN      ] Helper.Serves'"
    add(tree, {"S.A": f"shell (sleep 1; {begin}) &"}, whole)
    assert_as_ctest(tree)


def test_tests_whose_lines_go_elsewhere_are_not_said_to_have_not_run(tree: Tree) -> None:
    tree.add_whole({"S.A": "capture_stdout", "S.B": "fail no"})
    result = tree()
    assert result.status == 1
    assert "did not run" not in result.stdout


@pytest.mark.parametrize("text", [
    "echo ERROR; echo done >/dev/stderr", "exec > >(sleep 0.7; tee log); echo ERROR",
    "(sleep 0.7; echo ERROR) &", "head -c 3000000 /dev/zero | tr '\\0' x; echo ERROR; seq 400000"])
def test_output_is_read_to_its_end(tree: Tree, text: str) -> None:
    tree.add("t", ["bash", "-c", text], fail_regular_expression="ERROR")
    assert tree().verdicts == {"t": "failed"}


def test_a_crashed_entrys_output_is_read_to_its_end_too(tree: Tree) -> None:
    tree.add("a", shell("(sleep 0.7; touch late) & kill -SEGV $$"))
    tree.add("b", ["test", "-f", "late"])
    assert tree().verdicts == {"a": "crashed", "b": "passed"}


def test_output_needs_no_room_on_the_disk(tree: Tree) -> None:
    tree.add("t", shell("seq 400000; echo ERROR"), fail_regular_expression="ERROR")
    tree.configure()
    result = tree.command(
        tree.build, env={"GTEST_PARALLEL_REPORT": "", "GTEST_PARALLEL_HISTORY": "off"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
    assert (result.status, "FAIL_REGULAR_EXPRESSION" in result.stdout) == (1, True), result


def test_a_child_that_holds_the_output_runs_into_the_limit(tree: Tree) -> None:
    tree.add("t", shell("sleep 500 & echo $! >pid"), timeout=1)
    assert tree().verdicts == {"t": "timed_out"}
    assert not is_alive(int((tree.run.folder / "pid").read_text()))


@SHAPES
@pytest.mark.parametrize("place", ["@start", "@environment", "@set_up S", "@tear_down S", "@exit"])
def test_the_limit_covers_the_whole_process(tree: Tree, whole: bool, place: str) -> None:
    add(tree, {"S.A": (), place: "hang"}, whole)
    assert "timed_out" in tree("--timeout", "0.5").verdicts.values()


def test_the_limit_covers_all_tests_and_blames_none_for_the_others(tree: Tree) -> None:
    tree.add_whole({"@environment": "sleep 600", **passing("S", 999, "sleep 50")}, timeout=2)
    result = tree()
    assert result.verdicts.pop("whole") == "timed_out"
    assert set(result.verdicts.values()) <= {"passed", "cancelled", "timed_out"}
    assert len(ran(tree.run)) < 40


def test_a_hang_ends_its_entry(tree: Tree) -> None:
    tree.add_whole({"S.Hangs": "hang", **passing("T", 1198)})
    result = tree("--timeout", "3")
    assert (result.status, ran(tree.run)) == (1, ["S.Hangs"])
    assert "1198 later tests of the entry did not run" in result.stdout


@pytest.mark.parametrize("flag", ["--parallel_timeout=2s", "--parallel_rule=S.Hangs timeout=2s"])
def test_our_own_limits_are_for_each_test(tree: Tree, flag: str) -> None:
    tree.add_whole({"S.Hangs": "hang", "S.After": ()})
    assert tree(flag).verdicts == {"S.Hangs": "timed_out", "S.After": "passed"}


@pytest.mark.parametrize("variable", [
    "GTEST_FILTER=S.A", "TESTBRIDGE_TEST_ONLY=S.A", "GTEST_REPEAT=0", "GTEST_FAIL_FAST=1"])
@pytest.mark.parametrize("flags", [[], ["--parallel_isolation=worker"]])
def test_googletests_variables_are_for_the_entries(
    tree: Tree, variable: str, flags: list[str]
) -> None:
    tree.discover({"S.A": (), "S.B": "fail no"})
    tree.add("whole", [COMPOSED])
    tree.add("script", ["false"])
    tree.add("last", ["true"])
    name, value = variable.split("=")
    expected = tree.with_ctest(env={name: value})
    assert entry_results(tree(*flags, env={name: value})) == expected


def test_no_tests_counts_no_disabled_entry(tree: Tree) -> None:
    tree.add("off", ["true"], disabled="ON")
    tree.configure()
    assert subprocess.run(["ctest", "--no-tests=error"], cwd=tree.build).returncode != 0
    assert tree("--no-tests=error").status == 1


def test_arguments_input_and_the_temporary_folder_are_ctests(tree: Tree) -> None:
    check = "shell tr '\\0' ' ' </proc/$PPID/cmdline >seen; echo ${TEST_TMPDIR-none} $(cat) >>seen"
    write(tree.run, {"D.One": check})
    tree.add("t", [COMPOSED, "--gtest_filter=D.One", "DIR"])
    (tree.run.folder / "input").write_text("typed")
    with open(tree.run.folder / "input") as typed:
        tree(stdin=typed)
    assert (tree.run.folder / "seen").read_text() == (
        f"{COMPOSED} --gtest_filter=D.One DIR none typed\n")
    assert (tree.run.folder / "journal").read_text().count("begin @start") == 1


@pytest.mark.parametrize("on_terminal", [False, True])
def test_what_an_entry_starts_lives_until_the_run_ends(tree: Tree, on_terminal: bool) -> None:
    tree.add("up", shell("sleep 500 >/dev/null 2>&1 & echo $! >pid"))
    tree.add("use", shell('sleep 0.2; grep -q ") [RSD] " /proc/$(cat pid)/stat'))
    tree.configure()
    command = f"'{WRAPPER}' '{tree.build}'"
    words = ["script", "-qec", command, "/dev/null"] if on_terminal else ["sh", "-c", command]
    assert tree.run.start_command(words).wait().status == 0
    wait_until(lambda: not is_alive(int((tree.run.folder / "pid").read_text())), "it has ended")


def test_a_long_chain_leaves_no_zombies(tree: Tree) -> None:
    for index in range(60):
        tree.add(f"c{index}", ["true"], depends=f"c{index - 1}")
    tree.add("count", shell("cat /proc/$PPID/task/*/children >children"), depends="c59")
    tree("-j2")
    assert len((tree.run.folder / "children").read_text().split()) < 10


def test_our_filter_and_rules_reach_inside_an_entry(tree: Tree) -> None:
    tree.add_whole({"S.A": "set_state", "S.B": "need_state", "S.C": "fail no", "T.D": "fail no"})
    tree.add("script", ["false"])
    result = tree("--gtest_filter=S.*", "--parallel_rule=S.C skip")
    assert result.verdicts == {"S.A": "passed", "S.B": "passed", "S.C": "skipped"}
    assert (ran(tree.run), processes(tree)) == (["S.A", "S.B"], 1)


def test_an_inner_tests_lock_holds_for_its_entry(tree: Tree) -> None:
    write(tree.run, {"Db.A": "shell mkdir held && sleep 0.2 && rmdir held"})
    for name in "abc":
        tree.add(name, [COMPOSED])
    assert tree("-j3", "--parallel_rule=Db.* lock=db").status == 0


@pytest.mark.parametrize("change", ["limit", "second", "sharing", "crash"])
def test_rerun_failed_knows_an_entry_by_its_name(tree: Tree, change: str) -> None:
    tree.discover({"S.B": "fail no"})
    tree.add("good", ["true"])
    assert tree().status == 1
    if change == "limit":
        tree.lines.append("set_tests_properties(S.B PROPERTIES TIMEOUT 99)")
    elif change == "second":
        tree.discover({"S.A": ()})
    write(tree.run, {"S.A": (), "S.B": "abort" if change == "crash" else "fail no"})
    flags = ["--rerun-failed", *["--parallel_isolation=worker"] * (change == "sharing")]
    assert entry_results(tree(*flags)) == {"S.B": "failed"}
    write(tree.run, {"S.A": (), "S.B": ()})
    assert [len(tree(*flags).verdicts) for _ in range(2)] == [1, 0]


def test_rerun_failed_takes_no_order_from_an_entry_that_it_leaves_out(tree: Tree) -> None:
    tree.add("down", shell("true"), fixtures_cleanup="f")
    tree.add("other", shell("false"))
    tree.add("up", shell("false"), fixtures_setup="f")
    tree()
    result = tree("--rerun-failed")
    assert result.stdout.index("] other") < result.stdout.index("] up")


def test_history_of_the_first_release_still_tells_what_failed(tree: Tree, tmp_path: Path) -> None:
    tree.discover({"S.A": (), "S.B": "fail no"})
    tree.add("good", ["true"])
    tree.add("bad", ["false"])
    history = shutil.copy(ROOT / "tests/fixtures/release_0_1/tree_history.json", tmp_path)
    result = tree("--rerun-failed", f"--parallel_history={history}")
    assert entry_results(result) == {"S.B": "failed", "bad": "failed"}
    assert set(json.loads(Path(history).read_text())["binaries"]) == {"composed", "good", "bad"}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one CPU")
def test_a_slow_run_says_what_jobs_would_save(tree: Tree) -> None:
    for index in range(4):
        tree.add(f"c{index}", ["sleep", "2"])
    (hint,) = (line for line in tree().stdout.splitlines() if line.startswith("Hint: "))
    assert " with -j, " in hint and "isolation" not in hint


def test_a_program_that_is_only_given_a_test_binary_runs_once(tree: Tree) -> None:
    tree.add("copy", ["cp", COMPOSED, "copied"])
    assert tree().verdicts == {"copy": "passed"}


def test_the_lines_of_a_loud_entry_are_all_heard(tree: Tree) -> None:
    steps = passing("S", 8, "flood 1200")
    tree.add_whole(steps)
    assert tree().verdicts == all_are("passed", steps)
    assert Counter(ran(tree.run)) == dict.fromkeys(steps, 1)


@pytest.mark.parametrize("kind", ["test", "whole", "command"])
def test_a_rerun_command_works_when_pasted(tree: Tree, kind: str) -> None:
    check = 'echo "$A,${B-unset},$PWD" >seen && false'
    settings = {"environment": "A=it's $x", "environment_modification": "B=unset:"}
    if kind == "test":
        tree.discover({"S.A": f"shell {check}"}, "stock", (), **settings)
    elif kind == "whole":
        tree.add_whole({"S.A": f"shell {check}"}, main="stock", **settings)
    else:
        tree.add("c", shell(check), **settings)
    lines = tree(env={"B": "b"}).stdout.splitlines()
    (tree.run.folder / "seen").unlink()
    command = next(line for line in lines if "rerun: " in line).partition("rerun: ")[2]
    assert subprocess.run(["sh", "-c", command], cwd="/", env={"B": "b"}).returncode == 1
    assert (tree.run.folder / "seen").read_text() == f"it's $x,unset,{tree.run.folder}\n"
