"""A main that calls Init and RunAllTests itself."""

from harness import Runner
from script import check_accounts, error_phases, only_attempt

COLOUR = "--colour=deep blue"
ONE = "--parallel_jobs=1"


def seen_by(run: Runner, role: str) -> list[list[str]]:
    """The events of each process in that role."""
    events: dict[str, list[str]] = {}
    for line in (run.folder / "seen").read_text().splitlines():
        its_role, pid, event = line.split(" ", 2)
        if its_role == role:
            events.setdefault(pid, []).append(event)
    return list(events.values())


def test_main_runs_in_the_coordinator_and_in_each_worker(run_main: Runner) -> None:
    result = run_main("own_main", COLOUR, "--parallel_isolation=test", "--gtest_brief=1")
    assert (result.status, result.last_line) == (0, "PASSED: 3 selected = 3 passed")
    flag = f"flag {COLOUR}"
    assert seen_by(run_main, "coordinator") == [[flag, "before", "after 0"]]
    assert sorted(seen_by(run_main, "worker")) == [
        [flag, "before", "heard KnewItsRoleBeforeMain", "after 0"],
        [flag, "before", "heard SeesItsFlag", "after 0"],
        [flag, "before", "ran Passes", "heard Passes", "after 0"],
    ]


def test_run_all_tests_returns_the_runs_status(run_main: Runner) -> None:
    assert run_main("own_main", ONE).status == 1
    assert [events[-1] for events in seen_by(run_main, "coordinator")] == ["after 1"]
    assert [events[-1] for events in seen_by(run_main, "worker")] == ["after 0"]


def test_in_process_is_not_a_worker(run_main: Runner) -> None:
    assert run_main("own_main", COLOUR, "--parallel_in_process").status == 0
    assert seen_by(run_main, "worker") == []
    (events,) = seen_by(run_main, "coordinator")
    assert "heard Passes" in events


def test_a_listeners_failure_belongs_to_the_test(run_main: Runner) -> None:
    result = run_main("own_main", "--gtest_filter=Own.Passes", "--listener_objects")
    assert result.verdicts == {"Own.Passes": "failed"}
    assert "objection" in only_attempt(result, "Own.Passes")["failures"][0]["message"]


def own_flags(run: Runner, *flags: str) -> list[str]:
    return ["--", *flags] if run.way == "wrapper" else list(flags)


def test_a_worker_that_returns_0_early_breaks_the_run(run: Runner) -> None:
    result = run("own_main", "--parallel_jobs=2", *own_flags(run, COLOUR, "--workers_quit"))
    check_accounts(result)
    assert result.status == 3
    assert set(result.verdicts.values()) == {"lost"}


def test_the_status_of_a_workers_main_is_checked(run: Runner) -> None:
    result = run("own_main", ONE, *own_flags(run, COLOUR, "--workers_return_7"))
    assert result.last_line == "BROKEN: 3 selected = 3 passed; 1 worker error"
    assert error_phases(result) == ["exit"]
    assert "status 7" in result.report["errors"][0]["message"]
