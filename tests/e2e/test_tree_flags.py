"""CTest's flags, variables and presets, the flags file, and trees that cannot be run."""

import json
import random
import subprocess
from typing import Any

import pytest

from harness import Result
from script import outcomes, passing, ran
from trees import Tree, entry_results, shell


@pytest.fixture
def small(tree: Tree) -> Tree:
    tree.add("up", ["true"], fixtures_setup="f")
    tree.add("a", shell("echo chatter"), labels="quick", fixtures_required="f")
    tree.add("b-slow", shell('test "$WHO" != preset'), labels="slow")
    tree.add("off", ["false"], disabled="ON")
    tree.discover(passing("S", 8))
    tree.configure()
    return tree


def assert_refused(result: Result, *phrases: str) -> None:
    assert (result.status, result.stdout) == (2, "")
    assert all(phrase in result.stderr for phrase in phrases), result


def test_the_tree_may_be_named_in_three_ways(small: Tree) -> None:
    results = [small(), small.command("--test-dir", small.build), small.command(cwd=small.build)]
    assert [len(result.verdicts) for result in results] == [11] * 3


@pytest.mark.parametrize("flags", [[], ["-L", "quick"], ["--exclude-regex", "^S", "-LE", "slow"]])
def test_show_only_prints_what_ctest_does(small: Tree, flags: list[str]) -> None:
    theirs = subprocess.check_output(["ctest", "-N", *flags], cwd=small.build, text=True)
    assert small.command(small.build, "-N", *flags).stdout == theirs


def test_regular_expressions_are_cmakes(tree: Tree) -> None:
    chance = random.Random(1)
    for name in {"".join(chance.choices("abd1-{}[^.\\", k=3)) + "z" for _ in range(150)}:
        tree.add(name.replace("[", "_"), ["true"])
    tree.configure()
    pieces = [*"abd1-{}.^$*+?|]z", "{1}", "(a|b)", "[a-d]", "[^a]", "[]a]", "[a-]", r"[\d]", r"\d",
              r"\.", "[[:alpha:]]", "(?", "(", "[d-a]"]
    compared = 0
    for _ in range(120):
        flags = ["-N", "-R", "(" + "".join(chance.choices(pieces, k=chance.randint(1, 4))) + ")"]
        theirs = subprocess.check_output(["ctest", *flags], cwd=tree.build, text=True)
        ours = tree.command(tree.build, *flags)
        if "RegularExpression::" not in theirs:
            assert ours.stdout == theirs, flags
            compared += 1
    assert compared > 50


def test_a_listing_names_the_entries(small: Tree) -> None:
    result = small.command(small.build, "--gtest_list_tests", "-R", "T1|slow")
    assert result.stdout == (
        "b-slow  # entry\nS.  # composed\n  T1  # entry S.T1\n")
    assert ran(small.run) == []


@pytest.mark.parametrize("flags, env, workers", [
    (["-j", "3"], {}, 3), (["--parallel", "3"], {"CTEST_PARALLEL_LEVEL": "5"}, 3),
    ([], {"CTEST_PARALLEL_LEVEL": "5"}, 5)])
def test_jobs(small: Tree, flags: list[str], env: dict[str, str], workers: int) -> None:
    assert small(*flags, env=env).report["workers"] == workers


def test_only_verbose_shows_what_passes(small: Tree) -> None:
    assert "chatter" not in small("--output-on-failure", "-j").stdout
    assert "chatter" in small("-V").stdout


def test_stop_on_failure(tree: Tree) -> None:
    tree.add("bad", ["false"])
    tree.add("later", ["true"])
    assert tree("-j1", "--stop-on-failure").verdicts == {
        "bad": "failed", "later": "cancelled"}


@pytest.mark.parametrize("mode, step, seen", [
    ("until-pass:3", "false", ["failed", "passed"]), ("after-timeout:3", "false", ["failed"]),
    ("after-timeout:3", "sleep 500", ["timed_out", "passed"])])
def test_repeat_after_a_failure(tree: Tree, mode: str, step: str, seen: list[str]) -> None:
    tree.add("c", shell(f"! mkdir once || {step}"), timeout=2)
    assert outcomes(tree("--repeat", mode), "c") == seen


def test_repeat_until_fail_never_overlaps_an_entry_with_itself(tree: Tree) -> None:
    tree.add("c", shell("mkdir busy && sleep 0.05 && rmdir busy"))
    tree.discover(passing("S", 2))
    assert tree("-j4", "--repeat", "until-fail:3").last_line == "PASSED: 9 selected = 9 passed"


def test_schedule_random_changes_the_order_of_entries(tree: Tree) -> None:
    for name in "abcdefgh":
        tree.add(name, shell(f"printf {name} >>order"))
    tree.add_whole({"S.A": "set_state", **passing("S", 9, "need_state")})
    result = tree("-j1", "--schedule-random", "--gtest_random_seed=1")
    order = (tree.run.folder / "order").read_text()
    assert order != "abcdefgh" == "".join(sorted(order))
    assert set(result.verdicts.values()) == {"passed"}


