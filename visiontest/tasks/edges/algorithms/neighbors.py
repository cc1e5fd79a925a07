"""The eight neighbors of a pixel as the bits of a byte, counterclockwise from the right, and what they say about it."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Mask
from visiontest.core.kernels import kernel

_ON = (np.arange(256)[:, None] >> np.arange(8)) & 1
_OFF = 1 - _ON

COUNT: NDArray[np.int64] = _ON.sum(axis=1)
# Yokoi's connectivity number is 1: removing the pixel neither splits a part nor opens a hole.
SIMPLE: Mask = (_OFF - _OFF * np.roll(_OFF, -1, axis=1) * np.roll(_OFF, -2, axis=1))[:, ::2].sum(axis=1) == 1


def ring(width: int) -> NDArray[np.int64]:
    """The steps to the neighbors in a flattened image. The even ones share a side with the pixel."""
    return np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1], dtype=np.int64)


@kernel(nogil=True, inline="always")
def neighbors_of(pixel: int, edges: Mask, steps: NDArray[np.int64]) -> int:
    neighbors = 0
    for side in range(8):
        neighbors |= int(edges[pixel + steps[side]]) << side
    return neighbors
