"""The consoles on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import shlex
import shutil
import signal
import struct
import subprocess
import termios
import time
from typing import Callable, Iterator, Optional

import pytest

from harness import PATIENCE_SECONDS, Runner, Variables

ERASE = "\r\x1b[J"
LIVE_LINE = re.compile(r"\r\x1b\[J\x1b\[\?7l([^\r\n]*)\r\x1b\[\?7h")
GREEN = "\x1b[0;32m"
RED = "\x1b[0;31m"
WAITING = "--gtest_filter=Plain.First:Waiting.*"
LONG_NAME = "Waiting.ForAFileWithANameThatIsLongerThanANarrowTerminal"


class Terminal:
    """A run whose stdout and stderr are a pseudo-terminal."""

    def __init__(
        self, run: Runner, *flags: str, columns: int = 100, env: Optional[Variables] = None
    ) -> None:
        self._master, slave = pty.openpty()
        self._bytes = b""
        self.resize(columns)
        variables: Variables = {"TERM": "xterm-256color", **(env or {})}
        self.running = run.start("shown", *flags, env=variables, stdout=slave, stderr=slave)
        os.close(slave)

    def resize(self, columns: int) -> None:
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    @property
    def text(self) -> str:
        # Only a character that is still arriving can be malformed; `finish` checks that.
        return self._bytes.decode(errors="ignore").replace("\r\n", "\n")

    @property
    def live_lines(self) -> list[str]:
        return LIVE_LINE.findall(self.text)

    def _read(self) -> bool:
        assert select.select([self._master], [], [], PATIENCE_SECONDS)[0], self.text
        try:
            more = os.read(self._master, 65536)
        except OSError:  # Linux's way to say that the other side has closed.
            return False
        self._bytes += more
        return bool(more)

    def read_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline and self._read(), self.text

    def await_live_line(self, pattern: str) -> None:
        self.read_until(lambda: any(re.fullmatch(pattern, line) for line in self.live_lines[-1:]))

    def finish(self) -> str:
        """What stays on the screen."""
        while self._read():
            pass
        os.close(self._master)
        self.running.wait()
        self._bytes.decode()
        erased = f"{LIVE_LINE.pattern}(?={re.escape(ERASE)})"
        return re.sub(erased, "", self.text).replace(ERASE, "")


def test_progress_names_the_running_test_and_leaves_only_the_summary(run: Runner) -> None:
    terminal = Terminal(run, WAITING, "--parallel_jobs=2")
    terminal.await_live_line(rf"1/2 \| {LONG_NAME} \(\d+s\)")
    (run.folder / "proceed").touch()
    screen = terminal.finish()
    assert "1/2" not in screen and "[ RUN" not in screen and "now waiting" not in screen
    assert f"{GREEN}[  PASSED  ] \x1b[m2 tests.\n" in screen
    assert screen.endswith("\nPASSED: 2 selected = 2 passed\n")


def test_the_live_line_follows_the_width_of_the_terminal(linked: Runner) -> None:
    terminal = Terminal(linked, WAITING, columns=20)
    terminal.await_live_line(r"1/2 \| Waiting.ForAF")
    assert max(map(len, terminal.live_lines)) == 19
    terminal.resize(120)
    terminal.await_live_line(rf"1/2 \| {LONG_NAME}.*")
    terminal.resize(4)
    terminal.await_live_line("1/2")
    (linked.folder / "proceed").touch()
    assert terminal.finish().endswith("PASSED: 2 selected = 2 passed\n")


def test_progress_shows_failures_whole_and_lets_no_test_control_the_terminal(run: Runner) -> None:
    screen = Terminal(run, "--gtest_filter=Plain.*:Trouble.*", "--parallel_jobs=2").finish()
    assert "from a passing test" not in screen
    assert "[ RUN      ] Trouble.Fails\nbefore the failure\n" in screen
    assert f"{RED}[  FAILED  ] \x1b[mTrouble.Crashes" in screen
    assert r"\x1b[2J \x1b]0;title\x07" in screen
    assert "\x1b" not in re.sub(r"\x1b\[(0;3\d)?m", "", screen)


def test_an_interrupt_removes_the_live_line_and_names_the_test(linked: Runner) -> None:
    terminal = Terminal(linked, WAITING)
    terminal.await_live_line(rf"1/2 \| {LONG_NAME}.*")
    terminal.running.process.send_signal(signal.SIGTERM)
    screen = terminal.finish()
    assert "1/2" not in screen and LONG_NAME in screen and GREEN not in screen
    assert screen.splitlines()[-1].startswith("INTERRUPTED")


@pytest.mark.parametrize(
    "flags, env, coloured, stock_lines",
    [
        ([], {}, True, False),
        ([], {"NO_COLOR": "1"}, False, False),
        ([], {"NO_COLOR": ""}, True, False),
        (["--gtest_color=no"], {}, False, True),
        (["--gtest_color=yes"], {"NO_COLOR": "1"}, True, True),
        (["--gtest_color=no", "--parallel_console=progress"], {}, False, False),
    ],
)
def test_flags_and_variables_choose_the_colour_and_the_console(
    run: Runner, flags: list[str], env: Variables, coloured: bool, stock_lines: bool
) -> None:
    screen = Terminal(run, "--gtest_filter=Plain.First:Trouble.Fails", *flags, env=env).finish()
    assert (RED in screen) == coloured
    assert ("[       OK ] " in screen) == stock_lines


def test_a_dumb_terminal_gets_no_escape_sequence(linked: Runner) -> None:
    terminal = Terminal(linked, "--gtest_filter=Plain.*:Trouble.*", env={"TERM": "dumb"})
    assert terminal.finish().splitlines()[-1].startswith("FAILED")
    assert "\x1b" not in terminal.text


def test_the_live_console_shows_a_line_while_its_test_runs(run: Runner) -> None:
    terminal = Terminal(run, WAITING, "--parallel_console=live", "--parallel_jobs=1")
    terminal.read_until(lambda: "[gw0] now waiting\n" in terminal.text)
    (run.folder / "proceed").touch()
    lines = re.sub(r" \(\d+ ms\)", "", terminal.finish()).splitlines()
    assert [line for line in lines if line.startswith("[gw")] == [
        "[gw0] [ RUN      ] Plain.First",
        "[gw0] [       OK ] Plain.First",
        f"[gw0] [ RUN      ] {LONG_NAME}",
        "[gw0] now waiting",
        f"[gw0] [       OK ] {LONG_NAME}",
    ]


def test_the_live_console_shows_each_failure_once_inside_its_test(run: Runner) -> None:
    flags = ["--gtest_filter=Trouble.Fails:*.Crashes", "--gtest_color=no", "--parallel_jobs=1"]
    screen = Terminal(run, "--parallel_console=live", *flags).finish()
    starts = r"(?m)^\[gw0\] (\[ +\w+ +\] \S+|before|Expected|last|crashed)"
    assert re.findall(starts, screen) == [
        "[ RUN      ] Trouble.Fails",
        "before",
        "Expected",
        "[  FAILED  ] Trouble.Fails",
        "[ RUN      ] Trouble.Crashes",
        "last",
        "crashed",
        "[  FAILED  ] Trouble.Crashes",
    ]


Tmux = Callable[..., str]


@pytest.fixture
def tmux(linked: Runner) -> Iterator[Tmux]:
    """Commands for a server of this test's own."""
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")

    def command(*words: str) -> str:
        return subprocess.check_output(
            ["tmux", "-f", os.devnull, "-S", "./tmux.socket", *words],
            cwd=linked.folder,
            env=linked.variables(),
            text=True,
        )

    yield command
    command("kill-server")


def test_a_terminal_that_rewraps_the_live_line_keeps_no_trace_of_it(
    linked: Runner, tmux: Tmux
) -> None:
    def await_screen(pattern: str) -> str:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not re.search(pattern, screen := tmux("capture-pane", "-p"), re.MULTILINE):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)
        return screen

    command = shlex.join([*map(str, linked.command("shown")), WAITING, "--parallel_jobs=1"])
    tmux("new-session", "-d", "-x", "100", "-y", "30", f"seq 10; {command}; cat")
    await_screen(LONG_NAME)
    tmux("resize-window", "-x", "30")
    await_screen(r"^1/2 \| .{23}\n\n")
    (linked.folder / "proceed").touch()
    screen = await_screen("^PASSED")
    assert "1/2" not in screen and "Terminal" not in screen
    assert "\n10\n" in screen
