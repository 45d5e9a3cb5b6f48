"""Scenarios for the scripted fixtures, and the fixtures' own record of them.

A script maps places to steps. A place is a test, "Suite.Name", which the script
thereby creates; or @start (a static initialiser), @environment, "@set_up Suite",
"@tear_down Suite", @environment_down or @exit. The fixture scripted_hooks also
has @provision, @down and @warm_up. With @no_start, there is no visit to @start.

A step is a verb, from fixtures/script.h or the fixture's own file, and its
argument. "await 2 end A.B" waits until A.B has ended twice, and "await 1 cue" for
cue(). Before the verb may stand conditions: "in worker", "in gw1", "attempt 2", and
"first 3", which counts the visits of all processes.

Each visit to a place is written to a journal, whether the script names the place
or not. So a test can check what the product says against what happened.
"""

import time
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Callable, Iterable, Optional

from harness import PATIENCE_SECONDS, Argument, Result, Runner, Running

Script = dict[str, Any]  # Each value is a step, or a sequence of steps.

STATUS_NAMES = {0: "passed", 1: "failed", 3: "broken"}


def passing(suite: str, count: int, *steps: str) -> Script:
    """The tests `suite`.T0, `suite`.T1 and so on."""
    return {f"{suite}.T{index}": steps for index in range(count)}


def all_are(verdict: str, script: Script) -> dict[str, str]:
    return {place: verdict for place in script if not place.startswith("@")}


def write(run: Runner, script: Script) -> None:
    """Also clears the journal."""
    lines = (
        "\t".join([place, *([steps] if isinstance(steps, str) else steps)]) + "\n"
        for place, steps in script.items()
    )
    (run.folder / "script").write_bytes("".join(lines).encode(errors="surrogateescape"))
    (run.folder / "journal").write_text("")


def keep_no_journal(run: Runner) -> None:
    """A binary whose journal others have written to is not left out as unchanged."""
    (run.folder / "journal").unlink(missing_ok=True)
    (run.folder / "journal").symlink_to("/dev/null")


def start(
    run: Runner, script: Script, *flags: Argument, fixture: str = "scripted", **options: Any
) -> Running:
    write(run, script)
    return run.start(fixture, *flags, **options)


def finish(run: Runner, running: Running) -> Result:
    """Waits for the run, and checks what must hold of every run."""
    result = running.wait()
    assert result.report_path.exists(), result
    check_accounts(result)
    wait_until(lambda: not survivors(run), "the run's processes have ended")
    assert list(run.temp.iterdir()) == []
    return result


def play(run: Runner, script: Script, *flags: Argument, **options: Any) -> Result:
    return finish(run, start(run, script, *flags, **options))


def check_accounts(result: Result) -> None:
    """The status, the last line and the report tell one story."""
    status = "interrupted" if result.status < 0 else STATUS_NAMES[result.status]
    assert result.report["status"] == status, result
    counts = {name: count for name, count in result.report["counts"].items() if count}
    selected = counts.pop("selected", 0)
    assert len(result.report["tests"]) == selected, result
    assert counts == Counter(test["verdict"] for test in result.report["tests"]), result
    terms = " + ".join(f"{count} {verdict}" for verdict, count in counts.items())
    line = f"{status.upper()}: {selected} selected" + (f" = {terms}" if terms else "")
    assert result.last_line.split(";")[0] == line, result


@dataclass
class Visit:
    """One process's stay at one place."""

    place: str
    pid: int
    worker: str  # Empty outside a worker.
    uuid: str
    attempt: str
    seconds: float  # When it began, on a monotonic clock.
    begin: int  # Its lines in the journal. `end` is None if the process died there.
    end: Optional[int] = None

    def precedes(self, other: "Visit") -> bool:
        return self.end is not None and self.end < other.begin


def visits(run: Runner, prefix: str = "") -> list[Visit]:
    """The visits to places that start with `prefix`, in the order in which they began."""
    found: list[Visit] = []
    latest: dict[tuple[str, str], Visit] = {}
    # What follows the last newline is still being written.
    lines = (run.folder / "journal").read_text(encoding="utf-8").split("\n")[:-1]
    for number, line in enumerate(lines):
        event, _, rest = line.partition(" ")
        if event == "cue":
            continue
        place, pid, worker, uuid, attempt, microseconds = rest.split("\t")
        if event == "end":
            if (place, pid) in latest:  # A forked child ends what it never began.
                latest[place, pid].end = number
            continue
        found.append(Visit(place, int(pid), worker, uuid, attempt, int(microseconds) / 1e6, number))
        latest[place, pid] = found[-1]
    return [visit for visit in found if visit.place.startswith(prefix)]


def bodies(run: Runner) -> list[Visit]:
    """The visits to tests."""
    return [visit for visit in visits(run) if not visit.place.startswith("@")]


def ran(run: Runner) -> list[str]:
    return [visit.place for visit in bodies(run)]


def worker_processes(run: Runner) -> list[Visit]:
    """The @start of each worker that was exec'd."""
    return [visit for visit in visits(run, "@start") if visit.worker]


def any_overlap(some: Iterable[Visit]) -> bool:
    return any(not (a.precedes(b) or b.precedes(a)) for a, b in combinations(some, 2))


def cue(run: Runner) -> None:
    with open(run.folder / "journal", "a", encoding="utf-8") as journal:
        journal.write("cue\n")


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)


def await_visits(run: Runner, running: Running, prefix: str, count: int = 1) -> list[Visit]:
    def reached() -> bool:
        assert running.process.poll() is None, running.wait()
        return len(visits(run, prefix)) >= count

    wait_until(reached, f"{prefix} has begun")
    return visits(run, prefix)


def state_of(pid: int) -> str:
    """As ps shows it: "T" for stopped. A process that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def is_alive(pid: int) -> bool:
    return state_of(pid) not in "ZX"


def survivors(run: Runner) -> set[int]:
    return {pid for pid in {visit.pid for visit in visits(run)} if is_alive(pid)}


def outcomes(result: Result, name: str) -> list[str]:
    return [attempt["outcome"] for attempt in result.test(name)["attempts"]]


def only_attempt(result: Result, name: str) -> Any:
    (attempt,) = result.test(name)["attempts"]
    return attempt


def error_phases(result: Result, kind: str = "worker_error") -> list[str]:
    return [error["phase"] for error in result.report["errors"] if error["kind"] == kind]


def summary(result: Result) -> str:
    return result.stdout.rpartition("[==========]")[2]
