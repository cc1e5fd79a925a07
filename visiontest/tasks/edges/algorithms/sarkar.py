"""Sarkar and Boyer's optimal zero-crossing operator, with the constants and the steps of Sarkar's program."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.detector import Parameter, Setting, Workbench, as_algorithm, fraction_parameter
from visiontest.tasks.edges.algorithms.neighbors import neighbors_of, ring
from visiontest.tasks.edges.algorithms.ridges import ROUNDING

_ALPHA = 0.312
# Here the operator is a plain difference already, and far below it the weights would underflow.
_FINEST_SCALE = 0.02
# A crossing under this share of the steepest is the filter's ringing.
_RINGING = 0.001
# A chain stays if this share of its pixels reaches the high threshold.
_STRONG_SHARE = 0.2
# A gap is filled between just these pairs of neighbors, numbered counterclockwise from the right.
_GAPS = np.isin(
    np.arange(256), [1 << a | 1 << b for a, b in ((0, 4), (1, 5), (2, 6), (3, 7), (1, 4), (0, 3), (3, 6), (1, 6))]
)
_LEFT_OR_RIGHT, _UP_OR_DOWN = 0b00010001, 0b01000100


def sarkar(*, scale: Setting = None, low: Setting = None, high: Setting = None) -> Algorithm:
    """Sarkar and Boyer's optimal zero-crossing operator: a recursive filter, and chains of steep crossings.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    scale : float or Range, optional
        The filter's decay length, in pixels; 0.2 to 2, by default 0.8. Its standard deviation is 2.4 times that.
    low : float or Range, optional
        Crossings under this quantile of all crossings' slopes are dropped; 0 to 1, by default 0.
    high : float or Range, optional
        A chain stays if a fifth of its pixels reach this quantile; 0 to 1, by default 0.75.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray.

    Examples
    --------
    A step from dark to light is marked on its light side:

    >>> image = np.tile(np.uint8([0] * 7 + [200] * 8), (9, 1))
    >>> np.flatnonzero(vt.algorithms.sarkar()(image)[4]).tolist()
    [7]
    """
    return as_algorithm(
        "sarkar",
        _sarkar,
        scale=(scale, Parameter(Range(0.2, 2.0), 0.8, positive=True)),
        low=(low, fraction_parameter(0.0)),
        high=(high, fraction_parameter(0.75)),
    )


def _sarkar(bench: Workbench, *, scale: float, low: float, high: float) -> Mask:
    slopes = bench.reuse("slopes", scale, lambda: crossing_slopes(*optimal_gradient(bench.gray, scale)))
    ordered = bench.reuse("ordered", scale, lambda: np.sort(slopes[slopes > 0]))
    if not len(ordered):
        return np.zeros(slopes.shape, dtype=bool)
    weak, strong = (ordered[int(quantile * (len(ordered) - 1))] - ROUNDING for quantile in (low, high))
    chains = bench.reuse("chains", (scale, low), lambda: Chains(cleaned(slopes, weak)))
    return chains.strong_enough(slopes, strong)


def optimal_gradient(gray: Floats, scale: float) -> tuple[Floats, Floats]:
    """The operator along each axis, after its integral along the other. Pixels beyond the border repeat it.

    At u = distance / scale, the operator is (u + (α + 1)·u²/2)·exp(−u).
    """
    scale = max(scale, _FINEST_SCALE)
    pole, square = math.exp(-1 / scale), (_ALPHA + 1) / (2 * scale**2)
    operator, integral = (0.0, 1 / scale, square), (_ALPHA + 2, (_ALPHA + 2) / scale, square)

    def differentiated(values: Floats) -> Floats:
        return _from_above(values[::-1].copy(), pole, *operator)[::-1] - _from_above(values, pole, *operator)

    def smoothed(values: Floats) -> Floats:
        below = _from_above(values[::-1].copy(), pole, *integral)[::-1]
        return below + _from_above(values, pole, *integral) - integral[0] * values

    # Scaled so that a ramp gives its slope in gray levels, and what counts as rounding does not depend on the scale.
    rest = -math.expm1(-1 / scale)
    sums = pole * np.array([1, 1, 1 + pole, 1 + 4 * pole + pole**2]) / rest ** np.arange(1, 5)  # of nᵏ·poleⁿ from n = 1
    gray = gray / (2 * np.dot(operator, sums[1:]) * (integral[0] + 2 * np.dot(integral, sums[:3])))
    return differentiated(smoothed(gray).T.copy()).T.copy(), differentiated(smoothed(gray.T.copy()).T.copy())


@kernel(nogil=True)
def _from_above(values: Floats, pole: float, constant: float, linear: float, square: float) -> Floats:
    """Sum each pixel and those above it, the one n rows up weighted by (constant + linear·n + square·n²)·poleⁿ."""
    filtered = np.empty(values.shape)
    # The sums weighted by poleⁿ, n·poleⁿ and n²·poleⁿ, which start as if the first row went on for ever.
    zeroth = values[0] / (1 - pole)
    first = zeroth * (pole / (1 - pole))
    second = first * ((1 + pole) / (1 - pole))
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            second[x] = pole * (second[x] + 2 * first[x] + zeroth[x])
            first[x] = pole * (first[x] + zeroth[x])
            zeroth[x] = pole * zeroth[x] + values[y, x]
            filtered[y, x] = constant * zeroth[x] + linear * first[x] + square * second[x]
    return filtered


def crossing_slopes(dx: Floats, dy: Floats) -> Floats:
    """Where the gradient's size stops rising along the gradient: how steeply its change passes zero. Elsewhere 0."""
    squared = dx * dx + dy * dy
    padded = np.pad(squared, 1, mode="edge")
    change = dx * (padded[1:-1, 2:] - padded[1:-1, :-2]) + dy * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    rising = np.divide(change, 4 * squared, out=np.zeros(dx.shape), where=squared > ROUNDING)
    return _mark_crossings(rising, dx, dy)


