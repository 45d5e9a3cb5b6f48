"""The trace of a real run, and the JSON report against its manual."""

import json
import re
from typing import Any

from harness import ROOT, Runner

MIXED = ["--gtest_filter=-Waiting.*", "--parallel_jobs=2"]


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


def test_the_manual_has_exactly_the_fields_that_the_json_report_writes() -> None:
    writer = (ROOT / "gtest_parallel/report/files/json_report.cc").read_text(encoding="utf-8")
    calls = r"(?:Field|IfAny|Within|Choice|Hex|Group|String|WriteLines|write_suites)"
    written = set(re.findall(calls + r'\(\s*(?:out, )?"(\w+)"', writer))
    manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
    section = manual.split("\n## JSON report\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert set(re.findall(r"\w+", first_cells)) == written
