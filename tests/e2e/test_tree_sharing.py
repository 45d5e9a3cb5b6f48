"""Entries of a build tree share processes where that is asked for, and a failure stands."""

import os
from collections import Counter

import pytest

from harness import Result, fixture_binary
from script import Script, all_are, bodies, outcomes, passing, ran, summary, write
from trees import Tree, entry_results, shell

MAINS = pytest.mark.parametrize("main", ["stock", "linked", "public_api"])
SHARE = "--parallel_isolation=worker"
POLLUTED: Script = {"S.Pollutes": "set_state", "S.Victim": "need_no_state", "S.Other": ()}
MEETING: Script = {"A.T": "await 1 begin B.T", "B.T": "await 1 begin A.T"}


def processes(tree: Tree) -> int:
    return len({visit.pid for visit in bodies(tree.run)})


def is_red(result: Result) -> bool:
    return result.status in (1, 3)


@MAINS
def test_discovered_tests_share_a_process(tree: Tree, main: str) -> None:
    tree.discover({**passing("S", 20), "S.DISABLED_Off": "fail no"}, main, labels="a;b")
    result = tree("-j1", SHARE)
    assert result.verdicts == all_are("passed", passing("S", 20))
    assert (processes(tree), len(ran(tree.run))) == (1, 20)
    assert (result.test("S.T3")["entry"], result.test("S.T3")["labels"]) == ("S.T3", ["a", "b"])
    assert entry_results(result)["S.Off"] == "disabled"


def test_a_rule_has_only_its_tests_share(tree: Tree) -> None:
    tree.discover({**passing("S", 4), **passing("T", 3)})
    result = tree("-j1", "--parallel_rule=S.* isolation=worker")
    assert (result.last_line, processes(tree)) == ("PASSED: 7 selected = 7 passed", 4)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one CPU")
@pytest.mark.parametrize("flags", [["-j2", SHARE], [SHARE]])
def test_a_whole_binary_is_spread_with_or_without_jobs(tree: Tree, flags: list[str]) -> None:
    tree.add_whole(MEETING)
    result = tree(*flags)
    assert result.verdicts == all_are("passed", MEETING)
    assert "[       OK ] whole: " in result.stdout


def test_our_main_has_asked_to_be_spread(tree: Tree) -> None:
    tree.add_whole(MEETING, "--parallel_jobs=2", "--parallel_run_timeout=99s", main="linked",
                   processors=2)
    assert tree("-j2").verdicts == all_are("passed", MEETING)
    assert tree("-j2", "--parallel_isolation=entry").verdicts == {"whole": "passed"}


def test_isolation_by_test_divides_a_whole_binary(tree: Tree) -> None:
    tree.add_whole(POLLUTED)
    assert tree("--parallel_isolation=test").verdicts == all_are("passed", POLLUTED)
    assert processes(tree) == 3


@MAINS
def test_a_failure_stands_and_points_to_a_diagnosis(tree: Tree, main: str) -> None:
    tree.discover(POLLUTED, main)
    for _ in range(2):
        result = tree("-j1", SHARE)
        assert (result.status, outcomes(result, "S.Victim")) == (1, ["failed"])
        assert Counter(ran(tree.run)) == dict.fromkeys(POLLUTED, 1)
        assert "--parallel_diagnose" in summary(result)
    diagnosis = tree("-j1", SHARE, "--parallel_diagnose").test("S.Victim")["diagnosis"]
    assert diagnosis["culprits"] == ["S.Pollutes"]


def test_a_test_that_would_skip_alone_has_failed(tree: Tree) -> None:
    tree.discover({"S.A": (), "S.B": ["first 1 fatal no", "skip alone"]})
    assert outcomes(tree("-j1", SHARE), "S.B") == ["failed"]


@pytest.mark.parametrize("place, step", [
    ("S.B", "first 1 fail no"), ("@environment_down", "first 1 abort"),
    ("@environment", "first 1 fatal no"), ("S.B", "exit_badly"), ("@set_up S", "abort")])
@pytest.mark.parametrize("whole", [False, True])
def test_what_goes_wrong_once_is_red(tree: Tree, place: str, step: str, whole: bool) -> None:
    (tree.add_whole if whole else tree.discover)({"S.A": (), "S.B": (), place: step})
    assert is_red(tree("-j1", SHARE))


def test_status_77_fails_an_entry_that_does_not_name_it(tree: Tree) -> None:
    tree.add_whole({"S.A": "skip no", "@return": "return 77_if_all_skipped"})
    assert entry_results(tree(SHARE)) == tree.with_ctest() == {"whole": "failed"}


@pytest.mark.parametrize("place", ["@environment", "@set_up S", "@tear_down S", "@exit"])
def test_a_limit_covers_each_phase(tree: Tree, place: str) -> None:
    tree.discover({**passing("S", 2), place: "in worker hang"})
    assert is_red(tree("-j1", SHARE, "--timeout", "0.5"))


