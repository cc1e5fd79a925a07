"""Liu, Tuzel, Ramalingam and Chellappa's entropy rate superpixels.

Edges of the 8-neighbor graph are chosen greedily, to raise the entropy rate of a random walk on it plus a
term that favors clusters of one size, until the forest has as many trees as were asked for.
"""

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, neighbor_pairs, reference


def entropy_rate(*, balance: float | None = None, sigma: float | None = None) -> Algorithm:
    """Liu, Tuzel, Ramalingam and Chellappa's entropy rate superpixels.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    balance : float, optional
        More evens out the superpixels' sizes; 0.05 to 5, by default 0.5.
    sigma : float, optional
        The color difference, in 8-bit steps, at which pixels stop being alike; 2 to 20, by default 5.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with exactly that many connected superpixels.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.entropy_rate()(image, 4)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {"balance": Range(0.05, 5, log=True), "sigma": Range(2, 20, log=True)}
    return reference("entropy_rate", _entropy_rate, ranges, ["sigma"], balance=balance, sigma=sigma)


def _entropy_rate(image: Array, n_segments: int = DEFAULT_COUNT, *, balance: float = 0.5, sigma: float = 5) -> Array:
    from visiontest.tasks.superpixels.algorithms.entropy_rate_kernels import grow_forest

    colors = as_rgb(image).reshape(-1, 3) * 255
    first, second, distance = neighbor_pairs(image.shape, diagonal=True)
    difference = np.abs(colors[first] - colors[second]).mean(axis=1) * distance
    weights = np.maximum(np.exp(-(difference**2) / (2 * sigma**2)), 1e-100)
    weights /= 2 * weights.sum() or 1
    roots = grow_forest(first, second, weights, len(colors), int(n_segments), float(balance * n_segments))
    return np.unique(roots, return_inverse=True)[1].reshape(image.shape[:2])
