"""--output-junit, beside the file that CTest writes."""

import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import Any

import pytest

from harness import MERGE, WRAPPER, Runner, fixture_binary
from script import passing, play, wait_until, write
from trees import Tree, shell


def facts(path: Path) -> dict[str, Any]:
    root = ElementTree.parse(path).getroot()
    cases = {
        case.attrib["name"]: (
            case.attrib["classname"], case.attrib["status"],
            [child.tag for child in case if child.tag in ("failure", "skipped")],
            [line for line in case.findtext("system-out", "").splitlines() if "said" in line])
        for case in root.iter("testcase")}
    counts = [root.attrib[name] for name in ("tests", "failures", "disabled", "skipped")]
    return {"root": root.tag, "counts": counts, **cases}


@pytest.fixture
def varied(tree: Tree) -> Tree:
    tree.add("c-test <&>", shell("echo 'said ]]> é'"), labels="quick;a b")
    tree.add("bad", shell("echo said no >&2; false"))
    tree.add("dies", shell("echo said bye; kill -SEGV $$"))
    tree.add("skips", shell("echo said why; exit 7"), skip_return_code=7)
    tree.add("off", ["true"], disabled="ON")
    tree.add("up", ["false"], fixtures_setup="f")
    tree.add("blocked", ["true"], fixtures_required="f")
    tree.add("whole", [fixture_binary("composed", "stock"), "--gtest_filter=W.*"])
    discovered = {"D.A": "print said a", "D.B": "skip no GPU", "D.DISABLED_C": ()}
    tree.discover(discovered)
    write(tree.run, {**discovered, "W.A": "print said w", "W.B": "fail said so",
                     "W.DISABLED_C": ()})
    return tree


@pytest.mark.parametrize("flags", [[], ["--parallel_isolation=worker"]], ids=["entry", "shared"])
def test_it_has_ctests_cases_results_and_output(varied: Tree, flags: list[str]) -> None:
    varied.with_ctest()
    varied("--output-junit", "ours.xml", *flags)
    assert facts(varied.build / "ours.xml") == facts(varied.run.folder / "ctest.xml")
    ours = ElementTree.parse(varied.build / "ours.xml")
    cases = {case.attrib["name"]: case for case in ours.iter("testcase")}
    assert [each.attrib for each in cases["c-test <&>"].iter("property")] == [
        {"name": "cmake_labels", "value": "a b;quick"}]
    assert [each.attrib["message"] for each in cases["D.B"].iter("skipped")] == ["no GPU"]
    (failure,) = cases["whole"].iter("failure")
    assert failure.attrib["message"].startswith("W.B: ") and "said so" in failure.attrib["message"]


def test_a_merge_of_shards_writes_the_same_and_fails_for_a_missing_one(varied: Tree) -> None:
    varied("--output-junit", "all.xml")
    reports = [varied(env={"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": index}).report_path
               for index in "01"]
    merged = varied.run.folder / "merged.xml"
    assert varied.run.start_command([MERGE, "--output-junit", merged, *reports]).wait().status == 1
    assert facts(merged) == facts(varied.build / "all.xml")
    varied.run.start_command([MERGE, f"--output-junit={merged}", reports[1]]).wait()
    assert facts(merged)["merge"][1] == "fail"
    refused = varied.run.start_command([MERGE, *reports, "--output-junit"]).wait()
    assert (refused.status, "the file's name is missing" in refused.stderr) == (2, True)


def test_a_program_that_is_not_built_is_a_failure_not_a_skip(tree: Tree) -> None:
    tree.add("absent", [tree.build / "absent"])
    tree("--output-junit", "ours.xml")
    assert facts(tree.build / "ours.xml")["absent"][1:3] == ("fail", ["failure"])


def test_a_run_that_is_killed_leaves_a_file_that_fails(tree: Tree) -> None:
    tree.add("t", shell("touch begun && sleep 500"))
    tree.configure()
    running = tree.run.start_command([WRAPPER, tree.build, "--output-junit", "ours.xml"])
    wait_until((tree.run.folder / "begun").exists, "it has begun")
    running.process.send_signal(signal.SIGKILL)
    running.wait()
    assert facts(tree.build / "ours.xml")["counts"][:2] == ["1", "1"]


def test_a_merge_of_named_binaries_has_a_case_for_each_test(linked: Runner) -> None:
    report = play(linked, passing("S", 2)).report_path
    linked.start_command([MERGE, "--output-junit", "all.xml", report]).wait()
    assert facts(linked.folder / "all.xml")["S.T1"] == ("scripted", "run", [], [])


@pytest.mark.parametrize("kind", ["xml", "json"])
def test_what_never_ran_has_the_time_of_the_run(varied: Tree, kind: str) -> None:
    varied(f"--gtest_output={kind}:run")
    varied.run.start_command([MERGE, f"--gtest_output={kind}:merged", "absent.json"]).wait()
    for name in "run", "merged":
        text = (varied.run.folder / name).read_text()
        assert "timestamp" in text and "1970-" not in text and "1969-" not in text
