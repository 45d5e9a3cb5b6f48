"""What a process keeps for its life: slots of resources, and a private network."""

import json
import os
import socket
import subprocess
from collections import Counter
from typing import Iterator

import pytest

from harness import Runner
from script import any_overlap, bodies, only_attempt, passing, play, ran, summary, visits, write
from trees import Tree, shell
from unprivileged import UnprivilegedRunner, user_fixture  # noqa: F401

SHOW = "env | grep ^CTEST_RESOURCE_GROUP | sort"
RESOURCES = "--parallel_resources=resources.json"
PRIVATE = "--parallel_rule=* network=private"

needs_namespaces = pytest.mark.skipif(
    subprocess.run(["unshare", "-Un", "true"], user=65534 if os.geteuid() == 0 else None,
                   cwd="/").returncode != 0, reason="the system forbids namespaces")


def specify(run: Runner, **slots: list[int]) -> None:
    local = {kind: [{"id": str(n), "slots": count} for n, count in enumerate(counts)]
             for kind, counts in slots.items()}
    text = json.dumps({"version": {"major": 1, "minor": 0}, "local": [local]}, indent=1)
    (run.folder / "resources.json").write_text("\ufeff" + text, newline="\r\n")


@pytest.mark.parametrize("flags", [[], ["--parallel_launch=fork"]])
def test_slots_are_all_used_and_never_overbooked(run: Runner, flags: list[str]) -> None:
    specify(run, gpus=[2, 1])
    # No test ends until three have begun.
    steps = ["shell echo cue >>journal", "await 3 cue", f"shell {SHOW}"]
    script = {"@no_start": [], "Plain.Sees": f"shell {SHOW}",
              **{f"Gpu{n}.T": steps for n in range(6)}}
    result = play(run, script, "-j6", RESOURCES, "--parallel_rule=Gpu* uses=GPUS:1", *flags)
    assert result.status == 0, result
    assert only_attempt(result, "Plain.Sees")["output"] == "CTEST_RESOURCE_GROUP_COUNT=0\n"
    devices = {}
    for n in range(6):
        attempt = only_attempt(result, f"Gpu{n}.T")
        assert attempt["output"].startswith("CTEST_RESOURCE_GROUP_0=gpus\n")
        device = attempt["output"].split("CTEST_RESOURCE_GROUP_0_GPUS=")[1].split()[0]
        assert devices.setdefault(attempt["worker_uuid"], device) == device
    holders = [visit for visit in visits(run, "@environment") if visit.uuid in devices]
    lives = {uuid: [v.begin for v in holders if v.uuid == uuid] for uuid in devices}
    for start in (min(life) for life in lives.values()):
        held = Counter(devices[uuid] for uuid, life in lives.items()
                       if min(life) <= start <= max(life))
        assert held["id:0,slots:1"] <= 2 and held["id:1,slots:1"] <= 1


def test_a_test_that_asks_for_more_than_exists_fails_by_name_at_once(run: Runner) -> None:
    specify(run, gpus=[4, 2])
    result = play(run, {"A.Modest": [], "A.Greedy": []}, RESOURCES, "--gtest_output=xml:run.xml",
                  "--parallel_rule=* uses=gpus:4", "--parallel_rule=*Greedy uses=gpus:5")
    assert (result.status, ran(run)) == (1, ["A.Modest"])
    reason = "not run: it uses gpus:5, and the resource file has gpus with 4, 2 slots"
    assert f"[  FAILED  ] A.Greedy\n    {reason}\n" in summary(result)
    assert result.stdout.index("A.Greedy") < result.stdout.index("A.Modest")
    assert f'<failure message="{reason}"' in (run.folder / "run.xml").read_text()


def test_without_a_file_a_test_gets_no_slots(linked: Runner) -> None:
    result = play(linked, {"A.T": f"shell {SHOW}"}, "--parallel_rule=* uses=gpus:1")
    assert (result.status, only_attempt(result, "A.T")["output"]) == (0, "")
    assert "there is no --parallel_resources" in result.stdout


@pytest.mark.parametrize("text, cause", [
    ("{", "truncated"),
    ('{"local": []}', "version"),
    ('{"version": {"major": 2, "minor": 0}, "local": []}', "version is not"),
    ('{"version": {"major": 1}, "local": [{"gpus": [{"id": "0"}, {"id": "0"}]}]}', "given twice"),
    ('{"version": {"major": 1}, "local": [{"gpus": [{"id": "0", "slots": -1}]}]}', "slots"),
])
def test_a_bad_resource_file_is_refused(linked: Runner, text: str, cause: str) -> None:
    (linked.folder / "resources.json").write_text(text)
    result = linked("scripted", RESOURCES)
    assert result.status == 2 and "resources.json" in result.stderr and cause in result.stderr


