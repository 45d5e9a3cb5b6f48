"""--parallel_build, and --parallel_watch on a real pseudo-terminal."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from foreground import Foreground
from harness import WRAPPER, Argument, Runner, fixture_binary
from script import (await_visits, is_alive, keep_no_journal, passing, play, ran, survivors, visits,
                    wait_until, write)
from trees import Tree, shell

IDLE = "Ctrl-C ends it"


class Watch(Foreground):
    """A watch in the foreground of a terminal."""

    def __init__(self, run: Runner, *command: Argument) -> None:
        super().__init__(run, *command, "--parallel_watch")

    def until(self, text: str = IDLE) -> str:
        return super().until(text)

    def type_ctrl_c(self) -> int:
        self.type("\3")
        return self.finish()


def link(run: Runner, name: str, tail: bytes = b"") -> None:
    """Replaces the binary at once, however slow the disk is."""
    path = run.folder / f"{name}.new"
    main = "stock" if run.way == "wrapper" else run.way
    # Without symbols, any change of it counts.
    subprocess.run(["strip", fixture_binary("scripted", main), "-o", path], check=True)
    path.write_bytes(path.read_bytes() + tail)
    path.replace(run.folder / name)


def command_for(run: Runner, name: str) -> list[Argument]:
    return [*run.command("scripted")[:-1], f"./{name}"]


def test_a_build_comes_first_and_once(run: Runner) -> None:
    result = play(run, {"A.Finds": "shell test -e built"}, "--parallel_build=echo one >>built")
    assert (result.status, (run.folder / "built").read_text()) == (0, "one\n")
    assert play(run, {"A.Fails": "fail"}, "--parallel_build=exit 0").status == 1


def test_a_failed_build_runs_nothing(run: Runner) -> None:
    write(run, passing("A", 1))
    result = run("scripted", "--parallel_build=echo no such type >&2; exit 7")
    assert (result.status, ran(run)) == (2, [])
    said = "no such type\ngtest_parallel: the build has failed (exited with status 7)"
    assert said in result.stderr


def test_the_binary_need_not_exist_before_the_build(wrapper: Runner) -> None:
    write(wrapper, passing("A", 1))
    bare = wrapper.start_command([WRAPPER, "./new", "--parallel_build"]).wait()
    assert bare.status == 2 and "is not in a CMake build tree" in bare.stderr
    build = f"--parallel_build=cp {fixture_binary('scripted', 'stock')} new"
    assert wrapper.start_command([WRAPPER, "./new", build]).wait().verdicts == {"A.T0": "passed"}


def project_that_copies(tree: Tree) -> Path:
    """Its build makes its test of a source file, and fails if that says so."""
    source = tree.source / "test.sh"
    source.write_text("exit 0\n")
    tree.lines.append(
        "add_custom_target(copy ALL VERBATIM COMMAND grep -qv broken ${CMAKE_SOURCE_DIR}/test.sh"
        " COMMAND cp ${CMAKE_SOURCE_DIR}/test.sh built.sh)")
    tree.add("entry", shell(f". '{tree.build}/built.sh'; echo >'{tree.source}/log.txt'"))
    tree.configure()
    return source


def test_a_tree_is_built_by_cmake(tree: Tree) -> None:
    source = project_that_copies(tree)
    assert tree("--parallel_build").verdicts == {"entry": "passed"}
    source.write_text("broken\n")
    assert tree.command(tree.build, "--parallel_build").status == 2


def test_a_watch_builds_after_each_saved_source_and_outlasts_a_failed_build(tree: Tree) -> None:
    source = project_that_copies(tree)
    source.write_text("true\n")
    watch = Watch(tree.run, WRAPPER, tree.build, "--parallel_build")
    assert "PASSED: 1 selected" in watch.until()
    source.write_text("broken\n")
    text = watch.until()
    assert "test.sh has changed" in text and "the build has failed" in text
    assert "selected" not in text
    source.write_text("exit 1\n")
    assert "FAILED: 1 selected" in watch.until()
    assert watch.type_ctrl_c() == -signal.SIGINT


def test_a_watch_runs_what_has_changed_and_last_times_failures_first(wrapper: Runner) -> None:
    for name in "abc":
        link(wrapper, name)
    keep_no_journal(wrapper)
    write(wrapper, {**passing("A", 3), "A.T2": "shell test ! -e broken.$(cat /proc/$PPID/comm)"})
    watch = Watch(wrapper, WRAPPER, "-j1", "a", "b", "c", "--parallel_console=gtest")
    assert "PASSED: 9 selected = 9 passed\r\n" in watch.until()
    (wrapper.folder / "broken.c").touch()
    link(wrapper, "c", b"1")
    assert "FAILED: 3 selected = 2 passed + 1 failed; 6 left out" in watch.until()
    (wrapper.folder / "broken.c").unlink()
    link(wrapper, "a", b"1")
    text = watch.until()
    assert "PASSED: 6 selected = 6 passed; 3 left out" in text
    assert re.findall(r"RUN .*(A\.T\d)", text)[0] == "A.T2"
    assert watch.type_ctrl_c() == -signal.SIGINT


@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)  # It takes ELF.
def test_a_half_written_binary_is_waited_for(run: Runner) -> None:
    link(run, "a")
    write(run, passing("A", 1))
    watch = Watch(run, *command_for(run, "a"))
    watch.until()
    path = run.folder / "a"
    whole = path.read_bytes() + b"1"
    half = run.folder / "half"
    half.write_bytes(whole[:len(whole) // 2])
    half.chmod(0o755)
    half.replace(path)
    assert "selected" not in watch.until("/a is written")
    path.write_bytes(whole)
    assert "PASSED: 1 selected = 1 passed" in watch.until()
    watch.type_ctrl_c()


def test_a_change_during_a_run_starts_it_afresh(run: Runner) -> None:
    link(run, "a")
    write(run, {"A.Slow": "first 1 hang"})
    watch = Watch(run, *command_for(run, "a"))
    (first,) = await_visits(run, watch.running, "A.Slow")
    link(run, "a", b"1")
    text = watch.until()
    assert "INTERRUPTED" in text and "PASSED: 1 selected = 1 passed" in text
    assert "*** Stack" not in text and not is_alive(first.pid)
    watch.type_ctrl_c()


def test_ctrl_c_during_a_run_ends_the_watch_and_leaves_nothing(run: Runner) -> None:
    write(run, {"A.Hangs": "hang"})
    watch = Watch(run, *run.command("scripted"))
    await_visits(run, watch.running, "A.Hangs")
    assert watch.type_ctrl_c() == -signal.SIGINT
    wait_until(lambda: not survivors(run), "the run's processes have ended")
    assert len(visits(run, "A.Hangs")) == 1 and list(run.temp.iterdir()) == []


@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
def test_a_watch_sees_the_data_file_of_a_test_that_passed_or_failed(run: Runner) -> None:
    keep_no_journal(run)
    write(run, {"A.Reads": "shell grep -q good data.bin && date +%N >made && cat made"})
    data = run.folder / "data.bin"
    data.write_text("evil")
    watch = Watch(run, *run.command("scripted"))
    assert "FAILED: 1 selected" in watch.until()
    for content, result in ("good", "PASSED"), ("evil", "FAILED"):
        data.write_text(content)
        text = watch.until()
        assert text.count("has changed") == 1 and f"{result}: 1 selected" in text
    watch.type_ctrl_c()


def test_a_watch_sees_a_library_change(wrapper: Runner) -> None:
    library = Path(shutil.copy(next(Path("/usr/lib").glob("*/libm.so.6")), wrapper.folder))
    write(wrapper, passing("A", 1))
    watch = Watch(wrapper, "env", f"LD_LIBRARY_PATH={wrapper.folder}", *wrapper.command("scripted"))
    watch.until()
    with open(library, "ab") as file:
        file.write(b"1")
    text = watch.until()
    assert "libm.so.6 has changed" in text and "PASSED: 1 selected = 1 passed" in text
    watch.type_ctrl_c()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_all_that_a_build_has_started(run: Runner, number: int) -> None:
    (run.folder / "compile").write_text(
        "trap 'touch tidied; exit' TERM; echo $$ >pid; while :; do sleep 0.1; done")
    running = run.start("scripted", "--parallel_build=sh compile; touch second")
    pid = run.folder / "pid"
    wait_until(lambda: pid.exists() and pid.read_text().endswith("\n"), "the build has begun")
    running.process.send_signal(number)
    assert running.wait().status == -number  # It waits for all that hold the output.
    assert (run.folder / "tidied").exists() and not (run.folder / "second").exists()


def test_a_server_that_a_build_has_started_lives_on(run: Runner) -> None:
    build = "--parallel_build=sleep 500 >/dev/null 2>&1 & echo $! >pid"
    assert play(run, passing("A", 1), build).status == 0
    pid = int((run.folder / "pid").read_text())
    assert is_alive(pid)
    os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("build, test, most_restarts", [
    ("echo same >version.h", "true", 0), ("echo $$ >version.h", "true", 3),
    ("true", "echo same >out.py", 0), ("true", "echo $$ >out.py", 3),
    ("echo $$ >version.h", "touch out$$.py", 6)])
def test_what_a_round_writes_in_the_sources_starts_no_endless_rounds(
    tree: Tree, build: str, test: str, most_restarts: int
) -> None:
    for name in "version.h", "out.py", "a.cc":
        (tree.source / name).write_text("same\n")
    tree.add("entry", shell(f"{test}; false"), working_directory=tree.source)
    tree.configure()
    watch = Watch(tree.run, WRAPPER, tree.build, f"--parallel_build=cd '{tree.source}'; {build}")
    for _ in range(most_restarts + 1):
        watch.until("[  WATCH   ] ")
        if "has changed" not in watch.until("\n"):
            break
    else:
        pytest.fail("it starts afresh too often")
    if most_restarts > 0:
        watch.until()
    (tree.source / "a.cc").write_text("edited\n")
    text = watch.until()
    assert "a.cc has changed" in text and text.count("has changed") == 1 and "FAILED: 1" in text
    watch.type_ctrl_c()


def test_a_watch_sees_an_edit_behind_a_link(tree: Tree) -> None:
    linked = tree.run.folder / "linked"
    linked.mkdir()
    (linked / "a.h").touch()
    (linked / "circle").symlink_to(tree.source)
    (tree.source / "link").symlink_to(linked)
    tree.configure()
    watch = Watch(tree.run, WRAPPER, tree.build, "--parallel_build")
    watch.until()
    (linked / "a.h").write_text("edited")
    assert "a.h has changed" in watch.until()
    watch.type_ctrl_c()


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_watch_sees_an_edit_outside_the_top_folder(tree: Tree, generator: str) -> None:
    outside = tree.run.folder / "out side"
    (outside / "include").mkdir(parents=True)
    # Ninja pads a path by its length.
    headers = {f"include/{'h' * size}.h": "#define STATUS 0\n" for size in range(1, 5)}
    includes = "".join(f'#undef STATUS\n#include "{name}"\n' for name in reversed(headers))
    files = {**headers, "flags.cmake": "\n", "t.c": includes + "int main() { return STATUS; }\n"}
    for name, text in files.items():
        (outside / name).write_text(text)
    tree.lines += ["enable_language(C)", f'include("{outside}/flags.cmake")',
                   'add_executable(t "../out side/t.c")', "add_test(NAME t COMMAND t)"]
    tree.configure("-G", generator)
    watch = Watch(tree.run, WRAPPER, tree.build, "--parallel_build")
    assert "PASSED: 1 selected" in watch.until()
    for name, text in files.items():
        (outside / name).write_text(text.replace("0", "1") + "\n")
        said = watch.until()
        assert f"{name} has changed" in said and "FAILED: 1 selected" in said
    watch.type_ctrl_c()


def test_keys_run_the_same_again_or_all_or_what_failed(wrapper: Runner) -> None:
    for name in "ab":
        link(wrapper, name)
    keep_no_journal(wrapper)
    write(wrapper, passing("A", 3))
    watch = Watch(wrapper, WRAPPER, "a", "b")
    assert "r: again, a: all, f: only failed; q or " in watch.until()
    link(wrapper, "b", b"1")
    assert "PASSED: 3 selected = 3 passed; 3 left out" in watch.until()
    for key in "r\r":
        watch.type(key)
        assert "PASSED: 3 selected = 3 passed; 3 left out" in watch.until()
    write(wrapper, {**passing("A", 3), "A.T1": "fail"})
    watch.type("a")
    assert "FAILED: 6 selected = 4 passed + 2 failed\r\n" in watch.until()
    watch.type("x\x1b[Af")  # Another letter and an arrow do nothing, and are not shown.
    text = watch.until()
    assert text.startswith("\r\n[  WATCH   ] running what has failed\r\n")
    assert "FAILED: 2 selected = 2 failed\r\n" in text
    watch.type("q")
    assert watch.finish() == 1


def test_keys_work_in_a_tree_and_leave_the_terminal_to_its_build(tree: Tree) -> None:
    tree.add("good", ["true"])
    tree.add("bad", ["test", "-e", "mended"])
    tree.configure()
    watch = Watch(tree.run, WRAPPER, tree.build, "--parallel_build=echo word?; read w; touch $w")
    for key, word, line in [("", "x", "FAILED: 2 selected"), ("f", "mended", "PASSED: 1 selected"),
                            ("a", "x", "PASSED: 2 selected")]:
        watch.type(key)
        watch.until("word?")
        assert watch.has_its_first_modes()
        watch.type(word + "\r")
        assert line in watch.until()
    watch.type("q")
    assert watch.finish() == 0


def test_a_key_cuts_a_run_short(run: Runner) -> None:
    write(run, {"A.Hangs": "hang"})
    watch = Watch(run, *run.command("scripted"))
    await_visits(run, watch.running, "A.Hangs")
    watch.type("r")
    assert "INTERRUPTED" in watch.until("running the last round again")
    await_visits(run, watch.running, "A.Hangs", 2)
    watch.type("q")
    assert watch.finish() == -signal.SIGINT
    wait_until(lambda: not survivors(run), "the run's processes have ended")


@pytest.mark.parametrize("is_busy", [False, True])
@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGSEGV, signal.SIGKILL])
def test_the_terminal_is_restored_whatever_ends_a_watch(
    wrapper: Runner, number: int, is_busy: bool
) -> None:
    write(wrapper, {"A.Test": "hang" if is_busy else []})
    watch = Watch(wrapper, *wrapper.command("scripted"))
    if is_busy:
        await_visits(wrapper, watch.running, "A.Test")
    else:
        watch.until()
    assert not watch.has_its_first_modes()
    watch.running.process.send_signal(number)
    assert watch.wait() != 0
    wait_until(watch.has_its_first_modes, "the terminal is restored")
    watch.hang_up()


def test_a_watch_ends_when_its_terminal_hangs_up(wrapper: Runner) -> None:
    write(wrapper, passing("A", 1))
    watch = Watch(wrapper, *wrapper.command("scripted"))
    watch.until()
    watch.hang_up()
    assert watch.wait() == -signal.SIGHUP


def test_a_watch_has_the_keys_only_while_it_is_in_the_foreground(wrapper: Runner) -> None:
    link(wrapper, "a")
    write(wrapper, passing("A", 1))
    # Unlike bash, dash sets no modes of its own.
    terminal = Foreground(wrapper, "env", "PS1=prompt>", "dash", "-i")
    terminal.type(f"{shlex.quote(str(WRAPPER))} a --parallel_watch\r")
    terminal.until(IDLE)
    terminal.type("\x1a")
    terminal.until("prompt>")
    assert terminal.has_its_first_modes()
    terminal.type("bg\r")
    terminal.until("prompt>")
    link(wrapper, "a", b"1")
    assert "r: again" not in terminal.until(IDLE) and terminal.has_its_first_modes()
    terminal.type("fg; exit $?\r")
    wait_until(lambda: not terminal.has_its_first_modes(), "it has the keys again")
    terminal.type("q")
    assert terminal.finish() == 0
