"""A test that tampers with its own process cannot make the run lie."""

import resource

import pytest

from harness import Runner
from script import Script, all_are, error_phases, only_attempt, passing, play, ran

ONE = "--parallel_jobs=1"


def around(*steps: str) -> Script:
    return {"A.Before": [], "A.Unruly": steps, "A.Fails": "fail", "A.Skips": "skip", "B.Last": []}


def verdicts(unruly: str) -> dict[str, str]:
    return {"A.Before": "passed", "A.Unruly": unruly, "A.Fails": "failed", "A.Skips": "skipped",
            "B.Last": "passed"}


@pytest.mark.parametrize("step", ["fork exit", "fork abort", "chdir /", "close_output"])
def test_harmless_tampering_changes_no_verdict(run: Runner, step: str) -> None:
    result = play(run, around(step), ONE)
    assert result.verdicts == verdicts("passed")
    assert result.report["errors"] == []


@pytest.mark.parametrize("launch", ["exec", "fork"])
@pytest.mark.parametrize("step", ["close_up_to 15", "replace_up_to 15", "close_up_to 1023"])
def test_a_test_may_take_any_usual_descriptor(run: Runner, step: str, launch: str) -> None:
    if (run.way, launch, step) == ("wrapper", "exec", "close_up_to 1023"):
        pytest.skip("only the preloaded library can move GoogleTest's stream that far")

    def set_the_usual_limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 4096))

    script = {"@no_start": (), **around(step, "print heard", "shell test $(ulimit -n) = 1024")}
    result = play(run, script, ONE, f"--parallel_launch={launch}", preexec_fn=set_the_usual_limit)
    assert result.verdicts == verdicts("passed")
    assert only_attempt(result, "A.Unruly")["output"] == "heard\n"
    assert result.report["errors"] == []


@pytest.mark.parametrize("launch", ["exec", "fork"])
@pytest.mark.parametrize("place", ["@start", "@environment"])
def test_a_set_up_may_take_low_descriptors(run: Runner, place: str, launch: str) -> None:
    result = play(run, {place: "replace_up_to 15", **around()}, ONE, f"--parallel_launch={launch}")
    assert result.verdicts == verdicts("passed")
    assert result.report["errors"] == []


def test_a_forked_child_that_returns_runs_no_test_again(linked: Runner) -> None:
    result = play(linked, around("fork"), ONE)
    assert result.verdicts == verdicts("passed")
    assert ran(linked) == list(around())


def test_a_forked_child_that_returns_hides_no_failure(run: Runner) -> None:
    result = play(run, around("fork"), ONE)
    assert result.status != 0
    assert result.verdicts["A.Fails"] in ("failed", "lost")


@pytest.mark.parametrize("step", ["block_signals", "sigstop"])
def test_a_worker_that_cannot_hear_is_still_timed_out(run: Runner, step: str) -> None:
    result = play(run, around(step, "hang"), ONE, "--parallel_rule=A.Unruly timeout=300ms")
    assert result.verdicts == verdicts("timed_out")


def test_a_test_that_signals_its_group_reaches_only_its_worker(run: Runner) -> None:
    # In a session of its own, so that a fault here cannot reach pytest.
    result = play(run, around("shell kill 0", "hang"), ONE, start_new_session=True)
    assert result.verdicts == verdicts("crashed")


def test_a_test_that_closes_all_descriptors_is_never_green(run: Runner) -> None:
    result = play(run, {"A.Unruly": ["close_from 3", "fail"], "B.Last": []}, ONE)
    assert result.verdicts["A.Unruly"] in ("crashed", "lost")
    assert result.verdicts["B.Last"] == "passed"


def test_stray_bytes_on_the_socket_are_a_worker_error(run_main: Runner) -> None:
    result = play(run_main, around("write_to_sockets GET / HTTP/1.1"), ONE)
    assert result.status == 3
    assert error_phases(result) == ["protocol"]
    assert result.verdicts["A.Unruly"] == "lost"
    assert result.verdicts["B.Last"] == "passed"


@pytest.mark.parametrize("step, verdict", [
    ("sigkill", "crashed"), ("_exit 0", "crashed"), ("hang", "timed_out"), ("fail", "failed")])
def test_among_quick_tests_the_right_one_is_blamed(run: Runner, step: str, verdict: str) -> None:
    culprits = [f"A.T{index}" for index in (700, 1413, 2222)]
    script = {**passing("A", 3000), **dict.fromkeys(culprits, step)}
    limits = [f"--parallel_rule={name} timeout=1s" for name in culprits if step == "hang"]
    result = play(run, script, "--parallel_jobs=1", *limits)
    assert result.verdicts == {**all_are("passed", script), **dict.fromkeys(culprits, verdict)}


@pytest.mark.parametrize("step", ["close_from 3", "write_to_sockets nonsense"])
def test_a_quick_test_that_tampers_with_the_socket_gets_no_other_blamed(
    run: Runner, step: str
) -> None:
    result = play(run, {**passing("A", 3000), "A.T2000": step}, "--parallel_jobs=1")
    assert result.status != 0
    others = {verdict for name, verdict in result.verdicts.items() if name != "A.T2000"}
    assert others <= {"passed", "lost"}