def test_an_entry_sees_the_variables_that_ctest_gives_it(tree: Tree) -> None:
    specify(tree.run, gpus=[6], crypto=[1])
    tree.add("groups", shell(f"{SHOW} >groups"), resource_groups="2,gpus:2;gpus:1,gpus:1,crypto:1")
    tree.add("none", shell(f"{SHOW} >none"))
    tree.add("greedy", ["true"], resource_groups="gpus:7")

    def seen() -> list[str]:
        return [(tree.run.folder / name).read_text() for name in ("groups", "none")]

    flags = ["--resource-spec-file", "../resources.json"]
    assert tree.with_ctest(*flags)["greedy"] == "failed"
    expected = seen()
    assert tree(env={"CTEST_RESOURCE_GROUP_COUNT": "9"}).status == 0 and seen() == ["", ""]
    assert tree(*flags).verdicts["greedy"] == "failed" and seen() == expected
    tree.lines.append(f"set(CTEST_RESOURCE_SPEC_FILE {tree.run.folder}/resources.json)")
    assert tree().verdicts["greedy"] == "failed"


@pytest.fixture
def port() -> Iterator[int]:
    """One that nothing else takes meanwhile, and that no test can have on our loopback."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def meet_on(port: int, count: int) -> dict[str, list[str]]:
    """Tests that end only once all hold the port."""
    return {f"Net{n}.Holds": [f"port {port}", "shell echo cue >>journal", f"await {count} cue"]
            for n in range(count)}


@needs_namespaces
@pytest.mark.parametrize("flags", [[], ["--parallel_launch=fork"]])
def test_tests_hold_one_port_at_once_as_their_own_user(
    user: UnprivilegedRunner, port: int, flags: list[str]
) -> None:
    script = {"@no_start": [], **meet_on(port, 3),
              "Who.Is": 'shell id -u >"$TEST_TMPDIR/id"; id -u'}
    write(user, script)
    user.give(user.folder / "journal")
    result = user("scripted", "-j4", PRIVATE, *flags)
    assert result.last_line == "PASSED: 4 selected = 4 passed", result
    assert only_attempt(result, "Who.Is")["output"] == f"{user.user}\n"


@needs_namespaces
def test_only_the_rules_tests_leave_our_network(wrapper: Runner, port: int) -> None:
    result = play(wrapper, {"In.Holds": f"port {port}", "Out.Holds": f"port {port}"}, "-j1",
                  "--parallel_rule=In.* network=private")
    assert result.verdicts == {"In.Holds": "passed", "Out.Holds": "failed"}


@needs_namespaces
def test_a_hook_shares_its_workers_network(linked: Runner) -> None:
    places = ["@provision", "A.T", "@down"]
    play(linked, dict.fromkeys(places, "shell readlink /proc/self/ns/net >>networks"), PRIVATE,
         fixture="scripted_hooks")
    networks = (linked.folder / "networks").read_text().split()
    assert networks == [networks[0]] * 3 and networks[0] != os.readlink("/proc/self/ns/net")


@needs_namespaces
@pytest.mark.parametrize("way", ["linked", "posix", "wrapper"])
def test_where_namespaces_are_forbidden_the_tests_take_turns(linked: Runner, way: str) -> None:
    run = Runner(way, linked.folder)
    write(run, {name: "sleep 20" for n in range(4) for name in passing(f"S{n}", 1)})
    forbid = 'echo 0 >/proc/sys/user/max_net_namespaces && exec "$@"'
    result = run.start_command(["unshare", "-Ur", "sh", "-c", forbid, "sh",
                                *run.command("scripted"), "-j4", PRIVATE]).wait()
    assert result.status == 0 and "network=private take turns instead" in result.stdout, result
    assert len(bodies(run)) == 4 and not any_overlap(bodies(run))


@needs_namespaces
def test_diagnosis_proposes_a_private_network_for_a_port(linked: Runner, port: int) -> None:
    def wait(tenths: int, condition: str) -> str:
        return f"shell for _ in $(seq {tenths}); do [ {condition} ] && break; sleep 0.1; done"

    # In a network of the run's own, the port is free. The two wait for each other the first time.
    # Later each lingers, so that they clash whenever they are started together.
    takes, cues, leaves = f"port {port}", "shell echo cue >>journal", "shell rm -f held"
    write(linked, {
        "A.Holds": [takes, "shell touch held", cues, "first 1 await 2 cue",
                    wait(50, "! -e held"), leaves],
        "B.Wants": ["first 1 await 1 cue", wait(5, "-e held"), takes, cues, leaves]})
    result = linked.start_command([
        "unshare", "-Urn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
        *linked.command("scripted"), "-j2", "--parallel_diagnose"]).wait()
    assert "Add --parallel_rule='A.Holds:B.Wants network=private'" in summary(result), result
