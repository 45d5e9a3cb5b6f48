"""What IDEs and scripts read from GoogleTest's console, listing, help and result stream."""

import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from differential import observe, without_greeting, without_times
from harness import PATIENCE_SECONDS, ROOT, Result, Runner

PASSING = "--gtest_filter=Plain.P*:Plain.DISABLED*:Recorded.*:Typed/0.*:*.Dies:Words/*/0"
# Lines that we add to the stock console.
ADDITIONS = re.compile(r"(?m)^( +rerun: |In .*:$|Hint: |This run had |(PASSED|FAILED)\b).*\n")


def console(result: Result) -> str:
    return ADDITIONS.sub("", without_times(without_greeting(result.stdout)))


def blocks(result: Result) -> list[str]:
    """Each test's lines, from its RUN line to its result."""
    pattern = r"(?ms)^\[ RUN      \] .*?^\[ +(?:OK|FAILED|SKIPPED) +\] [^\n]*"
    return re.findall(pattern, console(result))


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--gtest_print_time=0"],
        ["--gtest_brief=1"],
        ["--gtest_color=no"],
        ["--gtest_shuffle", "--gtest_random_seed=3"],
        ["--gtest_also_run_disabled_tests"],
    ],
    ids=" ".join,
)
def test_a_passing_run_at_one_worker_prints_the_stock_text(
    run: Runner, stock: Runner, flags: list[str]
) -> None:
    ours, theirs = (observe(each, "everyday", PASSING, *flags).result for each in (run, stock))
    assert console(ours) == console(theirs)


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_test_prints_its_stock_block_whole(run: Runner, stock: Runner, jobs: int) -> None:
    ours, theirs = (observe(each, "everyday", jobs=jobs) for each in (run, stock))
    assert len(blocks(theirs.result)) == len(theirs.noted("start"))
    assert sorted(blocks(ours.result)) == sorted(blocks(theirs.result))


def test_the_summary_has_the_stock_lines(run: Runner, stock: Runner) -> None:
    ours, theirs = (
        console(each("everyday")).rpartition("[==========]")[2].splitlines()
        for each in (run, stock)
    )
    assert [line for line in theirs if line not in ours] == []


def test_brief_prints_failures_alone(run: Runner) -> None:
    stdout = run("everyday", "--gtest_brief=1").stdout
    assert "first <&>" in stdout and "[  FAILED  ] Failing.Twice" in stdout
    assert "[ RUN      ]" not in stdout and "[       OK ]" not in stdout


@pytest.mark.parametrize("color", ["yes", "true", "1", "no", "0", "auto", "nonsense"])
def test_colour_is_on_when_it_is_for_stock(run: Runner, stock: Runner, color: str) -> None:
    flags = ["--gtest_filter=Failing.Twice", f"--gtest_color={color}"]
    ours, theirs = (each("everyday", *flags).stdout for each in (run, stock))
    assert ("\033" in ours) == ("\033" in theirs)
    red = "\033[0;31m[  FAILED  ] \033[mFailing.Twice"
    assert (red in ours) == (red in theirs)


def test_a_terminal_gets_the_stock_lines_when_an_ide_asks_for_no_colour(run: Runner) -> None:
    ours, theirs = os.openpty()
    flags = ["--gtest_filter=Plain.Passes", "--gtest_color=no"]
    result = run("everyday", *flags, env={"TERM": "xterm"}, stdout=theirs)
    os.write(theirs, b"the end")
    text = b""
    while not text.endswith(b"the end"):
        text += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert result.status == 0
    assert b"[ RUN      ] Plain.Passes\r\n[       OK ] Plain.Passes" in text
    assert b"\033" not in text


def test_the_live_console_names_the_worker_of_each_line(run: Runner) -> None:
    result = run("everyday", PASSING, "--parallel_console=live", "--parallel_jobs=2")
    worker = result.test("Plain.Prints")["attempts"][0]["worker"]
    for line in ("[ RUN      ] Plain.Prints", "one line", "and another"):
        assert result.stdout.splitlines().count(f"[{worker}] {line}") == 1, result