@kernel(nogil=True)
def _mark_crossings(rising: Floats, dx: Floats, dy: Floats) -> Floats:
    slopes = np.zeros(rising.shape)
    for y in range(1, rising.shape[0] - 1):
        for x in range(1, rising.shape[1] - 1):
            across, down = abs(dx[y, x]), abs(dy[y, x])
            beside = max(rising[y, x - 1], rising[y, x + 1], rising[y - 1, x], rising[y + 1, x])
            if rising[y, x] > ROUNDING or beside <= ROUNDING or across * across + down * down <= ROUNDING:
                continue
            # It must still rise one pixel back, on the dark side. Otherwise the gradient is least here, not greatest.
            back_x, back_y = x - (1 if dx[y, x] > 0 else -1), y - (1 if dy[y, x] > 0 else -1)
            share = min(across, down) / max(across, down)
            straight = rising[y, back_x] if across > down else rising[back_y, x]
            behind = (1 - share) * straight + share * rising[back_y, back_x]
            if behind > ROUNDING:
                slopes[y, x] = (behind - rising[y, x]) / math.sqrt(1 + share * share)
    return slopes


def cleaned(slopes: Floats, least: float) -> Mask:
    """The crossings above `least`, without ringing, lone pixels and right angles, and with gaps of one pixel filled."""
    edges = slopes > max(least, _RINGING * slopes.max())
    _clean(edges.ravel(), edges.shape[1], ring(edges.shape[1]), _GAPS)
    return edges


@kernel(nogil=True)
def _clean(edges: Mask, width: int, steps: NDArray[np.int64], gaps: Mask) -> None:
    for row in range(width, len(edges) - width, width):
        for pixel in range(row + 1, row + width - 1):
            neighbors = neighbors_of(pixel, edges, steps)
            if not edges[pixel]:
                edges[pixel] = gaps[neighbors]
            elif not neighbors or (neighbors & _LEFT_OR_RIGHT and neighbors & _UP_OR_DOWN):
                edges[pixel] = False


class Chains:
    """The runs of edge pixels between ends and junctions, in a map whose outermost pixels are empty."""

    def __init__(self, edges: Mask) -> None:
        self._shape, pixels = edges.shape, np.flatnonzero(edges)
        around = pixels[:, None] + ring(edges.shape[1])
        branches = edges.ravel()[around].sum(axis=1) > 2
        self._pixels, self._junctions, self._around_junctions = pixels[~branches], pixels[branches], around[branches]
        runs = edges.copy()
        runs.ravel()[self._junctions] = False
        self._labels = ndimage.label(runs, np.ones((3, 3)))[0].ravel()[self._pixels]

    def strong_enough(self, slopes: Floats, least: float) -> Mask:
        """The chains that have enough pixels above `least`, with the junctions that they touch."""
        strong = np.bincount(self._labels, slopes.ravel()[self._pixels] > least)
        kept = strong >= _STRONG_SHARE * np.bincount(self._labels) - ROUNDING
        edges = np.zeros(self._shape, dtype=bool)
        edges.ravel()[self._pixels] = kept[self._labels]
        edges.ravel()[self._junctions] = edges.ravel()[self._around_junctions].any(axis=1)
        return edges
