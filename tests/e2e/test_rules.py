"""Each key of a rule, where rules come from, and --parallel_explain."""

import re

import pytest

from harness import Runner
from script import (Script, all_are, any_overlap, bodies, outcomes, passing, play, ran, start,
                    summary, visits)

FOUR = "--parallel_jobs=4"
# Time for an overlap to show, were the rule not kept.
LINGER = "sleep 20"


def rule(text: str) -> str:
    return f"--parallel_rule={text}"


def by_process(run: Runner) -> list[list[str]]:
    tests: dict[int, list[str]] = {}
    for visit in bodies(run):
        tests.setdefault(visit.pid, []).append(visit.place)
    return sorted(tests.values())


def test_holders_of_a_lock_never_overlap(run: Runner) -> None:
    script = {**passing("Db", 4, LINGER), **passing("Net", 4, LINGER), **passing("Both", 4, LINGER)}
    result = play(run, script, FOUR, "--parallel_isolation=test", rule("Db.*:Both.* lock=db"),
                  rule("Net.*:Both.* lock=net"))
    assert result.verdicts == all_are("passed", script)
    assert not any_overlap(visits(run, "Db.") + visits(run, "Both."))
    assert not any_overlap(visits(run, "Net.") + visits(run, "Both."))


def test_holders_of_different_locks_do_overlap(run: Runner) -> None:
    script = {"Db.T": "await 1 begin Net.T", "Net.T": "await 1 begin Db.T"}
    assert play(run, script, FOUR, rule("Db.* lock=db"), rule("Net.* lock=net")).status == 0


def test_a_crash_releases_its_lock(run: Runner) -> None:
    script = {"A.Dies": "abort", **passing("A", 2), **passing("B", 2)}
    result = play(run, script, FOUR, rule("* lock=db"))
    assert result.last_line == "FAILED: 5 selected = 4 passed + 1 crashed"


@pytest.mark.parametrize("cpus", [3, 99])
def test_cpus_keeps_that_many_workers_clear(run: Runner, cpus: int) -> None:
    script = {**passing("Small", 8, LINGER), **passing("Big", 3, LINGER)}
    assert play(run, script, FOUR, rule(f"Big.* cpus={cpus}")).status == 0
    for moment in bodies(run):
        load = sum(
            min(cpus, 4) if visit.place.startswith("Big.") else 1 for visit in bodies(run)
            if visit.begin <= moment.begin and not visit.precedes(moment))
        assert load <= 4


def test_together_is_one_process_in_order(run: Runner) -> None:
    chain = {**passing("A", 4, LINGER), **passing("C", 4, LINGER)}
    assert play(run, {**chain, **passing("B", 8)}, FOUR, rule("re:[AC]\\..* together")).status == 0
    members = [visit for visit in bodies(run) if visit.place in chain]
    assert [visit.place for visit in members] == list(chain)
    assert len({visit.pid for visit in members}) == 1


def test_the_rest_of_a_group_stays_together_after_a_crash(run: Runner) -> None:
    play(run, {"A.First": [], "A.Dies": "abort", **passing("A", 3, LINGER)}, FOUR,
         rule("A.* together"))
    assert by_process(run) == [["A.First", "A.Dies"], ["A.First", "A.T0", "A.T1", "A.T2"]]


@pytest.mark.parametrize("flags, processes", [
    (["--parallel_isolation=worker"], [["A.T0", "A.T1", "B.T0", "B.T1"]]),
    (["--parallel_isolation=suite"], [["A.T0", "A.T1"], ["B.T0", "B.T1"]]),
    (["--parallel_isolation=test"], [["A.T0"], ["A.T1"], ["B.T0"], ["B.T1"]]),
    ([rule("A.* isolation=test")], [["A.T0"], ["A.T1"], ["B.T0", "B.T1"]]),
    (["--parallel_isolation=test", rule("A.* isolation=suite")],
     [["A.T0", "A.T1"], ["B.T0"], ["B.T1"]]),
], ids=str)
def test_isolation_sets_how_long_a_process_lives(
    run: Runner, flags: list[str], processes: list[list[str]]
) -> None:
    script = {**passing("A", 2), **passing("B", 2)}
    assert play(run, script, "--parallel_jobs=1", "--parallel_max_restarts=0", *flags).status == 0
    assert by_process(run) == processes
    assert len(visits(run, "@environment_down")) == len(processes)


