"""The ROC framework's search: a grid over the parameters, made finer along one of them at a time."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Range

Point = TypeVar("Point")


@dataclass(frozen=True)
class Partition(Generic[Point]):
    """The grid that a search kept. `tried` counts the settings of the grids that it rejected too."""

    sizes: dict[str, int]
    settings: list[dict[str, float]]
    points: list[Point]
    cost: float
    tried: int
    cut_short: bool


def refine_partition(
    parameters: Mapping[str, Range],
    measure: Callable[[dict[str, float]], Point],
    cost: Callable[[Sequence[Point]], float],
    *,
    initial_values: int,
    min_gain: float,
    max_settings: int,
) -> Partition[Point]:
    """Halve the step of whichever parameter lowers the `cost` of the whole grid most, while that gains `min_gain`.

    No setting is measured twice. The first parameter changes slowest, so that a detector can keep work that
    depends on it alone.
    """
    ranges = list(parameters.values())
    known: dict[tuple[float, ...], Point] = {}

    def grid(counts: Sequence[int]) -> list[tuple[float, ...]]:
        return list(itertools.product(*map(Range.grid, ranges, counts)))

    def run(settings: set[tuple[float, ...]]) -> None:
        for setting in sorted(settings - known.keys()):
            known[setting] = measure(dict(zip(parameters, setting, strict=True)))

    def cost_of(counts: Sequence[int]) -> float:
        return cost([known[setting] for setting in grid(counts)])

    counts, cut_short = [initial_values] * len(ranges), False
    if (first := math.prod(len(values.grid(initial_values)) for values in ranges)) > max_settings:
        raise InputError(
            f"The first grid over {', '.join(parameters)} has {first:,} settings, more than max_settings="
            f"{max_settings}. Raise that, or fix some parameters with .bind()."
        )
    run(set(grid(counts)))
    least = cost_of(counts)
    while least > 0:
        finer = enumerate(map(_finer, ranges, counts))
        branches = [[*counts[:axis], count, *counts[axis + 1 :]] for axis, count in finer if count]
        wanted = set().union(*map(grid, branches))
        cut_short = len(wanted | known.keys()) > max_settings
        if cut_short or not branches:
            break
        run(wanted)
        before, best = least, min(branches, key=cost_of)
        if cost_of(best) < least:
            counts, least = best, cost_of(best)
        if least == before or before - least < min_gain * before:
            break
    return Partition(
        sizes={name: len(values.grid(count)) for (name, values), count in zip(parameters.items(), counts, strict=True)},
        settings=[dict(zip(parameters, setting, strict=True)) for setting in grid(counts)],
        points=[known[setting] for setting in grid(counts)],
        cost=least,
        tried=len(known),
        cut_short=cut_short,
    )


def _finer(values: Range, count: int) -> int | None:
    """The next of 4, 7, 13… that brings a new value, or None where the range has no more."""
    have = len(values.grid(count))
    if values.integer and have <= values.high - values.low:
        while len(values.grid(2 * count - 1)) == have:
            count = 2 * count - 1
    return 2 * count - 1 if len(values.grid(2 * count - 1)) > have else None
