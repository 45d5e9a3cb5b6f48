"""The variables through which Bazel and other runners speak to a GoogleTest binary."""

import json
import shlex
from pathlib import Path

import pytest

from differential import assert_alike, observe, xml_verdicts
from harness import Runner, fixture_binary


def shard(index: int, total: int) -> dict[str, str]:
    return {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total)}


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--gtest_filter=-Plain.P*:*Leaks", "--gtest_also_run_disabled_tests"],
        ["--gtest_shuffle", "--gtest_random_seed=9", "--gtest_death_test_style=threadsafe"],
    ],
    ids=" ".join,
)
def test_a_shard_has_the_stock_tests(
    run: Runner, stock: Runner, flags: list[str], index: int
) -> None:
    ours, theirs = (
        observe(each, "everyday", *flags, env=shard(index, 3), jobs=2) for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=False)
    assert ours.result.report["shard"] == {"index": index, "total": 3}


def test_an_empty_shard_passes_quietly(run: Runner, stock: Runner) -> None:
    ours, theirs = (
        observe(each, "everyday", "--gtest_filter=Plain.Passes", env=shard(4, 5))
        for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=True)
    assert (ours.status, ours.notes) == (0, [])
    assert "WARNING" not in ours.result.stdout + ours.result.stderr


@pytest.mark.parametrize(
    "env",
    [
        shard(3, 3),
        shard(-2, 3),
        shard(0, 0),
        {"GTEST_SHARD_INDEX": "0"},
        {"GTEST_TOTAL_SHARDS": "2"},
        {"GTEST_SHARD_INDEX": "one", "GTEST_TOTAL_SHARDS": "2"},
        {"GTEST_SHARD_STATUS_FILE": "no/such/folder"},
    ],
)
def test_bad_sharding_variables_are_status_2(
    run: Runner, stock: Runner, env: dict[str, str]
) -> None:
    ours, theirs = (observe(each, "everyday", env=env) for each in (run, stock))
    assert (theirs.status, theirs.notes) == (1, [])
    # The newest GoogleTest exits on a value that is no number before any main is reached.
    status = 2 if "Running main()" in theirs.result.stdout else 1
    assert (ours.status, ours.notes) == (status, []), ours
    assert "SHARD" in ours.result.stdout + ours.result.stderr


@pytest.mark.parametrize("variable", ["GTEST_SHARD_STATUS_FILE", "TEST_SHARD_STATUS_FILE"])
def test_the_shard_status_file_is_touched(run: Runner, variable: str) -> None:
    assert run("everyday", "--gtest_filter=Plain.*", env={variable: "status"}).status == 0
    assert (run.folder / "status").exists()


@pytest.mark.parametrize("tests, status", [("Mixed.Passes", 0), ("Mixed.*", 1)])
def test_the_premature_exit_file_goes_when_the_run_ends(
    run: Runner, tests: str, status: int
) -> None:
    marker = run.folder / "premature"
    result = run(
        "awkward",
        f"--gtest_filter={tests}:Shell.*",
        env={"TEST_PREMATURE_EXIT_FILE": marker, "COMMAND": "test -e premature"},
    )
    assert (result.status, result.verdicts["Shell.RunsTheCommand"]) == (status, "passed")
    assert not marker.exists()


@pytest.mark.parametrize(
    "flags, env",
    [
        ([], {}),
        ([], {"GTEST_FILTER": "Seed.*"}),
        (["--gtest_filter=Seed.*"], {}),
        ([], {"TESTBRIDGE_TEST_RUNNER_FAIL_FAST": "0"}),
    ],
)
def test_testbridge_variables_are_the_weakest_settings(
    run: Runner, stock: Runner, flags: list[str], env: dict[str, str]
) -> None:
    env = {"TESTBRIDGE_TEST_ONLY": "Failing.*", **env}
    ours, theirs = (observe(each, "everyday", *flags, env=env) for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)


def test_the_report_and_the_logs_are_among_the_undeclared_outputs(
    run: Runner, tmp_path: Path
) -> None:
    outputs = tmp_path / "outputs"
    outputs.mkdir()
    env = {"TEST_UNDECLARED_OUTPUTS_DIR": str(outputs), "GTEST_PARALLEL_REPORT": ""}
    assert run("everyday", "--gtest_filter=Plain.*", "--gtest_brief=1", env=env).status == 0
    (report,) = outputs.rglob("*.json")
    assert json.loads(report.read_text())["counts"]["selected"] == 4
    logs = [path for path in outputs.rglob("*") if path.is_file() and path != report]
    assert sum(log.read_text().count("one line\nand another\n") for log in logs) == 1


@pytest.mark.parametrize("inner_main", ["linked", "stock"])
def test_a_test_may_start_another_test_binary(run: Runner, inner_main: str) -> None:
    """The inner run is whole, is no worker of the outer, and leaves the outer's files alone."""
    inner = shlex.quote(str(fixture_binary("everyday", inner_main)))
    command = (
        f"{inner} --gtest_filter='Plain.P*:Recorded.*' && test -e premature"
        " && test ! -s outer.xml && test ! -s outer.json"
    )
    env = {
        "COMMAND": command,
        "XML_OUTPUT_FILE": "outer.xml",
        "GTEST_PARALLEL_REPORT": "outer.json",
        "TEST_PREMATURE_EXIT_FILE": "premature",
        **shard(0, 4),
    }
    ours = observe(run, "awkward", "--gtest_filter=Shell.*", env=env, output=None)
    assert ours.status == 0, ours
    assert len(ours.noted("start")) == 4
    assert xml_verdicts(run.folder / "outer.xml") == {"Shell.RunsTheCommand": "passed"}
