"""What the witnesses of a project wrote in their journal, and how two such records differ."""

import os
from dataclasses import dataclass, field
from itertools import groupby, permutations
from pathlib import Path
from typing import Any, Iterator, Optional

from tree_projects import Program, Project

FILTER = "--gtest_filter="

View = dict[str, Any]


@dataclass
class Span:
    """The first and the last of some lines of the journal."""

    entry: str
    first: int
    last: int


@dataclass
class Process:
    span: Span
    views: list[View] = field(default_factory=list)  # At its start, and in each test.
    places: list[str] = field(default_factory=list)
    is_in_a_body: bool = False  # At its end, which was then a crash.
    is_a_fork: bool = False
    parent: Optional["Process"] = None  # If that is a witness too.

    @property
    def tests(self) -> list[str]:
        return [place for place in self.places if not place.startswith("@")]


def _view(fields: list[str]) -> View:
    facts = [fact.partition("=")[::2] for fact in fields]
    view: View = {name: value for name, value in facts if name != "argument"}
    return view | {"arguments": [value for name, value in facts if name == "argument"]}


class Record:
    """Of the run that has just ended."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.entries = project.entries
        self.processes: list[Process] = []
        self.bodies: list[Span] = []  # Of tests and commands, whatever process they were in.
        self._programs = {program.name: program for program in self.entries.values()}
        self._by_pid: dict[str, Process] = {}
        self._latest_bodies: dict[str, Span] = {}
        journal = os.fsdecode((project.run.folder / "journal").read_bytes())
        for number, line in enumerate(journal.split("\n")[:-1]):
            self._read(number, *line.split("\t"))

    def _read(self, number: int, event: str, pid: str, *fields: str) -> None:
        verb, _, place = event.partition(" ")
        if event == "begin @start" or pid not in self._by_pid:
            self._by_pid[pid] = Process(Span("", number, number))
            self.processes.append(self._by_pid[pid])
        process = self._by_pid[pid]
        process.span.last = number
        if verb == "look":
            view = _view(list(fields))
            process.parent = self._by_pid.get(view.pop("parent"))
            process.is_a_fork = view.pop("is a fork") == "yes"
            # Until main, the library has a socket on which to say whether it can fork.
            if not process.views and "@stores" not in self._program_that_sees(view).steps:
                view = {name: value for name, value in view.items()
                        if value != "socket" or not name.startswith("descriptor ")}
            process.views.append(view)
            process.span.entry = self._entry_that_sees(view)
        elif verb in ("begin", "late"):
            process.places.append(place or "@late")
        if place == "@main" or (place and not place.startswith("@")):
            process.is_in_a_body = verb == "begin"
            if verb == "begin":
                self.bodies.append(Span(self._entry_of(place, process), number, number))
                self._latest_bodies[pid] = self.bodies[-1]
            self._latest_bodies[pid].last = number

    def _program_that_sees(self, view: View) -> Program:
        return self._programs[Path(view["folder"]).name]

    def _entry_that_sees(self, view: View) -> str:
        """A process that serves several discovered tests has its program's name."""
        named = (name for name in self.entries if FILTER + name in view["arguments"])
        program = self._program_that_sees(view)
        return next(named, program.name) if program.kind == "discovered" else program.name

    def _entry_of(self, place: str, process: Process) -> str:
        if place == "@main":
            return process.span.entry
        return place if place in self.entries else place.partition(".")[0][:-1]

    def program_of(self, entry: str) -> Program:
        return self.entries.get(entry) or self._programs[entry]

    def _is_comparable(self, entry: str) -> bool:
        # How far a hanging entry gets within its limit depends on the load.
        return bool(entry) and not self.program_of(entry).hangs

    def own_processes(self) -> list[Process]:
        """Those that the runner has started for the entries that are not spread."""
        return [process for process in self.processes
                if self._is_comparable(process.span.entry) and not process.parent
                and not self.program_of(process.span.entry).is_spread]

    def spans(self) -> list[Span]:
        spread = [span for span in self.bodies if self._is_comparable(span.entry)
                  and self.program_of(span.entry).is_spread]
        spans = [process.span for process in self.own_processes()] + spread
        return sorted(spans, key=lambda span: span.first)

    def order(self) -> list[str]:
        return [entry for entry, _ in groupby(span.entry for span in self.spans())]

    def breaches(self, spans: list[Span]) -> Iterator[str]:
        """Of the order that the project declares."""
        by_entry: dict[str, list[Span]] = {}
        for span in (span for span in spans if span.entry in self.entries):
            by_entry.setdefault(span.entry, []).append(span)
        for one, other in permutations(by_entry, 2):
            pairs = [(a, b) for a in by_entry[one] for b in by_entry[other] if b.first < a.last]
            if pairs and self.project.must_precede(one, other):
                yield f"{other}: it began before the end of {one}, which it waits for"
            elif any(a.first < b.first for a, b in pairs) and self.project.must_not_meet(
                    one, other):
                yield f"{other}: it began while {one} ran"


