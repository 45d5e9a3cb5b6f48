"""How a build tree is read: its entries, custom commands and presets, beside CTest."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any, Callable, Optional

import pytest

from harness import BUILD, ROOT, WRAPPER, Argument, fixture_binary
from script import is_alive, passing, wait_until, write
from trees import Tree, entry_results, shell

PACKAGES = {"newest": "cmake", "last_of_3": "cmake=3.31"}


@pytest.fixture(autouse=True, params=[
    "system", *(pytest.param(name, marks=pytest.mark.long) for name in PACKAGES)])
def version(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> tuple[int, ...]:
    """Puts a CMake first in PATH."""
    if request.param != "system":
        prefix = BUILD / f"{request.param}_cmake"
        with open(f"{prefix}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run([ROOT / ".ci/conda.sh", prefix, PACKAGES[request.param]], check=True)
        monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    number = subprocess.check_output(["ctest", "--version"], text=True).split()[2]
    return tuple(int(part) for part in number.split(".")[:2])


def need(version: tuple[int, ...], *least: int) -> None:
    if version < least:
        pytest.skip("this CMake lacks the feature")


def put(path: Path, text: str) -> Path:
    """A lone surrogate in the text stands for a byte that is not UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)
    return path


def by_hand(tree: Tree, text: str) -> None:
    """The tree's test file, as CTest reads it."""
    tree.configure()
    put(tree.build / "CTestTestfile.cmake", text)


def agreed(tree: Tree, *flags: str) -> dict[str, str]:
    """Each entry's result, which must be CTest's."""
    ours = entry_results(tree(*flags))
    assert ours == tree.with_ctest(*flags)
    return ours


def ctest(tree: Tree, *flags: Argument, **options: Any) -> int:
    return tree.run.start_command(["ctest", *flags], **{"cwd": tree.build, **options}).wait().status


def under_testing(tree: Tree) -> Path:
    by_hand(tree, "subdirs(Testing)")
    return tree.build / "Testing/CTestTestfile.cmake"


def outside_the_tree(tree: Tree) -> Path:
    by_hand(tree, f'subdirs("{tree.run.folder}/outside")')
    return tree.run.folder / "outside/CTestTestfile.cmake"


def in_a_nested_include(tree: Tree) -> Path:
    by_hand(tree, f'include("{tree.build}/first.cmake")')
    put(tree.build / "first.cmake", f'include("{tree.source}/second.txt")')
    return tree.source / "second.txt"


@pytest.mark.parametrize("place", [under_testing, outside_the_tree, in_a_nested_include])
def test_a_new_entry_runs_wherever_it_is_added(tree: Tree, place: Callable[[Tree], Path]) -> None:
    file = put(place(tree), "add_test(old true)\n")
    assert agreed(tree) == {"old": "passed"}
    put(file, "add_test(old true)\nadd_test(new false)\n")
    assert agreed(tree) == {"old": "passed", "new": "failed"}


def test_discovery_that_found_nothing_is_done_again(tree: Tree) -> None:
    binary = Path(shutil.copy(fixture_binary("composed", "stock"), tree.run.folder))
    tree.lines += [
        "include(GoogleTest)", "add_executable(t IMPORTED)",
        f'set_target_properties(t PROPERTIES IMPORTED_LOCATION "{binary}")',
        "gtest_discover_tests(t DISCOVERY_MODE PRE_TEST TEST_FILTER New.* DISCOVERY_TIMEOUT 300"
        f' WORKING_DIRECTORY "{tree.run.folder}")']
    write(tree.run, passing("Old", 1))
    assert entry_results(tree()) == {}
    write(tree.run, {"New.Fails": "fail"})
    binary.touch()
    assert agreed(tree) == {"New.Fails": "failed"}


def test_ctests_own_discovery_is_done_on_every_run(tree: Tree, version: tuple[int, ...]) -> None:
    need(version, 4, 4)
    put(tree.source / "t", '#!/bin/sh\n[ "$1" = list ] && exec cat names\n[ "$1" = old ]\n')
    by_hand(tree, f'discover_tests(COMMAND "{tree.source}/t" DISCOVERY_ARGS list'
                  r' DISCOVERY_MATCH ".+" TEST_NAME [[\0]] TEST_ARGS [[\0]])')
    put(tree.build / "names", "old\n")
    assert agreed(tree) == {"old": "passed"}
    put(tree.build / "names", "old\nnew\n")
    assert agreed(tree) == {"old": "passed", "new": "failed"}


