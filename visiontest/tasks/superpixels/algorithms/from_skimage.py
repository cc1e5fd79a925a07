"""Superpixels through scikit-image."""

from functools import partial

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, reference
from visiontest.tasks.superpixels.algorithms.grid import grid_markers
from visiontest.tasks.superpixels.count_range import CountRange


def felzenszwalb(*, scale: float | None = None, sigma: float | None = None, min_size: int = 20) -> Algorithm:
    """Superpixels by Felzenszwalb and Huttenlocher's graph merging, through scikit-image.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    scale : float, optional
        Sets the count: more gives fewer and larger segments; 2 to 30,000, by default 100.
    sigma : float, optional
        The smoothing's standard deviation, in pixels; 0 to 2, by default 0.8.
    min_size : int
        The fewest pixels of a segment. It is never tuned.

    Returns
    -------
    Algorithm
        `algorithm(image)` gives a label map. It ignores `n_segments`: the superpixel protocols reach a count by
        searching `scale`, which is a `vt.CountRange` unless it is fixed.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.felzenszwalb(sigma=0)(image)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {"scale": CountRange(2, 30_000, log=True), "sigma": Range(0, 2)}
    return reference("felzenszwalb", _felzenszwalb, ranges, scale=scale, sigma=sigma, min_size=min_size)


def quickshift(*, kernel_size: float | None = None, ratio: float | None = None) -> Algorithm:
    """Superpixels by Vedaldi and Soatto's quick shift, through scikit-image.

    Its time grows with the square of the kernel, so few segments are slow.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    kernel_size : float, optional
        The width of the density's kernel, in pixels. It sets the count: more gives fewer; 1 to 12, by default 3.
    ratio : float, optional
        How much color weighs against place; 0.1 to 1, by default 0.5.

    Returns
    -------
    Algorithm
        `algorithm(image)` gives a label map. It ignores `n_segments`: the superpixel protocols reach a count by
        searching `kernel_size`, which is a `vt.CountRange` unless it is fixed.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.quickshift(ratio=1)(image)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {"kernel_size": CountRange(1, 12, log=True), "ratio": Range(0.1, 1)}
    return reference("quickshift", _quickshift, ranges, kernel_size=kernel_size, ratio=ratio)


def slic(*, compactness: float | None = None) -> Algorithm:
    """SLIC superpixels: Achanta et al.'s local k-means in Lab, through scikit-image.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    compactness : float, optional
        More gives squarer superpixels; 5 to 80, by default 10.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.slic(compactness=30)(image, 4)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    return reference("slic", _slic, {"compactness": Range(5, 80, log=True)}, ["compactness"], compactness=compactness)


def slic_zero() -> Algorithm:
    """SLIC that sets each superpixel's compactness itself, through scikit-image. It has nothing to tune.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.slic_zero()(image, 4)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    return reference("slic_zero", partial(_slic, slic_zero=True), {}, ["compactness"])


def watershed(*, sigma: float | None = None) -> Algorithm:
    """Superpixels by flooding the Lab gradient from a grid of markers, through scikit-image.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    sigma : float, optional
        The gradient's scale, in pixels; 0.5 to 3, by default 1.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.

    Examples
    --------
    Two markers, whose regions meet at the step and not halfway between them:

    >>> image = np.tile(np.uint8([0] * 7 + [200] * 13), (10, 1))
    >>> labels = vt.algorithms.watershed()(image, 2)
    >>> labels[5, [0, 5, 8, 19]].tolist()
    [1, 1, 2, 2]
    """
    return reference("watershed", _watershed, {"sigma": Range(0.5, 3)}, sigma=sigma)


def _felzenszwalb(
    image: Array, n_segments: int | None = None, *, scale: float = 100, sigma: float = 0.8, min_size: int
) -> Array:
    from skimage import segmentation

    return segmentation.felzenszwalb(as_rgb(image), scale=scale, sigma=sigma, min_size=min_size)


def _quickshift(image: Array, n_segments: int | None = None, *, kernel_size: float = 3, ratio: float = 0.5) -> Array:
    from skimage import segmentation

    # Links may span the whole window; shorter ones leave thousands of specks in texture.
    reach = 6 + 4 * kernel_size
    return segmentation.quickshift(as_rgb(image), ratio=ratio, kernel_size=kernel_size, max_dist=reach, rng=0)


def _slic(image: Array, n_segments: int = DEFAULT_COUNT, *, compactness: float = 10, slic_zero: bool = False) -> Array:
    from skimage import segmentation

    return segmentation.slic(as_rgb(image), n_segments, compactness=compactness, slic_zero=slic_zero)


def _watershed(image: Array, n_segments: int = DEFAULT_COUNT, *, sigma: float = 1) -> Array:
    from scipy.ndimage import gaussian_gradient_magnitude
    from skimage import color, segmentation

    channels = np.moveaxis(color.rgb2lab(as_rgb(image)), 2, 0)
    gradient = sum(gaussian_gradient_magnitude(channel, sigma) ** 2 for channel in channels)
    return segmentation.watershed(gradient, grid_markers(image.shape, n_segments))
