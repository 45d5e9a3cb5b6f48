"""Each test's output is its own, and nothing that it prints changes a verdict."""

import re
from xml.etree import ElementTree

import pytest

from harness import Result, Runner
from script import Script, all_are, only_attempt, passing, play, ran, summary, write

ONE = "--parallel_jobs=1"


def test_tests_that_overlap_print_whole_blocks(run: Runner) -> None:
    script = {
        "A.Talks": ["print a1", "await 1 begin B.Talks", "warn a2", "sleep 20", "print a3"],
        "B.Talks": ["print b1", "await 1 begin A.Talks", "warn b2", "sleep 20", "print b3"],
    }
    result = play(run, script, "--parallel_jobs=2", "--parallel_isolation=suite")
    for name, lines in ("A.Talks", "a1\na2\na3\n"), ("B.Talks", "b1\nb2\nb3\n"):
        assert only_attempt(result, name)["output"] == lines
        assert f"[ RUN      ] {name}\n{lines}[       OK ] {name}" in result.stdout
    assert result.stderr == ""


def test_output_stays_with_its_test_in_a_fast_run(run: Runner) -> None:
    script = {f"S{index % 7}.T{index}": f"buffer output {index}" for index in range(500)}
    result = play(run, script, "--parallel_jobs=3")
    outputs = {test["name"]: test["attempts"][0]["output"] for test in result.report["tests"]}
    assert outputs == {name: step.removeprefix("buffer ") + "\n" for name, step in script.items()}


def test_a_child_process_prints_into_its_test(run: Runner) -> None:
    result = play(run, {"A.Spawns": "shell echo out; echo err >&2", "A.Next": []}, ONE)
    assert only_attempt(result, "A.Spawns")["output"] == "out\nerr\n"
    assert only_attempt(result, "A.Next")["output"] == ""


@pytest.mark.parametrize("launch", ["exec", "fork"])
@pytest.mark.parametrize("step, printed", [
    ("shell echo reopened >/dev/stderr", "reopened\n"),
    ("reopen /dev/stdout", "reopened\n"),
    ("reopen /proc/self/fd/1", "reopened\n"),
    ("rewind_output", ""),
    ("empty_output", ""),
])
def test_nothing_takes_back_what_was_printed(
    run: Runner, launch: str, step: str, printed: str
) -> None:
    script = {"@no_start": (), "A.First": "print first",
              "A.Tampers": ["print before", step, "print after"], "A.Last": "print last"}
    result = play(run, script, ONE, f"--parallel_launch={launch}")
    assert [test["attempts"][0]["output"] for test in result.report["tests"]] == [
        "first\n", f"before\n{printed}after\n", "last\n"]


@pytest.mark.parametrize("launch", ["exec", "fork"])
def test_a_start_up_keeps_all_that_it_printed(run: Runner, launch: str) -> None:
    # In between comes more than a pipe holds.
    steps = ["print <before>", "shell seq 30000", "reopen /dev/stderr", "print <after>"]
    result = play(run, {"@start": steps, "A.Only": ()}, f"--parallel_launch={launch}")
    # The linked main's own start-up prints straight to the console.
    times = 1 if run.way == "wrapper" else 2
    assert re.findall("<(.*)>", result.stdout) == ["before", "after"] * times


def test_a_hook_keeps_all_that_it_printed(linked: Runner) -> None:
    steps = ["print before", "shell echo reopened >/dev/stderr", "print after"]
    result = play(linked, {"@down": steps, "A.Only": ()}, fixture="scripted_hooks")
    assert re.findall("before|reopened|after", result.stdout) == ["before", "reopened", "after"]


def test_a_server_that_a_hook_has_started_may_go_on_printing(linked: Runner) -> None:
    server = "(until [ -e asked ]; do sleep 0.01; done; seq 100000 && touch served; touch ended) &"
    client = "touch asked; until [ -e ended ]; do sleep 0.01; done; test -e served"
    script = {"@provision": f"shell {server}", "A.Asks": f"shell {client}"}
    assert play(linked, script, fixture="scripted_hooks").status == 0


def test_a_child_may_print_just_after_its_worker_has_ended(run: Runner) -> None:
    # The child reads a pipe that only the worker holds open, as `tee` would.
    result = play(run, {"A.Only": "late_child the last word"})
    assert "the last word" in result.stdout


