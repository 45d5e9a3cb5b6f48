"""--parallel_debug, with a real gdb."""

import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import script
from foreground import Foreground
from harness import WRAPPER, Result, Runner, fixture_binary
from trees import Tree, shell

pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")

BODY = "script::Test::TestBody"
SEES = "shell echo \"$PWD $COLOUR\" >seen"


def gdb(function: str = BODY) -> str:
    commands = f"-ex='break {function}' -ex=run -ex=delete -ex=continue"
    return f"--parallel_debug=gdb -nx -batch {commands} --args"


def hit(result: Result) -> bool:
    return result.status == 0 and "Breakpoint 1, " in result.stdout


@pytest.fixture(scope="module")
def plain(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A program without GoogleTest."""
    program = tmp_path_factory.mktemp("plain") / "plain"
    source = """#include <stdlib.h>
        int check(const char* command) { return system(command) != 0; }
        int main(int argc, char** argv) { return argc > 1 ? check(argv[1]) : 2; }"""
    subprocess.run(["cc", "-g", "-xc", "-", "-o", program], input=source.encode(), check=True)
    return program


def debug(tree: Tree, *flags: str) -> Result:
    tree.configure()
    return tree.command(tree.build, *flags)


def test_a_breakpoint_is_hit_in_a_named_binarys_test(run: Runner) -> None:
    script.write(run, script.passing("A", 3))
    (run.folder / "old.json").write_text("kept")
    result = run("scripted", "--gtest_filter=*.T1", "--parallel_timeout=1ms",
                 "--parallel_report=old.json", gdb())
    assert hit(result) and "exited normally" in result.stdout, result
    assert script.ran(run) == ["A.T1"]
    assert (run.folder / "old.json").read_text() == "kept" and list(run.temp.iterdir()) == []


def test_hooks_run_once_in_the_debugged_process(linked: Runner) -> None:
    script.write(linked, script.passing("A", 1))
    assert hit(linked("scripted_hooks", gdb()))
    (provision,), (test,) = script.visits(linked, "@provision"), script.bodies(linked)
    assert provision.pid == test.pid


@pytest.mark.parametrize("main", ["stock", "linked"])
@pytest.mark.parametrize("flags", [
    ["-R", "Two"], ["--gtest_filter=A.Two", "--parallel_isolation=worker"], ["--rerun-failed"]])
def test_a_breakpoint_is_hit_in_a_discovered_test(tree: Tree, main: str, flags: list[str]) -> None:
    tree.discover({"A.One": [], "A.Two": [SEES, "fail"]}, main, environment="COLOUR=deep red")
    assert tree().status == 1
    (tree.run.folder / "seen").unlink()
    result = debug(tree, *flags, gdb())
    assert hit(result) and script.ran(tree.run) == ["A.Two"], result
    assert (tree.run.folder / "seen").read_text() == f"{tree.run.folder} deep red\n"


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_an_entry_is_debugged_whole_or_narrowed_to_a_test(tree: Tree, main: str) -> None:
    tree.add_whole(script.passing("A", 3), main=main)
    tree.add("other", ["true"])
    assert hit(debug(tree, "-R", "whole", gdb()))
    assert script.ran(tree.run) == ["A.T0", "A.T1", "A.T2"]
    assert hit(debug(tree, "--gtest_filter=A.T1", "--gtest_repeat=2", gdb()))
    assert script.ran(tree.run) == ["A.T1", "A.T1"]


@pytest.mark.parametrize("before", [[], ["cmake", "-E", "env", "SHADE=1"], ["env", "-u", "X"]])
def test_a_breakpoint_is_hit_in_a_plain_entry(tree: Tree, plain: Path, before: list[str]) -> None:
    tree.add("plain", [*before, plain, SEES.removeprefix("shell ")], timeout="0.001",
             environment="COLOUR=blue", working_directory=tree.source)
    result = debug(tree, gdb("check"))
    assert hit(result) and "exited normally" in result.stdout, result
    assert (tree.source / "seen").read_text() == f"{tree.source} blue\n"


def test_a_breakpoint_is_hit_in_a_named_plain_program(wrapper: Runner, plain: Path) -> None:
    result = wrapper.start_command([WRAPPER, plain, gdb("check"), "--", "touch seen"]).wait()
    assert hit(result) and (wrapper.folder / "seen").exists(), result


def test_fixtures_and_resources_surround_the_debugger(tree: Tree, plain: Path) -> None:
    tree.add("down", shell("echo down >>log"), fixtures_cleanup="f")
    tree.add("user", [plain, "kill -0 $(cat pid) && echo $CTEST_RESOURCE_GROUP_0_GPUS >>log"],
             fixtures_required="f", resource_groups="gpus:1")
    tree.add("up", shell("echo up >>log; sleep 500 >/dev/null 2>&1 & echo $! >pid"),
             fixtures_setup="f")
    spec = tree.run.folder / "spec.json"
    spec.write_text('{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "7"}]}]}')
    assert hit(debug(tree, "-R", "user", f"--parallel_resources={spec}", gdb("check")))
    assert (tree.run.folder / "log").read_text().split() == ["up", "id:7,slots:1", "down"]


def test_a_failed_set_up_starts_no_debugger(tree: Tree) -> None:
    tree.add("up", shell("echo no database; false"), fixtures_setup="f")
    tree.add("user", ["true"], fixtures_required="f")
    result = debug(tree, "--parallel_debug=touch started")
    assert result.status == 1 and "no database" in result.stdout, result
    assert "did not pass" in result.stdout and not (tree.run.folder / "started").exists()


def test_a_replay_is_debugged_with_the_tests_before_it(run: Runner) -> None:
    first = script.play(run, script.passing("A", 3), "--parallel_jobs=1")
    script.write(run, script.passing("A", 3))
    assert hit(run("scripted", f"--parallel_replay={first.report_path}:A.T1", gdb()))
    assert script.ran(run) == ["A.T0", "A.T1"]


@pytest.mark.parametrize("flags, message", [
    (["--parallel_debug"], "2 tests are selected (A.T0, A.T1); choose one with --gtest_filter"),
    (["--parallel_debug", "--gtest_filter=B.*"], "no test is selected"),
    (["--parallel_debug=no-such-debugger"], "no-such-debugger is not on PATH"),
    (["--parallel_debug", "--parallel_watch"], "does not go with --parallel_watch")])
def test_what_cannot_be_debugged_is_refused(run: Runner, flags: list[str], message: str) -> None:
    script.write(run, script.passing("A", 2))
    result = run("scripted", *flags)
    assert (result.status, script.ran(run)) == (2, []) and message in result.stderr, result


def test_a_stray_variable_passes_no_run(tree: Tree) -> None:
    tree.add("fails", ["false"])
    tree.configure()
    result = tree.command(tree.build, env={"GTEST_PARALLEL_DEBUG": "1"})
    assert result.status == 2 and "there is no terminal" in result.stderr


def test_the_status_is_the_debuggers(tree: Tree) -> None:
    tree.add("entry", shell("exit 7"))
    assert debug(tree, "--parallel_debug=env").status == 7


def test_sigterm_ends_the_debugger_too(wrapper: Runner) -> None:
    running = script.start(wrapper, {"A.Hangs": "hang"}, gdb("exit"))
    script.await_visits(wrapper, running, "A.Hangs")
    running.process.terminate()
    assert running.wait().status == -signal.SIGTERM
    script.wait_until(lambda: not script.survivors(wrapper), "the test has ended")


@pytest.mark.parametrize("flag", ["", "--parallel_build=exit 0"])
def test_the_default_debugger_has_the_terminal_and_its_keys(tree: Tree, flag: str) -> None:
    tree.add_whole({"A.Hangs": "hang"}, fixtures_required="f")
    tree.add("down", ["touch", "tidied"], fixtures_cleanup="f")
    tree.configure()
    words = [str(WRAPPER), str(tree.build), "--parallel_debug", *filter(None, [flag])]
    terminal = Foreground(tree.run, "env", "PS1=prompt>", "bash", "--norc", "-i")
    terminal.type(shlex.join(words) + "\r")
    assert f"gdb --args {fixture_binary('composed', 'stock')}" in terminal.until("(gdb) ")
    terminal.type("\3")
    terminal.until("Quit")
    terminal.until("(gdb) ")
    terminal.type("\x1a")
    terminal.until("prompt>")
    terminal.type("fg; exit $?\r")
    terminal.until("--parallel_debug")
    terminal.type(f"break {BODY}\rrun\r")
    terminal.until("Breakpoint 1, ")
    terminal.type("continue\r")
    script.await_visits(tree.run, terminal.running, "A.Hangs")
    terminal.type("\3")
    terminal.until("received signal SIGINT")
    terminal.type("set confirm off\rquit\r")
    assert terminal.finish() == 0 and (tree.run.folder / "tidied").exists()
