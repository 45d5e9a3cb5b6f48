"""Collection and selection, where names or start-up get in the way."""

import re

import pytest

from differential import assert_alike, observe, runs_batches, xml_verdicts
from harness import Runner

ODD = {"NAMES": "odd"}


@pytest.mark.parametrize("jobs, isolation", [(1, "worker"), (3, "worker"), (2, "test")])
def test_names_with_filter_characters_run_once_each(
    run: Runner, stock: Runner, jobs: int, isolation: str
) -> None:
    env = {**ODD, "GTEST_PARALLEL_ISOLATION": isolation}
    ours, theirs = (
        observe(each, "awkward", "--gtest_filter=Odd*", env=env, jobs=jobs) for each in (run, stock)
    )
    assert ours.result.verdicts == xml_verdicts(theirs.output), ours
    assert_alike(ours, theirs, in_order=False)


@pytest.mark.parametrize("index", ["0", "1"])
def test_such_names_keep_to_their_shard(run: Runner, stock: Runner, index: str) -> None:
    env = {**ODD, "GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": index}
    ours, theirs = (
        observe(each, "awkward", "--gtest_filter=Odd*", env=env) for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=False)


def test_a_rerun_of_such_a_name_runs_no_neighbour_again(run: Runner) -> None:
    ours = observe(run, "awkward", "--gtest_filter=Odd.*", "--parallel_reruns=1", env=ODD)
    ran = ours.noted("start")
    assert {name: ran.count(name) for name in ran} == {
        name: 2 if "fails" in name else 1 for name in ours.result.verdicts
    }


def test_names_that_no_filter_tells_apart_run_once_each(run: Runner, stock: Runner) -> None:
    ours, theirs = (
        observe(each, "awkward", "--gtest_filter=Twins.*", env={"NAMES": "twins"})
        for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=True)


def test_a_shard_that_parts_such_names_breaks_a_batch_but_no_lasting_worker(run: Runner) -> None:
    env = {"NAMES": "twins", "GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": "1"}
    result = run("awkward", "--gtest_filter=Twins.*", env=env)
    expected = (3, "lost") if runs_batches(run) else (0, "passed")
    assert (result.status, result.verdicts["Twins.a:b"]) == expected, result


def test_a_suite_that_is_never_instantiated_fails_as_in_stock(run: Runner, stock: Runner) -> None:
    ours, theirs = (observe(each, "awkward", "--gtest_filter=*Forgotten*") for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)
    assert list(ours.result.verdicts.values()) == ["failed"]


def test_printing_what_looks_like_a_listing_adds_no_test(run: Runner) -> None:
    result = run("awkward", "--gtest_filter=Phantom.*:Mixed.Passes", env={"AT_START": "print"})
    assert (result.status, result.verdicts) == (0, {"Mixed.Passes": "passed"}), result


def test_a_pointer_parameter_is_the_same_test_in_every_process(run: Runner) -> None:
    result = run("awkward", "--gtest_filter=Addresses/*", "--parallel_isolation=test")
    assert result.verdicts == {
        "Addresses/Pointer.IsSet/0": "passed",
        "Addresses/Pointer.IsSet/1": "failed",
    }
    assert result.status == 1


def test_a_name_from_the_pid_breaks_the_run_and_is_shown(run: Runner) -> None:
    result = run("awkward", "--gtest_filter=Pid.*", "--parallel_launch=exec", env={"NAMES": "pid"})
    assert result.status == 3, result
    ((name, verdict),) = result.verdicts.items()
    assert re.fullmatch(r"Pid\.Is\d+", name) and verdict == "lost"
    assert name in result.report["errors"][0]["message"]


def test_twenty_thousand_tests_can_be_selected_by_name(run: Runner) -> None:
    names = [f"Many{i // 100}.Number{i}" for i in range(21000) if i % 21]
    (run.folder / "flags").write_text(f"--gtest_filter={':'.join(names)}\n")
    ours = observe(run, "awkward", "--gtest_flagfile=flags", env={"NAMES": "many"}, jobs=2)
    assert ours.status == 0, ours
    assert ours.result.verdicts == dict.fromkeys(names, "passed")
    assert sorted(ours.noted("start")) == sorted(names)


@pytest.mark.parametrize("mistyped", ["Plain.Pases", "plain.passes", "Passes", "Plian.*"])
def test_a_mistyped_filter_warns_with_the_nearest_names(
    run: Runner, stock: Runner, mistyped: str
) -> None:
    flag = f"--gtest_filter={mistyped}"
    ours, theirs = (observe(each, "everyday", flag) for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)
    (warning,) = ours.result.report["warnings"]
    assert warning in ours.result.stdout
    assert flag in warning.replace("'", "") and "Plain." in warning.replace(mistyped, "")
