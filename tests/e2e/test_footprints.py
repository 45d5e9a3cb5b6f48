"""What --parallel_only_changed sees of a tree's entries.

FOOTPRINT_SEEDS sets how many random trees are changed and run.
"""

import os
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from foreground import Foreground
from harness import WRAPPER, Argument, Result, fixture_binary, is_sanitized_build
from script import keep_no_journal
from trees import Tree, entry_results, shell
from unprivileged import IS_ROOT, UnprivilegedRunner

FLAG = "--parallel_only_changed"


def ran(result: Result) -> list[str]:
    return sorted(entry_results(result))


def do(tree: Tree, text: str) -> None:
    subprocess.run(["sh", "-ec", text], cwd=tree.run.folder, check=True)


def settle(tree: Tree, *flags: str, **options: Any) -> None:
    """Runs it until all is left out. A first run may make what the second then finds."""
    for _ in range(3):
        result = tree(FLAG, *flags, **options)
        assert result.status == 0, result
        if not result.verdicts:
            return
    pytest.fail(f"it is never left out:\n{result}")


def python(text: str) -> list[str]:
    return [sys.executable, "-SIB", "-c", text]


SCRIPT = r"printf '#!%s/shell\ntrue\n' $PWD >script; chmod +x script; cp /bin/sh shell"

# What is there at first; what an entry does; and what makes it fail.
BREAKS = {
    "content": ("echo a >f", "grep -q a f", "echo b >f"),
    "removed": (": >f", "cat f", "rm f"),
    "missing": (":", "test ! -e f", ": >f"),
    "permissions": (": >f; chmod +x f", "test -x f", "chmod -x f"),
    "size": ("echo a >f", "test -s f", ": >f"),
    "listed": ("mkdir d", 'test -z "$(ls d)"', ": >d/new"),
    "deep": ("mkdir -p d/e; echo a >d/e/f", "grep -rq a d", "echo b >d/e/f"),
    "link": ("echo a >f; echo b >g; ln -s f l", "grep -q a l", "ln -sf g l"),
    "linked folder": ("mkdir d e; echo a >d/f; ln -s d l", "cd l; grep -q a f", "ln -sfn e l"),
    "dots": ("mkdir -p d/e g/e; echo a >d/f; ln -s d/e l", "grep -q a l/../f", "ln -sfn g/e l"),
    "through proc": ("echo a >f", "grep -q a /proc/self/cwd/f", "echo b >f"),
    "program": ("cp /bin/true p", "./p", "cp /bin/false p"),
    "interpreter": (SCRIPT, "./script", "cp /bin/false shell"),
    "folder of a temporary file": ("mkdir d", "rm $(mktemp -p d)", "rmdir d"),
    "name that is taken": (":", "mkdir d; rmdir d", "mkdir d"),
    "overwritten": ("echo a >f", "grep -q a f; echo a >f", "echo b >f"),
    "moved": ("mkdir d; echo a >d/f", "mv d e; grep -q a e/f; mv e d", "echo b >d/f"),
    "odd name": (r"echo a >$(printf 'f\377')", r"grep -q a $(printf 'f\377')",
                 r"echo b >$(printf 'f\377')"),
}


@pytest.mark.parametrize("case", BREAKS)
def test_what_would_fail_an_entry_runs_it(tree: Tree, case: str) -> None:
    first, text, change = BREAKS[case]
    do(tree, first)
    tree.add("entry", ["sh", "-ec", text])
    tree.add("other", ["true"])
    settle(tree)
    do(tree, change)
    assert tree(FLAG).verdicts == {"entry": "failed"}


@pytest.mark.parametrize("flags", [[], ["-j2"], ["--parallel_launch=exec"]])
def test_each_fork_has_its_own_files_and_the_start_ups(tree: Tree, flags: list[str]) -> None:
    keep_no_journal(tree.run)
    steps = {f"S.{name}": f"shell grep -q good {name}" for name in "ABCDE"}
    do(tree, "for name in A B C D E; do echo good >$name; done")
    tree.discover({"@no_start": (), **steps})
    settle(tree, *flags)
    do(tree, "echo evil >C; echo good too >D")
    assert tree(FLAG, *flags).verdicts == {"S.C": "failed", "S.D": "passed"}
    do(tree, "echo good >C; echo >>script")
    assert len(tree(FLAG, *flags).verdicts) == 5


