"""Losses from storing an image, and parts of it gone missing."""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import (
    Rng,
    are_many_bytes,
    as_bytes,
    from_bytes,
    from_unit,
    on_colors,
    through_curve,
    to_unit,
)


@built_in("quality", (60, 35, 20, 10, 5), neutral=100, bounds=(1, 100), integer=True)
@on_colors
def jpeg(colors: Array, quality: int, *, rng: Rng) -> Array:
    """Save as an 8-bit JPEG with 4:2:0 chroma, and read it back. Quality 100 stands for no compression.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : int
        The quality, from 1 to 100; lower is worse. 0 stands for no compression too.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    Faint detail is lost:

    >>> stripes = np.tile(np.uint8([126, 130]), (8, 4))
    >>> np.unique(vt.degradations.jpeg(stripes, 10)).tolist()
    [128]
    """
    import imagecodecs

    # Pillow gives the same bytes, with the same library, but spends as long again on copies.
    pixels = as_bytes(colors[..., 0] if colors.shape[2] == 1 else colors).copy()
    file = imagecodecs.jpeg8_encode(pixels, level=quality, subsampling="420")
    decoded = imagecodecs.jpeg8_decode(file).reshape(colors.shape)
    return from_bytes(decoded, colors.dtype)


@built_in("block side in pixels", (2, 3, 5, 8, 12), neutral=1, bounds=(1, math.inf), integer=True)
@on_colors
def pixelation(colors: Array, side: int, *, rng: Rng) -> Array:
    """Replace square blocks by their means.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : int
        A block's side in pixels. 1 changes nothing.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.pixelation(np.uint8([[0, 100, 200, 220]]), 2).tolist()
    [[50, 50, 210, 210]]
    """
    height, width = colors.shape[:2]
    down, across = min(side, height), min(side, width)
    if are_many_bytes(colors) and down * across < 2**24:
        from visiontest.degradations import byte_kernels

        lines = np.ascontiguousarray(colors).reshape(height, -1)
        blocks = np.empty_like(lines)
        byte_kernels.block_means(lines, colors.shape[2], down, across, blocks)
        return blocks.reshape(colors.shape)
    means = through_pillow(colors, lambda picture: picture.reduce((across, down)))
    return means.repeat(across, axis=1)[:, :width].repeat(down, axis=0)[:height]


@built_in("bits kept", (5, 4, 3, 2, 1), neutral=16, bounds=(1, 16), integer=True)
@on_colors
def bit_depth(colors: Array, bits: int, *, rng: Rng) -> Array:
    """Round each channel to 2^bits even levels from black to white. 16 bits stands for no rounding.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : int
        The bits that are kept, from 1 to 16. 0 stands for no rounding too.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.bit_depth(np.uint8([[30, 100, 160, 240]]), 2).tolist()
    [[0, 85, 170, 255]]
    """
    steps = 2**bits - 1
    return through_curve(colors, lambda values: np.rint(values * steps) / steps)


@built_in("reduction factor", (1.5, 2.5, 4, 6, 10), neutral=1, bounds=(1, math.inf))
@on_colors
def lower_resolution(colors: Array, factor: float, *, rng: Rng) -> Array:
    """Shrink with antialiasing and enlarge again, both bilinear, so that the size stays.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The factor that each side is divided by, from 1 up. 1 changes nothing.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.lower_resolution(np.uint8([[0, 200], [200, 0]]), 2).tolist()
    [[100, 100], [100, 100]]
    """

    def down_and_up(picture: Image.Image) -> Image.Image:
        small = max(round(picture.width / factor), 1), max(round(picture.height / factor), 1)
        return picture.resize(small, Image.Resampling.BILINEAR).resize(picture.size, Image.Resampling.BILINEAR)

    return through_pillow(colors, down_and_up)


@built_in("fraction of the area covered", (0.05, 0.1, 0.2, 0.35, 0.5), bounds=(0, 1))
@on_colors
def occluding_patches(colors: Array, fraction: float, *, rng: Rng) -> Array:
    """Cover seeded squares, an eighth of the image across, with flat grays. The truth stays whole.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The fraction of the area that is covered, from 0 to 1.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the places and the grays. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> covered = vt.degradations.occluding_patches(np.ones((40, 40)), 0.25)
    >>> float((covered < 1).mean())
    0.25
    """
    height, width = colors.shape[:2]
    side = max(round(math.sqrt(height * width) / 8), 1)
    tops, lefts = (range(-int(rng.integers(side)), size, side) for size in (height, width))
    corners = rng.permutation([(top, left) for top in tops for left in lefts])
    uncovered = round(fraction * height * width)
    for (top, left), gray in zip(corners, from_unit(rng.random(len(corners)), colors.dtype), strict=True):
        patch = colors[max(top, 0) : top + side, max(left, 0) : left + side]
        rows, rest = divmod(uncovered, patch.shape[1])
        patch[:rows] = patch[rows : rows + 1, :rest] = gray
        uncovered -= patch.shape[0] * patch.shape[1]
        if uncovered <= 0:
            break
    return colors


def _picture(colors: Array) -> Image.Image:
    return Image.fromarray(colors[..., 0] if colors.shape[2] == 1 else colors)


def through_pillow(colors: Array, change: Callable[[Image.Image], Image.Image]) -> Array:
    """Pillow holds color only as bytes, so deeper images go through it one channel at a time."""
    if colors.dtype == np.uint8:
        return np.atleast_3d(np.array(change(_picture(colors))))
    planes = np.moveaxis(to_unit(colors).astype(np.float32), 2, 0)
    return from_unit(np.dstack([np.asarray(change(Image.fromarray(plane))) for plane in planes]), colors.dtype)
