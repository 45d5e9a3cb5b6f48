"""Small random programs for the fixture `composed`, and the stock main's word on each.

Many behaviours come from reports in the trackers of GoogleTest and of its large users:
failures in threads, listeners and tear-downs, skips in every phase, captured output,
leaked mocks, and mains that set flags or compute their own status.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional

from harness import Result, Runner
from script import Script, ran, write

Steps = tuple[str, ...]

HARMLESS: list[Steps] = [
    (), (), (), ("print hello",), ("write no newline",), ("warn to stderr",), ("succeed well",),
    ("print [  FAILED  ] S0.T0 (0 ms)",), ("print [       OK ] S0.T1 (0 ms)",),
    ("print [ RUN      ] S0.T1",), ("print calc.lua:3: runtime error: nil",),
    ("skip not today",), ("bare_skip",), ("death",), ("property key",), ("setsid",),
    ("capture_stdout", "print hidden", "release_stdout"), ("shell true",), ("flood 70",),
    ("limit_file_size 1", "print beyond the limit", "limit_file_size none"),
]
FAILING: list[Steps] = [
    ("fail no",), ("fatal no",), ("throw no",), ("fail_in_thread",), ("fail no", "skip after"),
    ("skip before", "fail no"), ("capture_stdout", "fail unseen", "release_stdout"),
]
FATAL: list[Steps] = [
    ("abort",), ("segfault",), ("exit 1",), ("_exit 5",), ("sigkill",), ("trap",),
    ("skip first", "abort"), ("exit 0",), ("leak_mock",), ("leak_mock",),
]
FLAKY: list[Steps] = [
    ("first 1 fail once",), ("first 1 abort",), ("first 1 exit 1",), ("first 1 throw once",),
    ("first 2 fail twice",), ("first 1 fail once", "skip then"),
]
IN_PHASES: list[Steps] = [
    ("print in a phase",), ("skip no device",), ("bare_skip",), ("fail no",), ("fatal no",),
    ("throw no",), ("abort",), ("exit 0",), ("leak_mock",), ("set fail_fast",), ("property key",),
]
IN_MAIN: list[Steps] = [
    ("set disabled",), ("set fail_fast",), ("set brief",), ("set threadsafe",), ("set throw",),
    ("set no_catch",), ("set no_time",), ("set colour",), ("remove printer",),
    ("print Phantom.", "print   Test"), ("fail before the tests",), ("property key",),
]
ONLY_AFTER_INIT: list[Steps] = [
    ("set output",), ("remove printer", "remove report"), ("remove report",),
]
RETURNS = ["any_failed", "failed_count", "unit_failed", "77_if_all_skipped", "1_if_state", "0", "4"]
FLAGS = [
    "--gtest_shuffle", "--gtest_repeat=2", "--gtest_fail_fast", "--gtest_brief=1",
    "--gtest_also_run_disabled_tests", "--gtest_filter=-*.T1", "--gtest_filter=*.T0:*.T2",
    "--gtest_output=xml:out.xml", "--gtest_death_test_style=threadsafe",
    "--gtest_catch_exceptions=0", "--gtest_throw_on_failure",
]
OUR_FLAGS = [
    "--parallel_isolation=test", "--parallel_isolation=suite", "--parallel_launch=fork",
    "--parallel_console=live", "--parallel_rule=S0.* together", "--parallel_rule=*.T1 serial",
    "--parallel_rule=*.T0 lock=db", "--parallel_timeout=5m",
]


@dataclass
class Program:
    script: Script = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    our_flags: list[str] = field(default_factory=list)

    def does(self, step: str) -> bool:
        return any(step in steps for steps in self.script.values())

    @property
    def repeats(self) -> bool:
        return "--gtest_repeat=2" in self.flags


def _add_tests(chance: random.Random, trouble: float, program: Program) -> list[str]:
    for suite in ["S0", "S1", "S2DeathTest"][:chance.randint(1, 3)]:
        for index in range(chance.randint(1, 4)):
            name = f"{suite}.{'DISABLED_' if chance.random() < 0.1 else ''}T{index}"
            kind = chance.choice([FAILING, FATAL, FLAKY, FLAKY])
            program.script[name] = chance.choice(kind if chance.random() < trouble else HARMLESS)
    tests = [place for place in program.script if not place.startswith("@")]
    suites = sorted({name.partition(".")[0] for name in tests})
    phases = [f"@{phase} {suite}" for phase in ("set_up", "tear_down") for suite in suites]
    for place in ["@environment", "@environment_down", *phases]:
        if chance.random() < trouble / 5:
            program.script[place] = chance.choice(IN_PHASES)
    if chance.random() < trouble / 3:
        program.script[f"@test_end {chance.choice(tests)}"] = ("fail the listener objects",)
    return tests


def _add_main(chance: random.Random, tests: list[str], program: Program) -> None:
    if chance.random() < 0.2:
        program.script["@before_init"] = chance.choice(IN_MAIN)
    if chance.random() < 0.4:
        program.script["@after_init"] = chance.choice(IN_MAIN + ONLY_AFTER_INIT)
    if chance.random() < 0.3:
        program.script["@return"] = (f"return {chance.choice(RETURNS)}",)
    if program.does("return 1_if_state") and chance.random() < 0.7:
        program.script[chance.choice(tests)] = ("set_state",)


def compose(seed: int) -> Program:
    chance = random.Random(seed)
    program = Program({"@no_start": ()} if seed % 4 else {})
    tests = _add_tests(chance, chance.choice([0.0, 0.15, 0.3, 0.5]), program)
    _add_main(chance, tests, program)
    program.flags = ["--gtest_random_seed=7", *(flag for flag in FLAGS if chance.random() < 0.08)]
    if len(tests) > 1 and chance.random() < 0.1:
        # What one test leaves for another is there only in one process.
        giver, taker = chance.sample(tests, 2)
        program.script.update({giver: ("set_state",), taker: ("need_state",)})
        program.our_flags.append("--parallel_jobs=1")
        return program
    program.our_flags += [flag for flag in OUR_FLAGS if chance.random() < 0.1]
    program.our_flags.append(f"--parallel_jobs={chance.randint(1, 3)}")
    program.our_flags.append(f"--parallel_reruns={chance.choice([0, 1, 2, 2])}")
    program.our_flags += [
        f"--parallel_rule={name} xfail"
        for name in tests if program.script[name] in FAILING and chance.random() < 0.6]
    return program


@dataclass
class Outcome:
    result: Result
    ran: set[str]

    @property
    def is_green(self) -> bool:
        return self.result.status in (0, 77)


def perform(way: str, program: Program, folder: Path) -> Outcome:
    folder.mkdir()
    runner = Runner(way, folder)
    write(runner, program.script)
    try:
        result = runner("composed", *program.flags, *(program.our_flags if way != "stock" else []))
    finally:
        runner.close()
    return Outcome(result, set(ran(runner)))


def _only_assertions_failed(report: Any) -> bool:
    outcomes = {attempt["outcome"] for test in report["tests"] for attempt in test["attempts"]}
    return report["status"] == "failed" and not (
        "crashed" in outcomes or report["counts"]["cancelled"])


# Why we may be red where the stock main is green, by the words of docs/differences.md.
DIFFERENCES: dict[str, Callable[[str, Program, Any], bool]] = {
    "with status 0 too": lambda way, program, report: program.does("exit 0"),
    "A `main` that returns 0 after a failure": lambda way, program, report: (
        (program.does("return 0") or program.does("return any_failed"))
        and not (way == "linked" and _only_assertions_failed(report))),
    "`xpassed`": lambda way, program, report: report["counts"]["xpassed"] > 0,
    "of all iterations": lambda way, program, report: (
        program.repeats and report["status"] == "failed"
        and (program.does("return any_failed") or program.does("return unit_failed"))),
    "each shuffled iteration": lambda way, program, report: (
        program.does("need_state") and program.repeats and "--gtest_shuffle" in program.flags),
}


def disagreement(way: str, program: Program, stock: Outcome, folder: Path) -> Optional[str]:
    ours = perform(way, program, folder / way)
    if stock.is_green and not ours.is_green:
        if ours.result.report_path.exists() and any(
                applies(way, program, ours.result.report) for applies in DIFFERENCES.values()):
            return None
        return f"red, where the stock main is green: {ours.result}"
    if not ours.is_green:
        return None
    excused = {
        test["name"] for test in ours.result.report["tests"]
        if test["verdict"] in ("flaky", "xfailed")}
    if excused:
        mended = {
            place: () if place.removeprefix("@test_end ") in excused else steps
            for place, steps in program.script.items()}
        stock = perform("stock", Program(mended, program.flags), folder / f"{way}-mended")
    if not stock.is_green:
        return f"green, where the stock main is red: {ours.result}\nstock: {stock.result}"
    is_whole = ours.result.report["status"] == "passed" and not program.does("exit 0")
    if is_whole and ours.ran != stock.ran:
        return f"it ran {sorted(ours.ran)}, and the stock main {sorted(stock.ran)}"
    return None
