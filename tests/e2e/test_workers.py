"""Which processes a run starts, and what a test sees of them."""

import os
from collections import Counter
from pathlib import Path

import pytest

from harness import Runner
from script import all_are, bodies, passing, play, ran, visits, worker_processes

ALL_AT_ONCE = "await 3 begin @environment"


def variables_in(path: Path) -> dict[str, str]:
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


@pytest.mark.parametrize("jobs", [1, 2, 8])
def test_each_test_runs_once(run: Runner, jobs: int) -> None:
    script = {f"S{index // 10}.T{index}": "sleep 0" for index in range(200)}
    result = play(run, script, f"--parallel_jobs={jobs}")
    assert result.verdicts == all_are("passed", script)
    assert sorted(ran(run)) == sorted(script)
    assert {visit.worker for visit in bodies(run)} <= {f"gw{index}" for index in range(jobs)}


def test_one_worker_keeps_the_stock_order(run: Runner, stock: Runner) -> None:
    script = {**passing("B", 3), **passing("A", 3), **passing("CDeathTest", 2)}
    play(run, script, "--parallel_jobs=1")
    in_worker = [visit.place for visit in visits(run) if visit.worker]
    (run.folder / "journal").write_text("")
    stock("scripted")
    assert in_worker == [visit.place for visit in visits(run)]


def test_workers_last_and_pay_for_environments_once(linked: Runner) -> None:
    script = {f"S{index // 10}.T{index}": "sleep 1" for index in range(100)}
    play(linked, {**script, "@environment": ALL_AT_ONCE}, "--parallel_jobs=3")
    assert len(worker_processes(linked)) == 3
    environments = Counter(visit.place for visit in visits(linked, "@environment"))
    assert environments == {"@environment": 3, "@environment_down": 3}


def test_unstarted_tests_are_taken_back_from_a_busy_worker(linked: Runner) -> None:
    others = passing("A", 40)
    script = {"A.Waits": [f"await 1 end {name}" for name in others], **others}
    assert play(linked, script, "--parallel_jobs=2").status == 0


def test_one_selected_test_starts_one_worker(run: Runner) -> None:
    play(run, passing("A", 50), "--parallel_jobs=8", "--gtest_filter=A.T7")
    # On a starved machine, another relieves a worker that has not started within a second.
    starts = visits(run, "@start")
    prompt = [visit for visit in starts if visit.seconds < starts[0].seconds + 1]
    assert len(prompt) <= 2 and {visit.worker for visit in prompt} <= {"", "gw0"}
    assert ran(run) == ["A.T7"]


def test_the_default_is_a_worker_a_usable_cpu(linked: Runner) -> None:
    one_cpu = {min(os.sched_getaffinity(0))}
    result = play(linked, passing("A", 8), preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert result.report["workers"] == 1


def test_the_flag_beats_the_variable(run: Runner) -> None:
    env = {"GTEST_PARALLEL_JOBS": "3"}
    assert play(run, passing("A", 8), env=env).report["workers"] == 3
    assert play(run, passing("A", 8), "--parallel_jobs=5", env=env).report["workers"] == 5


def test_a_test_sees_its_identity_and_not_our_outputs(run: Runner) -> None:
    withheld = {
        "GTEST_OUTPUT": "xml:out.xml", "XML_OUTPUT_FILE": "out.xml", "GTEST_PARALLEL_JOBS": "3",
        "GTEST_PARALLEL_HTML": "out.html", "GTEST_TOTAL_SHARDS": "1", "GTEST_SHARD_INDEX": "0",
        "GTEST_SHARD_STATUS_FILE": "status", "TEST_PREMATURE_EXIT_FILE": "premature"}
    script = {f"A.T{index}": f"shell env >A.T{index}" for index in range(3)}
    result = play(run, {**script, "@environment": ALL_AT_ONCE}, "--parallel_isolation=test",
                  env={**withheld, "USERS_OWN": "kept"})
    seen = {name: variables_in(run.folder / name) for name in script}
    for name, variables in seen.items():
        (attempt,) = result.test(name)["attempts"]
        assert variables["GTEST_PARALLEL_WORKER"] == attempt["worker"]
        assert variables["GTEST_PARALLEL_WORKER_UUID"] == attempt["worker_uuid"]
        assert variables["GTEST_PARALLEL_WORKER_COUNT"] == "3"
        assert variables["GTEST_PARALLEL_RUN_ID"] == result.report["run_id"]
        assert variables["GTEST_PARALLEL_ATTEMPT"] == "1"
        assert variables["USERS_OWN"] == "kept"
        assert variables.keys() & {*withheld, "GTEST_PARALLEL_REPORT"} == set()
    for name in "GTEST_PARALLEL_WORKER_UUID", "TEST_TMPDIR":
        assert len({variables[name] for variables in seen.values()}) == 3


def test_each_run_has_a_new_id(run: Runner) -> None:
    assert len({play(run, passing("A", 1)).report["run_id"] for _ in range(2)}) == 2


def test_workers_do_not_share_a_temporary_folder(run: Runner) -> None:
    script = {**passing("A", 3, 'shell mkdir "$TEST_TMPDIR/one path"', "await 3 begin @set_up A")}
    result = play(run, script, "--parallel_jobs=3", "--parallel_isolation=test")
    assert result.verdicts == all_are("passed", script)


def test_a_replacement_does_not_inherit_the_dead_workers_files(run: Runner) -> None:
    make = 'shell mkdir "$TEST_TMPDIR/one path"'
    result = play(run, {"A.Dies": [make, "abort"], "A.Next": make}, "--parallel_jobs=1",
                  "--parallel_keep_temp=none")
    assert result.verdicts["A.Next"] == "passed"


def test_sharding_variables_shard_once(run: Runner) -> None:
    script = passing("A", 12)
    shard = {"GTEST_TOTAL_SHARDS": "3", "GTEST_SHARD_INDEX": "1"}
    play(run, script, "--parallel_jobs=2", env=shard)
    assert sorted(ran(run)) == sorted(list(script)[1::3])


def test_in_process_is_gw0_with_no_subprocess(run_main: Runner) -> None:
    script = {"A.Passes": 'shell test -d "$TEST_TMPDIR"', "A.Fails": "fail"}
    result = play(run_main, script, "--parallel_in_process", "--parallel_jobs=4")
    assert result.verdicts == {"A.Passes": "passed", "A.Fails": "failed"}
    assert len({visit.pid for visit in visits(run_main)}) == 1
    assert {(visit.worker, visit.attempt) for visit in bodies(run_main)} == {("gw0", "1")}
