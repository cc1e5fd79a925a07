"""Comaniciu and Meer's mean shift, with pixels on edges weighing less.

Each pixel climbs to a mode of the density in position and Luv color. Neighbors with the same mode are joined,
and regions that are too small go to the neighbor nearest in color.
"""

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import as_rgb, neighbor_pairs, reference
from visiontest.tasks.superpixels.count_range import CountRange

# As a share of the color radius. A larger one lets regions leak along smooth ramps.
_SAME_MODE = 0.05


def mean_shift(
    *,
    min_size: float | None = None,
    color_radius: float | None = None,
    edge_weight: float | None = None,
    spatial_radius: int = 5,
) -> Algorithm:
    """Superpixels by Comaniciu and Meer's mean shift, with pixels on edges weighing less.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    min_size : float, optional
        The fewest pixels of a segment. It sets the count; 1 to 20,000, by default 100.
    color_radius : float, optional
        The kernel's radius in color, in Luv units; 3 to 15, by default 6.5.
    edge_weight : float, optional
        The share of its vote that a pixel loses on the strongest edges; 0 to 1, by default 0.9.
    spatial_radius : int
        The kernel's radius in the image, in pixels. It is never tuned.

    Returns
    -------
    Algorithm
        `algorithm(image)` gives a label map. It ignores `n_segments`: the superpixel protocols reach a count by
        searching `min_size`, which is a `vt.CountRange` unless it is fixed.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.mean_shift(min_size=20)(image)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {
        "min_size": CountRange(1, 20_000, log=True),
        "color_radius": Range(3, 15, log=True),
        "edge_weight": Range(0, 1),
    }
    given = {"min_size": min_size, "color_radius": color_radius, "edge_weight": edge_weight}
    return reference(
        "mean_shift", _mean_shift, ranges, ["color_radius", "spatial_radius"], spatial_radius=spatial_radius, **given
    )


def _mean_shift(
    image: Array,
    n_segments: int | None = None,
    *,
    min_size: float = 100,
    color_radius: float = 6.5,
    edge_weight: float = 0.9,
    spatial_radius: int,
) -> Array:
    from scipy.ndimage import gaussian_gradient_magnitude
    from skimage.color import rgb2luv

    from visiontest.tasks.superpixels.algorithms.mean_shift_kernels import climb

    colors = np.ascontiguousarray(rgb2luv(as_rgb(image)) / color_radius)
    slope = sum(gaussian_gradient_magnitude(colors[..., channel], 1) ** 2 for channel in range(3))
    # A slope of half the color radius a pixel is half an edge.
    votes = 1 - edge_weight * slope / (slope + 0.25)
    modes = climb(colors, votes, int(spatial_radius)).reshape(-1, 3)
    first, second, _ = neighbor_pairs(image.shape, diagonal=False)
    alike = np.sum((modes[first] - modes[second]) ** 2, axis=1) < _SAME_MODE**2
    labels = _components(first[alike], second[alike], len(modes))
    return _absorb_small(labels, modes, first[~alike], second[~alike], min_size).reshape(image.shape[:2])


def _components(first: Array, second: Array, count: int) -> Array:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def _absorb_small(labels: Array, modes: Array, first: Array, second: Array, min_size: float) -> Array:
    """The limit doubles up to `min_size`, so that specks gather into regions before those are judged."""
    sizes = np.bincount(labels).astype(float)
    sums = np.stack([np.bincount(labels, channel) for channel in modes.T], axis=1)
    first, second = labels[np.concatenate([first, second])], labels[np.concatenate([second, first])]
    limit = min(2, min_size)
    while len(sizes) > 1 and sizes.min() < min_size:
        first, second = first[first != second], second[first != second]
        small, neighbor = first[sizes[first] < limit], second[sizes[first] < limit]
        means = sums / sizes[:, None]
        gap = np.sum((means[small] - means[neighbor]) ** 2, axis=1)
        least = np.full(len(sizes), np.inf)
        np.minimum.at(least, small, gap)
        merged = _components(small[gap == least[small]], neighbor[gap == least[small]], len(sizes))
        labels, first, second = merged[labels], merged[first], merged[second]
        sizes, sums = np.bincount(merged, sizes), np.stack([np.bincount(merged, part) for part in sums.T], axis=1)
        limit = min(2 * limit, min_size)
    return labels
