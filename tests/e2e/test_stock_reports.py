"""The XML and JSON files: where they go, what they hold, and what is left when a run is killed."""

import json
import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

import journal
from differential import observe, without_times, xml_verdicts
from harness import Runner

PASSING = "--gtest_filter=Plain.*"


def files_made(runner: Runner, flags: list[str], env: dict[str, str]) -> dict[str, str]:
    """Runs twice in an empty folder, since a second report must not replace some kinds."""
    folder = runner.folder / f"folder-{runner.way}"
    folder.mkdir()
    env = {**env, "JOURNAL": os.devnull}
    for _ in range(2):
        assert runner("everyday", PASSING, *flags, env=env, cwd=folder).status == 0
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): without_times(path.read_text()) for path in files}


@pytest.mark.parametrize(
    "flags, env",
    [
        (["--gtest_output=xml"], {}),
        (["--gtest_output=json"], {}),
        (["--gtest_output=xml:new/folders/out.xml"], {}),
        (["--gtest_output=json:with:colons"], {}),
        (["--gtest_output=xml:folder/"], {}),
        (["--gtest_output=json:folder/"], {}),
        ([], {"GTEST_OUTPUT": "json:variable.json"}),
        ([], {"XML_OUTPUT_FILE": "bazel.xml"}),
        ([], {"XML_OUTPUT_FILE": "bazel.xml", "GTEST_OUTPUT": "xml:variable.xml"}),
        (["--gtest_output=xml:flag.xml"], {"XML_OUTPUT_FILE": "bazel.xml"}),
        (["--gtest_output="], {"XML_OUTPUT_FILE": "bazel.xml"}),
        (["--gtest_output=yaml:out.yaml"], {}),
    ],
)
def test_reports_go_where_stock_puts_them(
    run: Runner, stock: Runner, flags: list[str], env: dict[str, str]
) -> None:
    assert files_made(run, flags, env) == files_made(stock, flags, env)


def test_properties_are_kept_at_test_suite_and_run_level(run: Runner) -> None:
    report = json.loads(observe(run, "everyday", jobs=3, output="json").output_text)
    (suite,) = (suite for suite in report["testsuites"] if suite["name"] == "Recorded")
    assert (report["run_began"], report["run_ended"]) == ("yes", "yes")
    assert (suite["suite_began"], suite["suite_ended"]) == ("yes", "1")
    assert suite["testsuite"][1]["apple"] == "42"
    assert suite["testsuite"][1]["zebra"] == "<\"a\" & 'b'>\n\t\\ /"


def test_a_report_can_be_written_through_a_link_or_to_a_stream(run: Runner) -> None:
    (run.folder / "link.xml").symlink_to("target.xml")
    assert run("everyday", PASSING, "--gtest_output=xml:link.xml").status == 0
    assert xml_verdicts(run.folder / "target.xml")["Plain.Passes"] == "passed"
    result = run("everyday", PASSING, "--gtest_output=xml:/dev/stderr")
    assert result.status == 0
    assert ElementTree.fromstring(result.stderr).get("tests") == "5"


def test_an_unwritable_report_is_found_before_any_test_runs(run: Runner) -> None:
    (run.folder / "file").touch()
    ours = observe(run, "everyday", "--gtest_output=xml:file/out.xml")
    assert (ours.status, ours.notes) == (2, []), ours
    assert "file/out.xml" in ours.result.stderr


def test_hostile_bytes_give_valid_xml_and_json(run: Runner) -> None:
    flags = ["--gtest_filter=Bytes.*:Hostile.*", "--parallel_rule=*Crash isolation=test"]
    env = {"NAMES": "hostile"}
    xml = observe(run, "awkward", *flags, env=env)
    assert sorted(xml_verdicts(xml.output).values()) == sorted(
        ["failed", "skipped", "passed", "error", "passed"]
    ), xml
    root = ElementTree.parse(xml.output)
    for path, attribute in [
        (".//failure", "message"),
        (".//skipped", "message"),
        (".//testcase//property", "value"),
        (".//testcase[@classname='Hostile']", "name"),
    ]:
        (element,) = root.findall(path)
        assert 'd]]> e"<&\\ z' in element.attrib[attribute]
    assert 'd]]> e"<&\\ z' in root.findtext(".//error", "")

    ours = observe(run, "awkward", *flags, env=env, output="json")
    assert json.loads(ours.output.read_text(encoding="utf-8"))["tests"] == 5
    (failure,) = ours.result.test("Bytes.InAFailure")["attempts"][0]["failures"]
    assert 'c\x01 d]]> e"<&\\ z' in failure["message"]


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_yields_xml_that_blames_the_hung_test_alone(
    run: Runner, tmp_path: Path, sent: signal.Signals
) -> None:
    marker = tmp_path / "premature"
    running = run.start(
        "awkward",
        "--gtest_filter=Stuck.*",
        "--parallel_jobs=1",
        env={"XML_OUTPUT_FILE": "out.xml", "TEST_PREMATURE_EXIT_FILE": marker},
        preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL),
    )
    journal.await_entries(running, tmp_path, "hang")
    assert marker.exists()
    running.process.send_signal(sent)
    result = running.wait()
    assert result.status == -sent and result.last_line.startswith("INTERRUPTED"), result
    verdicts = xml_verdicts(tmp_path / "out.xml")
    assert [verdicts[f"Stuck.{name}"] for name in ("Before", "Forever", "After")] == [
        "passed",
        "error",
        "skipped",
    ]


def test_a_killed_run_leaves_no_report_of_an_earlier_one(run: Runner, tmp_path: Path) -> None:
    names = ["out.xml", "out.json", "out.html", "out.trace"]
    flags = [
        "--gtest_output=xml:out.xml",
        "--parallel_report=out.json",
        "--parallel_html=out.html",
        "--parallel_trace=out.trace",
    ]
    assert run("awkward", "--gtest_filter=Stuck.Before", *flags).status == 0
    earlier = {name: (tmp_path / name).read_bytes() for name in names}
    marker = tmp_path / "premature"
    env = {"TEST_PREMATURE_EXIT_FILE": marker}
    running = run.start("awkward", "--gtest_filter=Stuck.*", *flags, env=env)
    journal.await_entries(running, tmp_path, "hang")
    os.kill(running.process.pid, signal.SIGKILL)
    running.wait()
    left = [name for name in names if (tmp_path / name).exists()]
    assert [name for name in left if (tmp_path / name).read_bytes() == earlier[name]] == []
    assert marker.exists()
