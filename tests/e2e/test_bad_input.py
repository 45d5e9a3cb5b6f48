"""Bad input ends the program with status 2 and its cause, before any test runs."""

from typing import Optional

import pytest

from harness import Runner, Variables
from script import passing, play, ran, start, summary


def refusal(run: Runner, *flags: str, env: Optional[Variables] = None) -> str:
    result = start(run, passing("A", 2), *flags, env=env).wait()
    assert result.status == 2, result
    assert "PASSED" not in result.stdout
    assert ran(run) == []
    return result.stderr


@pytest.mark.parametrize("flag, cause", [
    ("--parallel_job=2", "did you mean --parallel_jobs?"),
    ("--parallel-jobs=2", "did you mean --parallel_jobs?"),
    ("--parallel_jobs", "needs a value"),
    ("--parallel_jobs=0", "0"),
    ("--parallel_jobs=two", "two"),
    ("--parallel_timeout=soon", "soon"),
    ("--parallel_reruns=-1", "-1"),
    ("--parallel_rerun_on=(", "missing )"),
    ("--parallel_isolation=process", "suite"),
    ("--parallel_rule=A.* timeot=1s", "did you mean timeout?"),
    ("--parallel_serial=re:[", "missing ]"),
    ("--parallel_rules=absent.txt", "absent.txt"),
    ("--gtest_filtre=A.*", "filtre"),
])
def test_a_bad_flag_is_named_with_its_cause(run: Runner, flag: str, cause: str) -> None:
    message = refusal(run, flag)
    assert flag.partition("=")[0] in message
    assert cause in message


def test_a_bad_variable_is_named(run: Runner) -> None:
    assert "GTEST_PARALLEL_JOBS" in refusal(run, env={"GTEST_PARALLEL_JOBS": "many"})


def test_a_bad_rule_is_named_by_file_and_line(run: Runner) -> None:
    (run.folder / "rules.txt").write_text("# Limits\nA.* timeout=1s\n\nA.T1 reruns=often\n")
    message = refusal(run, "--parallel_rules=rules.txt")
    assert "rules.txt:4" in message and "often" in message


def test_a_bad_annotation_is_named_by_file_and_line(run_main: Runner) -> None:
    result = run_main("macros", env={"ANNOTATION": "Annotated.* timeout=soon"})
    assert result.status == 2
    assert "macros.cc:" in result.stderr and "soon" in result.stderr
    assert "[ RUN" not in result.stdout


@pytest.mark.parametrize(
    "flag", ["--parallel_report=", "--parallel_html=", "--parallel_trace=", "--gtest_output=xml:"])
def test_an_unwritable_report_is_found_before_any_test(run: Runner, flag: str) -> None:
    # Permissions would not stop root.
    (run.folder / "file").write_text("")
    assert "file/out" in refusal(run, f"{flag}file/out")


def test_two_reports_cannot_share_a_file(run: Runner) -> None:
    assert "same file" in refusal(run, "--parallel_html=out", "--parallel_trace=./out")


def test_a_report_that_cannot_be_written_at_the_end_breaks_the_run(run: Runner) -> None:
    (run.folder / "out").mkdir()
    script = {"A.Spoils": "shell rm -r out && touch out"}
    result = start(run, script, "--gtest_output=xml:out/report.xml").wait()
    assert result.status == 3
    assert result.last_line.startswith("BROKEN: 1 selected = 1 passed")
    assert "out/report.xml" in summary(result)
    assert result.report["status"] == "broken"


def test_an_empty_shard_passes_quietly(run: Runner) -> None:
    result = play(run, passing("A", 1), env={"GTEST_TOTAL_SHARDS": "3", "GTEST_SHARD_INDEX": "2"})
    assert result.last_line == "PASSED: 0 selected"
    assert result.report["warnings"] == []


@pytest.mark.parametrize("blank", ["\u00a0", "\u202f", "\u3000", " \u200b"])
def test_a_pasted_space_in_a_rules_file_is_a_blank(run: Runner, blank: str) -> None:
    rule = blank.join(["", "A.T0", "lock=db", "xfail", ""])
    (run.folder / "rules").write_text(rule, encoding="utf-8")
    result = play(run, passing("A", 1, "fail"), "--parallel_rules=rules")
    assert (result.verdicts, result.report["warnings"]) == ({"A.T0": "xfailed"}, [])


@pytest.mark.parametrize("comment", [" # note", "\t#note", "\u00a0# it's 'quoted'", "\u00a0"])
def test_a_comment_may_follow_a_flag_in_a_file(run: Runner, comment: str) -> None:
    lines = f"--gtest_filter=A.T1{comment}\n--parallel_trace=run #1.json # for the timeline\n"
    (run.folder / "flags").write_text(lines, encoding="utf-8")
    assert play(run, passing("A", 2), "--gtest_flagfile=flags").verdicts == {"A.T1": "passed"}
    assert (run.folder / "run #1.json").exists()


@pytest.mark.parametrize("flags", [["-j", "3"], ["-j3"]])
def test_j_sets_the_workers(run: Runner, flags: list[str]) -> None:
    assert play(run, passing("A", 4), *flags).report["workers"] == 3


def test_j_needs_a_number(run: Runner) -> None:
    assert "many" in refusal(run, "-j", "many")
