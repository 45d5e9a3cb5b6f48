"""Where a crash or a hang happened: stacks with files and lines."""

import re
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from harness import ROOT, Result, Runner
from script import (await_visits, cue, finish, only_attempt, passing, play, start, state_of,
                    summary, wait_until, write)

SOURCE = ROOT / "tests/fixtures/scripted.cc"


def line_of(text: str) -> int:
    (number,) = (n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return number


def users_frames(stack: Any) -> list[Any]:
    return [frame for frame in stack["frames"] if frame["user"]]


def with_only(run: Runner, *programs: str) -> dict[str, Path]:
    folder = run.folder / "bin"
    folder.mkdir()
    for program in programs:
        (folder / program).symlink_to(shutil.which(program) or pytest.skip(f"needs {program}"))
    return {"PATH": folder}


@pytest.mark.parametrize("symboliser", ["llvm-symbolizer", "addr2line"])
def test_a_crash_shows_functions_files_and_lines(run: Runner, symboliser: str) -> None:
    result = play(run, {"A.Crashes": "inlined_segfault"}, env=with_only(run, symboliser))
    attempt = only_attempt(result, "A.Crashes")
    (stack,) = attempt["stacks"]
    inner, outer = stack["frames"][:2]
    assert "ReadThroughNull" in outer["function"]
    # addr2line gives an inlined function of internal linkage its caller's name.
    assert "ReadAt" in inner["function"] or symboliser == "addr2line"
    assert [(Path(frame["file"]).name, frame["line"], frame["inlined"], frame["user"])
            for frame in (inner, outer)] == [
        ("scripted.cc", line_of("return *place;"), True, True),
        ("scripted.cc", line_of("void ReadThroughNull"), False, True)]
    place = f"{inner['function']} at {inner['file']}:{inner['line']}"
    assert f":\n    {place} (inlined)\n" in attempt["output"]
    assert f"killed by SIGSEGV\n    in {place}\n" in summary(result)


def test_the_users_flags_for_the_symboliser_change_nothing(run: Runner) -> None:
    variables: dict[str, Any] = with_only(run, "llvm-symbolizer")
    variables["LLVM_SYMBOLIZER_OPTS"] = "--pretty-print"
    attempt = only_attempt(play(run, {"A.Crashes": "segfault"}, env=variables), "A.Crashes")
    assert Path(users_frames(attempt["stacks"][0])[0]["file"]).name == "script.h"


def test_the_frames_of_others_are_folded_after_the_users(run: Runner) -> None:
    attempt = only_attempt(play(run, {"A.Aborts": "abort"}), "A.Aborts")
    frames = attempt["stacks"][0]["frames"]
    assert "libc" in frames[0]["module"] and not frames[0]["user"]
    assert not [frame for frame in frames if "testing::" in frame["function"] and frame["user"]]
    _, *shown, folded = attempt["output"].strip().splitlines()
    assert all(re.search(r"/(script\.h|scripted\.cc):\d+", line) for line in shown)
    assert folded.startswith(f"    and {sum(not frame['user'] for frame in frames)} frames of ")


def test_a_stack_is_not_shown_while_its_process_still_runs(linked: Runner) -> None:
    """At one worker, output is shown as it comes; this would be a second, unresolved stack."""
    log = linked.folder / "log"
    steps = ["shell printf 'before\\n\\n*** Crashed; stack\\n'", "await 1 cue"]
    with open(log, "w") as file:
        running = start(linked, {"A.Dies": steps}, "-j1", stdout=file)
    wait_until(lambda: "before" in log.read_text(), "its output is shown")
    assert "*** Crashed" not in log.read_text()
    cue(linked)
    running.wait()
    assert log.read_text().count("*** Crashed") == 1


def test_a_recursion_is_one_line(run: Runner) -> None:
    output = only_attempt(play(run, {"A.Deep": "overflow"}), "A.Deep")["output"]
    assert re.search(r"Recurse.* \(6\d times\)", output) and output.count("Recurse") <= 2


@pytest.mark.parametrize("flags", [[], ["--parallel_launch=fork"]])
def test_every_process_shows_a_stack_not_only_the_first(run: Runner, flags: list[str]) -> None:
    result = play(run, {"@no_start": [], **passing("A", 3, "segfault")}, "-j1", *flags)
    for test in result.report["tests"]:
        (stack,) = test["attempts"][0]["stacks"]
        assert "WriteThroughNull" in users_frames(stack)[0]["function"]


def test_a_hang_shows_all_threads_with_the_main_one_first(run: Runner) -> None:
    result = play(run, {"A.Hangs": ["thread", "hang"]}, "--parallel_timeout=1s")
    main, other = only_attempt(result, "A.Hangs")["stacks"]
    assert any("HangUntil" in frame["function"] for frame in users_frames(main))
    assert "Sleep" in users_frames(other)[0]["function"] and other["thread"] != main["thread"]
    assert re.search(r"timed out after .*\n    in script::.* at .*script\.h:\d+\n", summary(result))


def test_no_thread_outruns_the_crash_of_another(run: Runner) -> None:
    result = play(run, {"A.Crashes": "exit_while_a_thread_crashes"})
    assert "crashed while running this test: killed by SIGABRT" in summary(result)


def test_a_crash_outside_any_test_has_its_stack_too(run: Runner) -> None:
    result = play(run, {"@set_up A": "segfault", "A.Never": []})
    (stack,) = result.report["errors"][0]["stacks"]
    assert "WriteThroughNull" in users_frames(stack)[0]["function"]
    assert "    in script::WriteThroughNull() at " in summary(result)


def crash_of(result: Result) -> str:
    return str(only_attempt(result, "A.Crashes")["output"])


def test_without_a_symboliser_it_shows_addresses_and_says_what_to_install(run: Runner) -> None:
    output = crash_of(play(run, {"A.Crashes": "segfault"}, env=with_only(run)))
    name = r"script::WriteThroughNull\(\)" if run.way == "linked" else r"\(unknown\)  \(0x\w+ in .*"
    assert re.search(rf"\n    @ 0x[0-9a-f]+  {name}\n", output)
    assert "install llvm-symbolizer or addr2line" in output


def test_without_debug_information_it_shows_names_and_says_how_to_build(run: Runner) -> None:
    *wrapper, binary = run.command("scripted")
    subprocess.run(["strip", "--strip-debug", "-o", run.folder / "bare", binary], check=True)
    write(run, {"A.Crashes": "segfault"})
    output = crash_of(run.start_command([*wrapper, "./bare"]).wait())
    assert re.search(r"\n    @ 0x[0-9a-f]+  script::WriteThroughNull\(\)\n", output)
    assert "build with -g" in output and "install" not in output


def test_a_run_that_passes_starts_no_symboliser(run: Runner) -> None:
    variables = with_only(run)
    spy = variables["PATH"] / "llvm-symbolizer"
    spy.write_text('#!/bin/sh\necho "$*" >>symbolised\nexit 1\n')
    spy.chmod(0o755)
    play(run, {"A.Passes": "print *** Stack of process 1:", "A.Fails": "fail"}, env=variables)
    assert not (run.folder / "symbolised").exists()
    # One that fails costs only the lines, and is not asked the same again.
    result = play(run, passing("A", 3, "segfault"), env=variables)
    assert set(result.verdicts.values()) == {"crashed"}
    asked = (run.folder / "symbolised").read_text().splitlines()
    assert len(asked) == len(set(asked)) > 0


def test_ctrl_backslash_shows_the_pid_and_stacks_and_disturbs_no_test(run: Runner) -> None:
    log = run.folder / "log"
    with open(log, "w") as file:
        running = start(run, {"A.Waits": ["thread", "poll 1000", "await 1 cue"]}, stdout=file)
    (visit,) = await_visits(run, running, "A.Waits")
    # Until a new thread has run, it blocks all signals.
    wait_until(lambda: [state_of(int(task.name)) for task in Path(
        f"/proc/{visit.pid}/task").iterdir()] == ["S", "S"], "both threads sleep")
    running.process.send_signal(signal.SIGQUIT)
    wait_until(lambda: log.read_text().count("*** Stack") == 2, "both stacks are shown")
    cue(run)
    result = running.wait()
    assert re.search(rf"gw0: A.Waits is still running after \S+ \(pid {visit.pid}\)\n",
                     log.read_text())
    assert re.search(r"script::Perform\(.* at .*script\.h:\d+", log.read_text())
    assert (result.status, only_attempt(result, "A.Waits")["output"]) == (0, "")


def test_ctrl_c_shows_the_pid_and_stack_of_what_it_stops(run: Runner) -> None:
    running = start(run, {"A.Hangs": "hang"})
    (visit,) = await_visits(run, running, "A.Hangs")
    running.process.send_signal(signal.SIGINT)
    result = finish(run, running)
    assert (result.status, result.verdicts) == (-signal.SIGINT, {"A.Hangs": "cancelled"})
    assert f"*** Stack of the main thread of process {visit.pid}:\n" in result.stdout
    assert re.search(r"cancelled by SIGINT\n    in .* at .*script\.h:\d+\n", summary(result))
