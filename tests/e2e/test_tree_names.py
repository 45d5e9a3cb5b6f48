"""What a tree's entries are called, and what its log says of them."""

import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

from harness import MERGE, Result, fixture_binary
from script import passing, visits, write
from trees import Tree, entry_results, shell

NAMES = ["c", "c-test", "c_test", "test", "-x", "Scenario: a-b [tag]", "a.b-c", "é*"]
SHARING = pytest.mark.parametrize(
    "flags", [[], ["--parallel_isolation=worker"]], ids=["entry", "shared"])


@pytest.fixture
def named(tree: Tree) -> Tree:
    for name in NAMES:
        tree.add(name, ["true"])
    return tree


def log(result: Result) -> list[str]:
    """The lines before the summary, without their times."""
    return re.sub(r" \(\d+ ms\)", "", result.stdout.rpartition("[==========]")[0]).splitlines()


def test_a_name_from_the_log_selects_that_entry_in_a_filter_and_in_a_rule(named: Tree) -> None:
    printed = [line.removeprefix("[       OK ] ") for line in log(named())]
    assert printed == NAMES
    for name in printed:
        assert list(named(f"--gtest_filter={name}").verdicts) == [name]
        result = named(f"--parallel_rule='{name}' skip")
        assert [each for each, verdict in result.verdicts.items() if verdict != "passed"] == [name]


@pytest.mark.parametrize("text, wanted", [
    ("c-test:Scenario: a-b [tag]:test", ["c-test", "test", "Scenario: a-b [tag]"]),
    ("c*-c-test", ["c", "c_test"]), ("-c-test:c:a.b-c:-x:S*:é*", ["c_test", "test"]),
    ("c-test:c-c", ["c-test"]), ("*test-test", ["c-test", "c_test"])])
def test_names_join_with_googletests_operators(named: Tree, text: str, wanted: list[str]) -> None:
    assert list(named(f"--gtest_filter={text}").verdicts) == wanted


@pytest.mark.parametrize("old", ["c?test.main", "c?test.*"])
def test_the_old_spelling_in_a_rule_draws_the_new_one(named: Tree, old: str) -> None:
    (warning,) = named(f"--parallel_rule={old} skip").report["warnings"]
    assert warning.endswith("matches no test; did you mean c-test?")


@SHARING
@pytest.mark.parametrize("main", ["stock", "linked"])
def test_an_entrys_name_stands_for_the_tests_inside(
    tree: Tree, flags: list[str], main: str
) -> None:
    write(tree.run, passing("S", 2))
    tree.add("unit-tests", [fixture_binary("composed", main)])
    tree.add("other", ["true"])
    assert list(tree("--gtest_filter=unit-tests", *flags).verdicts) == ["S.T0", "S.T1"]
    assert [visit for visit in visits(tree.run) if visit.place == "@environment"]
    assert list(tree("--gtest_filter=unit-tests-S.T0", *flags).verdicts) == ["S.T1"]
    assert list(tree("--gtest_filter=-unit-tests", *flags).verdicts) == ["other"]
    assert len(tree("--gtest_filter=-unit*", *flags).verdicts) == 3
    assert entry_results(tree("--parallel_rule=unit-tests skip", *flags)) == {
        "unit-tests": "skipped", "other": "passed"}


def test_a_report_with_the_old_spelling_merges_with_a_new_one(tree: Tree) -> None:
    tree.add("a.b-c", ["true"])
    tree.add("d", ["false"])
    old, new = (tree(env={"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": index}) for index in "01")
    (test,) = old.report["tests"]
    del test["whole_entry"]
    test |= {"name": "a.b-c.main", "suite": "a.b-c"}
    old.report_path.write_text(json.dumps(old.report))
    merged = tree.run.start_command(
        [MERGE, old.report_path, new.report_path, "--parallel_report=all.json"]).wait()
    assert merged.last_line == "FAILED: 2 selected = 1 passed + 1 failed"
    tests = json.loads((tree.run.folder / "all.json").read_text())["tests"]
    assert [(test["name"], test["whole_entry"]) for test in tests] == [("a.b-c", True), ("d", True)]


@SHARING
def test_a_case_is_called_the_same_whatever_else_runs(tree: Tree, flags: list[str]) -> None:
    tree.discover(passing("S", 2))
    tree.add("S", [fixture_binary("composed", "stock")])
    tree.add("c-test", ["true"])

    def cases(*selection: str) -> set[tuple[str, str]]:
        tree("--gtest_output=xml:run.xml", *flags, *selection)
        return {(case.attrib["classname"], case.attrib["name"])
                for case in ElementTree.parse(tree.run.folder / "run.xml").iter("testcase")}

    alone = [cases("-R", name) for name in ("T0", "T1", "^S$", "c-test")]
    assert alone == [{("composed.S", "T0")}, {("composed.S", "T1")},
                     {("S.S", "T0"), ("S.S", "T1")}, {("c-test", "c-test")}]
    assert cases() == set().union(*alone)


@SHARING
def test_a_green_log_has_a_line_an_entry(tree: Tree, flags: list[str]) -> None:
    tree.add("off", ["true"], disabled="ON")
    tree.add("c-test", shell("echo chatter"))
    tree.add("no", shell("exit 7"), skip_return_code=7)
    tree.add("whole", [fixture_binary("composed", "stock"), "--gtest_filter=W.*"])
    tree.discover({"D.A": "print chatter", "D.B": "skip no GPU"})
    write(tree.run, {"D.A": "print chatter", "D.B": "skip no GPU", "W.Skips": "skip",
                     "@environment": "print chatter", **passing("W", 40, "print chatter")})
    assert sorted(log(tree(*flags))) == sorted([
        "[ DISABLED ] off", "[       OK ] c-test",
        "[  SKIPPED ] no: the program exited with status 7, its SKIP_RETURN_CODE",
        "[       OK ] whole: 41 tests, 1 skipped", "[       OK ] D.A", "[  SKIPPED ] D.B: no GPU"])
    assert log(tree("--gtest_brief", *flags)) == []
    assert "chatter" in tree("--parallel_console=gtest", *flags).stdout


@SHARING
def test_only_a_failure_shows_its_output(tree: Tree, flags: list[str]) -> None:
    tree.add_whole({"S.A": "print chatter", "S.B": ["print clue", "fail no"]})
    tree.add("up", shell("echo cause; false"), fixtures_setup="f")
    tree.add("use", ["true"], fixtures_required="f")
    lines = log(tree(*flags))
    assert ["chatter" in lines, "clue" in lines, "cause" in lines] == [False, True, True]
    assert [line for line in lines if re.match(r"\[ +(FAILED|CANCELLED)", line)] == [
        "[  FAILED  ] S.B [whole]", "[  FAILED  ] whole: 2 tests, 1 failed", "[  FAILED  ] up",
        "[ CANCELLED] use: the fixture's set-up up did not pass"]


def test_each_round_of_an_entry_has_its_line(tree: Tree) -> None:
    tree.add_whole(passing("S", 2))
    assert log(tree("--repeat", "until-fail:2")) == ["[       OK ] whole: 2 tests"] * 2
