"""gtest_parallel_merge on the reports of real shards."""

import json
import re
import shutil
import signal
from collections import Counter
from pathlib import Path
from typing import Any, Optional
from xml.etree import ElementTree

import pytest

from harness import MERGE, ROOT, Argument, Result, Runner, Variables, fixture_binary

PLAIN = "--gtest_filter=Plain*"


def shard_variables(index: int, total: int) -> dict[str, str]:
    return {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total)}


def shard(
    run: Runner, index: int, *flags: Argument, total: int = 3, env: Optional[Variables] = None
) -> Path:
    variables: Variables = {**shard_variables(index, total), **(env or {})}
    return run("shown", "--parallel_jobs=2", *(flags or [PLAIN]), env=variables).report_path


def merge(run: Runner, *arguments: Argument) -> Result:
    """Leaves merged.json, merged.xml and gtest.json in the working folder."""
    outputs = [
        "--parallel_report=merged.json",
        "--gtest_output=xml:merged.xml",
        "--gtest_output=json:gtest.json",
    ]
    result = run.start_command([MERGE, *outputs, *arguments]).wait()
    result.report_path = run.folder / "merged.json"
    return result


def without_times(path: Path) -> str:
    return re.sub(r' time(stamp)?="[^"]*"', "", path.read_text(encoding="utf-8"))


def assert_broken(result: Result, cause: str) -> None:
    """In the exit status, the summary and each file."""
    assert result.status == 3, result
    assert result.last_line.startswith("BROKEN") and "PASSED" not in result.stdout
    assert cause in result.stdout
    assert result.report["status"] == "broken"
    assert any(cause in error["message"] for error in result.report["errors"])
    folder = result.report_path.parent
    errors = ElementTree.parse(folder / "merged.xml").iter("error")
    assert any(cause in error.attrib["message"] for error in errors)
    assert json.loads((folder / "gtest.json").read_bytes())["failures"] > 0


def test_merged_shards_give_the_xml_of_one_stock_run(run: Runner, stock: Runner) -> None:
    result = merge(run, *(shard(run, index) for index in (2, 0, 1)))
    assert result.status == 0, result
    assert result.last_line == "PASSED: 11 selected = 10 passed + 1 skipped"
    stock("shown", PLAIN, "--gtest_output=xml:stock.xml")
    assert without_times(run.folder / "merged.xml") == without_times(run.folder / "stock.xml")


def test_shards_without_a_test_belong_to_the_run(run: Runner) -> None:
    reports = [shard(run, index, "--gtest_filter=Plain.First") for index in range(3)]
    assert merge(run, *reports).last_line == "PASSED: 1 selected = 1 passed"


def test_shards_may_shuffle_with_their_own_seeds_and_repeat(linked: Runner) -> None:
    flags = [PLAIN, "--gtest_shuffle", "--gtest_repeat=2"]
    reports = [shard(linked, i, *flags, f"--gtest_random_seed={i + 1}") for i in range(3)]
    assert merge(linked, *reports).last_line == "PASSED: 22 selected = 20 passed + 2 skipped"


def test_shards_of_several_binaries_run_each_test_once(wrapper: Runner) -> None:
    script = wrapper.folder / "lint"
    script.write_text("#!/bin/sh\n", encoding="utf-8")
    script.chmod(0o700)
    copy = shutil.copy(fixture_binary("shown", "linked"), wrapper.folder / "copy")
    result = merge(wrapper, *(shard(wrapper, i, PLAIN + ":lint.*", copy, script) for i in range(3)))
    assert result.status == 0, result
    binaries = Counter(test["binary"] for test in result.report["tests"])
    assert binaries == {"shown": 11, "copy": 11, "lint": 1}


