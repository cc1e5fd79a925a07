"""Strategies for images and label maps."""

import itertools
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import DTypeLike, NDArray

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.strategies.choices import check_range, whole

Size = tuple[int, int]
_DTYPES = ("uint8", "uint16", "float32", "float64")
# None lies near one half, where many algorithms put a threshold.
_LEVELS = (1.0, 0.8, 0.9, 0.7, 0.3)
_EDGE_WIDTH = 3


def images(
    *,
    shape: Size | None = None,
    min_side: int = 48,
    max_side: int = 80,
    color: bool = False,
    dtype: DTypeLike = np.uint8,
) -> st.SearchStrategy[Array]:
    """A Hypothesis strategy for images of one to five boxes and ellipses with soft edges, on black.

    Parameters
    ----------
    shape : (int, int), optional
        Fixes the height and the width, each from 8 up. By default each is drawn.
    min_side, max_side : int
        The range of the height and of the width, in pixels, where there is no `shape`.
    color : bool
        Make RGB images instead of gray ones.
    dtype : dtype
        uint8, uint16, or float32 or float64 in [0, 1].

    Returns
    -------
    SearchStrategy of ndarray
        H×W images, or H×W×3. They shrink toward one white box.

    Examples
    --------
    >>> from hypothesis import find
    >>> simplest = find(vt.strategies.images(color=True), lambda image: True)
    >>> simplest.shape, int(simplest.min()), int(simplest.max())
    ((48, 48, 3), 0, 255)
    """
    if np.dtype(dtype).name not in _DTYPES:
        raise unknown("dtype", np.dtype(dtype).name, _DTYPES)
    return _images(_sizes(shape, min_side, max_side, 8), color, np.dtype(dtype))


def label_maps(
    *, shape: Size | None = None, min_side: int = 4, max_side: int = 32, min_labels: int = 2, max_labels: int = 12
) -> st.SearchStrategy[NDArray[np.int32]]:
    """A Hypothesis strategy for label maps: partitions into the cells around a few sites.

    Parameters
    ----------
    shape : (int, int), optional
        Fixes the height and the width. By default each is drawn.
    min_side, max_side : int
        The range of the height and of the width, in pixels, where there is no `shape`.
    min_labels, max_labels : int
        The range of the number of regions.

    Returns
    -------
    SearchStrategy of ndarray
        H×W maps of int32, labelled from 0 without gaps. They shrink toward two stripes.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(vt.strategies.label_maps(shape=(2, 4)), lambda labels: True).tolist()
    [[0, 0, 1, 1], [0, 0, 1, 1]]
    """
    sizes = _sizes(shape, min_side, max_side, 1)
    check_range("labels", min_labels, max_labels, 1)
    if min_labels > (pixels := shape[0] * shape[1] if shape else min_side**2):
        raise InputError(f"min_labels={min_labels} do not fit in {pixels} pixels. Ask for fewer, or for larger maps.")
    return _label_maps(sizes, min_labels, max_labels)


def _sizes(shape: Size | None, min_side: int, max_side: int, least: int) -> st.SearchStrategy[Size]:
    if shape is None:
        check_range("side", min_side, max_side, least)
        return _any_size(min_side, max_side)
    if not (isinstance(shape, tuple | list) and len(shape) == 2 and min(shape) >= least):
        raise InputError(f"shape={shape!r} cannot be drawn. Give (height, width), each from {least} up.")
    return st.just((shape[0], shape[1]))


@st.composite
def _any_size(draw: st.DrawFn, least: int, most: int) -> Size:
    return whole(draw, least, most), whole(draw, least, most)


@st.composite
def _images(draw: st.DrawFn, sizes: st.SearchStrategy[Size], color: bool, dtype: np.dtype[Any]) -> Array:
    height, width = draw(sizes)
    tenths, level = st.integers(0, 10), st.integers(0, len(_LEVELS) - 1)
    figures = st.tuples(st.booleans(), st.tuples(*[tenths] * 4), st.tuples(*[level] * (3 if color else 1)))
    image = np.zeros((height, width, 3 if color else 1))
    for is_round, (left, top, narrower, taller), levels in draw(st.lists(figures, min_size=1, max_size=5)):
        x, half_width = _span(width, 0.5 - 0.03 * narrower, left)
        y, half_height = _span(height, 0.25 + 0.03 * taller, top)
        x, y = x[None, :], y[:, None]
        if is_round:
            outside = (np.hypot(x / half_width, y / half_height) - 1) * min(half_width, half_height)
        else:
            outside = np.maximum(np.abs(x) - half_width, np.abs(y) - half_height)
        cover = (1 - np.sin(np.pi * np.clip(outside / _EDGE_WIDTH, -0.5, 0.5))[..., None]) / 2
        image += cover * (np.take(_LEVELS, levels) - image)
    image = image if color else image[..., 0]
    return (np.rint(image * np.iinfo(dtype).max) if dtype.kind == "u" else image).astype(dtype)


def _span(side: int, share: float, tenths: int) -> tuple[Array, float]:
    """Each pixel's offset from a figure's middle along one axis, and half of the figure's length."""
    length, margin = max(2, round(side * share)), side // 8
    start = margin + (side - 2 * margin - length) * tenths // 10
    # An edge midway between two pixels would leave rounding to decide which of them a detector marks.
    return np.arange(side) - (start + length / 2 - 0.3), length / 2


@st.composite
def _label_maps(draw: st.DrawFn, sizes: st.SearchStrategy[Size], least: int, most: int) -> NDArray[np.int32]:
    height, width = draw(sizes)
    percent = st.integers(0, 99)
    drawn = draw(st.lists(st.tuples(percent, percent), max_size=most))
    sites = dict.fromkeys((row * height // 100, column * width // 100) for row, column in drawn)
    spare = itertools.chain([(0, 0), (0, width - 1)], np.ndindex(height, width))
    while len(sites) < least:
        row, column = next(spare)
        sites.setdefault((row, column))
    rows, columns = np.array(list(sites)).T[..., None, None]
    squares = (np.arange(height)[:, None] - rows) ** 2 + (np.arange(width) - columns) ** 2
    return squares.argmin(axis=0).astype(np.int32)
