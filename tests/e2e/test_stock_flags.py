"""GoogleTest's flags and variables mean to us what they mean to the stock main."""

import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import journal
from differential import assert_alike, observe, xml_verdicts
from harness import Runner

# Each is given as flags and as variables.
SETTINGS: list[dict[str, str]] = [
    {},
    {"filter": "Plain.*"},
    {"filter": "*.Passes:Words/*-Typed/1.*:*/0"},
    {"filter": "-Failing.*"},
    {"filter": "Pl?in.P*:"},
    {"filter": "DISABLED_Shelved.*"},
    {"filter": "-*"},
    {"filter": "-*Leaks", "also_run_disabled_tests": "1"},
    {"shuffle": "1", "random_seed": "7"},
    {"shuffle": "1", "random_seed": "100001", "filter": "-Plain.*"},
    {"shuffle": "1", "random_seed": "99999", "repeat": "3"},
    {"shuffle": "0", "random_seed": "7"},
    {"repeat": "2"},
    {"repeat": "2", "recreate_environments_when_repeating": "1"},
    {"death_test_style": "threadsafe"},
    {"death_test_style": "threadsafe", "death_test_use_fork": "1"},
    {"print_utf8": "0"},
    {"stack_trace_depth": "0"},
    {"brief": "1", "print_time": "0", "color": "yes"},
    {"catch_exceptions": "0", "filter": "-*Exception"},
    {"throw_on_failure": "1", "filter": "Plain.P*"},
    {"break_on_failure": "1", "filter": "Plain.P*"},
    {"fail_fast": "1", "filter": "Plain.*:Recorded.*"},
]
PASSING = "--gtest_filter=Plain.*:Recorded.*"


def as_flags(settings: dict[str, str]) -> list[str]:
    return [f"--gtest_{name}={value}" for name, value in settings.items()]


each_setting = pytest.mark.parametrize("settings", SETTINGS, ids=lambda s: " ".join(as_flags(s)))


@each_setting
def test_flags_at_one_worker_give_the_stock_order_and_xml(
    run: Runner, stock: Runner, settings: dict[str, str]
) -> None:
    ours, theirs = (observe(each, "everyday", *as_flags(settings)) for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)
    assert ours.result.verdicts == xml_verdicts(theirs.output)
    assert ours.noted("style") == theirs.noted("style")


@each_setting
def test_variables_at_three_workers_give_the_stock_json(
    run: Runner, stock: Runner, settings: dict[str, str]
) -> None:
    env = {f"GTEST_{name.upper()}": value for name, value in settings.items()}
    ours, theirs = (
        observe(each, "everyday", env=env, jobs=3, output="json") for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=False)
    assert ours.noted("style") == theirs.noted("style")


@each_setting
def test_flags_in_process_give_the_stock_order_and_xml(
    linked: Runner, stock: Runner, settings: dict[str, str]
) -> None:
    env = {"GTEST_PARALLEL_IN_PROCESS": "true"}
    ours, theirs = (
        observe(each, "everyday", *as_flags(settings), env=env) for each in (linked, stock)
    )
    assert_alike(ours, theirs, in_order=True)


def test_a_flag_file_counts_where_it_stands(run: Runner, stock: Runner) -> None:
    (run.folder / "flags").write_text(
        "--gtest_filter=-Plain.*\n\n--gtest_shuffle\n--gtest_random_seed=5\n--gtest_repeat=2\n"
        "--gtest_death_test_style=threadsafe\n"
    )
    flags = ["--gtest_filter=Plain.*", "--gtest_flagfile=flags", "--gtest_random_seed=6"]
    ours, theirs = (observe(each, "everyday", *flags) for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)
    assert set(ours.noted("style")) == {"threadsafe"}


def test_a_flag_beats_its_variable(run: Runner, stock: Runner) -> None:
    env = {"GTEST_FILTER": "Failing.*", "GTEST_REPEAT": "5", "GTEST_SHUFFLE": "1"}
    flags = [PASSING, "--gtest_repeat=1", "--gtest_shuffle=false"]
    ours, theirs = (observe(each, "everyday", *flags, env=env) for each in (run, stock))
    assert_alike(ours, theirs, in_order=True)


def for_the_binary(runner: Runner, flag: str) -> list[str]:
    return ["--", flag] if runner.way == "wrapper" else [flag]


@pytest.mark.parametrize(
    "flag", ["--gmock_verbose=error", "--gmock_verbose=info", "--gmock_default_mock_behavior=2"]
)
def test_googlemock_flags_reach_the_tests(run: Runner, stock: Runner, flag: str) -> None:
    ours, theirs = (
        observe(each, "everyday", "--gtest_filter=Mock.*", *for_the_binary(each, flag))
        for each in (run, stock)
    )
    assert_alike(ours, theirs, in_order=True)
    for text in ("GMOCK WARNING", "Uninteresting mock function call", "invoked"):
        assert (text in ours.result.stdout) == (text in theirs.result.stdout), ours


