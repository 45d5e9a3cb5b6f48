"""--parallel_only_changed for named binaries, and its record. See also test_footprints.py."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Optional

import pytest

from harness import WRAPPER, Argument, Result, Runner, Variables, fixture_binary
from script import check_accounts, keep_no_journal, passing, write

FLAG = "--parallel_only_changed"


def copies(run: Runner, *names: str, main: str = "stock") -> None:
    keep_no_journal(run)
    write(run, passing("A", 2))
    for name in names:
        # Without symbols, it counts as a whole.
        subprocess.run(["strip", fixture_binary("scripted", main), "-o", run.folder / name],
                       check=True)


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
    assert left_out(result) == ["a", "c"]
    assert "Ran 2 of 6 tests; changed: `b`.\n" in result.stdout
    assert result.last_line == "PASSED: 2 selected = 2 passed; 4 left out as unchanged"
    said = result.report["left_out"]
    assert said["count"] == 2 and said["note"] in result.stdout

    write(wrapper, passing("A", 2))
    result = wrap(wrapper, FLAG, "a", "b", "c", "--gtest_output=xml:run.xml", "--parallel_html=p")
    assert result.last_line == "PASSED: 0 selected; 6 left out as unchanged"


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


def test_a_failure_that_the_record_would_have_hidden_drops_it(wrapper: Runner) -> None:
    copies(wrapper, "a", "b")
    flags = ["a", "b", "--parallel_history=times.json"]
    write(wrapper, {"A.T0": 'shell test "$GTEST_PARALLEL_WORKER_COUNT" = 1'})
    assert wrap(wrapper, FLAG, "-j1", *flags).status == 0
    result = wrap(wrapper, "-j2", *flags)
    assert result.status == 1 and "the record of passes is dropped" in result.stdout
    assert not (wrapper.folder / "times.json.passed").exists()


def test_a_failure_in_a_run_without_the_flag_undoes_the_pass(wrapper: Runner) -> None:
    copies(wrapper, "a")
    wrap(wrapper, FLAG, "a")
    write(wrapper, {"A.T0": "fail"})
    assert "record of passes" not in wrap(wrapper, "a").stdout
    write(wrapper, passing("A", 2))
    assert left_out(wrap(wrapper, FLAG, "a")) == []


@pytest.mark.parametrize("run", ["linked", "wrapper"], indirect=True)
@pytest.mark.parametrize("flags", [[], ["--parallel_launch=fork", "--parallel_isolation=test"]])
def test_a_data_file_that_no_command_names_counts(run: Runner, flags: list[str]) -> None:
    keep_no_journal(run)
    write(run, {**passing("A", 2), "A.Reads": "shell grep -q good data && : >$TEST_TMPDIR/$$"})
    (run.folder / "data").write_text("good")
    assert [len(run("scripted", FLAG, *flags).verdicts) for _ in range(2)] == [3, 0]
    (run.folder / "data").write_text("evil")
    assert run("scripted", FLAG, *flags).verdicts["A.Reads"] == "failed"


def test_a_library_an_argument_or_a_flag_makes_a_difference(wrapper: Runner) -> None:
    copies(wrapper, "a")
    listing = subprocess.check_output(["ldd", wrapper.folder / "a"], text=True)
    (wrapper.folder / "lib").mkdir()

    def runs(*words: str) -> bool:
        variables = {"LD_LIBRARY_PATH": wrapper.folder / "lib"}
        return not left_out(wrap(wrapper, FLAG, "a", *words, env=variables))

    assert runs() and not runs()
    library = Path(shutil.copy(re.findall(r"\S+/libm\.so\S*", listing)[0], wrapper.folder / "lib"))
    assert runs() and not runs()
    alter(library)
    assert runs() and not runs()
    for slots in 1, 2:
        (wrapper.folder / f"slots{slots}").write_text(json.dumps({
            "version": {"major": 1, "minor": 0},
            "local": [{"gpus": [{"id": "0", "slots": slots}]}]}))
    for words in (["--", "--input=data"], ["--parallel_rule=A.T0 skip"],
                  ["--parallel_setup_timeout=9m"], ["--parallel_setup_timeout=8m"],
                  ["--parallel_resources=slots2"], ["--parallel_resources=slots1"]):
        assert runs(*words) and not runs(*words)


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
