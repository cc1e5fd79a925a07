"""A detection as a point of the ROC plot, and the area under a cloud of such points."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Floats, Mask
from visiontest.tasks.edges.truth import EdgeTruth


class RocScorer:
    """Gives (fraction of non-edge pixels marked, fraction of edge pixels missed) against one image's truth."""

    def __init__(self, truth: EdgeTruth, max_distance: float) -> None:
        self._truth, self._max_distance = truth, max_distance
        self.edge_pixels = sum(map(np.count_nonzero, truth.edges))
        self.other_pixels = np.count_nonzero(~(np.any(truth.edges, axis=0) | truth.ignored))
        self._only_count_matters = len(truth.edges) == 1 and not truth.ignored.any()

    def __call__(self, detected: Mask) -> tuple[float, float]:
        from visiontest.tasks.edges.pixel_matching import PixelMatcher

        candidates = np.flatnonzero(detected)
        matchers = (PixelMatcher(edges, candidates, self._max_distance) for edges in self._truth.edges)
        if self._only_count_matters:
            found = next(matchers).count()
            false_positives = len(candidates) - found
        else:
            found, excused = 0, self._truth.ignored.ravel()[candidates]
            for matcher in matchers:
                partner = matcher.match()
                found += int(np.count_nonzero(partner >= 0))
                excused[partner[partner >= 0]] = True
            false_positives = int(np.count_nonzero(~excused))
        return float(false_positives / self.other_pixels), float(1 - found / self.edge_pixels)


def envelope(points: Any, limit: float, *, convex: bool = False) -> Floats:
    """The corners of the lower envelope, from (0, 1) to a false-positive rate of `limit`.

    It joins the points that no other beats on both counts, and stays level after the last.
    """
    corners = [(0.0, 1.0)]
    for x, y in sorted(map(tuple, points)):
        if y >= corners[-1][1]:
            continue
        while convex and len(corners) > 1 and _on_or_above(corners[-2], corners[-1], (x, y)):
            corners.pop()
        corners.append((x, y))
    line = np.array(corners)
    return np.vstack([line[line[:, 0] < limit], (limit, np.interp(limit, *line.T))])


def miss_area(points: Any, limit: float, *, convex: bool = False) -> float:
    """The area under the envelope, scaled to [0, 1]."""
    x, y = envelope(points, limit, convex=convex).T
    return min(float(np.trapezoid(y, x)) / limit, 1.0)


def _on_or_above(left: tuple[float, float], middle: tuple[float, float], right: tuple[float, float]) -> bool:
    return (middle[1] - left[1]) * (right[0] - left[0]) >= (right[1] - left[1]) * (middle[0] - left[0])
