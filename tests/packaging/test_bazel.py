"""Real Bazel, in its sandbox and with downloads off, on a user's workspace.

That workspace gets the library by git_repository, and is the only one to compile it. BAZEL
gives another command than `bazel`, with any start-up options.
"""

import json
import os
import re
import shlex
import zipfile
from pathlib import Path
from typing import Iterator

import pytest

from consumer import (
    AFTER_TROUBLE,
    ALL_TESTS,
    BEFORE_TROUBLE,
    TROUBLE,
    blamed,
    call,
    copy_project,
    publish,
    seen,
    xml_cases,
)
from harness import BUILD, MERGE, ROOT

# Keeps the tests that share a Bazel server in one process.
pytestmark = pytest.mark.xdist_group("bazel")

BUILD_FAILED = 1
TESTS_FAILED = 3
RUN_UNDER = "--run_under=@gtest_parallel//tools:gtest_parallel_run"

# The flags and the target that put the same tests under gtest_parallel.
WAYS = {"linked": ([], "linked_test"), "wrapper": ([RUN_UNDER], "stock_test")}
each_way = pytest.mark.parametrize("flags, target", WAYS.values(), ids=WAYS.keys())


class Bazel:
    """A workspace with a server of its own."""

    def __init__(self, workspace: Path, scratch: Path) -> None:
        self.workspace = workspace
        program = shlex.split(os.environ.get("BAZEL", "bazel"))
        self._command = [*program, "--nohome_rc", f"--output_base={scratch / 'output'}"]
        self._flags = ["--experimental_repository_disable_download", "--noshow_progress"]
        if "enable_bzlmod" in call(*self._command, "help", "build", cwd=scratch):
            self._flags.append("--noenable_bzlmod")

    def __call__(self, verb: str, *arguments: str, status: int = 0) -> str:
        return call(
            *self._command, verb, *self._flags, *arguments, cwd=self.workspace, status=status
        )

    def test(self, target: str, *flags: str, status: int = 0) -> Path:
        """Runs a test, and returns the folder of its log, XML and outputs."""
        self("test", f"//:{target}", *flags, status=status)
        return self.workspace / "bazel-testlogs" / target

    def shut_down(self) -> None:
        call(*self._command, "clean", "--expunge", cwd=self.workspace)


@pytest.fixture(scope="module")
def bazel(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Bazel]:
    folder = tmp_path_factory.mktemp("bazel")
    workspace = copy_project(folder)
    file = workspace / "WORKSPACE"
    file.write_text(file.read_text().replace("REMOTE", publish(folder)))
    (workspace / ".bazelrc").write_text(
        (ROOT / ".bazelrc").read_text()
        + f"build --disk_cache={shlex.quote(str(BUILD / 'bazel_cache'))}\n"
        + "build --spawn_strategy=sandboxed --incompatible_strict_action_env\n"
        + "test --nocache_test_results --test_timeout=1800\n"
    )
    server = Bazel(workspace, folder)
    yield server
    server.shut_down()


