"""Finding the value of a parameter at which an algorithm makes a wanted number of segments."""

import math
from collections.abc import Callable
from itertools import pairwise

from visiontest.core.algorithm import Range

CLOSE_ENOUGH = 0.05
MOST_PROBES = 10


def value_for_count(count_at: Callable[[float], int], values: Range, wanted: int) -> float:
    """The probed value whose count is nearest to `wanted`, by ratio. The count may rise or fall with the value.

    It is a secant search on the count's logarithm, which is nearly straight for most algorithms. Its first two
    probes do not depend on `wanted`, so that searches on one image can share them.
    """
    misses: dict[float, float] = {}
    fraction: float | None = 0.5
    while fraction is not None and len(misses) < MOST_PROBES:
        misses[fraction] = math.log(count_at(values.at(fraction)) / wanted)
        if abs(misses[fraction]) <= math.log1p(CLOSE_ENOUGH):
            break
        tried = set(map(values.at, misses))
        fraction = next((guess for guess in _guesses(misses) if values.at(guess) not in tried), None)
    return values.at(min(misses, key=lambda probed: abs(misses[probed])))


def _guesses(misses: dict[float, float]) -> list[float]:
    """Where to look next, the most promising first."""
    if len(misses) == 1:
        return [0.25, 0.0, 1.0]
    probes = sorted(misses)
    for low, high in pairwise(probes):
        if misses[low] * misses[high] < 0:
            # Staying off the ends keeps a bent curve from stalling the search.
            share = min(max(misses[low] / (misses[low] - misses[high]), 0.15), 0.85)
            return [low + share * (high - low), (low + high) / 2]
    first, last = abs(misses[probes[0]]), abs(misses[probes[-1]])
    if first == last:
        return [0.0, 1.0]
    outer, inner, end = (probes[0], probes[1], 0.0) if first < last else (probes[-1], probes[-2], 1.0)
    gained = abs(misses[inner]) - abs(misses[outer])
    if gained <= 0:
        return [end]
    return [min(max(outer + (outer - inner) * abs(misses[outer]) / gained, 0.0), 1.0), end]
