"""Named binaries whose main, or whose GoogleTest, is not as the wrapper would like."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import WRAPPER, Runner, Variables, fixture_binary
from script import only_attempt, play
from test_wrapper import wrap


def runs(wrapper: Runner) -> int:
    return len((wrapper.folder / "ran").read_text().splitlines())


@pytest.mark.parametrize("main", ["stock", "linked"])
@pytest.mark.parametrize("which", ["first", "last"])
def test_a_main_may_take_an_argument_before_googletest_has_its_own(
    wrapper: Runner, main: str, which: str
) -> None:
    (wrapper.folder / "data").mkdir()
    result = wrap(wrapper, fixture_binary("peculiar", main), "--gtest_filter=Data.*",
                  "--gtest_random_seed=5", "--", "data", env={"MAIN": which})
    assert (result.status, result.verdicts) == (0, {"Data.IsGiven": "passed"}), result
    assert runs(wrapper) == 1


@pytest.mark.parametrize("passes", [False, True])
def test_a_main_that_keeps_its_arguments_runs_its_tests_once(
    wrapper: Runner, stock: Runner, passes: bool
) -> None:
    if passes:
        (wrapper.folder / "data").mkdir()
    env: Variables = {"MAIN": "keeps_arguments", "GTEST_FILTER": "Data.*"}
    result = wrapper("peculiar", env=env)
    assert (runs(wrapper), len(result.verdicts)) == (1, 1), result
    assert result.status == stock("peculiar", env=env).status == (0 if passes else 1)


@pytest.mark.parametrize("separator", [",", ".", "'"])
def test_a_main_may_install_a_locale_that_groups_digits(run: Runner, separator: str) -> None:
    flags = ["--parallel_jobs=1", "--gtest_filter=Far.*:Many.*"]
    result = run("peculiar", *flags, env={"MAIN": "groups" + separator})
    assert result.last_line == (
        "FAILED: 1103 selected = 1100 passed + 1 skipped + 1 failed + 1 crashed"), result
    (failure,) = only_attempt(result, "Far.Fails")["failures"]
    assert failure["line"] == 1234


def test_a_googletest_without_the_stream_is_followed_by_what_it_prints(wrapper: Runner) -> None:
    script = {
        "A.Passes": ("print [  FAILED  ] A.Fails (0 ms)", "print [ RUN      ] A.Fails"),
        "A.Fails": ("print before", "fail no"), "A.Skips": "skip not here", "A.Aborts": "abort",
        "A.Quits": "_exit 0", "B.Hangs": "hang", "B.Passes": (),
        "@set_up C": "fail in the set-up", "C.Never": ()}
    flags = ["-j1", "--parallel_rule=B.Hangs timeout=1s"]
    heard = play(wrapper, script, *flags, fixture="composed")
    printed = play(wrapper, {"@ignores_stream": (), **script}, *flags, fixture="composed")
    assert (printed.status, printed.verdicts) == (heard.status, heard.verdicts), printed
    assert printed.last_line == heard.last_line
    for field in "failures", "output":
        assert only_attempt(printed, "A.Fails")[field] == only_attempt(heard, "A.Fails")[field]


@pytest.mark.parametrize("flag", ["--parallel_launch=auto", "--parallel_isolation=test"])
def test_tests_do_not_find_the_handlers_that_write_stacks(
    wrapper: Runner, stock: Runner, flag: str
) -> None:
    assert stock("peculiar", "--gtest_filter=Signals.*").status == 0
    result = wrapper("peculiar", "--gtest_filter=Signals.*", flag)
    assert result.last_line == "PASSED: 3 selected = 3 passed", result
    assert "*** Stack" not in result.stdout + str(result.report)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux and glibc")
def test_a_test_that_puts_a_handler_back_keeps_its_stack(wrapper: Runner) -> None:
    result = wrapper("peculiar", "--gtest_filter=Crash.*")
    assert only_attempt(result, "Crash.AfterPuttingTheHandlerBack")["stacks"]


@pytest.fixture(scope="module")
def covered(tmp_path_factory: pytest.TempPathFactory) -> Path:
    if not (shutil.which("clang++") and shutil.which("llvm-profdata")):
        pytest.skip("needs Clang and llvm-profdata")
    folder = tmp_path_factory.mktemp("covered")
    (folder / "test.cc").write_text(
        '#include <gtest/gtest.h>\n'
        'extern "C" void Counted() {}\n'
        'using Each = testing::TestWithParam<int>;\n'
        'TEST_P(Each, Calls) { for (int i = 0; i < GetParam(); ++i) Counted(); }\n'
        'INSTANTIATE_TEST_SUITE_P(All, Each, testing::Range(1, 9));\n')
    subprocess.run(["clang++", "-fprofile-instr-generate", "test.cc", "-lgtest_main", "-lgtest",
                    "-pthread", "-o", "test"], cwd=folder, check=True)
    return folder / "test"


@pytest.mark.parametrize("launch", ["auto", "fork", "exec"])
@pytest.mark.parametrize("name", ["", "out/named.profraw"])
def test_clangs_profile_has_the_counts_of_all_processes(
    wrapper: Runner, covered: Path, launch: str, name: str
) -> None:
    env: Variables = {"LLVM_PROFILE_FILE": name} if name else {}

    def counts(*command: str) -> str:
        assert wrapper.start_command(command, env).wait().status == 0
        shown = subprocess.check_output(
            ["llvm-profdata", "show", "--function=Counted", name or "default.profraw"],
            cwd=wrapper.folder, text=True)
        (line,) = (line for line in shown.splitlines() if "Function count" in line)
        return line

    flags = ["-j2", "--parallel_isolation=test", f"--parallel_launch={launch}"]
    assert counts(str(WRAPPER), *flags, str(covered)) == counts(str(covered))