def test_a_leaked_mock_is_excused_by_its_flag(run: Runner, stock: Runner) -> None:
    flags = ["--gtest_filter=*Leaks", "--gtest_also_run_disabled_tests"]
    assert (stock("everyday", *flags).status, run("everyday", *flags).status) == (1, 3)
    excuse = for_the_binary(run, "--gmock_catch_leaked_mocks=0")
    assert run("everyday", *flags, *excuse).status == 0


@pytest.mark.parametrize(
    "flags",
    [["--gtest_random_seed=7"], ["--gtest_random_seed=7", "--gtest_shuffle", "--gtest_repeat=3"]],
    ids=" ".join,
)
def test_tests_see_the_stock_random_seed(run: Runner, stock: Runner, flags: list[str]) -> None:
    ours, theirs = (
        observe(each, "everyday", "--gtest_filter=Seed.*", *flags, jobs=2) for each in (run, stock)
    )
    assert sorted(ours.noted("seed")) == sorted(theirs.noted("seed"))


def test_a_seed_from_the_clock_is_one_for_the_run_and_reproduces_it(
    run: Runner, stock: Runner
) -> None:
    ours = observe(run, "everyday", "--gtest_shuffle", "--parallel_isolation=test")
    (seed,) = re.findall(r"with a seed of (\d+) \.", ours.result.stdout)
    assert ours.noted("seed") == [seed, seed]
    assert ours.result.report["seed"] == int(seed)
    theirs = observe(stock, "everyday", "--gtest_shuffle", f"--gtest_random_seed={seed}")
    assert_alike(ours, theirs, in_order=True)


def test_history_does_not_change_the_order_at_one_worker(run: Runner, stock: Runner) -> None:
    observe(run, "everyday", jobs=2)
    assert_alike(observe(run, "everyday"), observe(stock, "everyday"), in_order=True)


@pytest.mark.parametrize("recreate", ["0", "1"])
def test_repeating_sets_up_environments_and_suites_as_often_as_stock(
    linked: Runner, stock: Runner, recreate: str
) -> None:
    flags = [
        "--gtest_filter=Recorded.*",
        "--gtest_repeat=3",
        f"--gtest_recreate_environments_when_repeating={recreate}",
    ]
    ours, theirs = (observe(each, "everyday", *flags) for each in (linked, stock))
    assert ours.noted("phase") == theirs.noted("phase")


def test_each_iteration_has_its_own_verdict(run: Runner) -> None:
    result = run("everyday", "--gtest_filter=Plain.Passes:Failing.Twice", "--gtest_repeat=3")
    assert {(t["name"], t["iteration"], t["verdict"]) for t in result.report["tests"]} == {
        (name, iteration, verdict)
        for name, verdict in [("Plain.Passes", "passed"), ("Failing.Twice", "failed")]
        for iteration in range(3)
    }


def test_repeating_no_times_runs_nothing(run: Runner, stock: Runner) -> None:
    for each in (run, stock):
        seen = observe(each, "everyday", "--gtest_repeat=0")
        assert (seen.status, seen.notes) == (0, []), seen


def test_repeating_forever_ends_with_a_signal(run: Runner, tmp_path: Path) -> None:
    running = run.start(
        "everyday",
        "--gtest_filter=Plain.Passes:Failing.Twice",
        "--gtest_repeat=-1",
        "--gtest_output=xml:out.xml",
        "--parallel_jobs=2",
        stdout=subprocess.DEVNULL,
    )
    journal.await_entries(running, tmp_path, "start", count=40)
    running.process.terminate()
    result = running.wait()
    assert (result.status, result.report["status"]) == (-signal.SIGTERM, "interrupted")
    counts = Counter(result.report["counts"])
    assert counts["passed"] > 1 and counts["failed"] > 1
    assert counts.pop("selected") == sum(counts.values())
    assert xml_verdicts(tmp_path / "out.xml")["Failing.Twice"] == "failed"


def test_repeating_forever_ends_at_a_failure_under_fail_fast(run: Runner) -> None:
    result = run("everyday", "--gtest_filter=Failing.*", "--gtest_repeat=-1", "--gtest_fail_fast")
    assert result.status == 1, result


@pytest.mark.parametrize(
    "flags, env",
    [
        (["--gtest_fail_fast"], {}),
        ([], {"GTEST_FAIL_FAST": "1"}),
        ([], {"TESTBRIDGE_TEST_RUNNER_FAIL_FAST": "1"}),
    ],
)
def test_fail_fast_stops_where_stock_does(
    run: Runner, stock: Runner, flags: list[str], env: dict[str, str]
) -> None:
    ours, theirs = (
        observe(each, "everyday", "--gtest_filter=-*DeathTest.*", *flags, env=env)
        for each in (run, stock)
    )
    assert ours.status == theirs.status == 1
    assert ours.result.verdicts["Failing.AfterOutput"] == "failed"
    assert "lost" not in ours.result.verdicts.values()
    assert ours.noted("start") == theirs.noted("start")
    assert xml_verdicts(ours.output) == xml_verdicts(theirs.output)
    assert ours.result.verdicts["Failing.Twice"] == "cancelled"
    assert ours.noted("phase")[-1] == "environment tear-down"


