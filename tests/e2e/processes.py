"""The processes of a run that was started as the leader of a session. Linux only."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Optional

import journal
from harness import Running


def session_of(pid: int) -> Optional[int]:
    """None for a process that has ended, whether or not it has been reaped."""
    with suppress(FileNotFoundError, ProcessLookupError):
        state, _, _, session = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:4]
        return None if state in "ZX" else int(session)
    return None


def members(running: Running) -> list[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if session_of(pid) == running.process.pid]


def await_none_left(running: Running) -> None:
    journal.until(lambda: not members(running), "the run's last process to end")
