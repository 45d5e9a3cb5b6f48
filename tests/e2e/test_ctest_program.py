"""gtest_parallel_ctest beside CTest: statuses, lines and files, and the tools that call it."""

import json
import os
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness import ROOT, WRAPPER, Argument, Result, Runner, fixture_binary
from script import passing, wait_until
from test_tree_oracle import REPEATS, SEEDS, SELECTIONS, programs  # noqa: F401
from tree_projects import SHORT_LIMIT, Project
from trees import Tree, shell

OURS = WRAPPER.with_name("gtest_parallel_ctest")
FAILED = 8
VS_CODE = ["-j2", "-C", "Debug", "-T", "test", "--output-on-failure"]


@pytest.fixture
def each_cmake(programs: str, monkeypatch: pytest.MonkeyPatch) -> None:  # noqa: F811
    monkeypatch.setenv("PATH", programs)


def call(tree: Tree, program: Argument, *flags: Argument, **options: Any) -> Result:
    """In the tree, unless told otherwise."""
    variables = {"GTEST_PARALLEL_REPORT": "", **options.pop("env", {})}
    tree.configure()
    return tree.run.start_command(
        [program, *flags], variables, **{"cwd": tree.build, **options}).wait()


def tag_of(build: Path) -> str:
    return (build / "Testing/TAG").read_text().split("\n")[0]


def dashboard_of(build: Path) -> dict[str, dict[str, Any]]:
    """What Test.xml says of each entry, with its measurements by their names."""
    testing = ElementTree.parse(build / "Testing" / tag_of(build) / "Test.xml").find("Testing")
    assert testing is not None
    tests = testing.findall("Test")
    assert [each.text for each in testing.findall("TestList/Test")] == [
        test.findtext("FullName") for test in tests]
    return {test.findtext("Name", ""): {
        "Status": test.get("Status"), "Output": test.findtext("Results/Measurement/Value"),
        "Labels": [label.text for label in test.iter("Label")],
        **{each.get("name", ""): each.findtext("Value") for each in test.iter("NamedMeasurement")},
    } for test in tests}


def log_of(build: Path, name: str) -> str:
    path = build / f"Testing/Temporary/Last{name}.log"
    return path.read_text(errors="replace") if path.exists() else ""


def timeless(text: str) -> str:
    text = re.sub(r" *\d+\.\d\d sec|\(\d+ ms[ \w]*\)|\d\d:\d\d:\d\d", " TIME", text)
    return re.sub(r"\w{3} \d\d \d\d:\d\d \w+", "DATE", text)


def ctest_lines(text: str) -> list[str]:
    """Those that callers match, without the labels and the short form that CTest 4 has."""
    text = text.replace("% tests passed out of", "% tests passed, 0 tests failed out of")
    return re.findall(
        r"^Test project .*|^ +Start +\d+: .*|^[ \d/]+Test +#.*|^\d+% tests .*|^The following .*"
        r"|^\t +\d+ - .*\)|^Label Time.*|^.* TIME\*proc .*|^Total Test time.*", timeless(text),
        re.MULTILINE)


@pytest.fixture
def mixed(tree: Tree) -> Tree:
    tree.add("good <&>", shell("echo fine"), labels="quick")
    tree.add("bad", shell("printf 'no\\r\\nend'; exit 3"), labels="quick;longer")
    tree.add("off", ["true"], disabled="ON")
    tree.add("skips", shell("exit 7"), skip_return_code=7)
    tree.add("says so", shell("echo ok; false"), pass_regular_expression="ok")
    tree.add("says not", ["true"], pass_regular_expression="ok;fine")
    tree.add_whole({"S.A": "print hello", "S.B": "fail no"})
    return tree


@pytest.mark.usefixtures("each_cmake")
def test_the_lines_and_logs_are_ctests(mixed: Tree) -> None:
    def seen(program: Argument) -> list[Any]:
        shutil.rmtree(mixed.build / "Testing", ignore_errors=True)
        result = call(mixed, program, "--output-on-failure", "--max-width", "12")
        assert "TIME\nno\nend\n\n" in timeless(result.stdout)
        return [result.status, ctest_lines(result.stdout), result.stderr,
                log_of(mixed.build, "TestsFailed"), log_of(mixed.build, "TestsDisabled"),
                *timeless(log_of(mixed.build, "Test")).partition("End testing")[0].split("\n")]

    assert seen(OURS) == seen("ctest")


