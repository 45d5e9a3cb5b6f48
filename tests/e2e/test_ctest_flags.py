"""CTest's flags and properties that select, place and pace entries, beside CTest itself."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pytest

from harness import WRAPPER, fixture_binary
from script import passing, wait_until, write
from test_tree_oracle import programs  # noqa: F401
from trees import Tree, entry_results, shell


@pytest.fixture
def version(programs: str, monkeypatch: pytest.MonkeyPatch) -> tuple[int, ...]:  # noqa: F811
    """Puts each CMake first in PATH."""
    monkeypatch.setenv("PATH", programs)
    number = subprocess.check_output(["ctest", "--version"], text=True).split()[2]
    return tuple(int(part) for part in number.split(".")[:2])


@pytest.fixture
def small(tree: Tree) -> Tree:
    tree.add("up", ["true"], fixtures_setup="db")
    tree.add("#1 odd-name ", ["true"], labels="quick", fixtures_required="db")
    tree.add("b-slow", ["true"], labels="slow", fixtures_required="db;net")
    tree.add("c", ["true"], labels="quick;slow")
    tree.add("plug", ["true"], fixtures_setup="net")
    tree.add("down", ["true"], fixtures_cleanup="db")
    return tree


# Each flag that we take, with a value for it.
TAKEN = {
    **dict.fromkeys(
        "--progress -V --verbose -VV --extra-verbose --debug --output-on-failure -F -Q --quiet "
        "--stop-on-failure -N --show-only -U --union --rerun-failed --no-label-summary "
        "--no-subproject-summary --force-new-ctest-process --schedule-random --http1.0 "
        "--no-compress-output --print-labels --list-presets --".split(), ""),
    **dict.fromkeys(
        "-C --build-config -L --label-regex -R --tests-regex -E --exclude-regex -LE "
        "--label-exclude -FA --fixture-exclude-any -FS --fixture-exclude-setup -FC "
        "--fixture-exclude-cleanup --group -O --output-log --output-junit --http-header".split(),
        "x"),
    **dict.fromkeys(
        "--test-output-size-passed --test-output-size-failed -j --parallel -I --tests-information "
        "--repeat-until-fail --max-width --interactive-debug-mode --test-timeout "
        "--schedule-random-seed".split(), "1"),
    **dict.fromkeys(["--tests-from-file", "--exclude-from-file"], "/dev/null"),
    **dict.fromkeys(["--test-dir", "--build-dir"], "."),
    **dict.fromkeys(["-D", "--dashboard"], "ExperimentalTest"),
    **dict.fromkeys(["-T", "--test-action"], "Test"),
    **dict.fromkeys(["-M", "--test-model"], "Experimental -T test"),
    "--preset": "p", "--presets-file": "CMakePresets.json", "--test-output-truncation": "head",
    "--repeat": "until-pass:2", "--resource-spec-file": "slots.json", "--test-load": "9999",
    "--overwrite": "Site=x", "--timeout": "500", "--no-tests": "ignore",
    "--stop-time": time.strftime("%H:%M", time.localtime(time.time() - 600)),
    "-h": "", "--help": "", "--version": "",
}
LEFT_TO_CTEST = (
    r"-S|-SP|--script.*|-A|--add-notes|--build-.*|--test-command|--source-dir|--tomorrow-tag|"
    r"--extra-submit|--submit-index|--collect-instrumentation|-H|-help|-usage|-version|--help-.*")


def test_each_flag_in_ctests_help_is_taken_or_left_to_it(
    tree: Tree, version: tuple[int, ...]
) -> None:
    tree.add("a", ["true"])
    tree.configure()
    (tree.build / "slots.json").write_text('{"version": {"major": 1, "minor": 0}, "local": [{}]}')
    (tree.build / "CMakePresets.json").write_text(json.dumps({
        "version": 3, "configurePresets": [{"name": "c", "binaryDir": "."}],
        "testPresets": [{"name": "p", "configurePreset": "c"}]}))
    text = subprocess.check_output(["ctest", "--help"], text=True)
    headings = [line.partition("= ")[0] for line in text.splitlines() if line.startswith("  -")]
    flags = set(re.findall(r"(?:^  |, ?)(-[\w.-]*)", "\n".join(headings), re.MULTILINE))
    assert len(flags) > 100
    for flag in sorted(flags):
        result = tree.command(flag, *TAKEN.get(flag, "x").split(), cwd=tree.build)
        if flag in TAKEN:
            assert (result.status, result.stderr) == (0, ""), flag
        else:
            assert re.fullmatch(LEFT_TO_CTEST, flag), f"nobody has decided on {flag}"
            assert result.status == 2 and "only CTest itself" in result.stderr, flag


@pytest.mark.parametrize("line", [
    "-I 2,3", "-I ,,2", "-I 0,0,0,4,2 -FA db", "-I 2,2 -L slow", "-I 4,4 -R odd -U ON", "-I nums",
    "-I 2,2 -E up", "-R slow -FS db", "-R slow -FC d -FS net", r"-R \-slow", "-L quick -LE slow"])
def test_a_selection_is_ctests(small: Tree, version: tuple[int, ...], line: str) -> None:
    small.configure()
    (small.build / "nums").write_text("3,4\n")
    flags = line.split()
    assert entry_results(small(*flags)) == small.with_ctest(*flags)
    for view in "-N", "--print-labels", "--show-only=json-v1":
        theirs = subprocess.check_output(["ctest", view, *flags], cwd=small.build, text=True)
        assert small.command(small.build, view, *flags).stdout.rstrip() == theirs.rstrip()


def test_union_needs_no_value_and_a_pattern_may_start_with_a_dash(
    small: Tree, version: tuple[int, ...]
) -> None:
    assert set(entry_results(small("-U", "-R", "-slow", "-I", "4,4", "-FA", "."))) == {
        "b-slow", "c"}


@pytest.mark.parametrize("text", [
    b"#1 odd-name \nc\n", b"#1 odd-name \r\n\r\nc", b"#1 odd-name \rc\r",
    b"\xef\xbb\xbf#1 odd-name \n# why\n  c\t\n"])
def test_files_name_entries(small: Tree, version: tuple[int, ...], text: bytes) -> None:
    small.configure()
    (small.build / "names").write_bytes(text)
    (small.build / "clean").write_text("#1 odd-name \nc\n")
    for flag, chosen in (("--tests-from-file", {"up", "#1 odd-name ", "c", "down"}),
                         ("--exclude-from-file", {"up", "b-slow", "plug", "down"})):
        result = small(flag, "names")
        assert (set(entry_results(result)), result.report["warnings"]) == (chosen, [])
        assert version < (3, 29) or set(small.with_ctest(flag, "clean")) == chosen


def test_a_list_that_cannot_be_followed_is_named(small: Tree) -> None:
    small.configure()
    names = small.build / "names"
    names.write_text("c\nb-slo\n")
    assert small("--tests-from-file", names).report["warnings"] == [
        f'--tests-from-file: no entry is named "b-slo", at {names}:2']
    names.write_text("c\n", encoding="utf-16")
    for file, cause in (names, "UTF-16"), ("absent", "No such file"):
        result = small.command(small.build, "--tests-from-file", file)
        assert result.status == 2 and cause in result.stderr


def test_a_tree_that_changes_between_two_questions_is_refused(tree: Tree) -> None:
    tree.configure()
    (tree.build / "CTestTestfile.cmake").write_text(
        'if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/seen")\nadd_test(new true)\nendif()\n'
        'add_test(old false)\nfile(TOUCH "${CMAKE_CURRENT_LIST_DIR}/seen")\n')
    result = tree.command(tree.build, "-R", "old")
    assert result.status == 2 and "changed while CTest was being asked" in result.stderr


def test_a_pattern_that_is_too_long_for_ctest_is_refused(small: Tree) -> None:
    small.configure()
    result = small.command(small.build, "-R", "|".join(["^c$"] * 10000))
    assert result.status == 2 and "cannot use" in result.stderr


@pytest.mark.parametrize("fields", [
    {"filter": {"include": {"index": {"start": 3, "end": 3, "specificTests": [4]}}}},
    {"filter": {"include": {"index": {"start": 4, "end": 4}, "name": "odd", "useUnion": True}}},
    {"filter": {"include": {"name": "slow"}, "exclude": {"fixtures": {"setup": "db"}}}},
    {"overwriteConfigurationFile": ["TimeOut=1"], "execution": {"enableFailover": True},
     "filter": {"include": {"name": "hang"}}},
    {"execution": {"interactiveDebugging": False}, "filter": {"include": {"name": "mode"}}}])
def test_a_preset_means_what_it_does_to_ctest(
    small: Tree, version: tuple[int, ...], fields: dict[str, Any]
) -> None:
    small.add("hang", ["sleep", "500"])
    small.add("mode", shell('test "$DART_TEST_FROM_DART$CTEST_INTERACTIVE_DEBUG_MODE" = 1 -a -n '
                            '"$DASHBOARD_TEST_FROM_CTEST"'))
    (small.source / "CMakePresets.json").write_text(json.dumps({
        "version": 3, "configurePresets": [{"name": "c", "binaryDir": str(small.build)}],
        "testPresets": [{"name": "p", "configurePreset": "c", **fields}]}))
    theirs = small.with_ctest("--preset=p", cwd=small.source)
    assert theirs and entry_results(small.command("--preset=p", cwd=small.source)) == theirs
    assert small.command("--list-presets", cwd=small.source).stdout == subprocess.check_output(
        ["ctest", "--list-presets"], cwd=small.source, text=True)


def test_a_presets_file_and_its_arguments(tree: Tree, version: tuple[int, ...]) -> None:
    if version < (4, 4):
        pytest.skip("this CMake lacks the feature")
    tree.add("a", shell('test "$0" != p -a "$1|$2" = "|typed"'))
    tree.configure()
    (tree.source / "other.json").write_text(json.dumps({
        "version": 12, "configurePresets": [{"name": "c", "binaryDir": str(tree.build)}],
        "testPresets": [{"name": "p", "configurePreset": "c",
                         "execution": {"testPassthroughArguments": ["${presetName}", ""]}}]}))
    flags = "--presets-file", "other.json", "--preset=p", "--", "typed"
    assert tree.with_ctest(*flags, cwd=tree.source) == {"a": "passed"}
    assert entry_results(tree.command(*flags, cwd=tree.source)) == {"a": "passed"}


def test_show_only_knows_what_failed(tree: Tree) -> None:
    tree.add("good", ["true"])
    tree.add("bad", ["false"])
    tree()
    assert tree.command(tree.build, "-N", "--rerun-failed").stdout.endswith(
        "build\n  Test #2: bad\n\nTotal Tests: 1\n")


def test_the_log_has_what_quiet_keeps_from_the_console(tree: Tree) -> None:
    tree.add("bad", shell("echo the reason; false"))
    log = tree.run.folder / "logs/run.log"
    loud = tree("-O", "logs/run.log")
    assert log.read_text() == loud.stdout
    quiet = tree.command(tree.build, "-Q", "--output-log", log)
    assert (quiet.status, quiet.stdout, quiet.stderr) == (1, "", "")
    assert log.read_text().count("FAILED: 1 selected") == 1 and "the reason" in log.read_text()


def test_a_seed_gives_the_same_order_again(tree: Tree) -> None:
    for name in "abcdefgh":
        tree.add(name, shell(f"printf {name} >>order"))
    for seed in "0", "0", "4000000000":
        tree("--schedule-random", "--schedule-random-seed", seed)
    first, second, third = re.findall(".{8}", (tree.run.folder / "order").read_text())
    assert first == second != third


def test_the_run_stops_at_the_stop_time_of_its_zone(tree: Tree) -> None:
    tree.add("hang", ["sleep", "500"])
    tree.add("later", ["true"])
    tree.configure()
    # Were we to start after that time, the run would have until tomorrow.
    when = time.strftime("%H:%M:%S", time.gmtime(time.time() + 3 * 3600 + 8))
    result = tree("--stop-time", when, "--parallel_timeout_scale=100", env={"TZ": "Etc/GMT-3"})
    assert set(result.verdicts.values()) == {"cancelled"}


def test_nothing_starts_above_the_test_load(tree: Tree) -> None:
    tree.add("a", ["true"])
    assert tree("--test-load", "9999").status == 0
    if os.getloadavg()[0] < 0.1:
        pytest.skip("the machine is idle")
    assert set(tree("--test-load", "1", "--parallel_run_timeout=1.5s").verdicts.values()) == {
        "cancelled"}


def test_failover_leaves_out_what_an_interrupted_run_has_passed(tree: Tree) -> None:
    tree.add("good", ["true"])
    tree.add("bad", ["false"])
    tree.add("hang", shell("! mkdir once || sleep 500"))
    tree.configure()
    running = tree.run.start_command([WRAPPER, tree.build, "-F"])
    wait_until((tree.run.folder / "once").exists, "the last entry")
    running.process.terminate()
    running.wait()
    assert entry_results(tree("-F")) == {"bad": "failed", "hang": "passed"}
    assert len(entry_results(tree("-F"))) == 3


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
                    reason="it takes two CPUs of Linux")
def test_entries_with_affinity_get_cpus_of_their_own(tree: Tree) -> None:
    def cpus(name: str) -> set[int]:
        return set(json.loads((tree.run.folder / name).read_text()))

    tell = f"{sys.executable} -c 'import os; print([*os.sched_getaffinity(0)])'"
    for name, other in "ab", "ba":
        tree.add(name, shell(f"{tell} >{name}; until test -s {other}; do sleep 0.01; done"),
                 processor_affinity="ON")
    tree.add("wide", shell(f"{tell} >wide"), processor_affinity="ON", processors=2, depends="a;b")
    tree.add("free", shell(f"{tell} >free"), depends="wide")
    assert tree("-j2").status == 0
    assert len(cpus("a")) == len(cpus("b")) == 1 and cpus("a") != cpus("b")
    assert (len(cpus("wide")), cpus("free")) == (2, os.sched_getaffinity(0))
    # CTest is no oracle here: it ignores the property when it is built on the system's libuv.
    tree("-R", "wide")
    assert len(cpus("wide")) == 1


@pytest.fixture
def generated(tree: Tree, version: tuple[int, ...]) -> Path:
    """The file that the tree's first entry copies to the one that it is to write."""
    if version < (3, 28):
        pytest.skip("this CMake lacks the feature")
    tree.add("find", shell("cp model.json slots.json"), fixtures_setup="slots",
             generated_resource_spec_file=tree.run.folder / "slots.json")
    model = tree.run.folder / "model.json"
    model.write_text(json.dumps({"version": {"major": 1, "minor": 0},
                                 "local": [{"gpus": [{"id": "seven", "slots": 2}]}]}))
    return model


