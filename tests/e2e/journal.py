"""Reads the record that fixtures keep through fixtures/journal.h."""

import time
from pathlib import Path
from typing import Callable, NamedTuple

from harness import PATIENCE_SECONDS, Running


class Entry(NamedTuple):
    pid: int
    uuid: str  # "-" in a process that is not a worker.
    seconds: float
    event: str
    detail: str


def entries(folder: Path, *events: str) -> list[Entry]:
    """What the fixtures that run in `folder` have noted so far; of `events` only, if given."""
    path = folder / "journal"
    lines = path.read_text(errors="backslashreplace").split("\n")[:-1] if path.exists() else []
    return [
        Entry(int(pid), uuid, int(microseconds) / 1e6, event, detail)
        for pid, uuid, microseconds, event, detail in (line.split(" ", 4) for line in lines)
        if not events or event in events
    ]


def started(folder: Path) -> list[str]:
    return [entry.detail for entry in entries(folder, "start")]


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.002)


def await_entries(running: Running, folder: Path, event: str, count: int = 1) -> None:
    def enough() -> bool:
        return len(entries(folder, event)) >= count

    until(lambda: enough() or running.process.poll() is not None, f"{count} of {event}")
    assert enough(), running.wait()
