"""The quantities that targets compare. Each comes from the medians of one row."""

import statistics
from dataclasses import dataclass
from typing import Callable, Sequence

from results import Cell, Sample


class Unknown(Exception):
    """A quantity needs a trial that has no result. The text is for the table."""


@dataclass(frozen=True)
class Medians:
    cells: Sequence[Cell]
    cores: int

    def of(self, trial: str, value: Callable[[Sample], float]) -> float:
        cell = next((cell for cell in self.cells if cell.trial == trial), None)
        if cell is None:
            raise Unknown("not run")
        if cell.error:
            raise Unknown("a run failed")
        return statistics.median(value(sample) for sample in cell.samples)


Quantity = Callable[[Medians], float]


@dataclass(frozen=True)
class Target:
    """Met if ours ÷ reference ≤ factor; or, for a speed-up, if reference ÷ ours ≥ factor."""

    text: str
    ours: Quantity
    reference: Quantity
    factor: float = 1
    unit: str = "s"
    speed_up: bool = False

    def ratio(self, ours: float, reference: float) -> float:
        if ours <= 0 or reference <= 0:
            raise Unknown("too small to measure")
        return reference / ours if self.speed_up else ours / reference

    def is_met(self, ratio: float) -> bool:
        return ratio >= self.factor if self.speed_up else ratio <= self.factor


def median(trial: str, value: Callable[[Sample], float]) -> Quantity:
    return lambda medians: medians.of(trial, value)


def wall(trial: str) -> Quantity:
    return median(trial, lambda sample: sample.wall)


def ideal(durations: str, start_up: str, ours: str) -> Quantity:
    """The best schedule of the durations in one trial, on as many workers as `ours` had."""

    def compute(medians: Medians) -> float:
        workers = medians.of(ours, lambda sample: sample.workers)
        total = medians.of(durations, lambda sample: sample.total)
        longest = medians.of(durations, lambda sample: sample.longest)
        start_ups = max(1, workers / medians.cores)
        return max(total / workers, longest) + start_ups * wall(start_up)(medians)

    return compute


def added_a_test(trial: str, start_up: str, value: Callable[[Sample], float]) -> Quantity:
    """What `trial` adds, for each test, to what the binary costs when it runs none."""

    def compute(medians: Medians) -> float:
        added = medians.of(trial, value) - medians.of(start_up, value)
        return added / medians.of(trial, lambda sample: sample.tests)

    return compute
