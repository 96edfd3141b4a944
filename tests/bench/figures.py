"""Repeated measurements, and the rows that they make."""
import os
import statistics
from dataclasses import dataclass
from typing import Callable, Mapping, Sequence, TypeVar

K = TypeVar("K")
T = TypeVar("T")


def interleave(rounds: int, arms: Mapping[K, Callable[[], T]]) -> dict[K, list[T]]:
    """Runs each arm once a round. They take turns at going first, so that drift hits all alike."""
    os.sync()  # Or the arm that syncs its trace would wait for the files that a case has made.
    names = list(arms)
    results: dict[K, list[T]] = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(arms[name]())
    return results


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[len(values) * percent // 100]


@dataclass(frozen=True)
class Figure:
    """One value from each round. The unit is "s", "B", or a word for what is counted."""

    values: Sequence[float]
    unit: str = "s"
    name: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.values)


def fastest(figures: Sequence[Figure]) -> Figure:
    return min(figures, key=lambda figure: figure.median)


@dataclass(frozen=True)
class Goal:
    """A bound on the ratio to the peer or, in a row without one, on the figure itself."""

    bound: float
    at_least: bool = False

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.at_least else value <= self.bound


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Figure
    peer: Figure | None = None
    must: Goal | None = None
    aim: Goal | None = None


@dataclass(frozen=True)
class Growth:
    """The cost of some work at its usual size, and at ten times that."""

    work: str
    size: int
    usual: Figure
    tenfold: Figure


@dataclass(frozen=True)
class Detail:
    work: str
    figure: Figure


Row = Comparison | Growth | Detail
