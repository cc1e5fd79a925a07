"""Strategies for shapes as `(N, 2)` float arrays."""

import itertools
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, counted
from visiontest.core.arrays import Array, Floats
from visiontest.strategies.choices import check_range, generator, whole

_COORDINATES = st.integers(0, 99)
_GRAINS = (10, 1, 1, 0.01, 0.01)
_GRID_POINTS = 100 * 100


def point_sets(*, min_size: int = 3, max_size: int = 40) -> st.SearchStrategy[Floats]:
    """A Hypothesis strategy for distinct points in the square from 0 to 100.

    Some sets lie on whole pixels, and some between them. Three or more points never lie all on one line.

    Parameters
    ----------
    min_size, max_size : int
        The range of the number of points, from 0 to 10,000.

    Returns
    -------
    SearchStrategy of ndarray
        N×2 floats. They shrink toward the triangle (0, 0), (10, 0), (0, 20), which no rotation or reflection maps onto
        itself.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(vt.strategies.point_sets(), lambda points: True).tolist()
    [[0.0, 0.0], [10.0, 0.0], [0.0, 20.0]]
    """
    check_range("size", min_size, max_size, 0)
    if max_size > _GRID_POINTS:
        raise InputError(f"max_size={max_size} is more points than fit. Ask for at most {_GRID_POINTS:,}.")
    return _point_sets(min_size, max_size)


def contours(*, min_size: int = 4, max_size: int = 60) -> st.SearchStrategy[Floats]:
    """A Hypothesis strategy for simple closed curves about 100 wide, as polygons whose last point joins the first.

    Parameters
    ----------
    min_size, max_size : int
        The range of the number of points, from 3 up.

    Returns
    -------
    SearchStrategy of ndarray
        N×2 floats that run counterclockwise as the image is seen. They shrink toward a diamond with whole coordinates.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(vt.strategies.contours(), lambda contour: True).tolist()
    [[100.0, 50.0], [50.0, 0.0], [0.0, 50.0], [50.0, 100.0]]
    """
    check_range("size", min_size, max_size, 3)
    return _contours(min_size, max_size)


def subsets(points: ArrayLike, /, *, min_size: int = 1) -> st.SearchStrategy[Array]:
    """A Hypothesis strategy for some of the points, in their order: a run, or a random choice.

    Parameters
    ----------
    points : array-like
        The whole, with a point in each row. A run may go on from its last point to its first.
    min_size : int
        The fewest points to keep.

    Returns
    -------
    SearchStrategy of ndarray
        The rows that are kept, which may be all. They shrink toward the first few.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(vt.strategies.subsets([[0, 0], [4, 0], [4, 3]], min_size=2), lambda part: True).tolist()
    [[0, 0], [4, 0]]
    """
    every = np.array(points)
    if every.ndim < 1 or not 0 <= min_size <= len(every):
        size = counted(len(every) if every.ndim else 0, "point")
        raise InputError(f"No subset of {size} has min_size={min_size!r}. Pass more points, or lower min_size.")
    return kept_indices(len(every), min_size).map(lambda kept: every[kept])


@st.composite
def kept_indices(draw: st.DrawFn, count: int, least: int) -> list[int]:
    size = whole(draw, least, count)
    if draw(st.booleans()):
        return sorted(generator(draw).permutation(count)[:size].tolist())
    start = whole(draw, 0, max(count - 1, 0))
    return sorted((start + step) % count for step in range(size))


@st.composite
def _point_sets(draw: st.DrawFn, least: int, most: int) -> Floats:
    grain = _GRAINS[draw(st.integers(0, len(_GRAINS) - 1))]
    chosen = draw(st.lists(st.tuples(_COORDINATES, _COORDINATES), max_size=min(most, 12)))
    # Drawn lists are short, and some faults need many points.
    if draw(st.booleans()):
        extra = whole(draw, 0, most - len(chosen))
        chosen += map(tuple, generator(draw).integers(0, 100, (extra, 2)).tolist())
    step = max(1, int(grain))
    distinct = dict.fromkeys((x - x % step, y - y % step) for x, y in chosen)
    spare = _round_points()
    while len(distinct) < least:
        distinct.setdefault(next(spare))
    points = np.array(list(distinct), dtype=float).reshape(-1, 2)
    for replacement in _round_points():
        if len(points) < 3 or not _on_one_line(points):
            break
        if replacement not in distinct:
            points[-1] = replacement
    if grain < 1:
        points = np.round(points + generator(draw).integers(0, 100, points.shape) / 100, 2)
    return points


def _round_points() -> Iterator[tuple[int, int]]:
    yield from [(0, 0), (10, 0), (0, 20), (30, 30), (40, 10), (20, 50)]
    for step in (10, 1):
        yield from itertools.product(range(0, 100, step), repeat=2)


def _on_one_line(points: Floats) -> bool:
    return not _turn(points[0], points[1], points).any()


def _turn(start: Floats, end: Floats, point: Floats) -> Floats:
    """Positive on one side of the line from `start` to `end`, and negative on the other."""
    along, out = end - start, point - start
    return along[..., 0] * out[..., 1] - along[..., 1] * out[..., 0]


@st.composite
def _contours(draw: st.DrawFn, least: int, most: int) -> Floats:
    count = whole(draw, least, most)
    dents = draw(st.lists(st.integers(0, 7), min_size=1, max_size=9))
    turns = np.arange(count) / count
    radii = 50 - 5 * np.interp(turns, np.arange(len(dents)) / len(dents), dents, period=1)
    x, y = radii * np.cos(2 * np.pi * turns), -radii * np.sin(2 * np.pi * turns)
    y *= 1 - draw(st.integers(0, 5)) / 10
    # Points in the order of their angles cannot cross. A bend gives curves that no center sees whole, but may cross.
    bend = draw(st.integers(0, 6)) * x**2 / 250
    straight = np.stack([x, y], axis=1) + 50
    bent = np.stack([x, y + bend], axis=1) + 50
    decimals = 0 if count <= 16 else 2
    for candidate in (bent, straight):
        if _is_simple(rounded := np.round(candidate, decimals) + 0.0):
            return rounded
    return straight


def _is_simple(polygon: Floats) -> bool:
    """Whether it runs counterclockwise, and no edge meets another but for its two neighbors."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    straddles = _turn(start[:, None], end[:, None], start) * _turn(start[:, None], end[:, None], end) <= 0
    low, high = np.minimum(start, end), np.maximum(start, end)
    near = (low[:, None] <= high).all(axis=2)
    meets = np.triu(straddles & straddles.T & near & near.T, 2)
    meets[0, -1] = False
    return not meets.any() and _turn(np.zeros(2), start, end).sum() < 0