def test_entries_that_would_share_processes_have_their_own_files(tree: Tree) -> None:
    keep_no_journal(tree.run)
    do(tree, "echo good >data")
    tree.discover({"S.A": "shell grep -q good data", "S.B": ()})
    tree.add("plain", shell("test -e data"))
    tree.add("other", ["true"])
    settle(tree, "--parallel_isolation=worker")
    do(tree, "echo evil >data")
    # The tests of a sanitized binary are recorded together.
    beside = {"S.B": "passed"} if is_sanitized_build() else {}
    assert tree(FLAG, "--parallel_isolation=worker").verdicts == {
        "S.A": "failed", "plain": "passed", **beside}


@pytest.mark.parametrize("flags", [[], ["-j2"]])
def test_an_entry_is_judged_when_its_turn_comes(tree: Tree, flags: list[str]) -> None:
    do(tree, "echo a 1 >source")
    tree.add("up", shell("cut -c1 source >made"), fixtures_setup="f")
    tree.add("user", shell("grep -q a made"), fixtures_required="f")
    settle(tree, *flags)
    do(tree, "echo a 2 >source")
    result = tree(FLAG, *flags)
    assert (ran(result), result.report["left_out"]["names"]) == (["up"], ["user"])
    do(tree, "rm made")
    result = tree(FLAG, *flags)
    assert ran(result) == ["up"] and "made` is not as it was left" in result.stdout
    do(tree, "echo b >source")
    assert tree(FLAG, *flags).verdicts == {"up": "passed", "user": "failed"}


def test_the_program_that_stands_in_for_ctest_says_what_it_left_out(tree: Tree) -> None:
    tree.add("entry", ["true"])
    settle(tree)
    command: list[Argument] = [WRAPPER.with_name("gtest_parallel_ctest"), "--test-dir", tree.build]
    result = tree.run.start_command([*command, FLAG, "--no-tests=error"]).wait()
    assert (result.status, result.stderr) == (0, "") and "1 left out as unchanged" in result.stdout


def test_required_files_count(tree: Tree) -> None:
    do(tree, ": >needed")
    tree.add("entry", ["true"], required_files="needed")
    settle(tree)
    do(tree, "rm needed")
    assert tree(FLAG).status == 1


def test_variables_count_but_for_those_of_a_job_that_nothing_names(tree: Tree) -> None:
    do(tree, """echo 'test "$CI_JOB_NAME" != bad' >names.sh""")
    tree.add("names", ["sh", "names.sh"])
    tree.add("plain", ["true"])
    settle(tree, env={"GITHUB_RUN_ID": "1", "SHLVL": "1", "TOKEN": "secret"})
    job = {"GITHUB_RUN_ID": "2", "SSH_TTY": "/dev/pts/9", "SHLVL": "2", "TOKEN": "secret"}
    assert ran(tree(FLAG, env=job)) == []
    assert tree(FLAG, env={**job, "CI_JOB_NAME": "bad"}).verdicts == {"names": "failed"}
    result = tree(FLAG, env={**job, "MODE": "new"})
    assert "plain ran, since the variable MODE has changed." in result.stdout
    (record,) = tree.run.home.rglob("*.passed")
    assert b"secret" not in record.read_bytes() and record.stat().st_mode & 0o77 == 0


SERVE = "import socket; s = socket.socket({0}); s.bind({1}); s.listen(); "
CONNECT = "import socket; socket.socket({0}).connect({1})"


@pytest.mark.parametrize("family, address", [
    ("", "('127.0.0.1', 0)"), ("socket.AF_UNIX", "'socket'"),
    ("socket.AF_UNIX", r"'\0%x' % id(s)")])
def test_an_entry_may_talk_to_itself(tree: Tree, family: str, address: str) -> None:
    talk = SERVE.format(family, address) + CONNECT.format(family, "s.getsockname()")
    tree.add("entry", python(talk + "; import pathlib; pathlib.Path('socket').unlink(True)"))
    settle(tree)


def test_what_cannot_be_observed_always_runs_and_says_why(tree: Tree) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        tree.add("client", python(CONNECT.format("", server.getsockname())))
        tree.add("datagram", python("import socket; socket.socket(type=socket.SOCK_DGRAM)"))
        tree.add("daemon", shell("env -i setsid sleep 60 >/dev/null 2>&1 &"))
        tree.add("pipe", shell(": <>fifo"))
        tree.add("plain", ["true"])
        do(tree, "mkfifo fifo")
        tree(FLAG)
        result = tree(FLAG)
    assert ran(result) == ["client", "daemon", "datagram", "pipe"]
    assert "client ran, since it talks to a process that it has not started" in result.stdout
    assert "daemon ran, since it leaves a process running" in result.stdout
    said = tree.command(tree.build, FLAG, "--parallel_explain").stdout
    assert "pipe runs, since it uses the pipe" in said and "plain is left out" in said


