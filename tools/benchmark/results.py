"""Raw results, and the file that holds one invocation's."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Sequence


@dataclass(frozen=True)
class Sample:
    """One run in which every test passed. Times are seconds, and sizes are bytes."""

    tests: int
    workers: int
    wall: float
    cpu: float  # Of all its processes.
    peak: int  # Of its largest process.
    own_cpu: float = 0  # Of the first process alone: for us, the coordinator.
    own_peak: int = 0  # Likewise; 0 unless the row watches it.
    first_result: float = 0  # When a test was first shown as passed; likewise.
    start_ups: int = 0  # How often the workload's static initialisers ran.
    total: float = 0  # Time spent in tests, as GoogleTest printed it; 0 unless the ideal needs it.
    longest: float = 0  # Likewise, of the longest test.


@dataclass
class Cell:
    """The rounds of one trial with one runner. After an error, none of them counts."""

    row: str
    trial: str
    label: str
    samples: list[Sample] = field(default_factory=list)
    error: str = ""


@dataclass
class Results:
    cores: int
    scale: float
    setting: str  # The date, the commit, the build and the machine.
    cells: list[Cell] = field(default_factory=list)

    def save(self, path: Path) -> None:
        draft = path.with_name(path.name + ".new")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(path)


def load(path: Path) -> Results:
    try:
        results = json.loads(path.read_text())
        for cell in results["cells"]:
            cell["samples"] = [Sample(**sample) for sample in cell["samples"]]
        results["cells"] = [Cell(**cell) for cell in results["cells"]]
        return Results(**results)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} does not hold the benchmark's results: {error}") from error


def combine(parts: Sequence[Results]) -> Results:
    """A later part's cell replaces an earlier one's, so that ours alone can be run again."""
    if len({(part.cores, part.scale) for part in parts}) > 1:
        raise ValueError("results of different scales or numbers of cores cannot be combined")
    cells = {(cell.row, cell.label): cell for part in parts for cell in part.cells}
    settings = "\n".join(dict.fromkeys(part.setting for part in parts))
    return Results(parts[0].cores, parts[0].scale, settings, list(cells.values()))
