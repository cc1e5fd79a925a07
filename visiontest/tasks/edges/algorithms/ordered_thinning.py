"""Thinning that removes the weakest pixel first, so that what remains runs along the crest."""

import heapq
from functools import cache

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel

_PIXEL_BITS = 32
_PIXEL_MASK = 2**_PIXEL_BITS - 1


def thin_weakest_first(region: Mask, strength: Floats) -> Mask:
    """Remove the weakest removable pixel until none is left. Parts, holes and the ends of lines stay.

    Strengths are compared in single precision, and ties go in reading order. The outermost pixels are dropped.
    """
    edges = np.zeros(region.shape, dtype=bool)
    edges[1:-1, 1:-1] = region[1:-1, 1:-1]
    pixels = np.flatnonzero(edges)
    # The bits of a float that is not negative sort as it does, so one integer holds both strength and place.
    bits = strength.astype(np.float32).view(np.int32).ravel()
    order = np.sort(bits[pixels].astype(np.int64) << _PIXEL_BITS | pixels)
    width = region.shape[1]
    ring = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1], dtype=np.int64)
    # A band two pixels wide that fades along its length would be eaten from its weak end, unless its tip is spared.
    for spare_tips in (True, False):
        _remove_in_order(edges.ravel().view(np.uint8), bits, order, ring, _removable(spare_tips))
        order = order[edges.ravel()[order & _PIXEL_MASK]]
    return edges


@cache
def _removable(spare_tips: bool) -> Mask:
    """For each ring of eight neighbors: is Yokoi's connectivity number 1, and the center no end of a line?

    An end has one neighbor. A tip has two that lie side by side.
    """
    on = (np.arange(256)[:, None] >> np.arange(8)) & 1
    off = 1 - on
    crossings = off - off * np.roll(off, -1, axis=1) * np.roll(off, -2, axis=1)
    tip = (on.sum(axis=1) == 2) & (on & np.roll(on, 1, axis=1)).any(axis=1)
    return (crossings[:, ::2].sum(axis=1) == 1) & (on.sum(axis=1) > 1) & ~(tip & spare_tips)


@kernel(nogil=True)
def _remove_in_order(
    state: NDArray[np.uint8],
    bits: NDArray[np.int32],
    order: NDArray[np.int64],
    ring: NDArray[np.int64],
    removable: Mask,
) -> None:
    """`state` is 1 for a pixel that waits its turn, and 3 for one that was kept and may be freed by a removal."""
    freed = [np.int64(0)]
    for key in order:
        freed.clear()
        freed.append(key)
        while len(freed):
            pixel = heapq.heappop(freed) & _PIXEL_MASK
            neighbors = 0
            for side in range(8):
                neighbors |= (state[pixel + ring[side]] & 1) << side
            if not removable[neighbors]:
                state[pixel] = 3
                continue
            state[pixel] = 0
            for side in range(8):
                other = pixel + ring[side]
                if state[other] == 3:
                    state[other] = 1
                    heapq.heappush(freed, np.int64(bits[other]) << _PIXEL_BITS | other)
    for key in order:
        state[key & _PIXEL_MASK] &= 1
