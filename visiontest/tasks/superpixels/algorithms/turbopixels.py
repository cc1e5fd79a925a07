"""Levinshtein, Stere, Kutulakos, Fleet, Dickinson and Siddiqi's TurboPixels.

Small circles grow from a grid of seeds, as the zero level of one function. They slow down at edges, are pulled back
once past one, stay smooth, and stop short of each other. The constants are those of the authors' program.
"""

import math

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array, Floats
from visiontest.formats.images import LUMA
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, reference
from visiontest.tasks.superpixels.algorithms.grid import grid_markers

_MOST_STEPS = 500
_STEPS_A_ROUND = 4
# Curvature would close the seeds' tiny circles.
_FREE_STEPS = 20
# The share of the image that a step must gain, once half is covered.
_STALLED = 1e-4


def turbopixels(*, locality: float | None = None, smoothness: float | None = None) -> Algorithm:
    """Levinshtein et al.'s TurboPixels: compact superpixels that grow from seeds by a geometric flow, on gray levels.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    locality : float, optional
        An edge is weighed against the texture within about twice the seeds' spacing over this, so more lets fainter
        edges stop the flow; 1 to 15, by default 2.5.
    smoothness : float, optional
        The weight of an outline's curvature in its speed; 0 to 0.9, by default 0.3.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.

    Examples
    --------
    Two seeds, whose regions meet at the step and not halfway between them:

    >>> image = np.tile(np.uint8([0] * 24 + [200] * 36), (30, 1))
    >>> labels = vt.algorithms.turbopixels()(image, 2)
    >>> labels[15, [0, 22, 25, 59]].tolist()
    [1, 1, 2, 2]
    """
    ranges = {"locality": Range(1, 15, log=True), "smoothness": Range(0, 0.9)}
    return reference("turbopixels", _turbopixels, ranges, ["locality"], locality=locality, smoothness=smoothness)


def _turbopixels(
    image: Array, n_segments: int = DEFAULT_COUNT, *, locality: float = 2.5, smoothness: float = 0.3
) -> Array:
    from scipy.ndimage import distance_transform_edt
    from skimage.segmentation import watershed

    gray = _curvature_flow(as_rgb(image) @ np.array(LUMA) * 255)
    slope, spacing = np.hypot(*_gradient(gray)), math.sqrt(gray.size / n_segments)
    affinity = _affinity(slope, max(math.floor(spacing / locality), 1))
    grown = _grown(_seeds(affinity, n_segments, spacing), affinity, float(smoothness))
    # What is left goes to its neighbors: flat and near pixels first, so that boundaries end up on edges.
    flatness, distance = np.exp(-slope / 5), distance_transform_edt(grown == 0)
    share = flatness**0.25
    return watershed((1 - share) * (1 - flatness) + share * distance / max(distance.max(), 1), grown)


def _gradient(values: Floats) -> tuple[Floats, Floats]:
    padded = np.pad(values, 1, mode="edge")
    return (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2, (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2


def _curvature_flow(gray: Floats) -> Floats:
    """Smooths along edges and not across them."""
    from visiontest.tasks.superpixels.algorithms.turbopixels_kernels import curvature_step

    for _ in range(10):
        gray = curvature_step(np.pad(gray, 1, mode="edge"), 0.1)
    return gray


def _affinity(slope: Floats, sigma: float) -> Floats:
    """1 where the image is flat, and near 0 on an edge that stands out from the texture around it."""
    from scipy.ndimage import gaussian_filter

    # The authors' blur works at half the size, and keeps the height of a lone straight edge.
    texture = math.sqrt(2 * math.pi) * sigma * gaussian_filter(slope[::2, ::2], sigma, mode="constant", truncate=3)
    return np.exp(-12.7 * slope / (10 + np.kron(texture, np.ones((2, 2)))[: slope.shape[0], : slope.shape[1]]))


def _seeds(affinity: Floats, n_segments: int, spacing: float) -> Array:
    """Each marker of the grid moves to the flattest pixel within a quarter of the spacing."""
    markers, reach = grid_markers(affinity.shape, n_segments), max(math.ceil(spacing / 4) - 1, 0)
    seeds = np.zeros_like(markers)
    for y, x in np.argwhere(markers):
        top, left = max(y - reach, 0), max(x - reach, 0)
        window = affinity[top : y + reach + 1, left : x + reach + 1]
        best = np.argwhere(window == window.max()) + np.array([top, left])
        seeds[tuple(best[np.abs(best - (y, x)).sum(axis=1).argmin()])] = markers[y, x]
    return seeds


def _grown(seeds: Array, affinity: Floats, smoothness: float) -> Array:
    """The labels where the flow stalls; 0 where no region has arrived."""
    from scipy.ndimage import distance_transform_edt

    from visiontest.tasks.superpixels.algorithms.turbopixels_kernels import advance, measure_front

    distance, nearest = distance_transform_edt(seeds == 0, return_indices=True)
    level, owners = np.pad(distance - 1.01, 1, mode="edge"), np.pad(seeds[tuple(nearest)], 1, mode="edge")
    fields, covered = np.dstack([affinity, *_gradient(affinity)]), 0.0
    for step in range(0, _MOST_STEPS, _STEPS_A_ROUND):
        band, at_front = measure_front(level, owners, fields)
        advance(level, band, at_front, smoothness, step >= _FREE_STEPS, _STEPS_A_ROUND)
        before, covered = covered, np.count_nonzero(level < 0) / level.size
        if covered > 0.5 and covered - before < _STALLED * _STEPS_A_ROUND:
            break
    return np.where(seeds, seeds, np.where(level < 0, owners, 0)[1:-1, 1:-1])