def test_a_green_log_is_all_ctests(tree: Tree) -> None:
    for index in range(11):
        tree.add(f"entry {index}", shell("echo chatter"), labels="some")
    ours, theirs = (call(tree, program, "--repeat", "until-fail:2") for program in (OURS, "ctest"))
    assert timeless(ours.stdout).split("\n") == timeless(theirs.stdout).replace(
        "passed out of", "passed, 0 tests failed out of").split("\n")
    assert (ours.status, ours.stderr) == (0, "")


@pytest.mark.usefixtures("each_cmake")
def test_each_way_to_end_has_ctests_words(tree: Tree) -> None:
    for signal in "SEGV", "ABRT", "FPE", "ILL", "KILL", "TERM", "BUS", "USR1":
        tree.add(signal, shell(f"kill -{signal} $$"))
    tree.add("hang", ["sleep", "500"], timeout=SHORT_LIMIT)
    tree.add("unbuilt", ["/no/such/program"])
    tree.add("needs", ["true"], required_files="absent")
    tree.add("up", ["false"], fixtures_setup="f")
    tree.add("blocked", ["true"], fixtures_required="f")
    tree.add("again", shell("! mkdir once && rmdir once"))
    flags = "--repeat", "until-pass:2"
    assert ctest_lines(call(tree, OURS, *flags).stdout) == ctest_lines(
        call(tree, "ctest", *flags).stdout)


@pytest.fixture
def project(wrapper: Runner, seed: int) -> Iterator[Project]:
    made = Project(wrapper, seed)
    yield made
    made.clear()


@pytest.mark.usefixtures("each_cmake")
@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 2)])
def test_the_files_of_a_random_project_are_ctests(project: Project) -> None:
    flags = ["-D", "ExperimentalTest", "--no-compress-output", "--test-output-size-passed", "99999"]
    flags += ["-j3"] * project.is_parallel + ["--timeout", SHORT_LIMIT] * project.has_short_default
    flags += project.pick(*SELECTIONS) if project.maybe(0.4) else []

    def seen(program: Argument) -> dict[str, Any]:
        for old in project.build.glob("Testing/Temporary/Last*"):
            old.unlink()
        facts: dict[str, Any] = {"status": call(project, program, *flags).status}
        for name in "TestsFailed", "TestsDisabled":
            facts[name] = log_of(project.build, f"{name}_{tag_of(project.build)}")
        for name, test in dashboard_of(project.build).items():
            kind = project.entries[name]
            keys = ["Status", "Labels", "Processors", "Completion Status", "Exit Code"]
            # We add causes and stacks, and the lines of a binary that is spread are ours.
            if test.get("Exit Code", "Failed") == "Failed" and test["Status"] != "notrun":
                keys += ["Exit Value", "Pass Reason", "Fail Reason"]
                keys += ["Output"] * ("exit 3" not in sum(kind.steps.values(), []))
            if "V=no:" in str(kind.entries):
                keys = ["Labels"]
            facts[name] = {key: timeless(str(test.get(key)))
                           for key in (keys[:3] if kind.main == "linked" else keys)}
        return facts

    assert fixture_binary("witness", "stock").exists()
    theirs = seen("ctest")
    assert seen(OURS) == theirs
    # Where CTest is no oracle, the status and the files must still agree with each other.
    flags += project.pick(["--parallel_isolation=worker"], ["--repeat", project.pick(*REPEATS)],
                          ["--parallel_isolation=worker", "--gtest_repeat=2"])
    ours = seen(OURS)
    assert ours.keys() == theirs.keys()
    assert (ours["status"], bool(ours["TestsFailed"])) in [(0, False), (FAILED, True)]