@pytest.mark.parametrize("name", ["CTestCustom.cmake", "CTestCustom.ctest"])
def test_the_ignore_list_holds_while_it_names_an_entry(tree: Tree, name: str) -> None:
    by_hand(tree, 'add_test(a true)\nadd_test("b c" false)')
    put(tree.build / name, "include(list.cmake)")
    put(tree.build / "list.cmake", 'set(CTEST_CUSTOM_TESTS_IGNORE x "b c")')
    assert agreed(tree) == {"a": "passed"}
    put(tree.build / "list.cmake", "set(CTEST_CUSTOM_TESTS_IGNORE x)")
    assert agreed(tree) == {"a": "passed", "b c": "failed"}


def test_a_trees_scripts_run_as_under_ctest(tree: Tree) -> None:
    put(tree.build / "relative.cmake", "add_test(included true)")
    by_hand(tree, r"""
        include(relative.cmake)
        execute_process(COMMAND ls relative.cmake OUTPUT_VARIABLE seen)
        add_test(in_the_tree test -n "${seen}")
        add_test(words sh -c [[test "$#:$1:$2:$3:$4" = '4::a;b:[:${c}\']] sh "" "a;b" [ [[${c}\]])
        add_test(unavailable NOT_AVAILABLE)
        function(add_test name)
          _add_test(own_${name} false)
        endfunction()
        add_test(entry)
        execute_process(COMMAND printf "no end of line")""")
    assert agreed(tree) == {"included": "passed", "in_the_tree": "passed", "words": "passed",
                            "unavailable": "failed", "own_entry": "failed"}


