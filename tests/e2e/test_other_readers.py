"""CTest, lit, ament and Jenkins reach the stock main's conclusion, also when they kill us."""

import json
import re
import shlex
import subprocess
from typing import Optional
from xml.etree import ElementTree

import pytest

from consumer import call
from harness import ROOT, WRAPPER, Runner, Running, fixture_binary
from script import Script, await_visits, cue, passing, play, start, write

CTEST_FAILED = 8


def read_until(running: Running, words: str) -> str:
    assert running.process.stdout is not None
    text = ""
    while words not in text:
        line = running.process.stdout.readline().decode()
        assert line, text
        text += line
    return text


@pytest.mark.parametrize("script, word", [
    ({"S.A": "skip no"}, "Skipped"),
    ({"@environment": "skip no", "S.A": ()}, "Skipped"),
    ({"@environment": "throw no", "S.A": ()}, "Failed"),
    ({"@environment": "fatal no", "S.A": ()}, "Failed"),
    ({"@set_up S": "fail no", "S.A": ()}, "Failed"),
    ({"S.A": "skip no", "@tear_down S": ("sleep 300", "abort")}, "Failed"),
    ({"S.A": "skip no", "@exit": "in worker abort"}, "Failed"),
])
def test_ctest_takes_only_a_run_that_passed_for_a_skip(
    run: Runner, script: Script, word: str
) -> None:
    write(run, script)
    command = " ".join(f'"{each}"' for each in run.command("scripted"))
    # As gtest_discover_tests registers it.
    (run.folder / "CTestTestfile.cmake").write_text(
        f"add_test(S.A {command} --gtest_filter=S.A)\n"
        'set_tests_properties(S.A PROPERTIES SKIP_REGULAR_EXPRESSION "\\\\[  SKIPPED \\\\]")\n')
    output = call("ctest", cwd=run.folder, status=CTEST_FAILED if word == "Failed" else 0)
    assert f"***{word}" in output


def test_a_test_that_skips_and_then_crashes_is_only_an_error(run: Runner) -> None:
    play(run, {"S.A": ("skip no", "abort")}, "--gtest_output=xml:out.xml")
    (case,) = ElementTree.parse(run.folder / "out.xml").iter("testcase")
    assert [child.tag for child in case] == ["error"]
    assert case.get("result") == "completed"


@pytest.mark.parametrize("script, flag", [
    ({"@environment_down": "fail no"}, ""),
    ({"@set_up S": "abort"}, ""),
    ({"@exit": "in worker abort"}, ""),
    ({"S.B": "first 1 fail once"}, "--parallel_fail_on_flaky --parallel_reruns=1"),
    ({"S.B": "hang"}, "--parallel_run_timeout=1s"),
])
def test_each_failed_case_of_the_json_has_the_line_that_lit_wants(
    run: Runner, script: Script, flag: str
) -> None:
    result = play(run, {"S.A": (), **script}, *flag.split(), env={"GTEST_OUTPUT": "json:out.json"})
    failed = [
        f"{suite['name']}.{case['name']}"
        for suite in json.loads((run.folder / "out.json").read_text())["testsuites"]
        for case in suite["testsuite"] if "failures" in case]
    assert failed
    for name in failed:
        assert f"\n[  FAILED  ] {name}" in result.stdout


def test_a_log_names_each_test_that_has_run_for_long(run: Runner) -> None:
    script = {"S.A": "hang", "T.A": "hang"}
    running = start(run, script, "--parallel_jobs=2", "--parallel_isolation=test")
    log = read_until(running, "[ RUNNING  ] ") + read_until(running, "[ RUNNING  ] ")
    assert sorted(re.findall(r"\[ RUNNING  \] (\S+), on gw\d", log)) == ["S.A", "T.A"]


