"""The table's rows: what each one runs, and what it is held to."""

from dataclasses import dataclass, replace
from typing import Optional

import workloads
from targets import Target, added_a_test, ideal, median, wall
from workloads import Workload

# How much a cost may grow and still be called linear, or flat.
LINEAR = 1.25
FLAT = 1.10

SHARED = ("--parallel_isolation=worker",)


@dataclass(frozen=True)
class Trial:
    """One runner on one workload."""

    runner: str
    workload: Workload
    note: str = ""
    slow: bool = False  # It takes --slow-rounds, not --rounds.
    history: bool = False  # One untimed run comes first, and the runner keeps what it learns.
    first: Optional[int] = None  # Only this many of the tests are selected.
    flags: tuple[str, ...] = ()
    rule: str = ""  # A rules file has this line for each test, with its {suite} and {name}.
    durations: bool = False  # The ideal is computed from its tests' durations.
    relinked: bool = False  # The wrapper gets the binary with our main.

    @property
    def main(self) -> str:
        return "linked" if self.relinked or self.runner == "linked" else "stock"

    def label(self, runner: str) -> str:
        return f"{runner}, {self.note}" if self.note else runner

    @property
    def name(self) -> str:
        return self.label(self.runner)


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    trials: tuple[Trial, ...]
    targets: tuple[Target, ...]
    rounds: int = 3
    workers: int = 2
    descriptors: Optional[int] = None  # The soft and hard limit.
    is_watched: bool = False  # For our own memory, and our first result.
    optional: bool = False


def _fast(workload: Workload, note: str = "", history: bool = False) -> tuple[Trial, ...]:
    ours = (Trial(runner, workload, note, history=history) for runner in ("linked", "wrapper"))
    return (*ours, Trial("shards", workload))


def _slow(workload: Workload, note: str = "", history: bool = False) -> tuple[Trial, ...]:
    return tuple(Trial(name, workload, note, True, history) for name in ("ctest", "lit"))


def _start_up(workload: Workload, note: str = "start-up") -> Trial:
    return Trial("stock", workload, note, first=0)


def _for_ideal(workload: Workload) -> tuple[Trial, ...]:
    """No workload whose target is the ideal has an Environment that takes time."""
    return Trial("stock", workload, durations=True), _start_up(workload)


def _near_ideal(trial: str, factor: float, durations: str = "stock") -> Target:
    best = ideal(durations, "stock, start-up", trial)
    return Target(f"{trial} ≤ {factor:.2f} × ideal", wall(trial), best, factor)


def _within(trial: str, factor: float, peer: str) -> Target:
    return Target(f"{trial} ≤ {factor:g} × {peer}", wall(trial), wall(peer), factor)


def _beats_ctest(trial: str, factor: float) -> Target:
    text = f"{trial} ≥ {factor:g} × faster than ctest"
    return Target(text, wall(trial), wall("ctest"), factor, speed_up=True)


def _trees(workload: Workload) -> tuple[Trial, ...]:
    """By default each entry has a process, which takes as long as under CTest."""
    return Trial("tree", workload, slow=True), Trial("tree", workload, "shared", flags=SHARED)


def _empty() -> Row:
    suite = workloads.EMPTY
    return Row(
        "empty",
        "10,000 empty tests",
        (*_fast(suite), *_trees(suite), Trial("stock", suite), *_slow(suite)),
        (_within("linked", 1.15, "stock"), _within("linked", 1.5, "stock"),
         _beats_ctest("wrapper", 50), _within("tree", 1.05, "ctest"),
         _beats_ctest("tree, shared", 25)),
        rounds=15,
    )


def _large() -> Row:
    small, large = "100,000", "1,000,000"
    trials: list[Trial] = []
    seconds, memory = {}, {}
    for size, suite in (small, workloads.empty(250, 400)), (large, workloads.empty(1000, 1000)):
        ours = Trial("linked", suite, size)
        start_up = _start_up(suite, f"start-up of {size}")
        trials += [ours, Trial("stock", suite, size, slow=size == large), start_up]
        seconds[size] = added_a_test(ours.name, start_up.name, lambda sample: sample.own_cpu)
        # A process that starts no other has the same peak by both measures.
        memory[size] = added_a_test(
            ours.name, start_up.name, lambda sample: sample.own_peak or sample.peak
        )
    linear = f"a test, at {large} ≤ {LINEAR} × at {small}"
    return Row(
        "large",
        f"{small} and {large} empty tests",
        tuple(trials),
        (
            Target(f"the coordinator's added CPU {linear}", seconds[large], seconds[small], LINEAR),
            Target(f"its added memory {linear}", memory[large], memory[small], LINEAR, "B"),
            *(
                Target(f"it adds ≤ 1 KB a test at {size}", memory[size], lambda _: 1000, unit="B")
                for size in (small, large)
            ),
        ),
        is_watched=True,
    )