def files_of(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pid_in(path: Path) -> int:
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"), f"{path} is written")
    return int(path.read_text())


def test_runs_at_once_leave_the_tree_as_it_was(tree: Tree) -> None:
    tree.add("a", ["true"])
    tree.with_ctest()
    before = files_of(tree.build)
    runs = [tree.run.start_command([WRAPPER, tree.build]) for _ in range(4)]
    assert [each.wait().status for each in runs] == [0] * 4
    assert files_of(tree.build) == before and list(tree.run.temp.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("file, text", [
    ("CTestTestfile.cmake", "execute_process(COMMAND ../hang)"),
    ("CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST ../hang)")], ids=["asking", "pre_test"])
def test_a_signal_before_the_tests_leaves_nothing(
    tree: Tree, file: str, text: str, number: int
) -> None:
    tree.add("a", ["true"])
    tree.with_ctest()
    put(tree.run.folder / "hang", "#!/bin/sh\nsh -c 'echo $$ >../pid; exec sleep 500'; true")
    put(tree.build / file, text)
    before = files_of(tree.build)
    running = tree.run.start_command([WRAPPER, tree.build])
    pid = pid_in(tree.run.folder / "pid")
    running.process.send_signal(number)
    assert running.wait().status == -number
    wait_until(lambda: not is_alive(pid) and not list(tree.run.temp.iterdir()), "all is gone")
    assert files_of(tree.build) == before


@pytest.mark.parametrize("daemon", ["setsid", "setsid env -i"])
def test_sigkill_ends_a_fixtures_daemon(tree: Tree, daemon: str) -> None:
    tree.add("up", shell(f"{daemon} sh -c 'echo $$ >daemon; exec sleep 500' >/dev/null 2>&1 &"
                         " until test -s daemon; do sleep 0.01; done"), fixtures_setup="f")
    tree.add("between", ["true"], fixtures_required="f")
    tree.add("use", shell("echo $$ >use; exec sleep 500"), fixtures_required="f", depends="between")
    tree.configure()
    running = tree.run.start_command([WRAPPER, tree.build])
    pids = [pid_in(tree.run.folder / name) for name in ("daemon", "use")]
    assert all(map(is_alive, pids))
    running.process.kill()
    wait_until(lambda: not any(map(is_alive, pids)), "both have ended")


def logged(tree: Tree, run: Callable[[], int]) -> tuple[bool, list[str]]:
    log = put(tree.build / "log", "")
    return run() == 0, log.read_text().splitlines()


@pytest.mark.parametrize("fails, lines", [
    ("nothing", 6), ("pre", 1), ("listed", 6), ("test", 6), ("post", 5)])
def test_custom_commands_run_around_the_tests(tree: Tree, fails: str, lines: int) -> None:
    put(tree.build / "note", f"""#!/bin/sh
        echo "$(printf '<%s>' "$@") $CTEST_INTERACTIVE_DEBUG_MODE" >>log; test "$1" != {fails}""")
    by_hand(tree, "execute_process(COMMAND ./note listed)\nadd_test(a note test)")
    put(tree.build / "CTestCustom.cmake", r"""
        set(CTEST_CUSTOM_PRE_TEST "./note pre" [[./note "a b"'c d' e\ f g"h $HOME > ""]])
        set(CTEST_CUSTOM_POST_TEST "./note post" "sh note last")""")
    ours = logged(tree, lambda: tree.command(tree.build).status)
    assert ours == logged(tree, lambda: ctest(tree))
    assert (ours[0], len(ours[1])) == (fails in ("nothing", "listed"), lines)


@pytest.mark.parametrize("flag", ["-N", "--parallel_explain", "--gtest_list_tests"])
def test_custom_commands_do_not_run_where_no_test_does(tree: Tree, flag: str) -> None:
    by_hand(tree, "add_test(a true)")
    put(tree.build / "CTestCustom.cmake",
        'set(CTEST_CUSTOM_PRE_TEST "touch ran")\nset(CTEST_CUSTOM_POST_TEST "touch ran")')
    assert tree.command(tree.build, flag).status == 0 and not (tree.build / "ran").exists()


def test_a_broken_custom_file_fails_the_run(tree: Tree) -> None:
    by_hand(tree, "add_test(a true)")
    put(tree.build / "CTestCustom.cmake", 'message(FATAL_ERROR "no licence")')
    result = tree.command(tree.build)
    assert (result.status, "no licence" in result.stderr, ctest(tree) != 0) == (2, True, True)


@pytest.mark.parametrize("word", ["caf\udce9", "\udce9 to z", "café", "\ufffd"], ids=ascii)
def test_bytes_reach_an_entry_as_they_are(tree: Tree, word: str) -> None:
    put(tree.build / word / "prog", f'#!/bin/sh\necho "$1" >>"{tree.build}/log"; echo "$1"')
    put(tree.build / word / "CTestTestfile.cmake", "add_test(below sh prog below)")
    by_hand(tree, f"""
        subdirs("{word}")
        add_test(argument "{word}/prog" "--x={word}")
        add_test(variable sh -c [["{word}/prog" "$A$B"]])
        set_tests_properties(variable PROPERTIES ENVIRONMENT "A={word};B=b" DEPENDS "n{word}")
        add_test(folder sh prog folder)
        set_tests_properties(folder PROPERTIES WORKING_DIRECTORY "{word}"
          REQUIRED_FILES "../{word}/prog")
        add_test("n{word}" sh -c [[echo "{word}"; "{word}/prog" pattern; false]])
        set_tests_properties("n{word}" PROPERTIES PASS_REGULAR_EXPRESSION "x;^{word}")""")
    for flags, count in ([], 5), (["-R", word], 1):
        logs = []
        for program in WRAPPER, "ctest":
            log = put(tree.build / "log", "")
            result = tree.run.start_command([program, "--test-dir", tree.build, *flags]).wait()
            assert result.status == 0, result
            logs.append(sorted(log.read_bytes().splitlines()))
        assert logs[0] == logs[1] and len(logs[0]) == count


def test_entries_whose_bytes_cannot_be_told_apart_are_refused(tree: Tree) -> None:
    by_hand(tree, "add_test(a echo \udce8)\nadd_test(b echo \udce9)\nadd_test(c true)")
    result = tree()
    assert entry_results(result) == {"a": "failed", "b": "failed", "c": "passed"}
    assert "bytes that are not UTF-8" in result.stdout


def test_properties_that_some_versions_do_not_print(tree: Tree, version: tuple[int, ...]) -> None:
    tree.add("a", ["true"], timeout_signal_name="SIGUSR1", timeout_signal_grace_period=7)
    tree.add("b", ["true"], generated_resource_spec_file="/x.json", fixtures_setup="f")
    tree.configure()
    text = tree.command(tree.build, "--parallel_explain").stdout
    assert ("SIGUSR1" in text) == (version >= (3, 27))
    assert ("GENERATED_RESOURCE_SPEC_FILE" in text) == (version >= (3, 28))


def test_properties_that_ctest_refuses_fail_their_entry(tree: Tree) -> None:
    tree.add("name", ["true"], timeout_signal_name="SIGKILL")
    tree.add("period", ["true"], timeout_signal_name="SIGINT", timeout_signal_grace_period=61)
    tree.add("sound", ["true"], timeout_signal_name="SIGINT", timeout_signal_grace_period=60)
    assert agreed(tree)["sound"] == "passed"


def test_relative_paths_start_where_ctests_do(tree: Tree, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", f"bin:{os.environ['PATH']}")
    put(tree.build / "data/bin/by_path", "#!/bin/sh\ntest -f bin/by_path")
    put(tree.run.folder / "ours/file", "")
    put(tree.build / "below/CTestTestfile.cmake", """
        add_test(folder test -f bin/by_path)
        add_test(required true)
        add_test(missing true)
        add_test(program ./bin/by_path)
        add_test(path by_path)
        set_tests_properties(folder required missing program path PROPERTIES WORKING_DIRECTORY data)
        set_tests_properties(required PROPERTIES REQUIRED_FILES bin/by_path)
        set_tests_properties(missing PROPERTIES REQUIRED_FILES ours/file)
        add_test(only_in_ours true)
        set_tests_properties(only_in_ours PROPERTIES WORKING_DIRECTORY ours)""")
    by_hand(tree, "subdirs(below)")
    assert entry_results(tree()) == {
        "folder": "passed", "required": "passed", "missing": "failed", "program": "passed",
        "path": "passed", "only_in_ours": "failed"}
    assert agreed(tree, "-E", "program|path")


def with_preset(
    tree: Tree, base: dict[str, Any], child: dict[str, Any], file_version: int = 4,
    source: Optional[Path] = None
) -> list[str]:
    """What the entries log, which must be the same under CTest."""
    for name, label in ("a", tree.source), ("b", tree.source / "more"):
        tree.add(name, shell(f'echo "{name} $V" >>"{tree.build}/log"'), labels=label)
    tree.configure()
    put(tree.source / "more/base.json", json.dumps({
        "version": file_version,
        "configurePresets": [{"name": "c", "binaryDir": "${sourceDir}/../the build"}],
        "testPresets": [{"name": "base", "hidden": True, "configurePreset": "c", **base}]}))
    put(tree.source / "CMakePresets.json", json.dumps({
        "version": file_version, "include": ["more/base.json"],
        "testPresets": [{"name": "p", "inherits": "base", **child}]}))
    where: dict[str, Any] = {"cwd": source or tree.source, "env": {"PWD": source or tree.source}}
    ours = logged(tree, lambda: tree.command("--preset=p", **where).status)
    theirs = logged(tree, lambda: ctest(tree, "--preset=p", **where))
    assert ours[0] and theirs[0] and sorted(ours[1]) == sorted(theirs[1])
    return sorted(ours[1])


@pytest.mark.parametrize("base, child, expected", [
    ({"filter": {"include": {"name": "a"}}}, {"filter": {"include": {"name": ""}}}, ["a "]),
    ({"filter": {"exclude": {"name": "a"}}}, {"filter": {"exclude": {"name": ""}}}, ["b "]),
    ({}, {"filter": {"exclude": {"name": "$env{UNSET}", "label": ""}}}, ["a ", "b "]),
    ({"environment": {"V": "x"}}, {"environment": {"V": ""}, "configurePreset": ""}, ["a ", "b "]),
    ({"environment": {"V": "2.0, //]"}}, {"overwriteConfigurationFile": [], "execution": {
        "jobs": 2.0, "repeat": {"mode": "until-pass", "count": 2.0}}},
     ["a 2.0, //]", "b 2.0, //]"])])
def test_a_preset_inherits_as_under_ctest(
    tree: Tree, base: dict[str, Any], child: dict[str, Any], expected: list[str]
) -> None:
    assert with_preset(tree, base, child) == expected


@pytest.mark.parametrize("file_version, entry", [(4, "a"), (12, "b")])
def test_file_dir_is_by_the_files_version(
    tree: Tree, version: tuple[int, ...], file_version: int, entry: str
) -> None:
    if file_version == 12:
        need(version, 4, 4)
    base = {"environment": {"V": "${fileDir}"}, "filter": {"include": {"label": "^${fileDir}$"}}}
    assert with_preset(tree, base, {}, file_version) == [f"{entry} {tree.source}"]


def test_a_presets_paths_start_from_the_link_to_the_sources(tree: Tree) -> None:
    link = tree.run.folder / "elsewhere/link"
    link.parent.mkdir()
    link.symlink_to(tree.source)
    tree.build = link.parent / "the build"
    lines = with_preset(tree, {"environment": {"V": "${sourceDirName}"}}, {}, source=link)
    assert lines == ["a link", "b link"]


def test_a_resource_file_is_read_as_leniently_as_ctest_ever_does(
    tree: Tree, version: tuple[int, ...]
) -> None:
    tree.add("a", shell('test "$CTEST_RESOURCE_GROUP_0_GPUS" = id:x,slots:2'),
             resource_groups="gpus:2")
    file = put(tree.source / "resources.json", """// The "lab" machine.
        {"version": {"major": 1, "minor": 0,}, /* one, ] */
         "local": [{"gpus": [{"id": "x", "slots": 2.0},]}]}""")
    flags = ["--resource-spec-file", str(file)]
    assert (agreed(tree, *flags) if version < (3, 27) else entry_results(tree(*flags))) == {
        "a": "passed"}