def undeclared_outputs(logs: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(logs / "test.outputs" / "outputs.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def verdicts(logs: Path) -> dict[str, str]:
    """From the JSON report among the undeclared outputs."""
    (report,) = (text for name, text in undeclared_outputs(logs).items() if name.endswith(".json"))
    return {test["name"]: test["verdict"] for test in json.loads(report)["tests"]}


@pytest.mark.long
def test_the_projects_own_tests_pass_and_its_programs_build(bazel: Bazel) -> None:
    output = bazel("test", "@gtest_parallel//...")
    folders = {file.parent for file in ROOT.glob("gtest_parallel/**/*_test.cc")}
    for name in [*(folder.name for folder in folders), "simulation", "sqlite"]:
        assert re.search(rf":{name}_test +PASSED", output), name


def test_the_checkout_is_a_workspace_too(tmp_path: Path) -> None:
    checkout = Bazel(ROOT, tmp_path)
    try:
        flags = ["--nobuild", "--experimental_convenience_symlinks=ignore"]
        output = checkout("build", *flags, "//...", "//examples:demo_test")
    finally:
        checkout.shut_down()
    assert re.search(r"Analyzed [1-9]\d+ targets", output)


def test_a_layer_is_not_visible_to_users(bazel: Bazel) -> None:
    package = bazel.workspace / "intruder"
    package.mkdir()
    (package / "BUILD").write_text(
        'cc_library(name = "intruder", deps = ["@gtest_parallel//gtest_parallel/model"])\n'
    )
    assert "is not visible" in bazel("build", "//intruder", status=BUILD_FAILED)


def test_the_macro_reserves_as_many_cpus_as_it_runs_workers(bazel: Bazel) -> None:
    assert '"cpu:3"' in bazel("query", "--output=build", "//:macro_test")
    assert seen(bazel.test("macro_test") / "test.xml", "workers") == "3"


def test_the_macro_takes_an_own_main(bazel: Bazel) -> None:
    assert verdicts(bazel.test("own_main_test")) == {"OwnMain.RunsInAWorker": "passed"}


@each_way
def test_a_plain_test_gets_one_worker(bazel: Bazel, flags: list[str], target: str) -> None:
    xml = bazel.test(target, *flags) / "test.xml"
    assert list(xml_cases(xml)) == ALL_TESTS
    assert seen(xml, "workers") == "1"


@each_way
def test_a_test_that_exits_with_0_fails_the_target_and_the_rest_run(
    bazel: Bazel, flags: list[str], target: str
) -> None:
    logs = bazel.test(target, *flags, "--test_env=TROUBLE=exit", status=TESTS_FAILED)
    assert blamed(logs / "test.xml") == [TROUBLE]
    assert verdicts(logs) == {**dict.fromkeys(ALL_TESTS, "passed"), TROUBLE: "crashed"}


def shards(logs: Path) -> list[list[str]]:
    return [list(xml_cases(logs / f"shard_{number}_of_3" / "test.xml")) for number in (1, 2, 3)]


@each_way
def test_shards_get_the_stock_assignment(bazel: Bazel, flags: list[str], target: str) -> None:
    stock = shards(bazel.test("sharded_stock_test"))
    assert sorted(sum(stock, [])) == sorted(ALL_TESTS)
    assert shards(bazel.test(f"sharded_{target}", *flags)) == stock


def test_the_macro_balances_shards_by_what_the_merge_makes_of_bazels_logs(bazel: Bazel) -> None:
    times = bazel.workspace / "times.json"
    logs = [bazel.test(target) for target in ("balanced_test", "macro_test")]
    output = call(MERGE, f"--parallel_history={times}", *logs, cwd=bazel.workspace)
    assert output.endswith(f" selected = {2 * len(ALL_TESTS)} passed\n")

    history = json.loads(times.read_text())
    suite, name = TROUBLE.split(".")
    history["binaries"]["balanced_test"][suite]["tests"] = {name: {"seconds": 1000}}
    times.write_text(json.dumps(history))
    balanced = shards(bazel.test("balanced_test"))
    assert [TROUBLE] in balanced and sorted(sum(balanced, [])) == sorted(ALL_TESTS)

    (logs[0] / "shard_2_of_3" / "test.outputs" / "outputs.zip").unlink()
    assert "//:balanced_test: shard 1 of 3 is missing" in call(
        MERGE, *logs, cwd=bazel.workspace, status=3)


@pytest.mark.parametrize(
    "prefix, target",
    [("", "linked_test"), ("../gtest_parallel/tools/gtest_parallel_run", "stock_test")],
    ids=WAYS.keys(),
)
def test_the_shard_status_and_premature_exit_files_are_kept(
    bazel: Bazel, prefix: str, target: str
) -> None:
    flags = [f"--run_under=//:observe {prefix}", "--test_filter=First.RecordsWhatItSees"]
    logs = bazel.test(f"sharded_{target}", *flags)
    assert seen(logs / "shard_1_of_3" / "test.xml", "watched_file_exists") == "1"
    # The filter leaves the other shards empty.
    for number in (1, 2, 3):
        log = (logs / f"shard_{number}_of_3" / "test.log").read_text()
        assert "observed: sharding is acknowledged" in log
        assert "observed: the exit is not premature" in log


@each_way
def test_test_filter_selects(bazel: Bazel, flags: list[str], target: str) -> None:
    logs = bazel.test(target, *flags, "--test_filter=First.*", "--test_env=TROUBLE=exit")
    assert list(xml_cases(logs / "test.xml")) == BEFORE_TROUBLE


@each_way
def test_fail_fast_cancels_the_rest(bazel: Bazel, flags: list[str], target: str) -> None:
    fail_fast = ["--test_runner_fail_fast", "--test_env=TROUBLE=fail"]
    assert verdicts(bazel.test(target, *flags, *fail_fast, status=TESTS_FAILED)) == {
        **dict.fromkeys(BEFORE_TROUBLE, "passed"),
        TROUBLE: "failed",
        **dict.fromkeys(AFTER_TROUBLE, "cancelled"),
    }


@each_way
def test_the_xml_of_a_timeout_names_the_hung_test(
    bazel: Bazel, flags: list[str], target: str
) -> None:
    # On a busy machine a short limit may strike before the test hangs.
    for seconds in (3, 15, 120):
        hang = ["--test_env=TROUBLE=hang", f"--test_timeout={seconds}"]
        logs = bazel.test(target, *flags, *hang, status=TESTS_FAILED)
        if "hanging now" in (logs / "test.log").read_text():
            break
    assert TROUBLE in blamed(logs / "test.xml")
    assert not set(blamed(logs / "test.xml")) & {*BEFORE_TROUBLE, *AFTER_TROUBLE}


@each_way
def test_output_that_the_log_cuts_is_whole_among_the_undeclared_outputs(
    bazel: Bazel, flags: list[str], target: str
) -> None:
    logs = bazel.test(target, *flags, "--test_env=TROUBLE=flood", status=TESTS_FAILED)
    flood = "".join(f"line {number}\n" for number in range(200_000)).encode()
    assert flood not in (logs / "test.log").read_bytes()
    assert [name for name, text in undeclared_outputs(logs).items() if flood in text]


@pytest.mark.parametrize("status", [0, 7])
def test_run_under_runs_another_kind_of_test_once_and_unchanged(bazel: Bazel, status: int) -> None:
    variable = f"--test_env=SCRIPT_STATUS={status}"
    logs = bazel.test("script_test", RUN_UNDER, variable, status=TESTS_FAILED if status else 0)
    assert undeclared_outputs(logs)["runs"] == b"script ran with: --parallel_not_ours\n"
    assert "script ran with" in (logs / "test.log").read_text()
    assert ("error code 7" in (logs / "test.xml").read_text()) == (status == 7)


def line_counts(bazel: Bazel, target: str, *flags: str) -> dict[int, int]:
    """How often each line of the code under test ran."""
    instrument = ["--instrument_test_targets", "--instrumentation_filter=^//:suite$"]
    bazel("coverage", f"//:{target}", *instrument, *flags)
    gcov = json.loads((bazel.workspace / "bazel-testlogs" / target / "coverage.dat").read_text())
    (file,) = (each for each in gcov["files"] if each["file"].endswith("collatz.h"))
    return {line["line_number"]: line["count"] for line in file["lines"]}


@pytest.mark.long
def test_the_coverage_of_three_workers_equals_a_serial_runs(bazel: Bazel) -> None:
    serial = line_counts(bazel, "stock_test")
    assert serial and all(serial.values())
    assert line_counts(bazel, "macro_test") == serial
    assert line_counts(bazel, "stock_test", RUN_UNDER, "--test_env=GTEST_PARALLEL_JOBS=3") == serial


def test_a_define_builds_on_the_public_api_alone(bazel: Bazel) -> None:
    define = "--define=gtest_parallel_public_api_only=true"
    target = "@gtest_parallel//gtest_parallel/bridge:sources"
    sources = bazel("cquery", define, f"labels(srcs, {target})")
    assert re.findall(r"runner_\w+_api\.cc", sources) == ["runner_public_api.cc"]
    logs = bazel.test("macro_test", define, "--test_env=TROUBLE=exit", status=TESTS_FAILED)
    assert verdicts(logs) == {**dict.fromkeys(ALL_TESTS, "passed"), TROUBLE: "crashed"}
