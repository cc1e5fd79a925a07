"""How far two maps or point lists disagree, as a share of what there is to get wrong.

For maps, the disagreement is counted against the length of their outlines and not their area, so that a slip of one
pixel weighs about the same in a thin edge and in a large mask.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, spatial

from visiontest.core.arrays import Array, Mask
from visiontest.kinds.label_map import boundary_of

_CROSS = ndimage.generate_binary_structure(2, 1)[..., None]
# Of the largest value: what float32 arithmetic in another order can change.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Mismatch:
    """`wrong` of `total`, and where: a mask of pixels, or the points without a partner."""

    wrong: float
    total: float
    where: Array

    @property
    def share(self) -> float:
        return self.wrong / self.total if self.total else np.inf if self.wrong else 0


def of_maps(first: Array, second: Array, area: Mask, reach: float) -> Mismatch:
    """What each map has above anything within `reach` pixels in the other, over their mean outline."""
    maps = [values.astype(float).reshape(*area.shape, -1) for values in (first, second)]
    offsets = np.arange(-int(reach), int(reach) + 1)
    disc = (np.hypot(offsets[:, None], offsets) <= reach)[..., None]
    excess, outline = np.zeros(area.shape), 0.0
    rounding = _ROUNDING * max(np.abs(values[area]).max(initial=0) for values in maps)
    for own, other in (maps, maps[::-1]):
        above = own - (ndimage.maximum_filter(other, footprint=disc) if reach >= 1 else other)
        excess += np.where(above > rounding, above, 0).sum(axis=2)
        outline += (own - ndimage.minimum_filter(own, footprint=_CROSS))[area].sum() / 2
    return Mismatch(excess[area].sum(), outline, area & (excess > 0))


def of_labels(first: Array, second: Array, area: Mask, reach: float) -> Mismatch:
    """Pixels outside the pairs of labels that overlap each other most; with a `reach`, the boundaries as maps."""
    if reach:
        return of_maps(boundary_of(first), boundary_of(second), area, reach)
    own, other = (np.unique(labels[area], return_inverse=True)[1] for labels in (first, second))
    width = other.max(initial=0) + 1
    pairs, pair_of_pixel, overlaps = np.unique(own * width + other, return_inverse=True, return_counts=True)
    by_overlap = np.argsort(-overlaps, kind="stable")
    best = [by_overlap[np.unique(side[by_overlap], return_index=True)[1]] for side in np.divmod(pairs, width)]
    where = np.zeros(area.shape, bool)
    where[area] = ~np.isin(pair_of_pixel, np.intersect1d(best[0], best[1]))
    return Mismatch(where.sum(), sum(boundary_of(labels)[area].sum() for labels in (first, second)) / 2, where)


def of_points(first: Array, second: Array, area: Mask, reach: float) -> Mismatch:
    """The points of each list, inside the area, with none of the other within `reach`."""
    lonely, total = [], 0
    for own, other in ((first, second), (second, first)):
        x, y = np.rint(own).T
        inside = (x >= 0) & (y >= 0) & (x < area.shape[1]) & (y < area.shape[0])
        inside[inside] = area[y[inside].astype(int), x[inside].astype(int)]
        lonely.append(own[inside][spatial.KDTree(other).query(own[inside])[0] > reach])
        total += int(inside.sum())
    return Mismatch(sum(map(len, lonely)), total, np.vstack(lonely))
