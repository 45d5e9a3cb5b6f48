"""Entries of a build tree share processes, and that changes none of CTest's results."""

import subprocess
from collections import Counter

import pytest

from harness import fixture_binary
from script import Script, all_are, bodies, outcomes, passing, ran, write
from trees import Tree, entry_results, shell

MAINS = pytest.mark.parametrize("main", ["stock", "linked", "public_api"])
POLLUTED: Script = {"S.Pollutes": "set_state", "S.Victim": "need_no_state", "S.Other": ()}
CHAINED: Script = {"S.First": "set_state", **passing("S", 6, "sleep 30"), "S.Last": "need_state"}


def processes(tree: Tree) -> int:
    return len({visit.pid for visit in bodies(tree.run)})


@MAINS
def test_discovered_tests_share_a_process(tree: Tree, main: str) -> None:
    tree.discover({**passing("S", 20), "S.DISABLED_Off": "fail no"}, main, labels="a;b")
    result = tree("-j1")
    assert result.verdicts == all_are("passed", passing("S", 20))
    assert (processes(tree), len(ran(tree.run))) == (1, 20)
    assert (result.test("S.T3")["entry"], result.test("S.T3")["labels"]) == ("S.T3", ["a", "b"])
    assert entry_results(result)["S.Off"] == "disabled"


@MAINS
def test_isolation_gives_ctests_processes(tree: Tree, main: str) -> None:
    tree.discover({**POLLUTED, "S.Fails": "fail no", "S.Skips": "skip no"}, main)
    result = tree("--parallel_isolation=test")
    assert result.verdicts == {
        **all_are("passed", POLLUTED), "S.Fails": "failed", "S.Skips": "skipped"}
    assert processes(tree) == len(ran(tree.run)) == 5


def test_isolation_leaves_a_whole_binary_in_one_process(tree: Tree) -> None:
    tree.add_whole({**CHAINED, "T.Fails": "fail no"})
    result = tree("-j4", "--parallel_isolation=test")
    assert result.verdicts == {**all_are("passed", CHAINED), "T.Fails": "failed"}
    assert processes(tree) == 1


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_whole_binary_is_spread_over_workers(tree: Tree, main: str) -> None:
    steps = {"A.T": "await 1 begin B.T", "B.T": "await 1 begin A.T"}
    own = ["--parallel_jobs=2", "--parallel_run_timeout=99s"] * (main == "linked")
    tree.add_whole(steps, *own, main=main, **{"processors": 2} if own else {})
    result = tree("-j2")
    assert result.verdicts == all_are("passed", steps)
    assert "[       OK ] A.T [whole]" in result.stdout


@MAINS
def test_a_victim_of_sharing_is_flaky_once_and_then_runs_alone(tree: Tree, main: str) -> None:
    tree.discover(POLLUTED, main)
    result = tree("-j1")
    assert (result.status, result.verdicts["S.Victim"]) == (0, "flaky")
    assert "failed after other tests in its process" in result.test("S.Victim")["reason"]
    assert tree("-j1").verdicts == all_are("passed", POLLUTED)
    assert (processes(tree), len(ran(tree.run))) == (2, 3)


def test_a_real_failure_keeps_its_assertion(tree: Tree) -> None:
    tree.discover({"S.A": "fail one", "S.B": "fail two"})
    result = tree("-j1")
    assert outcomes(result, "S.B") == ["failed"]
    assert "two" in result.test("S.B")["attempts"][0]["failures"][0]["message"]
    assert Counter(ran(tree.run)) == {"S.A": 1, "S.B": 2}


def test_a_test_that_needs_its_binarys_others_keeps_it_whole(tree: Tree) -> None:
    tree.add_whole({**CHAINED, "T.Fails": "fail no"})
    expected = {**all_are("passed", CHAINED), "T.Fails": "failed"}
    assert tree("-j4").verdicts == {**expected, "S.Last": "flaky"}
    assert tree("-j4").verdicts == expected
    assert processes(tree) == 1


@pytest.mark.parametrize("place, step", [
    ("S.B", "first 1 fail no"), ("@environment_down", "first 1 abort"),
    ("@environment", "first 1 fatal no")])
def test_a_trial_is_no_second_chance(tree: Tree, place: str, step: str) -> None:
    tree.add_whole({"S.A": (), "S.B": (), place: step})
    assert tree("-j1").status in (1, 3)


def test_status_77_fails_an_entry_that_does_not_name_it(tree: Tree) -> None:
    tree.add_whole({"S.A": "skip no", "@return": "return 77_if_all_skipped"})
    assert entry_results(tree()) == tree.with_ctest() == {"whole": "failed"}


def test_a_start_that_fails_once_isolates_no_entry(tree: Tree) -> None:
    tree.discover({**passing("S", 3), "@environment": "first 1 abort"})
    assert [(tree("-j1").status, processes(tree)) for _ in range(2)] == [(0, 3), (0, 1)]


def test_the_lines_of_a_loud_entry_may_be_cut(tree: Tree) -> None:
    steps = passing("S", 8, "flood 400")
    tree.add_whole(steps)
    assert tree("--parallel_isolation=test").verdicts == all_are("passed", steps)


