"""A rule's lock also holds between runs of one binary."""

import shlex

import pytest

from harness import Runner
from script import any_overlap, await_visits, bodies, cue, play, start

LOCK = "--parallel_rule=S.* lock=db-{}"


def lock_of(run: Runner) -> str:
    """Other tests run the same binary at the same time."""
    return LOCK.format(run.folder.name)


@pytest.mark.parametrize("jobs", [1, 2])
def test_holders_in_two_runs_do_not_overlap(run: Runner, jobs: int) -> None:
    script = {"S.A": "await 1 cue", "S.B": (), "T.A": ()}
    flags = [lock_of(run), f"--parallel_jobs={jobs}"]
    first = start(run, script, "--gtest_filter=S.A", *flags)
    await_visits(run, first, "S.A")
    assert run("scripted", "--gtest_filter=T.A", *flags).status == 0
    second = run.start("scripted", "--gtest_filter=S.B", "--parallel_timeout=2s", *flags)
    assert second.process.stdout is not None
    assert any(b"waits for another run to free lock=db" in line for line in second.process.stdout)
    cue(run)
    assert (first.wait().status, second.wait().status) == (0, 0)
    assert not any_overlap(visit for visit in bodies(run) if visit.place.startswith("S."))


def test_looking_into_another_tests_exit_frees_no_lock(wrapper: Runner) -> None:
    script = {"S.A": "hang", "S.B": (), "T.A": ["await 1 begin S.A", "exit 1"]}
    first = start(wrapper, script, "--gtest_filter=*.A", "-j2", lock_of(wrapper))
    assert first.process.stdout is not None
    assert any(b"[  FAILED  ] T.A" in line for line in first.process.stdout)
    second = wrapper.start("scripted", "--gtest_filter=S.B", lock_of(wrapper))
    assert second.process.stdout is not None
    assert any(b"waits for another run" in line for line in second.process.stdout)


def test_a_killed_run_frees_its_lock(run: Runner) -> None:
    first = start(run, {"S.A": "hang", "S.B": ()}, "--gtest_filter=S.A", lock_of(run))
    await_visits(run, first, "S.A")
    first.process.kill()
    assert run("scripted", "--gtest_filter=S.B", lock_of(run)).status == 0


def test_a_run_that_the_holder_started_does_not_wait(run: Runner) -> None:
    def inner(test: str) -> str:
        words = [*run.command("scripted"), lock_of(run), f"--gtest_filter={test}"]
        return "shell " + shlex.join(map(str, words))

    script = {"S.A": inner("T.A"), "T.A": inner("S.B"), "S.B": ()}
    assert play(run, script, "--gtest_filter=S.A", lock_of(run)).status == 0