def _uneven() -> Row:
    suite = workloads.UNEVEN
    half_serial = median("stock", lambda sample: sample.wall / 2)
    return Row(
        "uneven",
        "6,524 log-normal tests, 10 s of CPU",
        (*_fast(suite), *_for_ideal(suite), *_slow(suite)),
        (
            _near_ideal("linked", 1.05),
            _within("linked", 1, "shards"),
            Target("linked ≤ 1.10 × half of stock", wall("linked"), half_serial, 1.10),
            _near_ideal("wrapper", 1.15),
        ),
    )


def _setup() -> Row:
    suite = workloads.SETUP
    return Row(
        "setup",
        "200 tests of 1 ms, a 300 ms Environment, 4 suite set-ups of 200 ms",
        (*_fast(suite), *_trees(suite), Trial("stock", suite), *_slow(suite)),
        (_within("linked", 0.75, "shards"), _beats_ctest("wrapper", 20),
         _within("tree", 1.05, "ctest"), _beats_ctest("tree, shared", 30)),
    )


def _mixed() -> Row:
    return Row(
        "mixed",
        "200 commands of 20 ms, 4 binaries of 2 s",
        (*(Trial(runner, workloads.MIXED, note, history=bool(note))
           for note in ("", "history") for runner in ("tree", "ctest")),
         Trial("tree", workloads.MIXED, "shared", flags=SHARED)),
        (_within("tree", 1.05, "ctest"), _within("tree, history", 1.05, "ctest, history")),
    )


def _many() -> Row:
    suite = workloads.MANY
    ours = tuple(
        Trial("wrapper", suite, f"{main}{', history' * history}", history=history,
              relinked=main == "our main")
        for main in ("stock main", "our main") for history in (False, True)
    )
    start_up = _start_up(replace(suite, binaries=1))
    return Row(
        "many",
        "100 binaries, each with 300 ms of start-up and 20 empty tests",
        (*ours, Trial("xargs", suite), start_up),
        (
            *(_within(trial.name, 1.05, "xargs") for trial in ours),
            *(Target(f"{trial.name}: the first result ≤ 1.25 × a start-up",
                     median(trial.name, lambda sample: sample.first_result), wall(start_up.name),
                     1.25) for trial in ours if not trial.history),
        ),
        is_watched=True,
    )


def _skewed() -> Row:
    suite = workloads.SKEWED
    return Row(
        "skewed",
        "200 tests of 10 ms, then one of 2 s",
        (*_fast(suite, "history", True), *_for_ideal(suite), *_slow(suite, "history", True)),
        (_near_ideal("linked, history", 1.05),),
    )


def _tail() -> Row:
    suite = workloads.TAIL
    return Row(
        "tail",
        "5,000 empty tests, then 8 of 500 ms",
        (*_fast(suite), *_for_ideal(suite), *_slow(suite)),
        (_near_ideal("linked", 1.15), _near_ideal("wrapper", 1.15)),
    )


def _abseil() -> Row:
    suite = workloads.ABSEIL
    with_history = Trial("linked", suite, "history", history=True)
    return Row(
        "abseil",
        "12 files of Abseil's suite",
        (with_history, *_fast(suite), *_for_ideal(suite), *_slow(suite)),
        (_near_ideal(with_history.name, 1.05), _within("linked", 1, "ctest")),
        optional=True,
    )


def _sleepers() -> Row:
    suite = workloads.SLEEPERS
    return Row(
        "sleepers",
        "25,600 tests that sleep 100 ms, 256 workers, 1,024 descriptors",
        # The stock binary would take 43 minutes, so the durations are the shards'.
        (Trial("linked", suite), Trial("shards", suite, durations=True), _start_up(suite)),
        (_near_ideal("linked", 1.10, durations="shards"),),
        workers=256,
        descriptors=1024,
    )


