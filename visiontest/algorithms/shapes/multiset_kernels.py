"""The cheapest assignment between two sorted lists, in one pass over both.

The method is that of Karp and Li, "Two special cases of the assignment problem". Merge the lists, and let the
height go up at each value of the longer and down at each of the shorter. It ends at the number of spare values.
The steps between two neighboring heights alternate up and down, and a best assignment pairs only steps of one such
level, each with its neighbor. A level that the path crosses for good leaves one value out; the others leave none.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Values = NDArray[np.float64]


@njit(cache=True, inline="always")
def _assignment_cost(short: Values, long: Values, limit: float, levels: Values) -> float:
    """The cost, or infinity once it is known to reach `limit`. It starts at the large values, which differ most.

    `levels[:, k]` holds, for one level, its last value, and its least cost before and after leaving a value out.
    """
    i, j = len(short) - 1, len(long) - 1
    spare = j - i
    height = highest = 0
    cost = 0.0  # the sum of each level's least cost so far
    while i >= 0 or j >= 0:
        if i < 0 or (j >= 0 and long[j] >= short[i]):
            value = long[j]
            j -= 1
            height += 1
            level = height + len(short)
            if height > highest:
                highest = height
                levels[1, level] = levels[2, level] = 0.0
            elif height <= 0:
                cost += levels[0, level] - value
            elif height <= spare:
                least = min(levels[2, level] + (levels[0, level] - value), levels[1, level])
                cost += least - levels[2, level]
                levels[2, level] = least
        else:
            value = short[i]
            i -= 1
            level = height + len(short)
            if height > spare:
                cost += levels[0, level] - value
            elif height > 0:
                levels[1, level] += levels[0, level] - value
            height -= 1
        if cost >= limit:
            return np.inf
        levels[0, level] = value
    return cost


@njit(cache=True, fastmath={"reassoc", "nsz"})
def _band_bound(short: Values, long: Values) -> float:
    """A lower bound: the k-th value can only go to one of `long[k : k + spare + 1]`."""
    highest = long[len(long) - len(short) :]
    total = 0.0
    for k in range(len(short)):
        total += max(long[k] - short[k], short[k] - highest[k], 0.0)
    return total


@njit(cache=True)
def shape_cost(query: Values, reference: Values, bound: float) -> float:
    """The sum of each query row's cheapest reference row, or infinity once it is known to pass `bound`."""
    levels = np.empty((3, len(query) + len(reference)))
    total = 0.0
    previous = 0
    for i in range(len(query)):
        # The allowance keeps rounding from cutting off a sum that just meets the bound.
        best = (bound - total) + 1e-9 * (1.0 + abs(bound))
        found = False
        # Neighbors have similar lists, so a good match, and with it a tight limit, comes soonest near the last one.
        j = previous
        for _ in range(len(reference)):
            short, long = query[i], reference[j]
            if len(short) > len(long):
                short, long = long, short
            if _band_bound(short, long) < best:
                cost = _assignment_cost(short, long, best, levels)
                if cost < best:
                    best, previous, found = cost, j, True
                    if cost == 0:
                        break
            j = j + 1 if j + 1 < len(reference) else 0
        if not found:
            return np.inf
        total += best
    return total
