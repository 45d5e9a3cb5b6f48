"""Tests run under whatever the binary was started under, or the run says why not."""

import os
import platform
import shutil
from pathlib import Path
from typing import Iterator

import pytest

from consumer import call
from harness import WRAPPER, Argument, Result, Runner, fixture_binary
from script import Script, error_phases, passing, play, ran, visits, write

VALGRIND = ["valgrind", "--quiet", "--error-exitcode=9"]
QEMU = f"qemu-{platform.machine()}"
FAULTY: Script = {"S.A": (), "S.B": "read_freed", "S.C": ()}


@pytest.fixture(params=["linked", "wrapper"])
def run(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """Valgrind is too slow for every build."""
    runner = Runner(request.param, tmp_path)
    yield runner
    runner.close()


def under(tool: list[str], run: Runner, script: Script, *flags: Argument) -> Result:
    write(run, script)
    # MPICH's mpirun dies if it passes the end of its input to ranks that have just ended.
    reader, writer = os.pipe()
    with open(reader, "rb") as endless, open(writer, "wb"):
        return run.start_command([*tool, *run.command("composed"), *flags], stdin=endless).wait()


def test_under_valgrind_tests_run_in_process(linked: Runner) -> None:
    result = under(VALGRIND, linked, FAULTY)
    assert result.status == 9
    assert "running in process under Valgrind" in result.stdout
    assert "Invalid read" in result.stderr


@pytest.mark.parametrize("tool", [VALGRIND, [QEMU]])
def test_workers_that_would_escape_the_tool_are_refused(run: Runner, tool: list[str]) -> None:
    result = under(tool, run, FAULTY, "--parallel_in_process=false")
    assert (result.status, ran(run)) == (2, [])
    assert f"--parallel_launcher='{tool[0]} ...'" in result.stderr


def test_a_valgrind_that_follows_children_gets_workers(linked: Runner) -> None:
    result = under([*VALGRIND, "--trace-children=yes"], linked, FAULTY, "--parallel_jobs=1")
    assert (result.status, error_phases(result)) == (3, ["exit"])


def test_ctests_memcheck_finds_the_defect(linked: Runner) -> None:
    write(linked, FAULTY)
    (linked.folder / "CTestTestfile.cmake").write_text(
        f'add_test(all "{fixture_binary("composed")}")\n')
    (linked.folder / "DartConfiguration.tcl").write_text(
        f"BuildDirectory: {linked.folder}\nMemoryCheckCommand: {shutil.which('valgrind')}\n")
    said = call("ctest", "-T", "memcheck", cwd=linked.folder)
    assert "Uninitialized Memory Read - 1\n" in said


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it asks for an x86 model")
def test_under_an_emulator_tests_see_its_processor(run: Runner) -> None:
    script = {"S.A": "need_old_processor"}
    assert under([], run, script).status == 1
    if run.way == "linked":
        assert under([QEMU, "-cpu", "Nehalem"], run, script).status == 0
    assert under([], run, script, f"--parallel_launcher={QEMU} -cpu Nehalem").status == 0


def test_under_the_dynamic_loader_tests_run_in_process(linked: Runner) -> None:
    (loader,) = (word for word in call("ldd", fixture_binary("composed")).split() if "/ld-" in word)
    result = under([loader], linked, passing("S", 2))
    assert (result.status, "running in process under ld-" in result.stdout) == (0, True)


def test_a_launchers_error_status_fails_the_run_and_is_narrowed_to_a_test(run: Runner) -> None:
    flags = [f"--parallel_launcher={' '.join(VALGRIND)}", "--parallel_jobs=1"]
    result = play(run, FAULTY, *flags, "--parallel_diagnose", fixture="composed")
    assert (result.status, error_phases(result)) == (3, ["exit"])
    assert "Invalid read" in result.test("S.B")["attempts"][0]["output"]
    assert result.report["errors"][0]["diagnosis"]["culprits"] == ["S.B"]


@pytest.mark.parametrize("script, status", [(FAULTY, 3), (passing("S", 1), 0)])
def test_valgrinds_report_alone_decides(run: Runner, script: Script, status: int) -> None:
    flags = ["--parallel_launcher=valgrind", "--parallel_jobs=1"]
    result = play(run, script, *flags, fixture="composed")
    assert (result.status, "Valgrind found errors: 1 errors" in result.stdout) == (
        status, status == 3)


def test_every_process_of_the_binary_goes_through_the_launcher(run: Runner) -> None:
    launcher = run.folder / "my launcher"
    launcher.write_text('#!/bin/sh\necho "$$ $1" >>launched\nshift\nexec "$@"\n')
    launcher.chmod(0o755)
    fixture = "scripted_hooks" if run.way == "linked" else "scripted"
    script = {**passing("S", 3), "T.A": "fail no"}
    flags = ["--parallel_launcher='./my launcher' \"a b\"", "--parallel_isolation=test"]
    result = play(run, script, *flags, fixture=fixture)
    started = {f"{visit.pid} a b" for visit in visits(run, "@start")[run.way == "linked":]}
    assert set((run.folder / "launched").read_text().splitlines()) == started
    assert len(started) > 4
    assert "rerun: './my launcher' 'a b' " in result.stdout


@pytest.mark.parametrize("value, words", [
    ("no_such_tool", "--parallel_launcher: cannot run no_such_tool"),
    ("env 'open", "a quote is not closed"),
    (" ", "only blanks"),
])
def test_a_bad_launcher_is_refused(run: Runner, value: str, words: str) -> None:
    result = under([], run, FAULTY, f"--parallel_launcher={value}")
    assert (result.status, words in result.stderr, ran(run)) == (2, True, [])


def test_a_launcher_that_runs_nothing_breaks_the_run(run: Runner) -> None:
    assert under([], run, FAULTY, "--parallel_launcher=true").status == 3


def test_a_launcher_cannot_apply_in_process(linked: Runner) -> None:
    assert under([], linked, FAULTY, "--parallel_launcher=env", "--parallel_in_process").status == 2


def test_under_mpirun_each_rank_runs_every_test_in_process(linked: Runner) -> None:
    result = under(["mpirun", "-n", "2"], linked, passing("S", 2))
    assert result.status == 0
    assert result.stdout.count("running in process under MPI") == 2
    assert sorted(ran(linked)) == ["S.T0", "S.T0", "S.T1", "S.T1"]


def test_mpirun_is_refused_as_a_launcher_of_several_ranks(run: Runner) -> None:
    result = under([], run, FAULTY, "--parallel_launcher=mpirun -n 2")
    assert (result.status, "several processes" in result.stderr, ran(run)) == (2, True, [])


def test_one_rank_may_be_launched(wrapper: Runner) -> None:
    script = {"@start": "sleep 1000", "S.A": ()}  # See `under`.
    assert under([], wrapper, script, "--parallel_launcher=mpirun -n 1").status == 0


def test_a_script_that_starts_several_ranks_is_refused(wrapper: Runner) -> None:
    script = wrapper.folder / "launch"
    script.write_text(f'#!/bin/sh\nexec mpirun -n 2 {fixture_binary("composed", "stock")} "$@"\n')
    os.chmod(script, 0o755)
    write(wrapper, {**FAULTY, "@start": "sleep 1000"})  # See `under`.
    result = wrapper.start_command([WRAPPER, "--parallel_assume_gtest", script]).wait()
    assert (result.status, "several processes" in result.stderr) == (2, True)


def test_the_wrapper_is_refused_as_a_rank(wrapper: Runner) -> None:
    result = under(["mpirun", "-n", "2"], wrapper, FAULTY)
    assert (result.status, "one of 2 MPI ranks" in result.stderr) == (2, True)
