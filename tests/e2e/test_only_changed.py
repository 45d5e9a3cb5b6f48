"""--parallel_only_changed."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Optional

import pytest

from harness import WRAPPER, Argument, Result, Runner, Variables, fixture_binary
from script import check_accounts, passing, ran, write
from trees import Tree, shell

FLAG = "--parallel_only_changed"


def copies(run: Runner, *names: str, main: str = "stock") -> None:
    write(run, passing("A", 2))
    for name in names:
        shutil.copy(fixture_binary("scripted", main), run.folder / name)


def alter(path: Path) -> None:
    """A program that does the same, of the same size and with the same time stamps."""
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def wrap(run: Runner, *words: Argument, env: Optional[Variables] = None) -> Result:
    result = run.start_command([WRAPPER, *words], env).wait()
    check_accounts(result)
    return result


def left_out(result: Result) -> list[str]:
    return list(result.report.get("left_out", {"names": []})["names"])


def test_it_goes_by_content_and_says_what_it_left_out(wrapper: Runner) -> None:
    copies(wrapper, "a", "b", "c")
    assert left_out(wrap(wrapper, FLAG, "a", "b", "c")) == []
    copies(wrapper, "a")  # Rebuilt, to the same bytes.
    alter(wrapper.folder / "b")
    result = wrap(wrapper, FLAG, "a", "b", "c")
    assert (left_out(result), sorted(ran(wrapper))) == (["a", "c"], ["A.T0", "A.T1"])
    assert result.last_line == "PASSED: 2 selected = 2 passed; 2 left out as unchanged"
    said = result.report["left_out"]
    assert said["count"] == 2 and "unnoticed" in said["note"] and said["note"] in result.stdout

    write(wrapper, passing("A", 2))
    result = wrap(wrapper, FLAG, "a", "b", "c", "--gtest_output=xml:run.xml", "--parallel_html=p")
    assert result.last_line == "PASSED: 0 selected; 3 left out as unchanged"
    assert (wrapper.folder / "journal").read_text() == ""


def test_a_linked_binary_leaves_itself_out(linked: Runner) -> None:
    copies(linked, "a", main="linked")
    runs = [linked.start_command(["./a", FLAG]).wait() for _ in range(2)]
    alter(linked.folder / "a")
    runs.append(linked.start_command(["./a", FLAG]).wait())
    assert [(each.status, left_out(each), len(each.verdicts)) for each in runs] == [
        (0, [], 2), (0, ["a"], 0), (0, [], 2)]


@pytest.mark.parametrize("steps, flags", [
    ({"A.T0": "fail"}, []),
    ({"A.T0": "attempt 1 fail"}, ["--parallel_reruns=1"]),
    ({"A.T0": "fail"}, ["--parallel_rule=A.T0 quarantine"]),
    ({"@exit": "in worker abort"}, []),
    ({}, ["--gtest_filter=A.T0"]),
    ({}, ["--gtest_repeat=0"]),
    ({}, ["--parallel_history=off"]),
])
def test_what_has_not_passed_whole_runs_again(
    wrapper: Runner, steps: dict[str, str], flags: list[str]
) -> None:
    copies(wrapper, "a")
    for given in (flags, flags, []):
        write(wrapper, {**passing("A", 2), **steps})
        assert left_out(wrap(wrapper, FLAG, "a", *given)) == []


def test_a_failure_in_a_run_without_the_flag_undoes_the_pass(wrapper: Runner) -> None:
    copies(wrapper, "a")
    wrap(wrapper, FLAG, "a")
    write(wrapper, {"A.T0": "fail"})
    assert wrap(wrapper, "a").status == 1
    assert wrap(wrapper, FLAG, "a").status == 1


def test_a_library_an_argument_a_named_file_or_a_rule_makes_a_difference(wrapper: Runner) -> None:
    copies(wrapper, "a")
    listing = subprocess.check_output(["ldd", wrapper.folder / "a"], text=True)
    (wrapper.folder / "lib").mkdir()
    library = Path(shutil.copy(re.findall(r"\S+/libm\.so\S*", listing)[0], wrapper.folder / "lib"))
    data = wrapper.folder / "data"
    data.write_text("one")

    def runs(*words: str) -> bool:
        variables = {"LD_LIBRARY_PATH": library.parent}
        return not left_out(wrap(wrapper, FLAG, "a", *words, env=variables))

    assert runs() and not runs()
    alter(library)
    assert runs() and not runs()
    assert runs("--", "--input=data") and not runs("--", "--input=data")
    data.write_text("two")
    assert runs("--", "--input=data")
    assert runs("--", "lib") and runs("--", "lib")  # A folder may hold anything.
    assert runs("--parallel_rule=A.T0 skip") and runs()


def test_a_shard_leaves_nothing_out(wrapper: Runner) -> None:
    copies(wrapper, "a")
    wrap(wrapper, FLAG, "a")
    result = wrap(wrapper, FLAG, "a", env={"GTEST_SHARD_INDEX": "0", "GTEST_TOTAL_SHARDS": "2"})
    assert list(result.verdicts) == ["A.T0"] and "in a shard" in result.stdout


def test_a_damaged_memory_of_passes_is_none(wrapper: Runner) -> None:
    copies(wrapper, "a")
    flags = [FLAG, "a", "--parallel_history=times.json"]
    wrap(wrapper, *flags)
    memory = wrapper.folder / "times.json.passed"
    memory.write_bytes(memory.read_bytes()[:-9])
    assert [left_out(wrap(wrapper, *flags)) for _ in range(2)] == [[], ["a"]]


def test_a_tree_leaves_out_entries_but_no_script_or_fixture(tree: Tree) -> None:
    tree.discover({"A.Passes": [], "A.Fails": "fail"})
    tree.build.mkdir()
    built = shutil.copy("/usr/bin/true", tree.build / "built")
    needed = tree.run.folder / "needed"
    needed.write_text("one")
    tree.add("plain", [built])
    tree.add("requires", [built], required_files="needed")
    tree.add("script", shell("true"))
    tree.add("set_up", [built], fixtures_setup="db")
    tree.add("user", [built], fixtures_required="db")
    tree.add("declares", [built], environment_modification="MODE=string_append:x")

    # Beside a failure, a test has not been seen to let its process exit cleanly.
    flags = [FLAG, "--parallel_rule=A.Fails isolation=test"]
    assert left_out(tree(*flags)) == []
    result = tree(*flags)
    assert left_out(result) == ["A.Passes", "plain", "requires", "declares"]
    assert list(result.verdicts) == ["A.Fails", "script", "set_up", "user"]
    needed.write_text("two")
    assert left_out(tree(*flags, env={"MODE": "other"})) == ["A.Passes", "plain"]