def test_on_a_terminal_no_process_of_ours_passes_for_one_that_a_test_left(tree: Tree) -> None:
    keep_no_journal(tree.run)
    tree.discover({f"S.T{number}": () for number in range(6)})
    settle(tree)
    for number in range(20):
        for selected in 6, 0:
            run = Foreground(tree.run, WRAPPER, tree.build, FLAG, "-j3",
                             f"--parallel_history=history{number}")
            assert run.until(" selected").endswith(f"PASSED: {selected}")
            assert run.finish() == 0


def test_a_call_that_a_signal_interrupts_gets_no_second_chance_but_a_warning(tree: Tree) -> None:
    # Its handlers lack SA_RESTART, and its stat() does not try again.
    tree.add("entry", python(
        "import os, signal; signal.signal(signal.SIGALRM, lambda *_: 0); "
        "signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4); "
        "[os.path.exists('/') for _ in range(20000)]; signal.alarm(0); "
        "os.stat('/'); raise SystemExit(1)"))
    result = tree(FLAG)
    assert result.verdicts == {"entry": "failed"} and "entry got a signal while" in result.stdout


def test_a_run_inside_an_observed_run_leaves_nothing_out(tree: Tree) -> None:
    keep_no_journal(tree.run)
    inner = f"'{WRAPPER}' '{fixture_binary('scripted', 'stock')}' {FLAG}"
    tree.discover({"S.A": ()})
    tree.add("outer", shell(f"{inner} && {inner} | grep 'forbids a seccomp filter'"))
    assert tree(FLAG).verdicts["outer"] == "passed"


def test_nothing_is_left_out_while_standard_input_holds_data(tree: Tree) -> None:
    tree.add("entry", shell("! grep -q evil"))
    settle(tree)
    do(tree, "echo evil >input")
    with open(tree.run.folder / "input") as file:
        assert tree(FLAG, stdin=file).verdicts == {"entry": "failed"}


@pytest.mark.skipif(not IS_ROOT, reason="only root can make a program that is set-uid to another")
def test_a_set_uid_program_gets_its_privileges_back() -> None:
    run = UnprivilegedRunner("wrapper")
    try:
        program = Path(shutil.copy("/usr/bin/id", run.folder))
        program.chmod(0o4755)
        if os.statvfs(program).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        (run.folder / "CTestTestfile.cmake").write_text(
            f'add_test(direct {program} -u)\nadd_test(child sh -c "{program} -u")\n'
            'set_tests_properties(direct child PROPERTIES PASS_REGULAR_EXPRESSION "^0")\n')
        command = [shutil.copy(WRAPPER, run.home), ".", FLAG]
        runs = [run.start_command(command).wait() for _ in range(3)]
        assert [each.verdicts for each in runs] == [{"direct": "passed", "child": "passed"}] * 3
        assert ["again without being" in each.stdout for each in runs] == [True, False, False]
    finally:
        run.close()


STEPS = ["grep -qs a {0}", "! grep -qs b {0}", "test -e {0}", "cp {0} {1}", "echo a >{0}",
         "echo b >{0}", "echo a >>{0}", "rm -f {0}", "mv {0} {1}", "ln -f {0} {1}",
         "ln -sf {0} {1}", "test $(ls | wc -l) -lt 5", "test $(cat {0} | wc -l) -lt 3"]
EDITS = ["echo a >{0}", "echo b >{0}", "rm -f {0}", "ln -sf {0} {1}", "cp {0} {1}", ":"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOOTPRINT_SEEDS", "24"))))
def test_no_entry_that_a_full_run_fails_is_left_out(tree: Tree, seed: int) -> None:
    """The oracle is a run of all the commands, in a copy of the files."""
    chance = random.Random(seed)
    files, copy = tree.run.folder / "files", tree.run.folder / "copy"

    def step(choices: list[str]) -> str:
        return chance.choice(choices).format(*chance.sample("uvwxyz", 2))

    def passes(text: str, folder: Path) -> bool:
        return subprocess.run(shell(text), cwd=folder, capture_output=True).returncode == 0

    do(tree, "mkdir files; cd files; echo a | tee u v w >x")
    entries = {f"e{number}": " && ".join(step(STEPS) for _ in range(chance.randint(1, 2)))
               for number in range(6)}
    for name, text in entries.items():
        tree.add(name, shell(text), working_directory=files)
    for _ in range(8):
        do(tree, "rm -rf copy; cp -a files copy")
        failing = [name for name, text in entries.items() if not passes(text, copy)]
        result = tree(FLAG)
        verdicts = result.verdicts
        assert [name for name in entries if verdicts.get(name) == "failed"] == failing, (
            str(entries), result)
        passes(step(EDITS), files)