@pytest.mark.parametrize("output", [None, "xml", "json"])
@pytest.mark.parametrize(
    "flags, env",
    [
        ([], {}),
        (["--gtest_filter=Words/*:*DISABLED*-*Fails"], {}),
        (["--gtest_filter=Nothing"], {}),
        (["--gtest_shuffle", "--gtest_repeat=2"], {"TESTBRIDGE_TEST_ONLY": "Typed/*"}),
        ([], {"GTEST_TOTAL_SHARDS": "3", "GTEST_SHARD_INDEX": "1"}),
    ],
)
def test_a_listing_has_the_stock_bytes_and_runs_nothing(
    run: Runner, stock: Runner, flags: list[str], env: dict[str, str], output: str
) -> None:
    ours, theirs = (
        observe(each, "everyday", "--gtest_list_tests", *flags, env=env, output=output)
        for each in (run, stock)
    )
    assert (ours.status, ours.notes, ours.result.stderr) == (0, [], "")
    assert without_greeting(ours.result.stdout) == without_greeting(theirs.result.stdout)
    if output:
        assert ours.output.read_bytes() == theirs.output.read_bytes()


@pytest.mark.parametrize("flag", ["--help", "--gtest_help"])
def test_our_help_follows_googletests(run_main: Runner, stock: Runner, flag: str) -> None:
    ours, theirs = (observe(each, "everyday", flag) for each in (run_main, stock))
    assert (ours.status, ours.notes) == (0, [])
    assert ours.result.stdout.startswith(without_greeting(theirs.result.stdout))
    assert "--parallel_jobs" in ours.result.stdout


def test_the_reference_and_the_help_name_the_same_flags(run: Runner) -> None:
    reference = (ROOT / "docs" / "reference.md").read_text()
    documented = re.findall(r"(?m)^\| `(--parallel_\w+)` \|( \||)", reference)
    helped = re.findall(r"(?m)^  (--parallel_\w+)\[?(=?)", run("everyday", "--help").stdout)
    assert len(helped) > 20
    assert sorted((flag, not switch) for flag, switch in documented) == sorted(
        (flag, bool(value)) for flag, value in helped
    )


def test_the_docs_mention_only_flags_that_exist(linked: Runner) -> None:
    flags = re.compile(r"--parallel_[a-z_]+")
    known = set(flags.findall(linked("everyday", "--help").stdout))
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    mentioned = {(page.name, flag) for page in pages for flag in flags.findall(page.read_text())}
    assert {(page, flag) for page, flag in mentioned if flag not in known} == set()


def streamed(runner: Runner, *flags: str, jobs: int = 1) -> str:
    """What the run sends to a server of our own, which takes one connection."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(PATIENCE_SECONDS)

        def receive() -> str:
            with server.accept()[0] as connection, connection.makefile() as stream:
                return stream.read()

        address = server.getsockname()
        received = pool.submit(receive)
        target = f"--gtest_stream_result_to=127.0.0.1:{address[1]}"
        observe(runner, "everyday", target, *flags, jobs=jobs)
        socket.create_connection(address).close()  # Ends the wait if the run never connected.
        return without_times(received.result())


@pytest.mark.parametrize("flags", [[], ["--gtest_repeat=2"]], ids=" ".join)
def test_the_result_stream_is_the_stock_one(
    run_main: Runner, stock: Runner, flags: list[str]
) -> None:
    # Stock streams a SUCCEED() as a part, which readers cannot tell from a failure.
    flags = [*flags, "--gtest_filter=-Plain.Passes"]
    theirs = streamed(stock, *flags)
    assert "event=TestProgramEnd&passed=0" in theirs
    assert streamed(run_main, *flags) == theirs


def test_several_workers_make_one_result_stream(run: Runner, stock: Runner) -> None:
    test = re.compile(r"(?s)event=TestStart&.*?event=TestEnd&[^\n]*")
    ours, theirs = (
        test.findall(streamed(each, "--gtest_filter=-Plain.Passes", jobs=3))
        for each in (run, stock)
    )
    assert len(theirs) > 20
    assert sorted(ours) == sorted(theirs)


def test_a_stream_that_cannot_be_opened_is_status_2(run: Runner) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for target in ("no-port", f"127.0.0.1:{deaf.getsockname()[1]}"):
            ours = observe(run, "everyday", f"--gtest_stream_result_to={target}")
            assert (ours.status, ours.notes) == (2, []), ours
            assert "--gtest_stream_result_to" in ours.result.stderr
