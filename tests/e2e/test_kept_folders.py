"""--parallel_keep_temp."""

import stat
from pathlib import Path

import pytest

from harness import Result, Runner
from script import Script, check_accounts, only_attempt, start, summary

DRAWS = 'shell echo picture >"$TEST_TMPDIR/actual.png"; echo "see $TEST_TMPDIR/actual.png"'
APART = "--parallel_isolation=test"


def keep(run: Runner, script: Script, *flags: str, **variables: str) -> Result:
    result = start(run, script, *flags, env=variables).wait()
    check_accounts(result)
    return result


def pictures(run: Runner) -> list[Path]:
    return list(run.temp.glob("*/*/actual.png"))


@pytest.mark.parametrize("trouble", ["fail", "segfault"])
def test_the_path_that_a_failed_test_printed_still_holds(run: Runner, trouble: str) -> None:
    result = keep(run, {"A.Passes": DRAWS, "A.Fails": [DRAWS, trouble], "A.Bare": "fail"}, APART)
    attempt = only_attempt(result, "A.Fails")
    (picture,) = pictures(run)
    assert f"see {picture}\n" in attempt["output"] and picture.read_text() == "picture\n"
    assert attempt["temp_folder"] == str(picture.parent)
    assert f"its temporary folder is kept: {picture.parent}\n" in summary(result)
    assert "temp_folder" not in only_attempt(result, "A.Bare")
    assert list(picture.parents[1].glob("[!.]*")) == [picture.parent]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in picture.parents[:2]} == {0o700}


@pytest.mark.parametrize("flags, variables, kept", [
    (["--parallel_keep_temp=all"], {}, 2),
    (["--parallel_keep_temp=NONE"], {}, 0),
    (["--parallel_rule=A.Fails xfail"], {}, 0),
    ([], {"TEST_SRCDIR": "/", "TEST_TARGET": "//a", "BAZEL_TEST": "1"}, 0),
])
def test_which_folders_stay(
    linked: Runner, flags: list[str], variables: dict[str, str], kept: int
) -> None:
    result = keep(linked, {"A.Passes": DRAWS, "A.Fails": [DRAWS, "fail"]}, APART, *flags,
                  **variables)
    assert len(pictures(linked)) == kept
    assert len(list(linked.temp.iterdir())) == min(kept, 1)
    assert ("Temporary folders are kept in" in result.stdout) == (kept > 0)


def test_a_run_in_process_keeps_its_folder_too(linked: Runner) -> None:
    result = keep(linked, {"A.Fails": [DRAWS, "fail"]}, "--parallel_in_process")
    assert [only_attempt(result, "A.Fails")["temp_folder"]] == [
        str(picture.parent) for picture in pictures(linked)]


def test_only_a_binarys_last_three_runs_stay(linked: Runner, wrapper: Runner) -> None:
    script = {"A.Fails": [DRAWS, "fail"]}
    stranger = linked.temp / "gtpOTHERS"
    stranger.mkdir()
    folders = [only_attempt(keep(run, script), "A.Fails")["temp_folder"]
               for run in [wrapper, *[linked] * 5]]
    assert {str(picture.parent) for picture in pictures(linked)} == {folders[0], *folders[-3:]}
    assert stranger.exists()
