"""Results as Markdown: the targets, then the measurements behind them."""

import statistics
from typing import Iterator, Sequence

from results import Cell, Results
from rows import ROWS, Row
from targets import Medians, Target, Unknown

_UNITS = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs")),
    "B": ((1e9, "GB"), (1e6, "MB"), (1e3, "KB"), (1, "B")),
    "": ((1, ""),),
}


def _amount(value: float, unit: str) -> str:
    size, name = next((step for step in _UNITS[unit] if value >= step[0]), _UNITS[unit][-1])
    value /= size
    decimals = 0 if value >= 100 or not unit else 1 if value >= 10 else 2
    return f"{value:.{decimals}f} {name}".strip()


def _judged(target: Target, medians: Medians) -> list[str]:
    try:
        ours, reference = target.ours(medians), target.reference(medians)
        ratio = target.ratio(ours, reference)
    except Unknown as reason:
        return [target.text, "", "", "", str(reason)]
    met = "yes" if target.is_met(ratio) else "**no**"
    amounts = [_amount(value, target.unit) for value in (ours, reference)]
    return [target.text, *amounts, f"{ratio:.3f}" if ratio < 10 else f"{ratio:.1f}", met]


def _measured(cell: Cell) -> list[str]:
    if cell.error:
        return [cell.label, "", f"**failed**: {cell.error}", "", "", "", ""]
    walls = [sample.wall for sample in cell.samples]
    own_peak = statistics.median(sample.own_peak for sample in cell.samples)
    return [
        cell.label,
        str(len(walls)),
        _amount(statistics.median(walls), "s"),
        f"{_amount(min(walls), 's')} to {_amount(max(walls), 's')}" if len(walls) > 1 else "",
        _amount(statistics.median(sample.cpu for sample in cell.samples), "s"),
        _amount(statistics.median(sample.peak for sample in cell.samples), "B"),
        _amount(own_peak, "B") if own_peak else "",
    ]


def _cells_of(row: Row, results: Results) -> list[Cell]:
    return [
        cell
        for trial in row.trials
        for cell in results.cells
        if (cell.row, cell.trial) == (row.name, trial.name)
    ]


def _table(heads: Sequence[str], blocks: dict[str, list[list[str]]]) -> Iterator[str]:
    """A block's key is the first column of its first line."""
    yield "| " + " | ".join(heads) + " |"
    yield "|" + "---|" * len(heads)
    for title, lines in blocks.items():
        for index, line in enumerate(lines):
            yield "| " + " | ".join([title if index == 0 else "", *line]) + " |"


def markdown(results: Results) -> str:
    targets, measurements = {}, {}
    for row in ROWS:
        if cells := _cells_of(row, results):
            medians = Medians(cells, results.cores)
            targets[f"`{row.name}`: {row.title}"] = [_judged(each, medians) for each in row.targets]
            measurements[f"`{row.name}`"] = [_measured(cell) for cell in cells]
    lines = [f"- {setting}" for setting in results.setting.splitlines()]
    if results.scale != 1:
        lines.append(f"- **Scaled by {results.scale:g}: the targets do not apply.**")
    lines += ["", *_table(["Workload", "Target", "Ours", "Against", "Ratio", "Met"], targets), ""]
    lines += _table(
        ["Workload", "Runner", "Runs", "Median", "Spread", "CPU", "Largest process", "Coordinator"],
        measurements,
    )
    return "\n".join(lines)
