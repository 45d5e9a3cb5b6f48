"""What gtest_parallel_run makes of the files that it is given."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import Result, Runner, Variables, fixture_binary
from test_wrapper import EVERYDAY, noted, under_bazel, wrap

SOME = "--gtest_filter=Plain.*"
SOME_VERDICTS = {
    "Plain.Passes": "passed",
    "Plain.Prints": "passed",
    "Plain.Skips": "skipped",
    "Plain.SkipsWithoutAReason": "skipped",
}


def script(folder: Path, text: str) -> Path:
    path = folder / "script.sh"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def assert_refused(result: Result, status: int, *words: str) -> None:
    assert result.status == status, result
    assert "PASSED" not in result.stdout
    for word in words:
        assert word in result.stdout + result.stderr, result


@pytest.mark.parametrize("ending, status", [("", 0), ("exit 7", 7), ("kill $$", -signal.SIGTERM)])
def test_under_bazel_another_program_runs_once_unchanged(
    wrapper: Runner, ending: str, status: int
) -> None:
    program = script(wrapper.folder, f'printf "<%s>" "$@"; env | sort >>seen\n{ending}')
    arguments = ["two words", "--gtest_filter=A", "--", "-j"]
    env: Variables = {**under_bazel(wrapper.folder), "GTEST_PARALLEL_REPORT": "", "JOURNAL": ""}
    direct = wrapper.start_command([program, *arguments], env).wait()
    seen = (wrapper.folder / "seen").read_text()
    wrapped = wrap(wrapper, program, *arguments, env=env)
    assert (wrapped.status, wrapped.stdout, wrapped.stderr) == (status, direct.stdout, "")
    assert (wrapper.folder / "seen").read_text() == seen * 2
    assert not (wrapper.folder / "test.xml").exists()


@pytest.mark.parametrize(
    "ending, verdict", [("", "passed"), ("exit 7", "failed"), ("kill -SEGV $$", "crashed")]
)
def test_in_a_pool_another_program_is_one_test_that_runs_once(
    wrapper: Runner, ending: str, verdict: str
) -> None:
    program = script(wrapper.folder, f'printf "<%s>" "$@" >>seen; echo its output\n{ending}')
    flags = ["--gtest_filter=Plain.*:script.sh.*", "--parallel_reruns=1"]
    result = wrap(wrapper, EVERYDAY, program, *flags, "--", "mine")
    (test,) = (test for test in result.report["tests"] if "script.sh" in test["binary"])
    assert (test["verdict"], test["attempts"][0]["output"]) == (verdict, "its output\n"), result
    assert (wrapper.folder / "seen").read_text() == "<mine>"


@pytest.mark.parametrize("main", ["stock", "linked"])
@pytest.mark.parametrize("launch", ["exec ", ""])
def test_a_launcher_script_can_be_declared_a_googletest_binary(
    wrapper: Runner, main: str, launch: str
) -> None:
    binary = shlex.quote(str(fixture_binary("everyday", main)))
    program = script(wrapper.folder, f'cd /\n{launch}{binary} "$@"\nexit')
    result = wrap(wrapper, "--parallel_assume_gtest", "-j2", program, SOME)
    assert (result.status, result.verdicts) == (0, SOME_VERDICTS), result
    assert sorted(noted(wrapper, "start")) == sorted(SOME_VERDICTS)


def test_a_declared_launcher_that_lists_nothing_is_no_pass(wrapper: Runner) -> None:
    result = wrap(wrapper, "--parallel_assume_gtest", script(wrapper.folder, "exit 0"))
    assert_refused(result, 3, "script.sh")


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_stripped_binary_is_recognised(wrapper: Runner, main: str) -> None:
    stripped = wrapper.folder / "stripped"
    subprocess.run(["strip", "-o", stripped, fixture_binary("everyday", main)], check=True)
    result = wrap(wrapper, stripped, SOME)
    assert (result.status, result.verdicts) == (0, SOME_VERDICTS), result


def test_a_dynamically_linked_binary_runs_if_its_library_is_found(wrapper: Runner) -> None:
    folder = wrapper.folder
    (folder / "dynamic.cc").write_text(
        "#include <gtest/gtest.h>\n"
        "TEST(Dynamic, Passes) {}\n"
        "TEST(Dynamic, Fails) { FAIL(); }\n"
    )
    # As in a shared build of GoogleTest, main is in a library of its own.
    build = """
        lib=$(pkg-config --variable=libdir gtest)
        $CXX -shared -o libgtest.so -Wl,--whole-archive $lib/libgtest.a -Wl,--no-whole-archive
        $CXX -shared -o libgtest_main.so -Wl,--whole-archive $lib/libgtest_main.a \\
          -Wl,--no-whole-archive -L. -lgtest
        $CXX -s -std=c++17 $(pkg-config --cflags gtest) dynamic.cc -o dynamic \\
          -L. -lgtest_main -lgtest -pthread
    """
    subprocess.run(["sh", "-ec", build], cwd=folder, env={"CXX": "c++", **os.environ}, check=True)
    result = wrap(wrapper, "./dynamic", env={"LD_LIBRARY_PATH": folder})
    assert result.verdicts == {"Dynamic.Passes": "passed", "Dynamic.Fails": "failed"}, result
    (folder / "libgtest_main.so").unlink()
    assert_refused(wrap(wrapper, "./dynamic"), 3, "dynamic", "libgtest_main.so")


@pytest.mark.parametrize("bazel", [False, True])
@pytest.mark.parametrize(
    "name, cause",
    [("missing", "No such file"), ("plain", "Permission denied"), ("folder", "folder")],
)
def test_a_file_that_cannot_run_is_status_2(
    wrapper: Runner, name: str, cause: str, bazel: bool
) -> None:
    (wrapper.folder / "plain").write_bytes(EVERYDAY.read_bytes())
    (wrapper.folder / "folder").mkdir()
    if bazel:
        result = wrap(wrapper, f"./{name}", env=under_bazel(wrapper.folder))
    else:
        result = wrap(wrapper, EVERYDAY, f"./{name}")
    assert_refused(result, 2, f"./{name}", cause)
    assert noted(wrapper, "start") == []


def test_a_truncated_binary_is_no_pass(wrapper: Runner) -> None:
    truncated = wrapper.folder / "truncated"
    truncated.write_bytes(EVERYDAY.read_bytes()[:100])
    truncated.chmod(0o755)
    result = wrap(wrapper, EVERYDAY, truncated, f"{SOME}:truncated.*")
    assert result.status in (1, 3) and "truncated" in result.stdout, result


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_listing_that_dies_breaks_the_run_and_other_binaries_still_run(
    wrapper: Runner, main: str
) -> None:
    awkward = fixture_binary("awkward", main)
    result = wrap(wrapper, awkward, EVERYDAY, SOME, env={"AT_START": "abort"})
    assert_refused(result, 3, "awkward", "SIGABRT", "cannot start")
    assert result.verdicts == SOME_VERDICTS


@pytest.mark.parametrize("main", ["stock", "linked"])
def test_a_listing_that_hangs_is_ended_by_the_set_up_timeout(wrapper: Runner, main: str) -> None:
    awkward = fixture_binary("awkward", main)
    result = wrap(wrapper, awkward, "--parallel_setup_timeout=300ms", env={"AT_START": "hang"})
    assert_refused(result, 3, "awkward", "--parallel_setup_timeout")
