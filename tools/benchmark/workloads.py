"""The suites that are run. workload.cc gives the meaning of a group."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Group:
    name: str
    suites: int
    tests_a_suite: int
    action: str = "burn"
    amount: float = 0

    def scaled(self, scale: float) -> "Group":
        return replace(
            self,
            suites=math.ceil(self.suites * math.sqrt(scale)),
            tests_a_suite=math.ceil(self.tests_a_suite * math.sqrt(scale)),
            amount=self.amount * scale,
        )


@dataclass(frozen=True)
class Workload:
    """With no groups, `program` is a real suite, which has its own tests and keeps no tally."""

    groups: tuple[Group, ...] = ()
    environment_seconds: float = 0
    suite_setup_seconds: float = 0
    program: str = "workload"
    start_seconds: float = 0
    binaries: int = 1  # Each has all the groups.

    @property
    def size(self) -> int:
        return sum(group.suites * group.tests_a_suite for group in self.groups)

    def scaled(self, scale: float) -> "Workload":
        return replace(
            self,
            groups=tuple(group.scaled(scale) for group in self.groups),
            environment_seconds=self.environment_seconds * scale,
            suite_setup_seconds=self.suite_setup_seconds * scale,
            start_seconds=self.start_seconds * scale,
            binaries=math.ceil(self.binaries * math.sqrt(scale)),
        )

    def names(self) -> list[str]:
        """In the order of the tally."""
        firsts = [sum(each.tests_a_suite for each in self.groups[:place] if each.name == group.name)
                  for place, group in enumerate(self.groups)]
        return [
            f"{group.name}{suite}.Test{first + test}"
            for group, first in zip(self.groups, firsts)
            for suite in range(group.suites)
            for test in range(group.tests_a_suite)
        ]

    def variables(self) -> dict[str, str]:
        return {
            "BENCHMARK_TESTS": " ".join(
                f"{group.name} {group.suites} {group.tests_a_suite} {group.action} {group.amount}"
                for group in self.groups
            ),
            "BENCHMARK_START": str(self.start_seconds),
            "BENCHMARK_ENVIRONMENT": str(self.environment_seconds),
            "BENCHMARK_SUITE_SETUP": str(self.suite_setup_seconds),
        }


def empty(suites: int, tests_a_suite: int) -> Workload:
    return Workload((Group("Empty", suites, tests_a_suite),))


def printing(size: float, action: str = "print") -> Workload:
    return Workload((Group("Loud", 1, 1, action, size),))


def one_suite(quick_before: int) -> Workload:
    """Of 2,000 quick tests, with 8 slow ones after so many of them."""
    groups = (Group("Values", 1, quick_before), Group("Values", 1, 8, "burn", 0.5),
              Group("Values", 1, 2000 - quick_before))
    return Workload(tuple(group for group in groups if group.tests_a_suite))


EMPTY = empty(100, 100)
UNEVEN = Workload((Group("Uneven", 233, 28, "lognormal", 10 / (233 * 28)),))
SETUP = Workload(
    (Group("Costly", 4, 50, "burn", 0.001),), environment_seconds=0.3, suite_setup_seconds=0.2
)
SKEWED = Workload((Group("Short", 10, 20, "burn", 0.01), Group("Long", 1, 1, "burn", 2)))
TAIL = Workload((Group("Empty", 50, 100), Group("Long", 1, 8, "burn", 0.5)))
MIXED = Workload((Group("Command", 200, 1, "burn", 0.02), Group("Binary", 4, 20, "burn", 0.1)))
MANY = Workload((Group("Quick", 2, 10),), start_seconds=0.3, binaries=100)
SLEEPERS = Workload((Group("Sleeper", 160, 160, "sleep", 0.1),))
ABSEIL = Workload(program="abseil")
