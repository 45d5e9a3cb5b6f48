"""Kills and stops workers at random moments, and holds the report against the tests' journal.

CHAOS_RUNS is the number of seeds for each way to run, and CHAOS_FIRST_SEED the first.
"""

import os
import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

import pytest

import journal
import processes
from harness import Result, Runner, Running

FIRST_SEED = int(os.environ.get("CHAOS_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("CHAOS_RUNS", "12")))
TESTS = [f"{'ABC'[number // 10]}/Chaos.Runs/{number % 10}" for number in range(30)]
ENTRIES_OF_A_QUIET_RUN = 85
LIMIT_SECONDS = 3


@dataclass
class Storm:
    """One run's settings, and what has been done to its workers."""

    dice: random.Random
    reruns: int
    failing: int  # The number of the test that fails, or -1.
    waiting: int  # The test that holds the run until the last strike, or -1.
    freezes: bool  # Whether a worker is stopped for good, and left to the time limits.
    killed: set[int] = field(default_factory=set)
    frozen: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, seed: int) -> "Storm":
        dice = random.Random(seed)
        freezes = seed % 12 == 11
        return cls(
            dice,
            reruns=dice.choice([0, 0, 2]),
            failing=dice.choice([-1, -1, dice.randrange(len(TESTS))]),
            waiting=len(TESTS) - 1 if seed % 2 == 0 else -1,
            freezes=freezes)

    def flags(self) -> list[str]:
        choose = self.dice.choice
        limits = [f"--parallel_{name}={LIMIT_SECONDS}" for name in ("timeout", "setup_timeout")]
        rules = ["--parallel_rule=B/* lock=b", "--parallel_serial=*/3"]
        return [
            f"--parallel_jobs={choose([1, 2, 3, 4])}",
            f"--parallel_reruns={self.reruns}",
            f"--parallel_max_restarts={choose(['0', '1', 'unlimited', 'unlimited'])}",
            f"--parallel_isolation={choose(['worker', 'worker', 'suite'])}",
            f"--parallel_launch={choose(['auto', 'exec', 'fork'])}",
            "--parallel_keep_temp=none",
            *(rule for rule in rules if self.dice.random() < 0.25),
            *(limits if self.freezes else []),
        ]

    def rage(self, running: Running, folder: Path) -> None:
        # A waiting test may hold up all that a run notes after its first few entries.
        latest = 20 if self.waiting >= 0 else ENTRIES_OF_A_QUIET_RUN
        for moment in sorted(self.dice.choices(range(2, latest), k=self.dice.randint(1, 4))):
            journal.until(
                lambda: running.process.poll() is not None or self.is_due(folder, moment),
                "the moment to strike")
            time.sleep(self.dice.random() * 0.002)
            workers = {entry.pid for entry in journal.entries(folder) if entry.uuid != "-"}
            alive = sorted(filter(processes.session_of, workers))
            if alive:
                self.strike(running, self.dice.choice(alive))
        (folder / "go").touch()

    def is_due(self, folder: Path, moment: int) -> bool:
        entries = journal.entries(folder)
        is_held = self.waiting >= 0 and any(e.detail == TESTS[self.waiting] for e in entries)
        return len(entries) >= moment or is_held

    def strike(self, running: Running, pid: int) -> None:
        with suppress(ProcessLookupError):
            # The descriptor keeps naming the process that was checked, whatever becomes of its id.
            with open(os.pidfd_open(pid), "rb") as worker:
                if processes.session_of(pid) == running.process.pid != pid:
                    self.hit(pid, lambda number: signal.pidfd_send_signal(worker.fileno(), number))

    def hit(self, pid: int, send: Callable[[int], None]) -> None:
        if self.freezes and not self.frozen:
            send(signal.SIGSTOP)
            self.frozen.add(pid)
        elif self.dice.random() < 0.25:
            send(signal.SIGSTOP)
            time.sleep(self.dice.random() * 0.02)
            send(signal.SIGCONT)
        else:
            send(self.dice.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            self.killed.add(pid)


class Audit:
    """The report and the journal, side by side."""

    def __init__(self, storm: Storm, result: Result, folder: Path) -> None:
        self.storm = storm
        self.result = result
        self.report = result.report
        self.lives: dict[str, list[journal.Entry]] = defaultdict(list)
        for entry in journal.entries(folder):
            self.lives[entry.uuid].append(entry)
        self.lives.pop("-", None)
        self.attempts = [
            (test["name"], attempt)
            for test in self.report["tests"] for attempt in test["attempts"]]
        # The processes that may have run tests again, for checks at exit that a strike hid.
        self.checking: set[str] = set()
        if "again, to check for errors at exit" in result.stdout:
            self.checking = set(self.lives) - {each["worker_uuid"] for _, each in self.attempts}

    def noted(self, uuid: str, event: str) -> list[str]:
        return [entry.detail for entry in self.lives[uuid] if entry.event == event]

    def was_struck(self, uuid: str, pids: set[int]) -> bool:
        return any(entry.pid in pids for entry in self.lives[uuid])

    def check_accounts(self) -> None:
        assert sorted(test["name"] for test in self.report["tests"]) == TESTS
        counts = {name: count for name, count in self.report["counts"].items() if count > 0}
        assert counts == {"selected": len(TESTS), **Counter(self.result.verdicts.values())}
        kinds = {error["kind"] for error in self.report["errors"]}
        assert self.checking or "failure" not in kinds
        broken = "worker_error" in kinds or "lost" in counts
        failed = kinds or counts.keys() - {"selected", "passed", "flaky"}
        status, word = (3, "BROKEN") if broken else (1, "FAILED") if failed else (0, "PASSED")
        assert (self.result.status, self.result.last_line.split(":")[0]) == (status, word)
        assert self.report["errors"] or "lost" not in counts
        for test in self.report["tests"]:
            outcomes = [attempt["outcome"] for attempt in test["attempts"]] or ["lost"]
            flaky = len(outcomes) > 1 and outcomes[-1] == "passed"
            assert test["verdict"] == ("flaky" if flaky else outcomes[-1])
            assert len(outcomes) <= 1 + self.storm.reruns

    def check_that_all_that_ran_is_reported(self) -> None:
        ran = Counter((name, uuid) for uuid in self.lives for name in self.noted(uuid, "start"))
        reported = Counter((name, attempt["worker_uuid"]) for name, attempt in self.attempts)
        hidden = {
            name for name, attempt in self.attempts
            if self.was_struck(attempt["worker_uuid"], self.storm.killed | self.storm.frozen)}
        assert all(uuid in self.checking and name in hidden for name, uuid in ran - reported)
        if self.result.status == 0:
            exited = [uuid for uuid in self.lives if self.noted(uuid, "exited")]
            assert {name for uuid in exited for name in self.noted(uuid, "end")} == set(TESTS)

    def check_attempt(self, name: str, attempt: Any) -> None:
        uuid, outcome, number = attempt["worker_uuid"], attempt["outcome"], TESTS.index(name)
        starts, ends = self.noted(uuid, "start"), self.noted(uuid, "end")
        if outcome in ("passed", "failed"):
            assert name in ends
            assert (outcome == "failed") == (number == self.storm.failing)
            assert attempt["output"].strip() == f"output of {number}"
            return
        # It was the last to start in its process, or was cut off before it could note that.
        assert starts[-1] == name if name in starts else starts == ends
        if outcome == "crashed":
            assert self.was_struck(uuid, self.storm.killed)
            assert attempt["signal"] in ("SIGKILL", "SIGTERM")
        else:
            assert outcome == "timed_out"
            assert self.was_struck(uuid, self.storm.frozen) or self.was_starved(uuid)

    def was_starved(self, uuid: str) -> bool:
        """Whether the machine was so busy that the process may truly have outrun its limit."""
        times = [entry.seconds for entry in self.lives[uuid]]
        return max(b - a for a, b in zip(times, times[1:])) > LIMIT_SECONDS / 3

    def check_that_every_death_is_reported(self) -> None:
        died = {uuid for uuid in self.lives if not self.noted(uuid, "exited")}
        cut_off = [
            attempt["worker_uuid"] for _, attempt in self.attempts
            if attempt["outcome"] in ("crashed", "timed_out")]
        assert len(cut_off) == len(set(cut_off))
        deaths_outside_tests = sum(
            error["occurrences"] for error in self.report["errors"]
            if error["phase"] != "restart budget")
        assert len(died - set(cut_off) - self.checking) <= deaths_outside_tests
        if not self.storm.freezes:
            assert len(cut_off) + deaths_outside_tests <= len(self.storm.killed)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("way", os.environ.get("CHAOS_WAYS", "linked wrapper").split())
def test_the_report_matches_what_ran_however_workers_are_struck(
    way: str, seed: int, tmp_path: Path, record_property: Callable[[str, object], None]
) -> None:
    run = Runner(way, tmp_path)
    storm = Storm.of(seed)
    env = {"FAILS": str(storm.failing), "WAITS": str(storm.waiting)}
    try:
        running = run.start("chaos", *storm.flags(), env=env, start_new_session=True)
        storm.rage(running, tmp_path)
        result = running.wait()
    finally:
        run.close()
    print(running.process.args, storm, result, sep="\n")
    record_property("killed", len(storm.killed))
    record_property("frozen", len(storm.frozen))
    record_property("status", result.status)

    audit = Audit(storm, result, tmp_path)
    audit.check_accounts()
    audit.check_that_all_that_ran_is_reported()
    for name, attempt in audit.attempts:
        audit.check_attempt(name, attempt)
    audit.check_that_every_death_is_reported()
    processes.await_none_left(running)
    assert list(run.temp.iterdir()) == []