@pytest.mark.usefixtures("each_cmake")
@pytest.mark.parametrize("flags", [[], ["-T", "test"]])
@pytest.mark.parametrize("first, second", [(OURS, "ctest"), ("ctest", OURS)], ids=["us", "ctest"])
def test_rerun_failed_follows_the_other(
    mixed: Tree, first: Argument, second: Argument, flags: list[str]
) -> None:
    call(mixed, first, *flags)
    result = call(mixed, second, "--rerun-failed", *flags)
    assert re.findall(r"Start \d: (.*)", result.stdout) == ["bad", "says not", "whole"]


def test_rerun_failed_goes_by_the_newest_log_and_by_names(tree: Tree) -> None:
    tree.add("a", ["false"])
    tree.add("b", ["false"])
    call(tree, OURS, "-T", "test")
    os.utime(next(tree.build.glob("Testing/Temporary/LastTestsFailed_*")), (0, 0))
    call(tree, OURS, "-R", "b")
    tree.lines.insert(1, "add_test(new true)")
    assert re.findall(r"Start \d: (.*)", call(tree, OURS, "--rerun-failed").stdout) == ["b"]


@pytest.mark.usefixtures("each_cmake")
def test_vs_codes_commands(mixed: Tree) -> None:
    listings = [call(mixed, program, "--show-only=json-v1", *VS_CODE).stdout
                for program in (OURS, "ctest")]
    assert listings[0] == listings[1]
    assert len(json.loads(listings[0][listings[0].index("{"):])["tests"]) == 7
    assert call(mixed, OURS, *VS_CODE, "-R", "^bad$|^good <&>$").status == FAILED
    tests = dashboard_of(mixed.build)
    assert {name: (test["Status"], test["Output"], test.get("Exit Value"))
            for name, test in tests.items()} == {
        "good <&>": ("passed", "fine\n", None), "bad": ("failed", "no\nend\n", "3")}
    assert 0 < float(tests["bad"]["Execution Time"]) < 500
    assert call(mixed, OURS, *VS_CODE, "-R", "^skips$").status == 0
    assert [test["Completion Status"] for test in dashboard_of(mixed.build).values()] == [
        "SKIP_RETURN_CODE=7"]


