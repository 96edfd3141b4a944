"""Rows as Markdown."""
import math
from typing import Sequence

from figures import Comparison, Detail, Figure, Goal, Growth, Row

SCALES = {
    "s": [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(2.0**20, "MiB"), (2.0**10, "KiB")],
}
HEADINGS = {
    Comparison: ["Work", "bellglass", "Beside", "Ratio", "Must reach", "Aim for"],
    Growth: ["What grows", "From", "Cost", "At ten times that", "Ratio", "Linear or better"],
    Detail: ["Also measured", "Figure"],
}
# Ten times the work falls out of the processor's caches, so linear cost may rise a little more.
LINEAR = Goal(13)


def number(value: float) -> str:
    """With three significant digits, or all of the whole part."""
    decimals = 0 if value == 0 else max(0, 2 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def scale_of(value: float, unit: str) -> tuple[float, str]:
    scales = SCALES.get(unit, [(1.0, unit)])
    return next((scale for scale in scales if abs(value) >= scale[0]), scales[-1])


def spread(values: Sequence[float]) -> str:
    return f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""


def figure_cell(figure: Figure) -> str:
    factor, unit = scale_of(figure.median, figure.unit)
    text = f"{number(figure.median / factor)} {unit}{spread([v / factor for v in figure.values])}"
    return f"{figure.name}: {text}" if figure.name else text


def ratio_cell(above: Figure, below: Figure) -> str:
    """The ratio of the medians, with the least and the most of the rounds' own ratios."""
    rounds = [a / b for a, b in zip(above.values, below.values)]
    return f"{number(above.median / below.median)}×{spread(rounds)}"


def goal_cell(row: Comparison, goal: Goal | None) -> str:
    if not goal:
        return ""
    if row.peer:
        bound, value = f"{number(goal.bound)}×", row.ours.median / row.peer.median
    else:
        bound, value = figure_cell(Figure([goal.bound], row.ours.unit)), row.ours.median
    return f"{bound}: {'met' if goal.is_met(value) else '**missed**'}"


def cells(row: Row) -> list[str]:
    if isinstance(row, Detail):
        return [row.work, figure_cell(row.figure)]
    if isinstance(row, Growth):
        costs = [figure_cell(row.usual), figure_cell(row.tenfold)]
        verdict = "yes" if LINEAR.is_met(row.tenfold.median / row.usual.median) else "**no**"
        return [row.work, f"{row.size:,}", *costs, ratio_cell(row.tenfold, row.usual), verdict]
    peer = [figure_cell(row.peer), ratio_cell(row.ours, row.peer)] if row.peer else ["", ""]
    goals = [goal_cell(row, row.must), goal_cell(row, row.aim)]
    return [row.work, figure_cell(row.ours), *peer, *goals]


def line(texts: Sequence[str]) -> str:
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def tables(rows: Sequence[Row]) -> list[str]:
    """One for each kind of row that there is."""
    found = []
    for kind, heading in HEADINGS.items():
        if body := [line(cells(row)) for row in rows if isinstance(row, kind)]:
            found.append("\n".join([line(heading), "|---" * len(heading) + "|", *body]))
    return found
