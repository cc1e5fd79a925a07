"""One image's counts for Berkeley's boundary benchmark, and Pratt's figure of merit."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Mask
from visiontest.stats.rows import Rows
from visiontest.tasks.edges.reductions import threshold_levels

# How many pairs of pixels one matcher may hold, at twelve bytes each, before thresholds are taken in groups.
_MOST_PAIRS = 20_000_000
_PRATT_ALPHA = 1 / 9


def detection(strengths: Array, threshold: float, *, thin: bool) -> Mask:
    """The pixels at or above the threshold."""
    from visiontest.tasks.edges import thinning

    kept = strengths if strengths.dtype == bool else strengths >= strengths.dtype.type(threshold)
    return thinning.thin(kept) if thin else kept


def boundary_counts(
    strengths: Array, truths: Sequence[Mask], *, thresholds: int, max_distance: float, thin: bool
) -> Rows:
    """The row that `stats.reductions.edges` describes. `max_distance` is in pixels."""
    from visiontest.tasks.edges.pixel_matching import PixelMatcher

    levels = threshold_levels(thresholds)
    # Thresholds that keep as many pixels keep the same ones, and are scored once.
    present = np.sort(strengths[strengths > 0]).astype(float)
    cuts = levels.astype(strengths.dtype) if strengths.dtype.kind == "f" else levels
    _, first, repeats = np.unique(np.searchsorted(present, cuts), return_index=True, return_inverse=True)
    detections = (np.flatnonzero(detection(strengths, level, thin=thin)) for level in levels[first])
    density = max(map(np.count_nonzero, truths)) / strengths.size
    counts = []
    for group, candidates in _groups(detections, strengths.size, density * np.pi * max_distance**2):
        position = np.empty(strengths.size, np.int32)
        position[candidates] = np.arange(len(candidates))
        matchers = [PixelMatcher(truth, candidates, max_distance) for truth in truths]
        for pixels in group:
            chosen, right, found = position[pixels], np.zeros(len(candidates) + 1, bool), 0
            for matcher in matchers:
                partner = matcher.match(chosen)
                found += int(np.count_nonzero(partner >= 0))
                right[partner] = True  # -1 lands on the spare entry
            counts.append((found, np.count_nonzero(right[:-1]), len(pixels)))
    return np.append(np.array(counts, float)[repeats].T.ravel(), sum(map(np.count_nonzero, truths)))


def _groups(detections: Iterator[Array], size: int, pairs_per_pixel: float) -> Iterator[tuple[list[Array], Array]]:
    """Detections with the union of their pixels, in groups small enough to share their matchers."""
    group, union, pixels, held = [], np.zeros(size, bool), 0, 0
    for detected in detections:
        group.append(detected)
        pixels += len(detected) - int(np.count_nonzero(union[detected]))
        held += len(detected)
        union[detected] = True
        if pixels * pairs_per_pixel + held > _MOST_PAIRS:
            yield group, np.flatnonzero(union)
            group, union, pixels, held = [], np.zeros(size, bool), 0, 0
    if group:
        yield group, np.flatnonzero(union)


def figure_of_merit(detected: ArrayLike, truth: ArrayLike) -> float:
    """Pratt's figure of merit: how near the detected edge pixels lie to the true ones.

    It is the sum of 1 / (1 + d²/9) over the detected pixels, divided by the larger of the two counts of pixels.
    d is the distance to the nearest true pixel.

    Parameters
    ----------
    detected, truth : array-like
        Two binary H×W maps, with 0 for no edge.

    Returns
    -------
    float
        From 0 to 1. Equal maps score 1, but it is 0 where either map is empty.

    Examples
    --------
    An edge that is 3 pixels off:

    >>> vt.metrics.figure_of_merit([[0, 0, 0, 1]], [[1, 0, 0, 0]])
    0.5
    """
    from scipy.spatial import KDTree

    maps = np.asarray(detected), np.asarray(truth)
    if maps[0].ndim != 2 or maps[0].shape != maps[1].shape:
        raise InputError(f"The maps have shapes {maps[0].shape} and {maps[1].shape}. Pass two H×W maps of one size.")
    if any(part.dtype != bool and len(np.unique(part[part != 0])) > 1 for part in maps):
        raise InputError("The figure of merit is for binary maps, and one of these has strengths. Threshold it first.")
    found, true = map(np.argwhere, maps)
    if not (len(found) and len(true)):
        return 0.0
    distances, _ = KDTree(true).query(found)
    return float((1 / (1 + _PRATT_ALPHA * distances**2)).sum() / max(len(found), len(true)))