@pytest.mark.parametrize("flags", [[], ["-j3"], ["-j3", "--parallel_isolation=worker"]])
def test_an_entry_generates_the_resources(tree: Tree, generated: Path, flags: list[str]) -> None:
    alone = 'test "$CTEST_RESOURCE_GROUP_0_GPUS" = id:seven,slots:2 && mkdir busy && rmdir busy'
    for name in "ab":
        tree.add(name, shell(alone), resource_groups="gpus:2", fixtures_required="slots")
    write(tree.run, passing("S", 2, "shell " + alone))
    tree.add("whole", [fixture_binary("composed", "stock")], resource_groups="gpus:2",
             fixtures_required="slots")
    tree.add("greedy", ["true"], resource_groups="gpus:3", fixtures_required="slots")
    result = tree(*flags)
    assert entry_results(result) == tree.with_ctest() == {
        **dict.fromkeys(["find", "a", "b", "whole"], "passed"), "greedy": "failed"}
    assert "the resource file has gpus with 2 slots" in result.stdout
    generated.write_text("{}")
    result = tree(*flags)
    assert entry_results(result) == tree.with_ctest()
    assert "its GENERATED_RESOURCE_SPEC_FILE cannot be used" in result.stdout


def test_a_user_of_generated_resources_must_require_them(tree: Tree, generated: Path) -> None:
    tree.add("early", ["true"], resource_groups="gpus:1")
    assert tree.with_ctest() == {}
    result = tree.command(tree.build)
    assert result.status == 2 and "must require its fixture slots" in result.stderr
