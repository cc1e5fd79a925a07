"""Superpixels through scikit-image."""

from functools import partial

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, reference
from visiontest.tasks.superpixels.algorithms.grid import grid_markers
from visiontest.tasks.superpixels.count_range import CountRange


def felzenszwalb(*, scale: float | None = None, sigma: float | None = None, min_size: int = 20) -> Algorithm:
    """Felzenszwalb and Huttenlocher's graph merging. `scale` (100) sets the count; `sigma` (0.8) smooths."""
    ranges = {"scale": CountRange(2, 30_000, log=True), "sigma": Range(0, 2)}
    return reference("felzenszwalb", _felzenszwalb, ranges, scale=scale, sigma=sigma, min_size=min_size)


def quickshift(*, kernel_size: float | None = None, ratio: float | None = None) -> Algorithm:
    """Vedaldi and Soatto's quick shift. `kernel_size` (3) sets the count; `ratio` (0.5) weighs color against place.

    Its time grows with the square of the kernel, so few segments are slow.
    """
    ranges = {"kernel_size": CountRange(1, 12, log=True), "ratio": Range(0.1, 1)}
    return reference("quickshift", _quickshift, ranges, kernel_size=kernel_size, ratio=ratio)


def slic(*, compactness: float | None = None) -> Algorithm:
    """Achanta et al.'s local k-means in Lab. More `compactness` (10) gives squarer superpixels."""
    return reference("slic", _slic, {"compactness": Range(5, 80, log=True)}, compactness=compactness)


def slic_zero() -> Algorithm:
    """SLIC that sets each superpixel's compactness itself."""
    return reference("slic_zero", partial(_slic, slic_zero=True), {})


def watershed(*, sigma: float | None = None) -> Algorithm:
    """Flooding of the Lab gradient from a grid of markers. `sigma` (1) is the gradient's scale."""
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