def test_xfail_excuses_an_assertion_and_nothing_else(run: Runner) -> None:
    script: Script = {"A.Fails": "fail", "A.Passes": [], "A.Dies": "abort", "A.Skips": "skip"}
    result = play(run, script, rule("A.* xfail"))
    assert result.status == 1
    assert result.verdicts == {
        "A.Fails": "xfailed", "A.Passes": "xpassed", "A.Dies": "crashed", "A.Skips": "skipped"}
    assert "remove the xfail" in summary(result)


def test_an_expected_failure_passes_the_run_and_is_not_rerun(run: Runner) -> None:
    result = play(run, {"A.Fails": "fail"}, rule("A.* xfail"), "--parallel_reruns=2")
    assert result.last_line == "PASSED: 1 selected = 1 xfailed"
    assert outcomes(result, "A.Fails") == ["failed"]


@pytest.mark.parametrize("flags", [[], ["--parallel_in_process"]], ids=str)
def test_an_annotation_holds(run_main: Runner, flags: list[str]) -> None:
    result = run_main("macros", "--gtest_filter=Annotated.Fails", *flags)
    assert (result.status, result.last_line) == (0, "PASSED: 1 selected = 1 xfailed")


def test_a_file_beats_an_annotation_and_a_flag_beats_the_file(run_main: Runner) -> None:
    (run_main.folder / "rules.txt").write_text("Annotated.Fails xfail=false\n")
    flags = ["--gtest_filter=Annotated.Fails", "--parallel_rules=rules.txt"]
    assert run_main("macros", *flags).status == 1
    assert run_main("macros", rule("*.Fails xfail"), *flags).status == 0


def test_a_rules_file_from_windows_is_read(run: Runner) -> None:
    text = "\ufeff# Known faults\r\n\r\n'A.Two words'\txfail  # Quoted\r\nA.* Reruns=1"
    (run.folder / "rules.txt").write_bytes(text.encode())
    script = {"A.Two words": "fail", "A.Flakes": "first 1 fail"}
    result = play(run, script, env={"GTEST_PARALLEL_RULES": "rules.txt"})
    assert result.verdicts == {"A.Two words": "xfailed", "A.Flakes": "flaky"}


def test_a_rule_that_matches_no_test_warns(run: Runner) -> None:
    result = play(run, passing("Parser", 1), rule("Parsre.* serial"))
    assert result.status == 0
    assert '"Parsre.*" matches no test; did you mean Parser.*?' in summary(result)
    assert "1 warning" in summary(result)


def test_a_rule_for_a_test_that_is_filtered_out_does_not_warn(run: Runner) -> None:
    result = play(run, passing("A", 2), rule("A.T0 serial"), "--gtest_filter=A.T1")
    assert result.report["warnings"] == []


def test_explain_gives_settings_and_sources_and_runs_nothing(run: Runner) -> None:
    (run.folder / "rules.txt").write_text("# Limits\nA.T0 timeout=3s lock=db\n")
    result = start(
        run, passing("A", 3), "--parallel_explain", "--parallel_rules=rules.txt",
        "--parallel_timeout=60s", "--parallel_rerun_delay=4s", "--gtest_filter=-A.T2",
        env={"GTEST_PARALLEL_RERUNS": "2"}).wait()
    assert result.status == 0
    assert result.stdout.startswith("""\
A.T0
  timeout: 3s, from rules.txt:2; --parallel_timeout=60s is overridden
  reruns: 2, from GTEST_PARALLEL_RERUNS=2
  lock: db, from rules.txt:2
  worst case: 17s = 3 attempts of 3s + 2 delays of 4s
A.T1
""")
    assert "A.T2" not in result.stdout
    assert (ran(run), visits(run, "@environment")) == ([], [])


def test_explain_names_an_annotations_line(run_main: Runner) -> None:
    result = run_main("macros", "--parallel_explain", "--gtest_filter=Annotated.Hangs")
    assert re.search(r"timeout: 1s, from macros\.cc:\d+\n", result.stdout)