def _discovered() -> Row:
    suite = workloads.empty(20, 100)
    forked = ("--parallel_isolation=test", "--parallel_launch=fork")
    return Row(
        "discovered",
        "2,000 empty tests, a process each",
        (*(Trial(runner, suite) for runner in ("tree", "forks", "ctest")),
         Trial("linked", suite, "fork", flags=forked)),
        (_beats_ctest("tree", 2), _within("tree", 1.3, "forks")),
    )


def _clustered() -> Row:
    places = {"last": 2000, "first": 0, "in the middle": 1000}
    ours = tuple(Trial("wrapper", workloads.one_suite(before), place)
                 for place, before in places.items())
    return Row(
        "clustered",
        "one suite of 2,000 empty tests and 8 of 500 ms",
        (*ours, *_for_ideal(ours[0].workload)),
        tuple(_near_ideal(trial.name, 1.25) for trial in ours),
    )


def _one() -> Row:
    allowance = median("stock", lambda sample: 2 * sample.wall + 0.005)
    start_ups = median("linked", lambda sample: sample.start_ups)
    small = workloads.empty(1, 10)
    small_allowance = median("stock, of 10", lambda sample: 2 * sample.wall + 0.003)
    return Row(
        "one",
        "one test selected of 10,000",
        (*(Trial(runner, workloads.EMPTY, first=1) for runner in ("linked", "wrapper", "stock")),
         *(Trial(runner, small, "of 10", first=1) for runner in ("linked", "stock"))),
        (
            Target("of 10: linked ≤ 2 × stock + 3 ms", wall("linked, of 10"), small_allowance),
            Target("linked ≤ 2 × stock + 5 ms", wall("linked"), allowance),
            Target("no idle worker: the binary starts ≤ 2 times", start_ups, lambda _: 2, unit=""),
        ),
        rounds=31,
    )


def _rules() -> Row:
    lines = {"wildcards": "*{suite}.{name} reruns=1", "re": r"re:{suite}\.{name}(/\d+)? reruns=1",
             "locks": "{suite}.{name} lock={suite}{name}"}
    trials = tuple(Trial("linked", workloads.EMPTY, note, rule=lines[note]) for note in lines)
    return Row(
        "rules",
        "10,000 empty tests, a rule each",
        trials,
        tuple(Target(f"{trial.name} ≤ 1 s", wall(trial.name), lambda _: 1) for trial in trials),
    )


def _wrapped() -> Row:
    sizes = {"10,000": workloads.EMPTY, "100,000": workloads.empty(250, 400),
             "1,000,000": workloads.empty(1000, 1000)}
    trials = tuple(Trial("wrapper", suite, size, slow=suite.size > 10**5)
                   for size, suite in sizes.items())
    each = [median(trial.name, lambda sample: sample.cpu / sample.tests) for trial in trials]
    return Row(
        "wrapped",
        "10,000 to 1,000,000 empty tests",
        trials,
        tuple(Target(f"the wrapper's CPU a test, at {trial.note} ≤ {LINEAR} × at 10,000", cpu,
                     each[0], LINEAR) for trial, cpu in zip(trials[1:], each[1:])),
    )


def _output() -> Row:
    much, less = workloads.printing(1e9), workloads.printing(1e7)
    ours = (Trial("linked", much), Trial("linked", less, "10 MB"))
    peaks = [median(trial.name, lambda sample: sample.own_peak) for trial in ours]
    text = f"the coordinator's memory ≤ {FLAT:.2f} × that for 10 MB"
    return Row(
        "output",
        "a test that prints 1 GB",
        (*ours, Trial("wrapper", much), Trial("stdbuf", much), Trial("stock", much, slow=True)),
        (Target(text, peaks[0], peaks[1], FLAT, "B"), _within("linked", 1.2, "stdbuf")),
        is_watched=True,
    )


def _putchar() -> Row:
    suite = workloads.printing(2e6, "putchar")
    return Row(
        "putchar",
        "a test that calls putchar 2,000,000 times",
        tuple(Trial(runner, suite) for runner in ("linked", "wrapper", "stock", "stdbuf")),
        (_within("linked", 2, "stock"),),
        rounds=15,
    )


ROWS = (
    _empty(), _large(), _uneven(), _setup(), _mixed(), _many(), _skewed(), _tail(), _abseil(),
    _sleepers(), _discovered(), _clustered(), _one(), _rules(), _wrapped(), _output(),
    _putchar(),
)
