"""The rules skip and quarantine."""

from xml.etree import ElementTree

import pytest

from harness import Runner
from script import all_are, outcomes, passing, play, ran, summary
from trees import Tree

SICK = {"Sick.Passes": [], "Sick.Fails": "fail", "Sick.Crashes": "segfault", "Sick.Hangs": "hang"}


def test_a_skipped_test_does_not_run_and_is_listed_even_in_brief(run: Runner) -> None:
    (run.folder / "rules").write_text("# Slow.\nA.T1:B.* skip\nB.T1 skip=false\n")
    result = play(run, {**passing("A", 2), **passing("B", 2)}, "--parallel_rules=rules",
                  "--gtest_brief", "--gtest_output=xml:run.xml")
    assert (result.status, sorted(ran(run))) == (0, ["A.T0", "B.T1"])
    entry = result.test("A.T1")
    assert (entry["verdict"], entry["reason"], entry["set_aside"], entry["attempts"]) == (
        "skipped", "skipped by rules:2", True, [])
    assert "[ SET ASIDE] 2 tests, skipped by rules:2:\n    A.T1\n    B.T0\n" in summary(result)
    skips = ElementTree.parse(run.folder / "run.xml").iter("skipped")
    assert ["rules:2" in skip.attrib["message"] for skip in skips] == [True, True]


@pytest.mark.parametrize("repeat", [1, 3])
def test_a_run_that_skips_all_passes(run: Runner, repeat: int) -> None:
    result = play(run, passing("A", 2), "--parallel_rule=* skip", f"--gtest_repeat={repeat}")
    assert result.last_line == f"PASSED: {2 * repeat} selected = {2 * repeat} skipped"
    assert ran(run) == []


def test_a_quarantined_test_runs_once_and_fails_nothing(run: Runner) -> None:
    result = play(run, {**passing("A", 2), **SICK, **passing("Z", 2)}, "--gtest_brief", "-j1",
                  "--parallel_rule=Sick.* quarantine", "--parallel_rule=*Hangs timeout=1s",
                  "--parallel_reruns=2", "--parallel_max_restarts=0", "--gtest_fail_fast")
    assert result.last_line == "PASSED: 8 selected = 5 passed + 3 xfailed", result
    assert len(ran(run)) == 8
    assert [outcomes(result, name) for name in SICK] == [
        ["passed"], ["failed"], ["crashed"], ["timed_out"]]
    assert {result.test(name)["reason"] for name in SICK} == {"quarantined by --parallel_rule"}
    assert ("[ SET ASIDE] 4 tests, quarantined by --parallel_rule:\n    Sick.Passes: passed\n"
            "    Sick.Fails: xfailed\n") in summary(result)
    assert "killed by SIGSEGV" in result.stdout


def test_a_quarantined_pass_is_listed_without_a_report(linked: Runner) -> None:
    (linked.folder / "script").write_text("A.Passes\n")
    result = linked("scripted", "--parallel_rule=A.* quarantine xfail",
                    env={"GTEST_PARALLEL_REPORT": ""})
    assert result.status == 0 and "    A.Passes: passed\n" in summary(result)


def test_quarantine_excuses_no_other_test_and_no_sanitizer_report(run: Runner) -> None:
    script = {"Sick.Reports": ["print SUMMARY: AddressSanitizer: heap-use-after-free", "exit 1"],
              "A.Fails": "fail"}
    result = play(run, script, "--parallel_rule=Sick.* quarantine")
    assert (result.status, result.verdicts) == (1, {"Sick.Reports": "crashed", "A.Fails": "failed"})


def test_they_hold_in_process(linked: Runner) -> None:
    result = play(linked, {"A.Skipped": "abort", "A.Sick": "fail"}, "--parallel_in_process",
                  "--parallel_rule=*Skipped skip", "--parallel_rule=*Sick quarantine")
    assert (result.status, result.verdicts) == (0, {"A.Skipped": "skipped", "A.Sick": "xfailed"})


@pytest.mark.parametrize("flags", [[], ["--parallel_isolation=test"]])
def test_they_hold_in_a_build_tree(tree: Tree, flags: list[str]) -> None:
    tree.add_whole({**passing("A", 2), "A.Skipped": "abort", "Sick.Fails": "fail"})
    tree.add("command", ["false"])
    tree.add("unwanted", ["false"])
    result = tree("--parallel_rule=*Skipped:unwanted skip",
                  "--parallel_rule=Sick.*:command quarantine", *flags)
    assert (result.status, result.verdicts) == (0, {
        **all_are("passed", passing("A", 2)), "A.Skipped": "skipped", "Sick.Fails": "xfailed",
        "command": "xfailed", "unwanted": "skipped"})
    assert "A.Skipped" not in ran(tree.run)