def test_at_one_worker_the_log_streams_and_nothing_comes_twice(run: Runner) -> None:
    script = {"S.A": (), "S.B": ("print one", "fail two", "print three", "await 1 cue", "print 4")}
    running = start(run, script, "--parallel_jobs=1", bufsize=0)
    early = read_until(running, "three\n")
    assert re.search(r"\[ RUN      \] S.B\none\n.*: Failure\nFailed\ntwo\n+three\n$", early)
    cue(run)
    assert running.wait().stdout.startswith("4\n[  FAILED  ] S.B (")


@pytest.mark.parametrize("placeholder", [None, "<testsuite failures='1'/>"])
def test_a_killed_run_leaves_a_failing_xml(run: Runner, placeholder: Optional[str]) -> None:
    xml = run.folder / "out.xml"
    if placeholder:
        xml.write_text(placeholder)
    running = start(run, {"S.A": "hang"}, f"--gtest_output=xml:{xml}")
    await_visits(run, running, "S.A")
    running.process.kill()
    running.wait()
    root = ElementTree.parse(xml).getroot()
    assert root.get("errors") == "1"
    assert "did not finish" in next(root.iter("error")).get("message", "")


def test_runs_with_equal_process_ids_write_reports_to_one_folder(linked: Runner) -> None:
    contained = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*contained, "true"], capture_output=True).returncode != 0:
        pytest.skip("no process may have a namespace of its own here")
    write(linked, passing("S", 300))
    for round_ in range(10):
        names = [f"{round_}-{shard}.xml" for shard in range(2)]
        runs = [
            linked.start_command(
                [*contained, *linked.command("scripted"), f"--gtest_output=xml:{name}"])
            for name in names]
        assert [running.wait().status for running in runs] == [0, 0]
        assert all(ElementTree.parse(linked.folder / name).getroot().get("tests") == "300"
                   for name in names)


def test_a_draft_is_not_named_by_the_process_id(linked: Runner) -> None:
    write(linked, passing("S", 1))
    command = shlex.join([str(fixture_binary("scripted")), "--gtest_output=xml:out.xml"])
    shell = f"echo theirs >.gtest_parallel.$$.tmp; exec {command}"
    assert linked.start_command(["sh", "-c", shell]).wait().status == 0
    assert [path.read_text() for path in linked.folder.glob(".gtest_parallel.*")] == ["theirs\n"]


def test_a_slow_listing_shows_progress_and_counts_in_the_total(wrapper: Runner) -> None:
    running = start(wrapper, {"@start": "first 1 await 1 cue", "S.A": ()})
    read_until(running, "listing tests: 0 of 1 done; waiting for scripted")
    cue(wrapper)
    total = re.search(r"ran\. \((\d+) ms total\)", running.wait().stdout)
    assert total and int(total[1]) >= 1500


@pytest.mark.parametrize("arguments, flags, processors", [
    ("", [], 1),
    ("JOBS 3 PROPERTIES TIMEOUT 3", ["--parallel_jobs=3", "--parallel_run_timeout=2400ms"], 3),
    ("PROPERTIES LABELS a TIMEOUT 0.09", ["--parallel_run_timeout=72ms"], 1),
    ("PROPERTIES TIMEOUT 600", ["--parallel_run_timeout=595000ms"], 1),
    ("PROPERTIES TIMEOUT 0", [], 1),
])
def test_add_test_reserves_only_what_is_asked_and_ends_before_ctest_does(
    linked: Runner, arguments: str, flags: list[str], processors: int
) -> None:
    (linked.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user NONE)\nenable_testing()\n"
        f'include("{ROOT}/cmake/add_test.cmake")\n'
        f'gtest_parallel_add_test("{WRAPPER}" NAME test {arguments})\n')
    call("cmake", "-S", linked.folder, "-B", linked.folder / "build")
    listing = call("ctest", "--show-only=json-v1", cwd=linked.folder / "build")
    (test,) = json.loads(listing)["tests"]
    properties = {each["name"]: each["value"] for each in test["properties"]}
    assert (test["command"][1:], properties.get("PROCESSORS", 1)) == (flags, processors)
