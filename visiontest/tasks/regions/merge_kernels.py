"""The order in which a contour map's regions merge as its threshold rises."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Indices
from visiontest.core.kernels import kernel


@kernel()
def record_merges(
    nodes: NDArray[np.int32], width: int, cells: Indices, levels: Indices, parents: Indices, merges: Indices
) -> None:
    """Remove the contour `cells` one by one, each at its level, and join what each touches.

    `nodes` is a flat map with a margin: each cell's finest region, from 1, and 0 on contours. The regions are the first
    `len(merges)` nodes of the forest `parents`, and each removed cell is a further one. Of two that meet, the lower
    number lives on. The other's row of `merges` gets that number and the level.
    """
    for index in range(len(cells)):
        cell, root = cells[index], len(merges) + index
        nodes[cell] = root
        for row in range(cell - width, cell + width + 1, width):
            for neighbor in range(row - 1, row + 2):
                other = int(nodes[neighbor])
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                if other and other != root:
                    root, child = min(root, other), max(root, other)
                    parents[child] = root
                    if child < len(merges):
                        merges[child, 0], merges[child, 1] = root, levels[index]
