"""The trace and the page of real runs, and the JSON report against its manual."""

import json
import re
import shutil
from typing import Any, Iterator

import pytest

from browser import Browser
from harness import ROOT, Result, Runner

MIXED = ["--gtest_filter=-Waiting.*", "--parallel_jobs=2"]
MARKUP = '</script><img src=x onerror="hit=1">]]><!--'


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs chromium")
    opened = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield opened
    opened.close()


def show(browser: Browser, run: Runner, *flags: str, more_tests: int = 0) -> Result:
    result = run("shown", "--parallel_html=run.html", *flags, env={"MORE_TESTS": str(more_tests)})
    browser.open(run.folder / "run.html")
    return result


def search(browser: Browser, words: str) -> Any:
    """Types into the search box, and returns the names that are listed."""
    browser.evaluate("$('search').focus(); $('search').select()")
    browser.call("Input.insertText", text=words)
    return browser.texts(".row .name")


def test_the_trace_has_each_attempt_inside_its_process_on_its_lane(run: Runner) -> None:
    result = run("shown", "--parallel_trace=trace.json", *MIXED)
    events = json.loads((run.folder / "trace.json").read_bytes())["traceEvents"]
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = [event for event in events if event["ph"] == "X"]
    drawn = []
    for lane, worker in lanes.items():
        around: list[Any] = []
        for event in (event for event in slices if event["tid"] == lane):
            assert event["ts"] >= 0 and event["dur"] >= 0
            while around and around[-1]["ts"] + around[-1]["dur"] < event["ts"] + event["dur"]:
                # Perfetto drops a slice that overlaps another without nesting.
                left = around.pop()
                assert left["ts"] + left["dur"] <= event["ts"]
            if event["cat"] == "test":
                uuid = [e for e in around if e["cat"] == "process"][-1]["args"]["uuid"]
                drawn.append((event["name"], event["args"]["outcome"], worker, uuid))
            around.append(event)
    assert sorted(drawn) == sorted(
        (test["name"], attempt["outcome"], attempt["worker"], attempt["worker_uuid"])
        for test in result.report["tests"]
        for attempt in test["attempts"]
    )
    assert {"collection", "SetUpTestSuite of Plain"} <= {event["name"] for event in slices}


def test_the_page_shows_a_run_and_keeps_its_markup_as_text(
    browser: Browser, linked: Runner
) -> None:
    result = show(browser, linked, *MIXED)
    assert browser.texts("body > :first-child h1") == [result.last_line]
    assert browser.texts("#failures summary .name") == [
        "Trouble.Fails",
        "Trouble.Crashes",
        "Trouble.WritesHostileBytes",
        "Trouble.Flakes",
    ]
    fails, crashes, hostile, flakes = browser.texts("#failures details")
    assert "In empty input" in fails and "before the failure" in fails
    assert "killed by SIGSEGV" in crashes and "last words" in crashes
    assert hostile.count(MARKUP) == 2
    assert "Attempt 2 of 2" in flakes
    assert "left a mess" in browser.texts("#errors details")[0]
    assert search(browser, "markup") == ['Markup.<img src=x onerror="hit=1"></script>']
    assert browser.evaluate("[document.images.length, typeof hit]") == [0, "undefined"]
    assert browser.problems == []


def test_a_click_on_a_row_or_on_the_timeline_opens_the_test(
    browser: Browser, linked: Runner
) -> None:
    show(browser, linked, *MIXED)
    search(browser, "is:passed prints")
    browser.evaluate("document.querySelector('.row').click()")
    assert "from a passing test" in browser.texts("#selected")[0]

    point = browser.evaluate(
        """canvas.scrollIntoView();
        const row = lanes.findIndex(lane => lane.layers.at(-1).length > 0);
        const box = canvas.getBoundingClientRect();
        ({x: box.left + GUTTER + lanes[row].layers.at(-1)[0].start * scale() + 1.5,
          y: box.top + AXIS + (row + 0.5) * laneHeight})"""
    )
    for kind in ("mousePressed", "mouseReleased"):
        browser.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
    assert browser.texts("#picked summary .name") == ["Trouble.Crashes"]
    assert browser.problems == []


def test_the_page_of_100000_tests_has_few_elements(browser: Browser, linked: Runner) -> None:
    show(browser, linked, "--gtest_filter=More.*", "--gtest_brief", more_tests=100_000)
    assert browser.texts("#matches") == ["100000 of 100000"]
    assert browser.evaluate("document.querySelectorAll('*').length") < 500
    assert search(browser, "test99999") == ["More.Test99999"]
    assert browser.problems == []


def test_the_page_of_an_empty_run_works(browser: Browser, linked: Runner) -> None:
    result = show(browser, linked, "--gtest_filter=Plain.Frist")
    assert browser.texts("h1") == [result.last_line]
    assert "Plain.First" in browser.texts("#warnings")[0]
    assert browser.problems == []


def test_the_manual_has_exactly_the_fields_that_the_json_report_writes() -> None:
    writer = (ROOT / "gtest_parallel/report/files/json_report.cc").read_text(encoding="utf-8")
    calls = r"(?:Raw|String|Bool|Seconds|IfAny|WriteLines)"
    written = set(re.findall(calls + r'\(\s*(?:out, )?"(\w+)"', writer))
    manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
    section = manual.split("\n## JSON report\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert set(re.findall(r"\w+", first_cells)) == written
