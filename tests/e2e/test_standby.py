"""The process that the wrapper starts to list a binary goes on to run its tests, where it can."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness import WRAPPER, Argument, Result, Runner, fixture_binary
from script import await_visits, visits, wait_until, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux and glibc")

MAINS = ["stock", "linked"]
PASSED = "PASSED: 4 selected = 4 passed"


def wrap(folder: Path, main: str, kind: str, *flags: Argument, **variables: str) -> Result:
    command = [WRAPPER, "-j1", fixture_binary("start_up", main), *flags]
    return Runner("wrapper", folder).start_command(command, {"START_UP": kind, **variables}).wait()


def lines(path: Path) -> int:
    return len(path.read_text().splitlines())


@pytest.mark.parametrize("main", [*MAINS, "public_api"])
@pytest.mark.parametrize("flag", [
    "--parallel_launch=auto", "--gtest_fail_fast", "--gtest_also_run_disabled_tests"])
def test_one_start_up_lists_and_runs(tmp_path: Path, main: str, flag: str) -> None:
    result = wrap(tmp_path, main, "print", flag)
    assert result.last_line == PASSED, result
    assert (lines(tmp_path / "starts"), lines(tmp_path / "exits")) == (1, 1)
    assert result.stdout.count("hello from the start-up") == 1


@pytest.mark.parametrize("main", MAINS)
@pytest.mark.parametrize("kind", ["worker", "set", "temp"])
def test_a_start_up_may_read_the_variables_of_its_worker(
    tmp_path: Path, main: str, kind: str
) -> None:
    result = wrap(tmp_path, main, kind)
    assert result.last_line == PASSED, result
    assert (lines(tmp_path / "starts"), result.report["binaries"][0]["started"]) == (1, "once")


def test_a_listing_leaves_nothing_in_the_folder_of_the_first_worker(tmp_path: Path) -> None:
    result = wrap(tmp_path, "stock", "main_uses_temp")
    assert result.last_line == PASSED, result
    assert "TEST_TMPDIR" in result.report["binaries"][0]["why_afresh"]


@pytest.mark.parametrize("kind, words", [
    ("", "starts once"), ("thread", "starts afresh, since its start-up leaves a thread running")])
def test_an_explanation_says_how_a_binary_starts(tmp_path: Path, kind: str, words: str) -> None:
    assert f"start_up {words}" in wrap(tmp_path, "stock", kind, "--parallel_explain").stdout


@pytest.mark.parametrize("main", MAINS)
@pytest.mark.parametrize("launch, starts", [("exec", 5), ("auto", 4), ("fork", 1)])
def test_only_fork_shares_a_start_up_among_processes(
    tmp_path: Path, main: str, launch: str, starts: int
) -> None:
    flags = ["--parallel_isolation=test", f"--parallel_launch={launch}"]
    # A template with our main has long been in main, with its own variables.
    if (main, launch) == ("linked", "fork"):
        flags.append("--gtest_filter=-*.IsAsItsCommandSays")
    assert wrap(tmp_path, main, "", *flags).status == 0
    assert lines(tmp_path / "starts") == starts


@pytest.mark.parametrize("main, launch", [("stock", "auto"), ("stock", "fork"), ("linked", "auto")])
@pytest.mark.parametrize(
    "kind", ["file", "alarm", "folder", "child", "shared", "thread"])
def test_a_start_up_that_cannot_be_shared_is_not(
    tmp_path: Path, main: str, launch: str, kind: str
) -> None:
    result = wrap(tmp_path, main, kind, f"--parallel_launch={launch}")
    assert result.last_line == PASSED, result
    assert lines(tmp_path / "starts") == 2
    assert result.report["binaries"][0]["why_afresh"].startswith("its start-up ")


@pytest.mark.parametrize("main, launch", [("stock", "auto"), ("stock", "fork"), ("linked", "auto")])
def test_a_process_can_run_itself_again(tmp_path: Path, main: str, launch: str) -> None:
    result = wrap(tmp_path, main, "itself", f"--parallel_launch={launch}")
    assert (result.last_line, lines(tmp_path / "starts")) == (PASSED, 2), result


def test_each_first_process_is_the_worker_that_it_has_taken_itself_for(tmp_path: Path) -> None:
    run = Runner("wrapper", tmp_path)
    write(run, {"A.Meets": "await 2 begin A.Meets"})
    for name in "ab":
        (tmp_path / name).symlink_to(fixture_binary("scripted", "stock"))
    assert run.start_command([WRAPPER, "-j2", "a", "b"]).wait().status == 0
    assert sorted(visit.worker for visit in visits(run, "@start")) == ["gw0", "gw1"]


@pytest.mark.parametrize(
    "kind", ["mkstemps", "ofstream", "touch", "mkdirat", "fifo", "symlink", "shell"])
def test_what_a_start_up_makes_is_there_for_every_process(tmp_path: Path, kind: str) -> None:
    result = wrap(tmp_path, "stock", kind, "--parallel_launch=fork", "--parallel_isolation=test")
    assert result.last_line == PASSED, result
    assert list(tmp_path.glob("made*")) == []


@pytest.mark.parametrize("main", MAINS)
def test_a_program_may_take_its_flags_before_main(tmp_path: Path, main: str) -> None:
    result = wrap(tmp_path, main, "early_flags")
    assert result.last_line == PASSED, result


def test_another_preloaded_library_is_left_in_place(tmp_path: Path) -> None:
    result = wrap(tmp_path, "stock", "", "--gtest_filter=*.IsAs*", LD_PRELOAD="libm.so.6")
    assert "LD_PRELOAD" in result.test("Process.IsAsItsCommandSays")["attempts"][0]["failures"][0][
        "message"]
    assert lines(tmp_path / "starts") == 2


@pytest.mark.parametrize("main", MAINS)
@pytest.mark.parametrize("kind, status", [("", 0), ("die_at_exit", 3)])
def test_a_binary_with_nothing_selected_still_exits_as_usual(
    tmp_path: Path, main: str, kind: str, status: int
) -> None:
    result = wrap(tmp_path, main, kind, "--gtest_filter=-*")
    assert result.status == status, result
    assert (lines(tmp_path / "starts"), lines(tmp_path / "exits")) == (1, 1)


def test_a_killed_wrapper_leaves_no_process_standing_by(tmp_path: Path) -> None:
    run = Runner("wrapper", tmp_path)
    write(run, {"A.Hangs": "hang"})
    # Both are listed at once, and the second waits for the first.
    running = run.start_command([WRAPPER, "-j2", "--parallel_serial=*", fixture_binary("scripted"),
                                 fixture_binary("start_up", "stock")])
    await_visits(run, running, "A.Hangs")

    def processes() -> list[Path]:
        return [link for link in Path("/proc").glob("[0-9]*/cwd") if is_here(link)]

    def is_here(link: Path) -> bool:
        try:
            return link.readlink() == run.folder
        except OSError:
            return False

    assert "start_up\n" in [(link.parent / "comm").read_text() for link in processes()]
    running.process.kill()
    wait_until(lambda: not processes(), "all have ended")


def test_a_library_of_the_program_still_stands_in_for_the_c_library(tmp_path: Path) -> None:
    (tmp_path / "mock.cc").write_text(
        'extern "C" int mkdir(const char*, unsigned) { return 42; }\n')
    (tmp_path / "test.cc").write_text(
        '#include <sys/stat.h>\n#include <gtest/gtest.h>\n#include <dlfcn.h>\n'
        'TEST(A, IsMocked) { EXPECT_EQ(mkdir("made", 0700), 42); }\n'
        'TEST(A, IsPreloaded) {\n'
        '  Dl_info found; dladdr(dlsym(RTLD_DEFAULT, "mkdir"), &found);\n'
        '  EXPECT_EQ(std::string(found.dli_fname).rfind("/proc/self/fd/", 0), 0u); }\n')
    for command in ("-shared -fPIC mock.cc -o libmock.so",
                    "test.cc ./libmock.so -lgtest_main -lgtest -pthread -ldl -o test"):
        subprocess.run(["c++", *command.split()], cwd=tmp_path, check=True)
    result = Runner("wrapper", tmp_path).start_command([WRAPPER, "-j1", "./test"]).wait()
    assert result.last_line == "PASSED: 2 selected = 2 passed", result