def test_failures_of_all_shards_are_in_one_summary_and_one_xml(linked: Runner) -> None:
    result = merge(linked, *(shard(linked, i, "--gtest_filter=Trouble.*") for i in range(3)))
    assert result.status == 1, result
    assert result.last_line == "FAILED: 4 selected = 1 flaky + 2 failed + 1 crashed"
    assert "killed by SIGSEGV" in result.stdout
    cases = ElementTree.parse(linked.folder / "merged.xml").iter("testcase")
    assert {case.attrib["name"]: [child.tag for child in case] for case in cases} == {
        "Fails": ["failure"],
        "Crashes": ["error"],
        "Flakes": ["flakyFailure"],
        "WritesHostileBytes": ["failure"],
    }


def test_a_missing_shard_breaks_the_run(linked: Runner) -> None:
    assert_broken(merge(linked, shard(linked, 0), shard(linked, 2)), "shard 1 of 3 is missing")


def test_a_duplicate_does_not_stand_in_for_a_missing_shard(linked: Runner) -> None:
    result = merge(linked, shard(linked, 0), shard(linked, 1), shard(linked, 1))
    assert_broken(result, "is a duplicate of")
    assert_broken(result, "shard 2 of 3 is missing")


def test_a_truncated_or_absent_file_is_named(linked: Runner) -> None:
    cut = shard(linked, 1)
    cut.write_bytes(cut.read_bytes()[:-100])
    result = merge(linked, shard(linked, 0), cut, "absent.json")
    assert_broken(result, f"{cut}: the JSON is truncated")
    assert_broken(result, "absent.json")


def test_a_report_that_lacks_a_test_loses_it(linked: Runner) -> None:
    reports = [shard(linked, index) for index in range(3)]
    report = json.loads(reports[1].read_bytes())
    del report["tests"][0]
    reports[1].write_text(json.dumps(report), encoding="utf-8")
    result = merge(linked, *reports)
    assert_broken(result, "is truncated or was altered")
    assert result.report["counts"]["lost"] == 1


def test_a_shard_of_another_build_breaks_the_run(run: Runner) -> None:
    odd = shard(run, 0, env={"MORE_TESTS": "1"})
    result = merge(run, odd, shard(run, 1), shard(run, 2))
    assert_broken(result, f"shard 0 ({odd}) is of a different build")


def test_a_shard_with_another_filter_breaks_the_run(linked: Runner) -> None:
    odd = shard(linked, 2, "--gtest_filter=Plain.*")
    result = merge(linked, shard(linked, 0), shard(linked, 1), odd)
    assert_broken(result, "selected its tests differently")


def test_an_interrupted_shard_breaks_the_run(linked: Runner) -> None:
    flags = ["--gtest_filter=Waiting.*", "--parallel_console=live"]
    running = linked.start("shown", *flags, env=shard_variables(0, 2))
    assert running.process.stdout is not None
    assert any(b"now waiting" in line for line in running.process.stdout)
    running.process.send_signal(signal.SIGTERM)
    reports = [running.wait().report_path, shard(linked, 1, *flags, total=2)]
    assert_broken(merge(linked, *reports), "was interrupted by SIGTERM")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_an_output_that_cannot_be_written_breaks_the_others(linked: Runner) -> None:
    result = merge(linked, "--gtest_output=xml:/dev/full", shard(linked, 0, total=1))
    assert_broken(result, "/dev/full")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "no report was given"),
        (["--parallel_jobs=2", "in.json"], "--parallel_jobs=2: no such flag"),
        (["--parallel_report=./in.json", "in.json"], "also an input"),
    ],
)
def test_bad_usage_touches_no_file(linked: Runner, arguments: list[str], cause: str) -> None:
    (linked.folder / "in.json").write_text("kept", encoding="utf-8")
    result = merge(linked, *arguments)
    assert result.status == 2 and cause in result.stderr
    assert not result.report_path.exists()
    assert (linked.folder / "in.json").read_text(encoding="utf-8") == "kept"


def holds(new: Any, old: Any) -> bool:
    """Whether `new` is `old`, with perhaps more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return bool(new == old)


def test_a_stored_report_of_schema_1_comes_through_whole(linked: Runner) -> None:
    stored = ROOT / "tests" / "fixtures" / "schema_1_report.json"
    result = merge(linked, stored)
    assert result.status == 3, result
    assert holds(result.report, json.loads(stored.read_bytes()))