def test_output_stays_with_its_test_while_the_pipe_is_drained(run: Runner) -> None:
    script = {f"A.T{index}": [f"print {index} {'x' * (index * 37 % 3000)}"] * 3
              for index in range(1500)}
    result = play(run, script, "--parallel_jobs=2")
    for test in result.report["tests"]:
        line = script[test["name"]][0].removeprefix("print ")
        assert test["attempts"][0]["output"] == f"{line}\n" * 3


def test_a_phase_prints_into_no_test(run: Runner) -> None:
    places = ["@environment", "@set_up A", "@tear_down A", "@environment_down", "@exit"]
    script = {"A.Quiet": "sleep 0", **{place: f"in worker print <{place}>" for place in places}}
    result = play(run, script)
    assert only_attempt(result, "A.Quiet")["output"] == ""
    assert re.findall("<(.*)>", result.stdout) == places


def test_a_failure_stands_between_the_lines_around_it(run: Runner) -> None:
    result = play(run, {"A.Fails": ["print before", "fail objection", "print after"]})
    blocks = result.stdout.removesuffix(summary(result))
    assert re.findall("before|objection|after", blocks) == ["before", "objection", "after"]


def test_the_progress_console_shows_only_what_went_wrong(run: Runner) -> None:
    script: Script = {"A.Passes": "print dull", "A.Fails": ["print telling", "fail"]}
    result = play(run, script, "--parallel_console=progress")
    assert "telling" in result.stdout
    assert "dull" not in result.stdout


@pytest.mark.parametrize("text", [
    "write no newline",
    "print [  PASSED  ] 3 tests.",
    "print [       OK ] A.Fails (0 ms)",
    "print [  FAILED  ] A.Passes (0 ms)",
    "print [  SKIPPED ] A.Fails (0 ms)",
    "print [ RUN      ] A.Dies",
    "shell echo truncating >/dev/stdout",
])
def test_what_a_test_prints_changes_no_verdict(run: Runner, text: str) -> None:
    script = {"A.Passes": [text], "A.Fails": ["fail", text], "A.Dies": [text, "abort"]}
    result = play(run, script, ONE)
    assert result.verdicts == {"A.Passes": "passed", "A.Fails": "failed", "A.Dies": "crashed"}


def test_any_bytes_give_valid_reports(run: Runner) -> None:
    text = "<\udcff|\uffff|\x01|]]>|é>"
    script = {"A.Fails": [f"print {text}", f"fail {text}"], "A.Dies": [f"print {text}", "abort"]}
    result = play(run, script, "--gtest_output=xml:out.xml")
    attempt = only_attempt(result, "A.Fails")
    failures = list(ElementTree.parse(run.folder / "out.xml").iter("failure"))
    for kept in attempt["output"], attempt["failures"][0]["message"], failures[0].text:
        assert "|]]>|é>" in kept


def test_pass_abort_pass_is_one_xml_file(run: Runner) -> None:
    play(run, {"A.First": [], "A.Dies": "abort", "A.Last": []}, "--gtest_output=xml:out.xml")
    assert [
        (case.attrib["name"], any(child.tag in ("failure", "error") for child in case))
        for case in ElementTree.parse(run.folder / "out.xml").iter("testcase")
    ] == [("First", False), ("Dies", True), ("Last", False)]


def rerun_commands(result: Result) -> list[str]:
    return re.findall(r"^ +rerun: (.*)$", summary(result), re.MULTILINE)


@pytest.mark.parametrize("name", [
    "A.Plain",
    "Typed/unsigned int.Is/0",
    "A.it's \"$HOME\" `id` \\ ; & (é) !",
    "A.minus-1",
    "A.std::vector<char*>",
    "A.100%=a+b&c",
])
def test_the_rerun_command_reruns_that_test(run: Runner, name: str) -> None:
    script = {**passing("A", 2), name: "fail"}
    result = play(run, script, "--parallel_jobs=2")
    assert result.verdicts == {**all_are("passed", script), name: "failed"}
    (command,) = rerun_commands(result)
    write(run, script)
    assert run.start_command(["/bin/sh", "-c", command]).wait().status == 1
    assert ran(run) == [name]
