"""--parallel_diagnose in a build tree, on failures whose cause is known."""

import re
import shlex
import socket
from typing import Any

import pytest

import script
from harness import Result, fixture_binary
from trees import Tree, shell

DIAGNOSE = "--parallel_diagnose"
SCRIPTED = fixture_binary("scripted", "stock")


def finding(result: Result, name: str) -> tuple[str, list[str]]:
    diagnosis = result.test(name)["diagnosis"]
    return diagnosis["kind"], diagnosis["culprits"]


def explanation(result: Result, name: str) -> Any:
    return result.test(name)["diagnosis"]["explanation"]


def until(condition: str, twentieths: int = 12000) -> str:
    return f"for _ in $(seq {twentieths}); do [ {condition} ] && break; sleep 0.05; done"


# The holder keeps what it has taken until the other has tried for it, or for two seconds. In the
# run itself it waits as long as it takes, and the other starts a while after it.
HOLD = (f"touch held; [ -e met ] || {{ {until('! -e held')}; touch met; }}; "
        f"{until('! -e held', 40)}; rm -f held")
LEAVE = "rm -f held"


def add_spacer(tree: Tree) -> None:
    tree.add("spacer", shell(f"[ -e met ] || {{ {until('-e held')}; sleep 0.5; }}"), cost=2)


def free_port() -> Any:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def check_the_rule_cures(tree: Tree, result: Result, name: str) -> None:
    advice = re.search(r"--parallel_rule=('[^']*'|\S+)", explanation(result, name))
    assert advice and advice[0] in result.stdout, result
    mended = tree("-j3", shlex.split(advice[0])[0])
    assert mended.status == 0 and mended.report["warnings"] == [], mended


@pytest.mark.parametrize("kind", ["whole", "discovered"])
def test_a_port_clash_is_laid_to_the_other_entry(tree: Tree, kind: str) -> None:
    port = f"port {free_port()}"
    script.write(tree.run, {"A.Early": [], "A.Holds": [port, f"shell {HOLD}"],
                            "B.Early": [], "B.Wants": [port, f"shell {LEAVE}"]})
    holds, wants = ("A.*", "B.*") if kind == "whole" else ("A.Holds", "B.Wants")
    tree.add("server-test", [SCRIPTED, f"--gtest_filter={holds}"], cost=3)
    add_spacer(tree)
    tree.add("client-test", [SCRIPTED, f"--gtest_filter={wants}"], cost=1)
    plain = tree("-j2")
    assert plain.verdicts["B.Wants"] == "failed"
    assert re.search(r"Hint: .* beside it.*--parallel_diagnose", plain.stdout), plain
    (tree.run.folder / "met").unlink()
    result = tree("-j2", DIAGNOSE, "--parallel_history=off")
    assert finding(result, "B.Wants") == ("only_beside_others", ["A.Holds"])
    assert ("give the entries server-test and client-test the same RESOURCE_LOCK"
            in explanation(result, "B.Wants"))
    assert result.verdicts == plain.verdicts
    check_the_rule_cures(tree, result, "B.Wants")


def test_plain_entries_that_collide_are_cured_by_the_rule_or_the_property(tree: Tree) -> None:
    tree.add("it's: the-holder", shell(HOLD), cost=3)
    add_spacer(tree)
    tree.add("victim", shell("! rm held"), cost=1)
    result = tree("-j2", DIAGNOSE)
    assert finding(result, "victim") == ("only_beside_others", ["it's: the-holder"])
    assert "lock=shared" in explanation(result, "victim")
    check_the_rule_cures(tree, result, "victim")
    tree.lines.append("""set_property(TEST "it's: the-holder" victim PROPERTY RESOURCE_LOCK x)""")
    assert set(tree.with_ctest("-j3").values()) == {"passed"}


def test_a_clash_is_not_laid_to_a_test_that_the_victim_needs(tree: Tree) -> None:
    script.write(tree.run, {"B.Prepares": "shell touch ready.$PPID",
                            "B.Wants": "shell rm ready.$PPID && ! rm held"})
    tree.add("holder", shell(HOLD), cost=3)
    add_spacer(tree)
    tree.add("client", [SCRIPTED], cost=1)
    result = tree("-j2", DIAGNOSE)
    assert finding(result, "B.Wants") == ("only_beside_others", ["holder"])
    check_the_rule_cures(tree, result, "B.Wants")


@pytest.mark.parametrize("leaker", ["A.T0", "A.T5"])
def test_a_leak_at_an_entrys_exit_is_traced_to_its_test(tree: Tree, leaker: str) -> None:
    script.write(tree.run, {**script.passing("A", 8), leaker: "leak", "B.Fails": "fail"})
    tree.add("whole", [fixture_binary("address_scripted", "stock")],
             environment="ASAN_OPTIONS=symbolize=0")
    result = tree(DIAGNOSE)
    assert (result.verdicts["whole"], result.verdicts[leaker]) == ("failed", "passed")
    assert finding(result, "whole") == finding(result, leaker) == ("fails_alone", [leaker])
    assert f"in a process that runs only {leaker}" in script.summary(result)


def test_a_failure_at_exit_that_any_test_would_bring_blames_none(tree: Tree) -> None:
    tree.add_whole({**script.passing("A", 3), "@exit": "_exit 9"})
    assert finding(tree(DIAGNOSE), "whole") == ("inconclusive", [])


def test_trials_replace_no_report_of_the_entrys_and_run_no_skipped_test(tree: Tree) -> None:
    script.write(tree.run, {"A.Soils": "soil", "A.Skipped": [], "A.Victim": "want_clean"})
    tree.add("whole", [SCRIPTED, "--gtest_output=xml:own.xml"])
    result = tree(DIAGNOSE, "--parallel_rule=A.Skipped skip")
    assert finding(result, "A.Victim") == ("order_dependent", ["A.Soils"])
    assert "<failure" in (tree.run.folder / "own.xml").read_text()
    assert "A.Skipped" not in script.ran(tree.run)


def test_each_trial_of_a_discovered_test_has_a_start_up_of_its_own(tree: Tree) -> None:
    tree.discover({**script.passing("A", 6), "A.Fails": "fail"})
    assert finding(tree(DIAGNOSE), "A.Fails") == ("fails_alone", [])
    trials = {visit.pid for visit in script.visits(tree.run, "A.Fails")[-5:]}
    assert len(trials) == 5 and trials < {visit.pid for visit in script.visits(tree.run, "@start")}


def test_each_trial_has_its_fixtures_and_nothing_that_was_left_running(tree: Tree) -> None:
    tree.add("up", shell("kill -0 $(cat pid) && exit 1; echo up >>log; "
                         "sleep 500 >/dev/null 2>&1 & echo $! >pid"), fixtures_setup="f")
    tree.add("user", shell("kill -0 $(cat pid) && echo user >>log; false"), fixtures_required="f")
    tree.add("down", shell("echo down >>log"), fixtures_cleanup="f")
    assert finding(tree(DIAGNOSE), "user") == ("fails_alone", [])
    log = (tree.run.folder / "log").read_text().split()
    assert log == ["up", "user", "down"] * 6