@pytest.mark.parametrize(
    "flag, test",
    [
        ("--gtest_throw_on_failure", "Failing.Twice"),
        ("--gtest_catch_exceptions=0", "Failing.ByAnException"),
    ],
)
def test_what_ends_the_stock_process_is_one_crash(
    run: Runner, stock: Runner, flag: str, test: str
) -> None:
    flags = [flag, f"--gtest_filter={test}:Seed.IsNoted"]
    ours, theirs = (observe(each, "everyday", *flags) for each in (run, stock))
    assert (theirs.status, theirs.noted("start")) == (-signal.SIGABRT, [test])
    assert ours.result.verdicts == {test: "crashed", "Seed.IsNoted": "passed"}, ours
    assert (ours.status, ours.noted("survived")) == (1, [])


def test_break_on_failure_traps_as_stock_does(run_main: Runner, stock: Runner) -> None:
    flags = ["--gtest_break_on_failure", "--gtest_filter=Failing.Twice"]
    for each in (run_main, stock):
        seen = observe(each, "everyday", *flags)
        assert (seen.status, seen.noted("survived")) == (-signal.SIGTRAP, []), seen
        assert "first <&>" in seen.result.stdout


def test_repeating_until_a_failure_breaks_works_as_in_stock(linked: Runner, stock: Runner) -> None:
    flags = ["--gtest_break_on_failure", "--gtest_repeat=-1", "--gtest_filter=Plain.*:*.Twice"]
    ours, theirs = (observe(each, "everyday", *flags) for each in (linked, stock))
    assert ours.status == theirs.status == -signal.SIGTRAP
    assert ours.noted("start") == theirs.noted("start")


def test_break_on_failure_in_a_worker_is_a_crash(run: Runner) -> None:
    flags = ["--gtest_break_on_failure", "--parallel_in_process=false"]
    result = run("everyday", *flags, "--gtest_filter=Failing.Twice:Seed.IsNoted")
    assert result.verdicts == {"Failing.Twice": "crashed", "Seed.IsNoted": "passed"}
    assert result.test("Failing.Twice")["attempts"][0]["signal"] == "SIGTRAP"


@pytest.mark.parametrize(
    "flag", ["--gtest_filtre=A.*", "--gtest_repeat=twice", "--gtest_filter", "--gtest_flagfile=no"]
)
def test_a_bad_googletest_flag_is_status_2(run: Runner, flag: str) -> None:
    ours = observe(run, "everyday", flag)
    assert (ours.status, ours.notes) == (2, []), ours
    assert flag.split("=")[0] in ours.result.stderr


@pytest.mark.parametrize("kind", ["skip", "failure", "fatal", "throw"])
@pytest.mark.parametrize(
    "place", ["environment set-up", "suite set-up", "suite tear-down", "environment tear-down"]
)
def test_trouble_outside_a_test_runs_the_stock_tests_with_the_stock_status(
    run: Runner, stock: Runner, place: str, kind: str
) -> None:
    env = {"TROUBLE": f"{place}:{kind}"}
    ours, theirs = (observe(each, "everyday", PASSING, env=env) for each in (run, stock))
    assert ours.status == theirs.status, ours
    assert ours.noted("start") == theirs.noted("start")
    assert f"trouble in {place}" in ours.result.stdout
    if kind != "skip":
        assert f"trouble in {place}" in ours.output_text
        assert "failed" in xml_verdicts(ours.output).values()


@pytest.mark.parametrize(
    "flags",
    [
        ["--gtest_fail_if_no_test_linked", PASSING],
        ["--gtest_fail_if_no_test_selected", PASSING],
        ["--gtest_fail_if_no_test_selected", "--gtest_filter=Nothing"],
        ["--gtest_fail_if_no_test_selected=false", "--gtest_filter=Nothing"],
    ],
    ids=" ".join,
)
def test_a_newer_flag_counts_where_googletest_has_it(
    run: Runner, stock: Runner, flags: list[str]
) -> None:
    ours, theirs = (observe(each, "everyday", *flags, jobs=2) for each in (run, stock))
    if "Test Selection:" in theirs.result.stdout:  # The help: stock's answer to an unknown flag.
        assert (ours.status, ours.notes) == (2, []), ours
    else:
        assert ours.status == theirs.status, ours
        assert sorted(ours.noted("start")) == sorted(theirs.noted("start"))


@pytest.mark.parametrize("place", ["flags", "after dashes", "flag file"])
def test_the_shard_flags_shard_once_with_any_googletest(
    run: Runner, stock: Runner, place: str
) -> None:
    flags = ["--gtest_total_shards=3", "--gtest_shard_index=1"]
    if place == "flag file":
        (run.folder / "flags").write_text("\n".join(flags))
        flags = ["--gtest_flagfile=flags"]
    if place != "flags" and run.way == "wrapper":
        flags.insert(0, "--")
    ours = run("everyday", *flags)
    theirs = observe(stock, "everyday", env={"GTEST_TOTAL_SHARDS": "3", "GTEST_SHARD_INDEX": "1"})
    assert ours.verdicts == xml_verdicts(theirs.output) != {}, ours
