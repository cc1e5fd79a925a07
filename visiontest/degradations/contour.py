"""Incomplete contours, after Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

Each function keeps exactly `round(retained × N)` of the points, at least one, in their order. Each ranks the points
without regard to `retained`, so with equal generators a lower level is a subset of a higher one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Floats, Indices
from visiontest.core.transform import Transform
from visiontest.core.where import check_count, is_number
from visiontest.degradations.contour_order import walk
from visiontest.kinds.points import as_contour

GAPS = 4
SIDES = ("left", "right")


def deletion(points: ArrayLike, retained: float, *, rng: np.random.Generator, gaps: int = GAPS) -> Floats:
    """Remove continuous runs of a contour, of random place and length.

    The points may be in any order, and may branch.

    After Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

    Parameters
    ----------
    points : array-like of shape (N, 2)
        The contour, as `(x, y)`.
    retained : float
        The fraction of the points to keep, above 0 and at most 1.
    rng : numpy.random.Generator
        Draws the runs.
    gaps : int
        How many runs. There are fewer only where fewer points than that are removed, or kept.

    Returns
    -------
    ndarray of shape (M, 2)
        `retained` × N of the points, rounded and at least one, in their order. With equal generators, a lower
        `retained` gives a subset of a higher one.

    Examples
    --------
    >>> angles = np.radians(np.arange(360))
    >>> circle = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> part = vt.degradations.deletion(circle, 0.5, rng=vt.rng_for(0), gaps=3)
    >>> steps = np.linalg.norm(part - np.roll(part, 1, axis=0), axis=1)
    >>> len(part), int((steps > np.radians(1)).sum())
    (180, 3)
    """
    contour = as_contour(points)
    check_count("gaps", gaps)
    count = len(contour)
    gaps = max(1, min(gaps, count // 2))
    # The way round is cut into stretches of two or more points, and each is eaten from its start at its own pace.
    cuts = np.sort(rng.integers(0, count - 2 * gaps, gaps - 1, endpoint=True)) if count > 1 else np.empty(0, int)
    starts = np.concatenate([[0], cuts + 2 * np.arange(1, gaps)])
    lengths = np.diff(starts, append=count)
    progress = (np.arange(count) - np.repeat(starts, lengths)) / np.repeat(np.maximum(lengths - 1, 1), lengths)
    urgency = np.empty(count)
    urgency[np.roll(walk(contour), rng.integers(count))] = progress
    return _keep_first(contour, np.argsort(-urgency, kind="stable"), retained)


def occlusion(
    points: ArrayLike,
    retained: float,
    *,
    rng: np.random.Generator | None = None,
    side: Literal["left", "right"] | None = None,
) -> Floats:
    """Hide the leftmost or the rightmost points of a contour, as an upright screen would.

    After Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

    Parameters
    ----------
    points : array-like of shape (N, 2)
        The contour, as `(x, y)`.
    retained : float
        The fraction of the points to keep, above 0 and at most 1.
    rng : numpy.random.Generator, optional
        Chooses the side. It is needed only without `side`.
    side : {"left", "right"}, optional
        The side to hide.

    Returns
    -------
    ndarray of shape (M, 2)
        `retained` × N of the points, rounded and at least one, in their order. With equal generators, a lower
        `retained` gives a subset of a higher one.

    Examples
    --------
    >>> vt.degradations.occlusion([[0, 0], [4, 0], [4, 3], [0, 3]], 0.5, side="left").tolist()
    [[4.0, 0.0], [4.0, 3.0]]
    """
    contour = as_contour(points)
    if side is None and rng is None:
        raise InputError("occlusion does not know which side to hide. Pass side='left', side='right' or an rng.")
    if side is not None and side not in SIDES:
        raise unknown("side", side, SIDES)
    hidden = side if side is not None or rng is None else SIDES[rng.integers(2)]
    left_to_right = np.lexsort(contour.T[::-1])
    return _keep_first(contour, left_to_right[::-1] if hidden == "left" else left_to_right, retained)


def depletion(points: ArrayLike, retained: float, *, rng: np.random.Generator) -> Floats:
    """Remove single points of a contour at random.

    After Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

    Parameters
    ----------
    points : array-like of shape (N, 2)
        The contour, as `(x, y)`.
    retained : float
        The fraction of the points to keep, above 0 and at most 1.
    rng : numpy.random.Generator
        Draws the points.

    Returns
    -------
    ndarray of shape (M, 2)
        `retained` × N of the points, rounded and at least one, in their order. With equal generators, a lower
        `retained` gives a subset of a higher one.

    Examples
    --------
    >>> vt.degradations.depletion([[x, 0] for x in range(100)], 0.25, rng=vt.rng_for(0)).shape
    (25, 2)
    """
    contour = as_contour(points)
    return _keep_first(contour, rng.permutation(len(contour)), retained)


def fixture_cases() -> dict[str, Callable[..., Floats]]:
    """The three degradations by name, as the `contour_degradation` fixture offers them."""
    return {"deletion": deletion, "occlusion": occlusion, "depletion": depletion}


def is_built_in(function: object) -> bool:
    return getattr(function, "func", function) in fixture_cases().values()


@dataclass(frozen=True)
class Moved:
    """A `Transform` as a contour degradation: all points stay, and move about their mean."""

    transform: Transform

    def __call__(self, points: Floats, retained: float, *, rng: np.random.Generator) -> Floats:
        return self.transform(points - points.mean(axis=0)) + points.mean(axis=0)

    def __repr__(self) -> str:
        return repr(self.transform)


def check_retained(retained: Any) -> float:
    if not (is_number(retained) and 0 < retained <= 1):
        raise InputError(f"retained={retained!r} is not a fraction above 0 and at most 1. For 25%, pass 0.25.")
    return float(retained)


def _keep_first(contour: Floats, ranked: Indices, retained: float) -> Floats:
    # Halves go up, also where the product falls a rounding error short of one.
    kept = max(1, math.floor(check_retained(retained) * len(contour) + 0.5 + 1e-9))
    return contour[np.sort(ranked[:kept])]