def _is_allowed(name: str, program: Program) -> bool:
    return name.startswith("variable GTEST_PARALLEL_") or (
        name == "variable TEST_PREMATURE_EXIT_FILE" and program.kind != "command")


def _compare_views(theirs: View, ours: View, program: Program) -> Iterator[str]:
    for name in sorted(theirs.keys() | ours.keys()):
        # CTest leaks descriptors of its own, which we need not copy.
        is_extra = name.startswith("descriptor ") and int(name.split()[1]) > 2
        wanted = None if is_extra else theirs.get(name)
        if ours.get(name) != wanted and not _is_allowed(name, program):
            yield f"{name} is {ours.get(name)!r}, not {wanted!r}"


def _without_filter(view: View) -> View:
    return view | {"arguments": [word for word in view["arguments"] if not word.startswith(FILTER)]}


def _compare_entry(
    theirs: list[Process], ours: list[Process], program: Program, has_failed: bool
) -> Iterator[str]:
    attempts: list[list[Process]] = []
    for process in ours:
        # After a crash, the rest of a whole binary's tests run in a further process.
        goes_on = (program.kind == "whole" and attempts and attempts[-1][-1].is_in_a_body
                   and process.views[0]["arguments"] != attempts[-1][0].views[0]["arguments"])
        if not goes_on:
            attempts.append([])
        attempts[-1].append(process)
    # A failure in a fork is checked, by up to seven runs.
    is_checked = bool(ours) and ours[0].is_a_fork and (has_failed or program.fails_in_forks)
    if not len(theirs) <= len(attempts) <= len(theirs) + 7 * is_checked:
        yield f"it was started {len(attempts)} times, not {len(theirs)}"
    for model, (first, *further) in zip(theirs, attempts):
        if first.places != model.places:
            yield f"it went through {first.places}, not {model.places}"
        for wanted, seen in zip(model.views, first.views):
            yield from _compare_views(wanted, seen, program)
        for process in further:
            yield from _compare_views(
                _without_filter(model.views[0]), _without_filter(process.views[0]), program)
        tests = [test for process in (first, *further) for test in process.tests]
        if len(set(tests)) < len(tests):
            yield f"a test got a second chance, in {tests}"


def differences(theirs: Record, ours: Record, failed: set[str]) -> Iterator[str]:
    """Between what entries saw under CTest and under our default, where some have `failed`."""
    processes: dict[str, tuple[list[Process], list[Process]]] = {}
    for side, record in enumerate((theirs, ours)):
        for process in record.own_processes():
            processes.setdefault(process.span.entry, ([], []))[side].append(process)
    for entry, (wanted, seen) in processes.items():
        for text in _compare_entry(wanted, seen, ours.program_of(entry), entry in failed):
            yield f"{entry}: {text}"
    if not ours.project.is_parallel and ours.order() != theirs.order():
        yield f"the order is {ours.order()}, not {theirs.order()}"
    yield from ours.breaches(ours.spans())
