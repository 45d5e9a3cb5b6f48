"""Under gdb the tests run in the process that is being debugged."""

import re
import shutil

import pytest

from harness import Result, Runner

pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")

BODY = "(anonymous namespace)::Plain_Passes_Test::TestBody"


def debug(runner: Runner, commands: list[str], *flags: str) -> Result:
    gdb = ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands)]
    return runner.start_command([*gdb, "--args", *runner.command("everyday"), *flags]).wait()


@pytest.mark.parametrize("way", ["linked", "public_api"])
def test_a_breakpoint_in_a_test_hits(linked: Runner, way: str) -> None:
    linked.way = way
    commands = [f"break '{BODY}'", "run", "continue"]
    result = debug(linked, commands, "--gtest_filter=Plain.*", "--parallel_jobs=2")
    assert "Breakpoint 1, " in result.stdout and "exited normally" in result.stdout, result
    assert "--parallel_in_process" in result.stdout
    assert result.verdicts["Plain.Passes"] == "passed"


def test_in_process_can_be_refused_under_a_debugger(linked: Runner) -> None:
    commands = [f"break '{BODY}'", "run"]
    result = debug(linked, commands, "--gtest_filter=Plain.*", "--parallel_in_process=false")
    assert "Breakpoint 1 at" in result.stdout and "Breakpoint 1, " not in result.stdout, result
    assert result.verdicts["Plain.Passes"] == "passed"


def test_break_on_failure_stops_in_the_failing_test(linked: Runner) -> None:
    flags = ["--gtest_filter=Failing.Twice", "--gtest_break_on_failure"]
    result = debug(linked, ["run", "backtrace"], *flags)
    assert "SIGTRAP" in result.stdout and re.search(r"TestBody.*everyday", result.stdout), result
