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
        self._near = np.diff(self._start) > 0

    def count(self) -> int:
        """How many pairs all the candidates make; quicker than `match`."""
        near = np.flatnonzero(self._near).astype(np.int32)
        owner, _ = _largest_matching(near, self._start, self._target, len(self.true_pixels))
        return int(np.count_nonzero(owner >= 0))

    def match(self, chosen: Array | None = None) -> Indices:
        """For each true pixel, the position among the candidates of its partner, or -1.

        `chosen` holds the positions of the candidates that take part; by default all do.
        """
        near = (np.flatnonzero(self._near) if chosen is None else chosen[self._near[chosen]]).astype(np.int32)
        size, graph = len(self.true_pixels), (self._start, self._target, self._cost)
        owner, scarce = _largest_matching(near, self._start, self._target, size)
        surplus = np.ones(len(self._near), bool)
        surplus[owner[(owner >= 0) & ~scarce]] = False
        in_surplus = surplus[near]
        partner = _assign(_scattered(near[~in_surplus]), *graph, scarce)
        rivals = near[in_surplus]
        sought = np.flatnonzero(scarce).astype(np.int32)
        found = _assign(_scattered(sought), *_transposed(rivals, *graph, size), np.zeros(len(rivals), bool))
        partner[found[found >= 0]] = rivals[found >= 0]
        return partner


def _scattered(sources: Indices) -> Indices:
    """Coarse to fine. In order along a curve, each new pixel would push all the pairs before it."""
    return np.concatenate([sources[first::8] for first in (0, 4, 2, 6, 1, 5, 3, 7)])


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
def _largest_matching(sources: Indices, start: Unsigned, target: Unsigned, size: int) -> tuple[Indices, Mask]:
    """Each target's source in some largest matching, and the targets for which sources are in surplus."""
    owner, seen_by = np.empty(size, np.int32), np.empty(size, np.int32)
    queue, came_from = np.empty(size, np.int32), np.empty(size, np.int32)
    scarce = np.empty(size, np.bool_)
    for at in range(size):
        owner[at], seen_by[at], scarce[at] = -1, -1, False
    for source in sources:
        current, through, free, head, tail = source, -1, -1, 0, 0
        while True:
            for pair in range(start[current], start[current + 1]):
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
            current = owner[through]
            head += 1
        if free < 0:
            # No later path can leave what a failed search has reached.
            for index in range(tail):
                scarce[queue[index]] = True
        while free >= 0:
            previous = came_from[free]
            owner[free] = source if previous < 0 else owner[previous]
            free = previous
    return owner, scarce


@kernel()
def _transposed(
    sources: Indices, start: Unsigned, target: Unsigned, cost: Whole, size: int
) -> tuple[Unsigned, Unsigned, Whole]:
    """The lists of these sources turned round, pointing at positions in `sources`."""
    new_start = np.empty(size + 2, np.uint32)
    for at in range(size + 2):
        new_start[at] = 0
    for source in sources:
        for pair in range(start[source], start[source + 1]):
            new_start[target[pair] + 2] += 1
    for at in range(size):
        new_start[at + 2] += new_start[at + 1]
    new_target, new_cost = np.empty(new_start[size + 1], np.uint32), np.empty(new_start[size + 1], np.int64)
    for index in range(len(sources)):
        for pair in range(start[sources[index]], start[sources[index] + 1]):
            slot = new_start[target[pair] + 1]
            new_target[slot], new_cost[slot] = index, cost[pair]
            new_start[target[pair] + 1] += 1
    return new_start, new_target, new_cost


@kernel()
def _assign(sources: Indices, start: Unsigned, target: Unsigned, cost: Whole, barred: Mask) -> Indices:
    """Each target's source in the cheapest matching that covers all `sources`, which must exist."""
    size = len(barred)
    owner, came_from = np.empty(size, np.int32), np.empty(size, np.int32)
    frontier, settled = np.empty(size, np.uint32), np.empty(size, np.uint32)
    price, reach = np.empty(size, np.int64), np.empty(size, np.int64)
    # `paid` is the cost of a target's own pair, and `offer` that of the pair through which a search came to it.
    paid, offer = np.empty(size, np.int64), np.empty(size, np.int64)
    for at in range(size):
        owner[at], price[at], reach[at] = -1, 0, -1 if barred[at] else _FAR
    for source in sources:
        current, through, base, waiting, done = source, -1, 0, 0, 0
        while True:
            for pair in range(start[current], start[current + 1]):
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
            current, base = owner[through], reach[through] - paid[through] - price[through]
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