def test_a_main_that_forgives_a_failure_passes_as_under_ctest(tree: Tree) -> None:
    tree.add_whole({"S.A": (), "S.B": "fail no", "@return": "return 0"})
    assert tree.with_ctest() == {"whole": "passed"}
    assert tree("-j1").verdicts == {"S.A": "passed", "S.B": "xfailed"}


@MAINS
def test_a_bad_exit_is_narrowed_to_its_entry(tree: Tree, main: str) -> None:
    steps = {**passing("S", 16), "S.T5": "exit_badly"}
    tree.discover(steps, main)
    expected = {**all_are("passed", steps), "S.T5": "failed"}
    result = tree("-j1")
    assert (result.status, result.verdicts, result.report["errors"]) == (1, expected, [])
    assert processes(tree) <= 10
    assert "S.T5: the test passes, but a process that runs only it" in result.stdout
    assert tree("-j1").verdicts == expected
    assert processes(tree) == 2


def test_a_crash_hides_no_bad_exit(tree: Tree) -> None:
    tree.discover({"S.A": "exit_badly", "S.B": (), "S.C": "abort"})
    assert tree("-j1").verdicts == {"S.A": "failed", "S.B": "passed", "S.C": "crashed"}


@MAINS
@pytest.mark.parametrize("place", ["@set_up T", "@tear_down T", "@environment_down"])
def test_an_error_outside_tests_is_judged_as_under_ctest(
    tree: Tree, main: str, place: str
) -> None:
    steps = {"S.A": "set_state", "T.A": (), "T.B": (), place: "need_no_state"}
    tree.discover(steps, main)
    result = tree("-j1")
    assert entry_results(result) == tree.with_ctest()
    assert "were tried again, as CTest runs them" in result.report["warnings"][0]
    assert tree("-j1", "--parallel_fail_on_flaky", "--parallel_history=off").status == 1


@MAINS
@pytest.mark.parametrize("place", ["@environment", "@set_up S"])
@pytest.mark.parametrize("step", ["abort", "fatal no", "hang"])
def test_a_set_up_that_goes_wrong_fails_its_entries(
    tree: Tree, main: str, place: str, step: str
) -> None:
    tree.discover({**passing("S", 2), place: step}, main, timeout=1 if step == "hang" else 99)
    result = tree("-j2")
    assert (result.status, entry_results(result)) == (1, all_are("failed", passing("S", 2)))


@MAINS
def test_crashes_draw_on_no_cap(tree: Tree, main: str) -> None:
    tree.discover(passing("S", 8, "abort"), main)
    for index in range(8):
        tree.add(f"c{index}", shell("kill -SEGV $$"))
    result = tree("-j2", "--parallel_max_restarts=0")
    assert (result.status, set(result.verdicts.values())) == (1, {"crashed"})


def test_a_timeout_holds_for_a_whole_binarys_tests_together(tree: Tree) -> None:
    tree.add_whole(passing("S", 6, "sleep 300"), timeout=1)
    assert entry_results(tree("-j3")) == {"whole": "failed"}


def test_a_launcher_is_kept(tree: Tree) -> None:
    tree.discover(passing("S", 3, 'shell test "$BY" = env'), launcher=["env", "BY=env"])
    assert tree("-j1").verdicts == all_are("passed", passing("S", 3))
    assert processes(tree) == 1


def test_a_program_that_is_only_given_a_test_binary_runs_once(tree: Tree) -> None:
    tree.add("copy", ["cp", fixture_binary("composed", "stock"), "copied"])
    assert tree().verdicts == {"copy.main": "passed"}


def test_an_entry_that_wants_a_report_or_anothers_test_is_a_command(tree: Tree) -> None:
    write(tree.run, passing("S", 2))
    for name, flag in ("a", "filter=S.*"), ("b", "filter=S.T1"), ("c", "output=xml:c.xml"):
        tree.add(name, [fixture_binary("composed", "stock"), f"--gtest_{flag}"])
    assert list(tree().verdicts) == ["S.T0", "S.T1", "b.main", "c.main"]
    assert (tree.run.folder / "c.xml").exists()


@pytest.mark.parametrize("kind", ["test", "command"])
def test_a_rerun_command_works_when_pasted(tree: Tree, kind: str) -> None:
    check = 'echo "$A,${B-unset},$PWD" >seen && false'
    settings = {"environment": "A=it's $x", "environment_modification": "B=unset:"}
    if kind == "test":
        tree.discover({"S.A": f"shell {check}"}, "stock", (), **settings)
    else:
        tree.add("c", shell(check), **settings)
    lines = tree(env={"B": "b"}).stdout.splitlines()
    (tree.run.folder / "seen").unlink()
    command = next(line for line in lines if "rerun: " in line).partition("rerun: ")[2]
    assert subprocess.run(["sh", "-c", command], cwd="/", env={"B": "b"}).returncode == 1
    assert (tree.run.folder / "seen").read_text() == f"it's $x,unset,{tree.run.folder}\n"
