"""A main of the user's own: its flags, Environments and listeners, and what it sets in code."""

import pytest

from differential import assert_alike, observe, without_greeting, xml_verdicts
from harness import Runner

NO_PAIR = "--gtest_filter=-*Pair.*"
PAIR = ["--gtest_filter=*Pair.*", "--gtest_also_run_disabled_tests"]


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
@pytest.mark.parametrize("what", ["", "filter", "repeat", "disabled", "shuffle", "style"])
def test_flags_set_in_code_count(run_main: Runner, stock: Runner, when: str, what: str) -> None:
    flags = [NO_PAIR] if what == "disabled" else []
    ours, theirs = (
        observe(each, "customised", *flags, env={when: what}) for each in (run_main, stock)
    )
    assert_alike(ours, theirs, in_order=True)
    assert ours.noted("style") == theirs.noted("style")


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
def test_code_and_the_command_line_rank_as_in_stock(
    run_main: Runner, stock: Runner, when: str
) -> None:
    ours, theirs = (
        observe(each, "customised", "--gtest_filter=First.*", env={when: "filter"})
        for each in (run_main, stock)
    )
    assert_alike(ours, theirs, in_order=True)


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
def test_fail_fast_can_be_set_in_code(linked: Runner, stock: Runner, when: str) -> None:
    env = {when: "fail_fast"}
    ours, theirs = (observe(each, "customised", env=env) for each in (linked, stock))
    assert ours.noted("start") == theirs.noted("start")


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
def test_listing_and_brief_can_be_set_in_code(run_main: Runner, stock: Runner, when: str) -> None:
    listings = [each("customised", env={when: "list"}).stdout for each in (run_main, stock)]
    assert listings[0] == without_greeting(listings[1])
    assert "[ RUN " not in run_main("customised", env={when: "brief"}).stdout


def test_the_output_file_can_be_set_in_code(run_main: Runner) -> None:
    run_main("customised", "--parallel_jobs=3", env={"BEFORE_INIT": "output"})
    assert xml_verdicts(run_main.folder / "from_code.xml") == run_main("customised").verdicts


@pytest.mark.parametrize("what", ["filter", "repeat"])
def test_a_stock_main_that_overrides_the_wrappers_flags_breaks_the_run(
    wrapper: Runner, what: str
) -> None:
    result = wrapper("customised", "--gtest_filter=*.Passes", env={"AFTER_INIT": what})
    assert result.status == 3, result


def test_a_stock_mains_default_filter_counts_in_the_wrapper(wrapper: Runner, stock: Runner) -> None:
    ours, theirs = (
        observe(each, "customised", env={"BEFORE_INIT": "filter"}) for each in (wrapper, stock)
    )
    assert_alike(ours, theirs, in_order=True)


def test_a_property_recorded_in_main_is_the_runs(run: Runner, stock: Runner) -> None:
    ours, theirs = (
        observe(each, "customised", env={"AFTER_INIT": "property"}, jobs=2) for each in (run, stock)
    )
    assert "from_main" in theirs.output_text
    assert_alike(ours, theirs, in_order=False)


def test_every_process_gets_the_users_arguments_and_no_others(run_main: Runner) -> None:
    flags = ["--mine=1", "--parallel_timeout=5m", "two words", *PAIR, "", "-x", "--", "tail"]
    ours = observe(run_main, "customised", *flags, jobs=2)
    assert ours.status == 0, ours
    assert set(ours.noted("arguments")) == {"<--mine=1><two words><><-x><--><tail>"}
    assert len(ours.noted("arguments")) == 3


def test_every_worker_has_the_environments_and_the_listener(run: Runner, stock: Runner) -> None:
    ours = observe(run, "customised", *PAIR, jobs=2)
    assert ours.status == 0, ours
    hosts = {note.pid: note.detail for note in ours.notes if note.event == "start"}
    assert len(hosts) == 2
    for pid, test in hosts.items():
        # The two have met already, so this one does not wait.
        alone = observe(stock, "customised", *PAIR, f"--gtest_filter={test}")
        assert [note[3:] for note in ours.notes if note.pid == pid] == [
            note[3:] for note in alone.notes
        ]
    assert {note.pid for note in ours.notes if note.event in ("phase", "event")} == set(hosts)


@pytest.mark.parametrize("in_process", ["false", "true"])
def test_a_listener_hears_the_stock_events_at_one_worker(
    linked: Runner, stock: Runner, in_process: str
) -> None:
    env = {"GTEST_PARALLEL_IN_PROCESS": in_process}
    ours, theirs = (observe(each, "customised", env=env) for each in (linked, stock))
    assert ours.noted("event") == theirs.noted("event")


def test_a_listener_can_fail_a_test(run: Runner) -> None:
    test = run("customised").test("First.IsFailedByTheListener")
    assert test["verdict"] == "failed"
    assert "the listener objects" in test["attempts"][0]["failures"][0]["message"]


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
@pytest.mark.parametrize("what", ["print", "no_printer"])
def test_what_main_does_to_the_console_changes_no_verdict(
    run: Runner, stock: Runner, when: str, what: str
) -> None:
    ours, theirs = (observe(each, "customised", env={when: what}, jobs=2) for each in (run, stock))
    assert_alike(ours, theirs, in_order=False)


@pytest.mark.parametrize("when", ["BEFORE_INIT", "AFTER_INIT"])
def test_main_may_change_its_folder(run: Runner, stock: Runner, when: str) -> None:
    (run.folder / "inner" / "inner").mkdir(parents=True)
    flags = ["--gtest_output=xml:relative.xml", "--gtest_death_test_style=threadsafe"]
    ours = observe(run, "customised", *flags, env={when: "chdir"}, jobs=2)
    assert xml_verdicts(run.folder / "relative.xml") == ours.result.verdicts
    theirs = observe(stock, "customised", env={when: "chdir"})
    assert ours.noted("folder") == theirs.noted("folder") == [str(run.folder / "inner")]
    assert ours.result.verdicts == xml_verdicts(theirs.output)
