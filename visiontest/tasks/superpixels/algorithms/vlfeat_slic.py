"""SLIC as Vedaldi and Fulkerson's VLFeat has it.

Unlike Achanta et al.'s, a pixel chooses among the centers of the four nearest tiles, k-means runs until it settles,
and only the smallest fragments are merged away, so a superpixel may be in several pieces.
"""

import math

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, reference


def vlfeat_slic(*, regularizer: float | None = None) -> Algorithm:
    """VLFeat's variant of SLIC superpixels, in Lab. It does not need VLFeat.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    regularizer : float, optional
        More gives squarer superpixels; 25 to 6,400, by default 100. It is the square of `slic`'s `compactness`.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels. The parts of one need
        not touch.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.vlfeat_slic()(image, 4)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {"regularizer": Range(25, 6400, log=True)}
    return reference("vlfeat_slic", _vlfeat_slic, ranges, regularizer=regularizer)


def _vlfeat_slic(image: Array, n_segments: int = DEFAULT_COUNT, *, regularizer: float = 100) -> Array:
    from skimage.color import rgb2lab

    side = _tile_side(image.shape[0], image.shape[1], n_segments)
    return clustered(rgb2lab(as_rgb(image)).astype(np.float32), side, regularizer, side * side // 36)


def _tile_side(height: int, width: int, wanted: int) -> int:
    """A tile that the border cuts off counts as a whole one."""
    exact = math.sqrt(height * width / wanted)
    sides = range(max(int(exact), 1), 2 * math.ceil(exact) + 1)
    return min(sides, key=lambda side: abs(math.log(math.ceil(height / side) * math.ceil(width / side) / wanted)))


def clustered(colors: Array, side: int, regularizer: float, least_size: int) -> Array:
    """What VLFeat's `vl_slic_segment` makes of three channels of float32."""
    from visiontest.tasks.superpixels.algorithms.vlfeat_slic_kernels import local_k_means

    weight = np.float32(regularizer) / np.float32(side * side)
    return _without_fragments(local_k_means(colors, _first_centers(colors, side), side, weight), least_size)


def _first_centers(colors: Array, side: int) -> Array:
    """Tile rows × tile columns × (x, y, color): the flattest of the 3×3 pixels at each tile's middle."""
    across, down = colors[1:-1, :-2] - colors[1:-1, 2:], colors[2:, 1:-1] - colors[:-2, 1:-1]
    edges = np.zeros(colors.shape[:2], np.float32)
    edges[1:-1, 1:-1] = (across**2 + down**2).sum(axis=2)
    ys, xs = (np.minimum(np.arange(0, length, side) + (side + 1) // 2, length - 1) for length in colors.shape[:2])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(edges, 1, constant_values=np.inf), (3, 3))
    best = windows[np.ix_(ys, xs)].reshape(len(ys), len(xs), 9).argmin(axis=2)
    y, x = ys[:, None] + best // 3 - 1, xs + best % 3 - 1
    return np.dstack([x, y, colors[y, x]]).astype(np.float32)


def _without_fragments(labels: Array, least_size: int) -> Array:
    """In reading order, each piece under `least_size` takes the label of an earlier piece beside its first pixel."""
    from skimage.measure import label

    pieces = label(labels + 1, connectivity=1) - 1
    _, firsts, sizes = np.unique(pieces, return_index=True, return_counts=True)
    owners, (height, width) = labels.ravel()[firsts], labels.shape
    for piece in np.flatnonzero(sizes < least_size).tolist():
        y, x = divmod(int(firsts[piece]), width)
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if 0 <= row < height and 0 <= column < width and pieces[row, column] < piece:
                owners[piece] = owners[pieces[row, column]]
                break
    return owners[pieces]