@MAINS
def test_crashes_draw_on_no_cap(tree: Tree, main: str) -> None:
    tree.discover(passing("S", 8, "abort"), main)
    result = tree("-j2", SHARE, "--parallel_max_restarts=0")
    assert (result.status, set(result.verdicts.values())) == (1, {"crashed"})


def test_checks_at_exit_are_made_before_the_clean_up(tree: Tree) -> None:
    tree.add("up", ["touch", "served"], fixtures_setup="f")
    tree.discover({"S.A": "shell test -f served", "S.B": "first 1 abort"}, fixtures_required="f")
    tree.add("down", ["rm", "served"], fixtures_cleanup="f")
    result = tree("-j1", SHARE, "--parallel_reruns=1")
    assert (result.status, Counter(ran(tree.run))) == (0, {"S.A": 2, "S.B": 2})


@pytest.mark.parametrize("jobs", [[], ["-j1"]])
def test_one_at_a_time_only_neighbours_share(tree: Tree, jobs: list[str]) -> None:
    steps = {"S.A": (), "S.Writes": "write_file raw", "S.Reads": "shell test -f cooked"}
    tree.discover({"S.A": (), "S.Writes": ()})
    tree.add("convert", ["cp", "raw", "cooked"])
    tree.discover({"S.Reads": ()})
    write(tree.run, steps)
    assert (tree(*jobs, SHARE).status, ran(tree.run), processes(tree)) == (0, list(steps), 2)


@pytest.mark.parametrize("flags, order", [
    (["-j2"], {"fixtures_required": "f"}), (["-j1"], {}), ([], {})])
def test_a_binary_is_listed_when_its_turn_comes(
    tree: Tree, flags: list[str], order: dict[str, str]
) -> None:
    write(tree.run, {"From.Old": ()})
    tree.add("make", shell(r"printf 'From.New\tfail no\n' >>script"), fixtures_setup="f")
    tree.add("t", [fixture_binary("composed", "stock"), "--gtest_filter=From.*"], **order)
    assert tree(*flags, SHARE).verdicts == {
        "make": "passed", "From.Old": "passed", "From.New": "failed"}


def test_entries_behind_a_failed_set_up_are_not_listed(tree: Tree) -> None:
    tree.add("up", ["false"], fixtures_setup="f")
    tree.discover(passing("S", 2), fixtures_required="f")
    assert tree("-j2", SHARE).verdicts == {
        "up": "failed", "S.T0": "cancelled", "S.T1": "cancelled"}
    assert (tree.run.folder / "journal").read_text() == ""


def test_many_small_groups_do_not_each_list_their_binary(tree: Tree) -> None:
    steps = passing("S", 40)
    for index, test in enumerate(steps):
        tree.discover({test: ()}, environment=f"PAIR={index // 2}")
    write(tree.run, steps)
    assert tree("-j2", SHARE).verdicts == all_are("passed", steps)
    assert (tree.run.folder / "journal").read_text().count("begin @start") == 40


def test_a_launcher_is_kept(tree: Tree) -> None:
    tree.discover(passing("S", 3, 'shell test "$BY" = env'), launcher=["env", "BY=env"])
    assert tree("-j1", SHARE).verdicts == all_are("passed", passing("S", 3))
    assert processes(tree) == 1


def test_an_entry_that_wants_a_report_or_anothers_test_keeps_its_process(tree: Tree) -> None:
    write(tree.run, passing("S", 2))
    for name, flag in ("a", "filter=S.*"), ("b", "filter=S.T1"), ("c", "output=xml:c.xml"):
        tree.add(name, [fixture_binary("composed", "stock"), f"--gtest_{flag}"])
    tests = tree("-j1", SHARE).report["tests"]
    assert [(test["entry"], test["name"]) for test in tests] == [
        ("a", "S.T0"), ("a", "S.T1"), ("b", "S.T1"), ("c", "S.T0"), ("c", "S.T1")]
    assert (processes(tree), (tree.run.folder / "c.xml").exists()) == (3, True)


@pytest.mark.parametrize("flags", [[], [SHARE]])
def test_a_main_that_keeps_its_arguments_runs_its_suite_once(tree: Tree, flags: list[str]) -> None:
    write(tree.run, passing("S", 2))
    binary = fixture_binary("composed", "stock")
    tree.add("t", ["sh", "-c", 'exec "$0"', binary, "--gtest_filter=*"])
    assert (tree(*flags).status, ran(tree.run)) == (0, ["S.T0", "S.T1"])


def test_a_start_up_that_is_not_needed_has_its_entrys_limit_for_its_exit(tree: Tree) -> None:
    tree.add("other", ["true"])
    tree.add_whole({"@no_start": (), "S.A": (), "@exit": "hang"}, timeout=2)
    assert tree(SHARE, "-j2", "--gtest_filter=other").verdicts == {"other": "passed"}
