"""SUSAN's last step, which turns its maxima into lines by rules on the number of a pixel's neighbors."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.neighbors import COUNT, SIMPLE, neighbors_of, ring

_LONGEST_GROWTH = 3
# An end prefers to go straight on. These weigh a neighbor's response by its eighths of a turn from where the line came.
_GROWTH_WEIGHTS = (0, 0, 2, 3, 4, 3, 2, 0)
# A pixel moves into line if the response there is over this share of its own.
_STRAIGHTEN_ABOVE = 0.7
_MARGIN = 2
_UNCHANGED = -1


def tidy(maxima: Mask, response: NDArray[np.int32]) -> Mask:
    """Drop lone pixels, lengthen ends, straighten kinks, and thin corners and clumps. The outermost pixels go."""
    edges, strength = np.pad(maxima[1:-1, 1:-1], _MARGIN + 1), np.pad(response[1:-1, 1:-1], _MARGIN + 1)
    _apply_rules(edges.ravel(), strength.ravel(), ring(edges.shape[1]), COUNT, SIMPLE)
    return edges[_MARGIN:, _MARGIN:][: maxima.shape[0], : maxima.shape[1]].copy()


@kernel(nogil=True)
def _apply_rules(
    edges: Mask, strength: NDArray[np.int32], steps: NDArray[np.int64], count: NDArray[np.int64], simple: Mask
) -> None:
    """In reading order. A change that bears on pixels already passed takes the reading back to them."""
    grown = np.zeros(len(edges), dtype=np.uint8)
    pixel = 0
    while pixel < len(edges):
        resume = pixel + 1
        if edges[pixel]:
            neighbors = neighbors_of(pixel, edges, steps)
            if count[neighbors] == 0:
                edges[pixel] = False
            elif count[neighbors] == 1:
                added = _grow(pixel, neighbors, strength, steps) if grown[pixel] < _LONGEST_GROWTH else _UNCHANGED
                # No pixel is grown twice, so the reading cannot go round in a circle.
                if added != _UNCHANGED and not grown[added]:
                    edges[added], grown[added] = True, grown[pixel] + 1
                    if added < pixel:
                        resume = added + steps[3]
            elif count[neighbors] == 2:
                moved = _straighten(pixel, neighbors, edges, strength, steps)
                if moved != _UNCHANGED:
                    edges[pixel], edges[moved] = False, True
                elif _is_stair(pixel, neighbors, edges, steps):
                    edges[pixel], resume = False, pixel + steps[3]
            elif simple[neighbors] and count[neighbors & 0b01010101] > 1:
                edges[pixel], resume = False, pixel + steps[3]
        pixel = resume


@kernel(nogil=True)
def _grow(end: int, neighbors: int, strength: NDArray[np.int32], steps: NDArray[np.int64]) -> int:
    """The pixel that continues a line's end, if any responds."""
    came = 0
    while neighbors >> came != 1:
        came += 1
    best, most = _UNCHANGED, 0
    for side in (3, 2, 1, 4, 0, 5, 6, 7):  # reading order, which settles ties
        weighted = _GROWTH_WEIGHTS[(side - came) % 8] * strength[end + steps[side]]
        if weighted > most:
            best, most = end + steps[side], weighted
    return best


@kernel(nogil=True)
def _straighten(pixel: int, neighbors: int, edges: Mask, strength: NDArray[np.int32], steps: NDArray[np.int64]) -> int:
    """Where a pixel sticks out of a line by one: the gap between its two neighbors, if no other edge touches that."""
    for side in range(0, 8, 2):
        if neighbors == 1 << (side + 1) | 1 << (side - 1) % 8:
            gap = pixel + steps[side]
            crowded = edges[gap + steps[side - 1]] or edges[gap + steps[side]] or edges[gap + steps[side + 1]]
            if not crowded and strength[gap] > _STRAIGHTEN_ABOVE * strength[pixel]:
                return gap
    return _UNCHANGED


@kernel(nogil=True)
def _is_stair(pixel: int, neighbors: int, edges: Mask, steps: NDArray[np.int64]) -> bool:
    """Is this a right angle, one of whose arms turns again at once? A true corner has two straight arms."""
    for side in range(0, 8, 2):
        other = (side + 2) % 8
        if neighbors == 1 << side | 1 << other:
            for arm in (side, other):
                if edges[pixel + steps[arm] + steps[arm - 1]] or edges[pixel + steps[arm] + steps[arm + 1]]:
                    return True
    return False
