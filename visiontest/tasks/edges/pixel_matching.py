"""Matching detected pixels to true ones, one to one: as many pairs as possible, then the least total distance.

A largest matching splits the graph in two (Dulmage and Mendelsohn): where detections are in surplus, every true
pixel is matched, and elsewhere every detection is. Shortest augmenting paths from the side that is fully matched
then never search in vain, which is what makes general solvers slow here.
"""

import math

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Mask
from visiontest.core.kernels import kernel

Indices = NDArray[np.int32]
# Numba checks every signed index for wrapping round, which costs a third of the time here.
Unsigned = NDArray[np.uint32]
Whole = NDArray[np.int64]

# Distances are whole numbers of this fraction of a pixel, so that sums are exact and the same on every machine.
_UNITS = 2**30
_FAR = 2**62
_ONE, _TWO = np.uint32(1), np.uint32(2)
# Sources take their turns coarse to fine. In order along a curve, each new pixel would push all the pairs before it.
_TURNS = (0, 4, 2, 6, 1, 5, 3, 7)


class PixelMatcher:
    """The pairs within `max_distance` pixels between a truth map and the flat indices `candidates`.

    They are found once, for any number of subsets of the candidates.
    """

    def __init__(self, truth: Mask, candidates: Array, max_distance: float) -> None:
        height, width = truth.shape
        reach = min(math.floor(max_distance + 1e-9), max(height, width))
        steps = np.arange(reach + 1)
        distances = np.sqrt(steps[:, None] ** 2 + steps**2)
        half_widths = (distances <= max_distance + 1e-9).sum(axis=1) - 1
        self.true_pixels = np.flatnonzero(truth)
        before = np.repeat(
            np.arange(len(self.true_pixels) + 1, dtype=np.int32),
            np.diff(self.true_pixels, prepend=-1, append=truth.size),
        )
        units = np.rint(distances * _UNITS).astype(np.int64)
        self._start, self._target, self._cost = _pairs(
            candidates.astype(np.int64), self.true_pixels % width, before, height, width, half_widths, units
        )
        self._all = np.arange(len(candidates), dtype=np.uint32)
        # Neighboring thresholds share most of their pixels, so each search starts from the last one's pairs.
        self._owner = np.full(len(self.true_pixels), -1, np.int32)

    def count(self) -> int:
        """How many pairs all the candidates make; quicker than `match`."""
        _largest_matching(self._all, self._start, self._target, self._owner)
        return int(np.count_nonzero(self._owner >= 0))

    def match(self, chosen: Array | None = None) -> Indices:
        """For each true pixel, the position among the candidates of its partner, or -1.

        `chosen` holds the positions of the candidates that take part; by default all do.
        """
        certain, rivals, scarce, won = self._contest(self._all if chosen is None else chosen)
        partner = _assign(certain, self._start, self._target, self._cost, scarce)
        partner[won[won >= 0]] = rivals[won >= 0]
        return partner

    def matched(self, chosen: Array) -> Unsigned:
        """The positions of the candidates that `match` uses. It saves pairing those that every matching uses."""
        certain, rivals, _, won = self._contest(chosen)
        return np.concatenate([certain, rivals.compress(won >= 0)])

    def _contest(self, chosen: Array) -> tuple[Unsigned, Unsigned, Mask, Indices]:
        """The candidates sure of a partner; the rivals; the true pixels that these want; each rival's, or -1."""
        chosen = chosen.astype(np.uint32, copy=False)
        scarce = _largest_matching(chosen, self._start, self._target, self._owner)
        certain, rivals = _sides(chosen, self._start, self._owner, scarce)
        turned = _transposed(rivals, self._start, self._target, self._cost, len(scarce))
        won = _assign(scarce.nonzero()[0].astype(np.uint32), *turned, np.zeros(len(rivals), bool))
        return certain, rivals, scarce, won


@kernel()
def _pairs(
    pixels: Whole, true_x: Whole, before: Indices, height: int, width: int, half_widths: Whole, units: Whole
) -> tuple[Unsigned, Unsigned, Whole]:
    """Adjacency lists. `before[i]` counts the true pixels ahead of pixel `i`, so each row of a disc is one run."""
    reach = len(half_widths) - 1
    start = np.empty(len(pixels) + 1, np.uint32)
    target, cost = np.empty(0, np.uint32), np.empty(0, np.int64)
    for filling in range(2):
        total = 0
        for index in range(len(pixels)):
            if filling and start[index] == start[index + 1]:
                continue
            start[index] = total
            y, x = pixels[index] // width, pixels[index] % width
            for row in range(max(y - reach, 0), min(y + reach + 1, height)):
                half = half_widths[abs(row - y)]
                first, end = before[row * width + max(x - half, 0)], before[row * width + min(x + half + 1, width)]
                if filling:
                    for other in range(first, end):
                        target[total + other - first] = other
                        cost[total + other - first] = units[abs(row - y), abs(true_x[other] - x)]
                total += end - first
        if not filling:
            start[len(pixels)] = total
            target, cost = np.empty(total, np.uint32), np.empty(total, np.int64)
    return start, target, cost


