"""One image's counts for Berkeley's boundary benchmark, and Pratt's figure of merit."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Mask
from visiontest.stats.rows import Rows

# How many pairs of pixels one matcher may hold, at twelve bytes each, before thresholds are taken in groups.
_MOST_PAIRS = 20_000_000
_PRATT_ALPHA = 1 / 9


def cut(strengths: Array, threshold: float) -> Mask:
    """The pixels at or above the threshold."""
    return strengths if strengths.dtype == bool else strengths >= strengths.dtype.type(threshold)


def thinned(detected: Mask, *, thin: bool) -> Mask:
    from visiontest.tasks.edges import thinning

    return thinning.thin(detected) if thin else detected


def boundary_counts(maps: Iterable[Mask], truths: Sequence[Mask], *, max_distance: float, thin: bool) -> Rows:
    """The row that `reductions` describes, from a binary map for each threshold. `max_distance` is in pixels."""
    from visiontest.tasks.edges.pixel_matching import PixelMatcher

    size, repeats = truths[0].size, list[int]()

    def detections() -> Iterator[Array]:
        """Neighboring thresholds that keep the same pixels are scored once."""
        last = None
        for detected in maps:
            if last is not None and (detected is last or np.array_equal(detected, last)):
                repeats[-1] += 1
            else:
                repeats.append(1)
                yield np.flatnonzero(thinned(detected, thin=thin))
            last = detected

    density = max(map(np.count_nonzero, truths)) / size
    counts = []
    for group, candidates in _groups(detections(), size, density * np.pi * max_distance**2):
        position = np.empty(size, np.uint32)
        position[candidates] = np.arange(len(candidates))
        matchers = [PixelMatcher(truth, candidates, max_distance) for truth in truths]
        for pixels in group:
            chosen, right = position[pixels], np.zeros(len(candidates), bool)
            matched = np.concatenate([matcher.matched(chosen) for matcher in matchers], dtype=np.intp)
            right[matched] = True
            counts.append((len(matched), np.count_nonzero(right), len(pixels)))
    return np.append(np.repeat(np.array(counts, float), repeats, axis=0).T.ravel(), sum(map(np.count_nonzero, truths)))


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
