"""The regular grid: a baseline, and the markers of the watersheds."""

import math

import numpy as np

from visiontest.core.algorithm import Algorithm
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, reference


def box() -> Algorithm:
    """Superpixels as a grid of nearly square cells that ignores the image: the score to beat.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.

    Examples
    --------
    >>> vt.algorithms.box()(np.zeros((4, 6)), 6).tolist()
    [[0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2], [3, 3, 4, 4, 5, 5], [3, 3, 4, 4, 5, 5]]
    """
    return reference("box", _box, {})


def _box(image: Array, n_segments: int = DEFAULT_COUNT) -> Array:
    height, width = image.shape[:2]
    rows, columns = _grid_size(height, width, n_segments)
    return (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width


def grid_markers(shape: tuple[int, ...], n_segments: int) -> Array:
    """Zeros, with a number from 1 up at the center of each cell."""
    rows, columns = _grid_size(shape[0], shape[1], n_segments)
    ys, xs = (
        (2 * np.arange(cells) + 1) * side // (2 * cells) for cells, side in ((rows, shape[0]), (columns, shape[1]))
    )
    markers = np.zeros(shape[:2], np.int32)
    markers[np.ix_(ys, xs)] = np.arange(1, rows * columns + 1).reshape(rows, columns)
    return markers


def _grid_size(height: int, width: int, n_segments: int) -> tuple[int, int]:
    rows = min(max(round(math.sqrt(n_segments * height / width)), 1), height, n_segments)
    return rows, min(max(round(n_segments / rows), 1), width)