def test_rerun_failed_runs_whole_entries(tree: Tree) -> None:
    tree.add_whole({"S.A": (), "S.B": "fail no"})
    tree.add("good", ["true"])
    tree()
    assert list(tree("--rerun-failed").verdicts) == ["S.A", "S.B"]
    assert list(tree("--parallel_only_failed").verdicts) == ["S.B"]


def write_presets(tree: Tree, **fields: Any) -> None:
    (tree.source / "CMakePresets.json").write_text(json.dumps({
        "version": 4, "include": ["more.json"],
        "testPresets": [{"name": "dev", "inherits": "base", **fields}]}))
    (tree.source / "more.json").write_text(json.dumps({
        "version": 4,
        "configurePresets": [{"name": "build", "binaryDir": "${sourceParentDir}/the ${presetName}",
                              "environment": {"PART": "pre"}}],
        "testPresets": [{"name": "base", "hidden": True, "configurePreset": "build",
                         "environment": {"WHO": "$env{PART}set"},
                         "filter": {"exclude": {"name": "^S"}}, "execution": {"jobs": 3}}]}))


def test_a_preset_gives_the_tree_the_variables_and_the_flags(small: Tree) -> None:
    write_presets(small, filter={"include": {"label": "slow|quick"}})
    result = small.command("--preset", "dev", cwd=small.source)
    assert entry_results(result) == {"up": "passed", "a": "passed", "b-slow": "failed"}
    assert result.report["workers"] == 3
    assert "WHO=preset" in result.stdout.partition("rerun: ")[2]


def test_a_preset_that_cannot_be_used_is_refused(small: Tree) -> None:
    write_presets(small)
    assert_refused(small.command("--preset=base", cwd=small.source), 'no preset "base"', '"dev"')


def test_the_flags_file_is_read_first_and_explained(small: Tree) -> None:
    (small.source / "rules").write_text("* binary=b-* reruns=4\n")
    (small.source / "gtest_parallel.flags").write_bytes(
        b"# Ours\r\n--parallel_jobs=5\r\n\r\n--parallel_rules=rules\r\n"
        b"--parallel_rule='* label=quick lock=db'\r\n--gtest_filter=-S.*\r\n")
    assert small("-j2", "--gtest_filter=*").report["workers"] == 2
    assert small("--gtest_filter=*", "-E", "slow").report["warnings"] == []
    text = small.command(small.build, "--parallel_explain").stdout
    up, quick, slow, _ = text.split("  worst case")
    assert "lock: db, from gtest_parallel.flags:5" in quick and "lock" not in up + slow
    assert "reruns: 4, from " in slow and "reruns" not in up + quick
    assert 'CTest\'s FIXTURES_REQUIRED: ["f"]' in quick


def test_a_mistake_in_the_flags_file_has_its_line(small: Tree) -> None:
    (small.source / "gtest_parallel.flags").write_text("\n--parallel_job=2\n")
    assert_refused(small.command(small.build), "gtest_parallel.flags:2", "--parallel_jobs?")


@pytest.mark.parametrize("flags, phrase", [
    (["-T", "memcheck"], "-T memcheck: only CTest"), (["--test-load", "high"], "--test-load: "),
    (["--show-only=json"], "nor json-v1"), (["-R"], "-R: it needs a value"),
    (["-R", "("], "regular expressions"), (["--repeat", "3"], "until-fail:N"),
    (["--stop-time", "25:00"], "time of day"), (["-O", "/dev/null/log"], "--output-log: "),
    (["--timeout", "soon"], "--timeout"), (["--no-tests=maybe"], "neither error nor ignore")])
def test_a_bad_flag_is_named(small: Tree, flags: list[str], phrase: str) -> None:
    assert_refused(small.command(small.build, *flags), phrase)


@pytest.mark.parametrize("lines", [[], ["enable_testing()"]])
def test_a_tree_without_tests_says_so(tree: Tree, lines: list[str]) -> None:
    tree.lines = lines
    results = [tree("--output-junit", "x.xml", "--parallel_html=x.html"), tree("--no-tests=error"),
               tree(env={"CTEST_NO_TESTS_ACTION": "error"}), tree("--no-tests=ignore")]
    assert [(each.status, "no tests were found" in each.stdout) for each in results] == [
        (0, True), (1, True), (1, True), (0, False)]


def test_a_folder_that_is_no_tree_is_refused(tree: Tree) -> None:
    assert_refused(tree.command(tree.source), "the source is not a CMake build tree")


def test_a_missing_ctest_is_named(tree: Tree) -> None:
    (tree.source / "CTestTestfile.cmake").touch()
    assert_refused(tree.command(tree.source, env={"PATH": "/nowhere"}), "ctest is not on PATH")


def test_a_circle_is_refused(tree: Tree) -> None:
    tree.add("a", ["true"], depends="b")
    tree.add("b", ["true"], depends="a")
    tree.configure()
    assert_refused(tree.command(tree.build), "the entry a can never start")


def test_a_tree_of_several_configurations_needs_one(tree: Tree) -> None:
    tree.add("which", shell("test $<CONFIG> = Release"))
    tree.configure("-GNinja Multi-Config")
    for flags in [], ["-C", "Fast"]:
        assert_refused(tree.command(tree.build, *flags), "choose one with -C", "Release")
    assert [tree("-C", name).status for name in ("release", "Debug")] == [0, 1]