@kernel()
def _largest_matching(sources: Unsigned, start: Unsigned, target: Unsigned, owner: Indices) -> Mask:
    """Grow the pairs in `owner`, each target's source, to a largest matching of these sources.

    Returns the targets for which sources are in surplus, which are the same for every largest matching.
    """
    size = len(owner)
    seen_by, came_from = np.empty(size, np.int32), np.empty(size, np.int32)
    queue, scarce = np.empty(size, np.uint32), np.empty(size, np.bool_)
    is_single = np.zeros(len(start), np.bool_)
    for source in sources:
        is_single[source] = start[source] < start[source + _ONE]
    for at in range(size):
        earlier = owner[at]  # -1 lands on the spare entry
        owner[at], seen_by[at], scarce[at] = earlier if is_single[earlier] else -1, -1, False
        is_single[earlier] = False
    for source in sources:
        if not is_single[source]:
            continue
        current, through, free, head, tail = source, -1, -1, 0, 0
        while True:
            for pair in range(start[current], start[current + _ONE]):
                at = target[pair]
                if scarce[at] or seen_by[at] == source:
                    continue
                seen_by[at], came_from[at] = source, through
                if owner[at] < 0:
                    free = at
                    break
                queue[tail] = at
                tail += 1
            if free >= 0 or head == tail:
                break
            through = queue[head]
            current = np.uint32(owner[queue[head]])
            head += 1
        if free < 0:
            # No later path can leave what a failed search has reached.
            for index in range(tail):
                scarce[queue[index]] = True
        while free >= 0:
            previous = came_from[free]
            owner[free] = source if previous < 0 else owner[previous]
            free = previous
    return scarce


@kernel()
def _sides(sources: Unsigned, start: Unsigned, owner: Indices, scarce: Mask) -> tuple[Unsigned, Unsigned]:
    """The sources that every largest matching uses, and those that compete for the scarce targets."""
    is_certain = np.zeros(len(start), np.bool_)
    for at in range(len(owner)):
        is_certain[owner[at]] = owner[at] >= 0 and not scarce[at]  # -1 lands on the spare entry
    certain, rivals = np.empty(len(sources), np.uint32), np.empty(len(sources), np.uint32)
    first, second = 0, 0
    for source in sources:
        certain[first] = rivals[second] = source
        first += is_certain[source]
        second += (start[source] < start[source + _ONE]) & ~is_certain[source]
    return certain[:first], rivals[:second]


@kernel()
def _transposed(
    sources: Unsigned, start: Unsigned, target: Unsigned, cost: Whole, size: int
) -> tuple[Unsigned, Unsigned, Whole]:
    """The lists of these sources turned round, pointing at positions in `sources`."""
    new_start = np.empty(size + 2, np.uint32)
    for at in range(size + 2):
        new_start[at] = 0
    for source in sources:
        for pair in range(start[source], start[source + _ONE]):
            new_start[target[pair] + _TWO] += 1
    for at in range(size):
        new_start[at + 2] += new_start[at + 1]
    new_target, new_cost = np.empty(new_start[size + 1], np.uint32), np.empty(new_start[size + 1], np.int64)
    for index in range(len(sources)):
        for pair in range(start[sources[index]], start[sources[index] + _ONE]):
            slot = new_start[target[pair] + _ONE]
            new_target[slot], new_cost[slot] = index, cost[pair]
            new_start[target[pair] + _ONE] += 1
    return new_start, new_target, new_cost


@kernel()
def _assign(sources: Unsigned, start: Unsigned, target: Unsigned, cost: Whole, barred: Mask) -> Indices:
    """Each target's source in the cheapest matching that covers all `sources`, which must exist."""
    size = len(barred)
    owner, came_from = np.empty(size, np.int32), np.empty(size, np.int32)
    frontier, settled = np.empty(size, np.uint32), np.empty(size, np.uint32)
    price, reach = np.empty(size, np.int64), np.empty(size, np.int64)
    # `paid` is the cost of a target's own pair, and `offer` that of the pair through which a search came to it.
    paid, offer = np.empty(size, np.int64), np.empty(size, np.int64)
    for at in range(size):
        owner[at], price[at], reach[at] = -1, 0, -1 if barred[at] else _FAR
    order, placed = np.empty(len(sources), np.uint32), 0
    for first in _TURNS:
        for index in range(first, len(sources), len(_TURNS)):
            order[placed] = sources[index]
            placed += 1
    for source in order:
        current, through, base, waiting, done = source, -1, 0, 0, 0
        while True:
            for pair in range(start[current], start[current + _ONE]):
                at = target[pair]
                length = base + cost[pair] + price[at]
                if length < reach[at]:
                    if reach[at] == _FAR:
                        frontier[waiting] = at
                        waiting += 1
                    reach[at], came_from[at], offer[at] = length, through, cost[pair]
            # Along curves the frontier is short, and a scan beats a heap. Of equals, a free target ends the search.
            nearest, least = 0, _FAR
            for index in range(waiting):
                key = 2 * reach[frontier[index]] + (owner[frontier[index]] >= 0)
                if key < least:
                    nearest, least = index, key
            through = frontier[nearest]
            if owner[through] < 0:
                break
            waiting -= 1
            frontier[nearest] = frontier[waiting]
            settled[done] = through
            done += 1
            current, base = np.uint32(owner[through]), reach[through] - paid[through] - price[through]
        for index in range(done):
            price[settled[index]] += reach[through] - reach[settled[index]]
            reach[settled[index]] = _FAR
        for index in range(waiting):
            reach[frontier[index]] = _FAR
        while through >= 0:
            previous = came_from[through]
            owner[through], paid[through] = source if previous < 0 else owner[previous], offer[through]
            through = previous
    return owner