@pytest.mark.usefixtures("each_cmake")
@pytest.mark.parametrize("line", ["", "-T test", "-D ExperimentalTest -C X"])
def test_entries_get_ctests_variables(tree: Tree, line: str) -> None:
    tree.add("a", shell("env | grep -E '^(CTEST|DART|DASHBOARD|CMAKE)_' | sort >>seen"))
    for program in OURS, "ctest":
        call(tree, program, *line.split())
    seen = (tree.run.folder / "seen").read_text()
    assert seen and seen == seen[:len(seen) // 2] * 2


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_each_binary_writes_the_report_that_gtest_output_asks_for(tree: Tree, main: str) -> None:
    tree.add_whole(passing("S", 2), main=main)
    reports = tree.run.folder / "reports"
    assert call(tree, OURS, env={"GTEST_OUTPUT": f"xml:{reports}/"}).status == 0
    assert [path.name for path in reports.iterdir()] == ["composed.xml"]


def test_test_xml_keeps_as_much_output_as_asked(tree: Tree) -> None:
    tree.add("good", shell("seq 1000 2000"))
    call(tree, OURS, "-T", "test")
    assert 1024 < len(dashboard_of(tree.build)["good"]["Output"]) < 1100
    (tree.build / "CTestCustom.cmake").write_text(
        "set(CTEST_CUSTOM_MAXIMUM_PASSED_TEST_OUTPUT_SIZE 10)")
    call(tree, WRAPPER, "-T", "test", "--test-output-truncation", "middle")
    output = dashboard_of(tree.build)["good"]["Output"]
    assert re.findall(r"^\d+$", output, re.MULTILINE) == ["1000", "2000"]
    assert "1500\n" in log_of(tree.build, "Test_" + tag_of(tree.build))


def test_verbose_shows_output_while_an_entry_runs_and_a_kill_leaves_no_old_results(
    tree: Tree
) -> None:
    tree.add_whole({"S.A": (), "S.B": "shell test ! -e hang || sleep 500"})
    call(tree, OURS, "-T", "test")
    (tree.run.folder / "hang").touch()
    log = tree.run.folder / "log"
    running = tree.run.start_command([OURS, "-T", "test", "-V", "-O", log], cwd=tree.build)
    wait_until(lambda: log.exists() and "\n1: [ RUN      ] S.B\n" in log.read_text(), "the test")
    running.process.terminate()
    assert running.wait().status < 0
    assert not list(tree.build.glob("Testing/*/Test.xml"))


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_what_goes_wrong_in_a_shared_process_fails_its_entry(tree: Tree, main: str) -> None:
    tree.add_whole({**passing("S", 2), "@environment_down": "abort"}, main=main)
    tree.add("other", ["true"])
    result = call(tree, OURS, "-T", "test", env={"GTEST_PARALLEL_ISOLATION": "worker"})
    assert result.status == FAILED and "50% tests passed" in result.stdout
    assert "Passed" not in result.stdout.partition("Start 2")[0]
    assert {name: test["Status"] for name, test in dashboard_of(tree.build).items()} == {
        "whole": "failed", "other": "passed"}


def test_shared_entries_have_their_own_results(tree: Tree) -> None:
    tree.discover({"S.A": "print hello", "S.B": "skip no", "S.C": "segfault", "S.D": "fail why"})
    assert call(tree, OURS, "-T", "test", "-j2", "--parallel_isolation=worker").status == FAILED
    tests = dashboard_of(tree.build)
    assert [(test["Status"], test.get("Exit Code")) for test in tests.values()] == [
        ("passed", None), ("notrun", None), ("failed", "SEGFAULT"), ("failed", "Failed")]
    assert "hello" in tests["S.A"]["Output"] and "why" in tests["S.D"]["Output"]


def test_a_run_that_is_cut_short_is_red_in_every_place(tree: Tree) -> None:
    tree.add("bad", ["false"])
    tree.add("hang", ["sleep", "500"])
    tree.add("later", ["true"])
    ours, theirs = (call(tree, program, "--stop-on-failure") for program in (OURS, "ctest"))
    assert (ours.status, ctest_lines(ours.stdout)) == (theirs.status, ctest_lines(theirs.stdout))
    result = call(tree, OURS, "-T", "test", "-E", "bad", "--parallel_run_timeout=0.5s")
    assert result.status == FAILED and "\n0% tests passed" in result.stdout
    assert "passed" not in {test["Status"] for test in dashboard_of(tree.build).values()}


@pytest.mark.parametrize("line", [
    "-R nothing", "-R nothing --no-tests=error", "-R nothing --no-tests=ignore", "-Q", "-R good .",
    "--test-dir absent", "--repeat 3"])
def test_the_status_is_ctests(mixed: Tree, line: str) -> None:
    ours, theirs = (call(mixed, program, *line.split()) for program in (OURS, "ctest"))
    assert ours.status == theirs.status
    assert ("No tests were found!!!" in ours.stderr) == ("No tests" in theirs.stderr)
    assert theirs.stdout or theirs.stderr or ours.stdout + ours.stderr == ""


def test_a_tree_that_cannot_run_fails_and_leaves_no_old_results(tree: Tree) -> None:
    tree.add("a", ["true"])
    assert call(tree, OURS, "-T", "test").status == 0
    tree.add("b", ["true"], depends="b")
    result = call(tree, OURS, "-T", "test")
    assert result.status == FAILED and "form a cycle" in result.stderr
    assert not list(tree.build.glob("Testing/*/Test.xml"))


def test_a_diagnosis_changes_no_result(mixed: Tree) -> None:
    def seen(*flags: str) -> tuple[Any, ...]:
        result = call(mixed, OURS, *flags)
        assert ("diagnosis: " in result.stdout) == bool(flags)
        return result.status, ctest_lines(result.stdout), timeless(log_of(mixed.build, "Test"))

    assert seen("--parallel_diagnose") == seen()


def test_a_mistake_in_our_own_flags_is_not_passed_on(mixed: Tree) -> None:
    result = call(mixed, OURS, "--parallel_job=2")
    assert result.status == 1 and "--parallel_jobs?" in result.stderr


def test_arguments_after_the_dashes_are_the_entries_alone(tree: Tree) -> None:
    tree.add("a", shell('test "$0" != --gtest_filter=S.A'))
    assert call(tree, OURS, "--", "--gtest_filter=S.A").status == FAILED


@pytest.fixture
def libexec(tree: Tree) -> Path:
    """As the installed folder."""
    folder = tree.run.folder / "libexec/gtest_parallel"
    folder.mkdir(parents=True)
    (folder / "ctest").symlink_to(OURS)
    shutil.copy(ROOT / "cmake/make_test.cmake", folder)
    return folder


@pytest.mark.parametrize("line, is_explained", [
    ("--version", False), ("--help", False), ("-S script.cmake -V", False), ("-N -R a", False),
    ("-T memcheck", False), ("-T test -T submit", False), ("-D Nightly", False),
    ("--build-and-test a b --test-command c --gtest_filter=d", False), ("--list-presets", False),
    ("--of-the-future", True), ("--timeout soon", True)])
def test_all_else_goes_whole_to_the_real_ctest(
    tree: Tree, libexec: Path, line: str, is_explained: bool
) -> None:
    real = tree.run.folder / "real/ctest"
    real.parent.mkdir()
    real.write_text('#!/bin/sh\necho "$0" "$@"; exit 42\n')
    script = tree.run.folder / "ctest"
    script.write_text(f'#!/bin/sh\nexec {OURS} "$@"\n')
    for file in real, script:
        file.chmod(0o755)
    path = f"{libexec}:{script.parent}:{real.parent}:{os.environ['PATH']}"
    result = call(tree, "ctest", *line.split(), env={"PATH": path})
    assert (result.status, result.stdout) == (42, f"{real} {line}\n")
    assert ("the command goes to" in result.stderr) == is_explained


def test_first_on_path_we_run_the_tests(mixed: Tree, libexec: Path) -> None:
    for path in f"{libexec}:{os.environ['PATH']}", f"{libexec}":
        result = call(mixed, "ctest", "--parallel", "2", "-R", "whole", env={"PATH": path})
        assert result.status == FAILED and "rerun: " in result.stdout
        assert call(mixed, WRAPPER, "-R", "whole", env={"PATH": path}).status == 1


@pytest.mark.usefixtures("each_cmake")
def test_make_test(tree: Tree, libexec: Path) -> None:
    tree.add("café; good", shell('test -n "$GTEST_PARALLEL_RUN_ID" -a -z "$DART_TEST_FROM_DART"'))
    tree.add("bad", ["false"])
    tree.configure("-GUnix Makefiles", f"-DCMAKE_CTEST_ARGUMENTS=-S;{libexec}/make_test.cmake")
    red = call(tree, "make", "test")
    assert red.status != 0 and "50% tests passed" in red.stdout and "rerun: " in red.stdout
    green = call(tree, "make", "test", "ARGS=-j2 -R 'é; g'")
    assert green.status == 0 and "0 tests failed out of 1" in green.stdout


def test_colcon(tree: Tree) -> None:
    tree.add("good", shell('test -n "$GTEST_PARALLEL_RUN_ID"'))
    tree.add("flaky", shell("! mkdir once"))
    tree.add("skips", shell("exit 7"), skip_return_code=7)
    tree.configure()

    def colcon(*words: Argument) -> Result:
        return call(tree, "colcon", *words, cwd=tree.run.folder,
                    env={"CTEST_COMMAND": OURS, "LANG": "C.UTF-8"})

    test = "test", "--paths", tree.source, "--return-code-on-test-failure"
    assert colcon("build", "--paths", tree.source).status == 0
    assert colcon(*test).status == 1
    results = colcon("test-result", "--test-result-base", "build", "--verbose")
    assert "3 tests, 0 errors, 1 failure, 1 skipped" in results.stdout
    assert "- flaky" in results.stdout
    (tree.run.folder / "once").rmdir()
    assert colcon(*test, "--retest-until-pass", "1").status == 0
    assert list(dashboard_of(tree.run.folder / "build/p")) == ["flaky"]
