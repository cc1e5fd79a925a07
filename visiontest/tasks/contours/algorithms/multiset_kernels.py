"""The cheapest assignment between two sorted lists, in one pass over both.

Merge the lists, and let a height go up at each value of the longer and down at each of the shorter. It ends at the
number of spare values. The steps between two neighboring heights, a level, go up and down in turn, and a best
assignment pairs each only with the one before or after it on its level. Each of the levels from 1 to the number of
spare values leaves out one value, wherever that is cheapest. The outer levels have no choice.
"""

import numpy as np
from numba import uintp

from visiontest.core.arrays import Floats
from visiontest.core.kernels import kernel

Values = Floats

# Under a limit like this, a few values that have no close partner are enough to rule a pair out.
_TIGHT = 0.01
_PROBES = 6


# Rows are passed by number, and indices are unsigned: slices and negative indices would cost more than the work.
@kernel(fastmath={"reassoc", "nsz", "nnan"})
def _outer_cost(short: Values, s: int, long: Values, t: int) -> float:
    """How far the values lie outside their bands: the k-th can only go to one of the k-th to the (k + spare)-th."""
    spare = uintp(long.shape[1] - short.shape[1])
    total = 0.0
    for k in range(uintp(short.shape[1])):
        below, above = long[t, k] - short[s, k], short[s, k] - long[t, k + spare]
        total += (below if below > 0 else 0.0) + (above if above > 0 else 0.0)
    return total


@kernel()
def _add_inner_cost(cost: float, short: Values, s: int, long: Values, t: int, limit: float, levels: Values) -> float:
    """Go up from the small values, where logarithms lie furthest apart and cost most, and stop at `limit`.

    `levels[k]` holds a level's last value, and its least cost before and after leaving a value out.
    """
    spare = long.shape[1] - short.shape[1]
    j = height = highest = 0
    for i in range(short.shape[1] + 1):
        value = short[s, uintp(i)] if i < short.shape[1] else np.inf
        while j < long.shape[1] and long[t, uintp(j)] <= value:
            height += 1
            if 0 < height <= spare:
                level, partner = uintp(height), long[t, uintp(j)]
                if height > highest:
                    highest = height
                    levels[level, 1] = levels[level, 2] = 0.0
                else:
                    least = min(levels[level, 2] + (partner - levels[level, 0]), levels[level, 1])
                    cost += least - levels[level, 2]
                    levels[level, 2] = least
                levels[level, 0] = partner
            j += 1
        if cost >= limit:
            break
        if 0 < height <= spare:
            level = uintp(height)
            levels[level, 1] += value - levels[level, 0]
            levels[level, 0] = value
        height -= 1
    return cost


@kernel()
def _probe(short: Values, s: int, long: Values, t: int, limit: float, place: int) -> tuple[float, int]:
    """A lower bound: the gaps from the largest few values to their nearest partners.

    The largest is looked for from `place`, and where it belongs is returned, as it is much the same in the next row.
    """
    last, cost = long.shape[1] - 1, 0.0
    j = place
    for i in range(short.shape[1] - 1, max(short.shape[1] - 1 - _PROBES, -1), -1):
        value = short[s, uintp(i)]
        while j < last and long[t, uintp(j)] < value:
            j += 1
        while j > 0 and long[t, uintp(j - 1)] >= value:
            j -= 1
        cost += min(abs(long[t, uintp(j)] - value), abs(value - long[t, uintp(max(j - 1, 0))]))
        place = j if i == short.shape[1] - 1 else place
        if cost >= limit:
            break
    return cost, place


@kernel()
def shape_cost(query: Values, reference: Values, bound: float) -> float:
    """The sum of each query row's cheapest reference row. Past `bound`, some larger number."""
    swapped = len(query) > len(reference)
    short, long = (reference, query) if swapped else (query, reference)
    levels = np.empty((len(long), 3))
    total = 0.0
    previous = place = int(np.intp(0))  # a literal 0 would have each helper compiled twice
    for i in range(len(query)):
        # The allowance keeps rounding from cutting off a sum that just meets the bound.
        best = (bound - total) + 1e-9 * (1.0 + abs(bound))
        found = False
        # Neighbors have similar lists, so a good match, and with it a tight limit, comes soonest near the last one.
        j = previous
        for _ in range(len(reference)):
            s, t = (j, i) if swapped else (i, j)
            cost = 0.0
            if best < _TIGHT:
                cost, place = _probe(short, s, long, t, best, place)
            if cost < best:
                cost = _outer_cost(short, s, long, t)
            if cost < best:
                cost = _add_inner_cost(cost, short, s, long, t, best, levels)
            if cost < best:
                best, previous, found = cost, j, True
                if cost == 0:
                    break
            j = j + 1 if j + 1 < len(reference) else 0
        if not found:
            return np.inf
        total += best
    return total
