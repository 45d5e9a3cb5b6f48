"""A command in the foreground of a real pseudo-terminal, with someone typing at it."""

import fcntl
import os
import pty
import select
import termios

from harness import PATIENCE_SECONDS, Argument, Runner


class Foreground:
    def __init__(self, run: Runner, *command: Argument) -> None:
        # This end stays open too, so that the modes can be read after the command has gone.
        self._master, self._slave = pty.openpty()
        self._unread = ""
        self._first_modes = termios.tcgetattr(self._slave)
        self.running = run.start_command(
            command, {"TERM": "xterm", "NO_COLOR": "1"},
            stdin=self._slave, stdout=self._slave, stderr=self._slave, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def _read(self, seconds: float) -> bool:
        if not select.select([self._master], [], [], seconds)[0]:
            return False
        self._unread += os.read(self._master, 65536).decode(errors="replace")
        return True

    def until(self, text: str) -> str:
        """What it prints from here up to the text."""
        while text not in self._unread:
            assert self._read(PATIENCE_SECONDS), self._unread
        before, _, self._unread = self._unread.partition(text)
        return before

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def has_its_first_modes(self) -> bool:
        return termios.tcgetattr(self._slave) == self._first_modes

    def wait(self) -> int:
        return self.running.process.wait(PATIENCE_SECONDS)

    def hang_up(self) -> None:
        os.close(self._master)
        os.close(self._slave)

    def finish(self) -> int:
        """Its status. It must leave the terminal as it found it."""
        status = self.wait()
        assert self.has_its_first_modes()
        self.hang_up()
        return status
