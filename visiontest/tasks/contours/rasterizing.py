"""Drawing curves at a given diameter, as connected pixel contours one pixel wide."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree
from skimage.morphology import thin

from visiontest.base.errors import InputError
from visiontest.core.arrays import Floats, Indices
from visiontest.degradations.contour_order import diameter_of, steps_of, walk

# (S, 2, 2): the two ends of each of S straight pieces.
Segments = Floats


def segments_along(curves: Sequence[Floats]) -> Segments:
    return np.concatenate([np.stack([curve[:-1], curve[1:]], axis=1) for curve in curves])


def segments_between_neighbors(pixels: Floats) -> Segments:
    """Each pixel, and a link to each of its eight neighbors that is there."""
    return pixels[np.concatenate([np.arange(len(pixels)).repeat(2).reshape(-1, 2), _neighbors(pixels)])]


def segments_through(points: Floats) -> Segments:
    """A user's points: the pixels of a contour in any order, or else the corners of a polygon in theirs."""
    if _is_pixel_contour(points):
        return segments_between_neighbors(points)
    steps = steps_of(points)
    if len(points) >= 30 and steps.sum() > 4 * steps_of(points[walk(points)]).sum():
        raise InputError(
            "its points are neither adjacent pixels nor in order along a curve, so they cannot be joined. "
            "Put them in order, or pass diameter=None to use them as they are."
        )
    is_open = steps[-1] > 3 * steps[:-1].max(initial=0)
    return segments_along([points if is_open and len(points) > 1 else np.concatenate([points, points[:1]])])


def rasterize(segments: Segments, diameter: float | None) -> Floats:
    """The pixels on these segments, in the order met. Given a diameter, they are scaled to it and start at (0, 0)."""
    if diameter is not None:
        ends = segments.reshape(-1, 2)
        present = diameter_of(ends)
        if present == 0:
            raise InputError("its contour is a single point, which cannot be rescaled. Give a larger shape.")
        segments = (segments - ends.min(axis=0)) * (diameter / present)
    start, direction = segments[:, 0], segments[:, 1] - segments[:, 0]
    counts = np.ceil(2 * np.abs(direction).max(axis=1)).astype(int) + 2
    owner = np.repeat(np.arange(len(segments)), counts)
    along = (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]) / (counts - 1)[owner]
    # The allowance keeps the last bit of a product from choosing between two pixels.
    pixels = np.floor(start[owner] + along[:, None] * direction[owner] + (0.5 + 1e-7)).astype(int)
    corner = pixels.min(axis=0)
    x, y = (pixels - corner).T
    canvas = np.zeros((y.max() + 1, x.max() + 1), bool)
    canvas[y, x] = True
    first_visits = np.sort(np.unique(y * canvas.shape[1] + x, return_index=True)[1])
    kept = pixels[first_visits[thin(canvas)[y[first_visits], x[first_visits]]]].astype(np.float64)
    return kept if diameter is None else kept - kept.min(axis=0)


def _neighbors(pixels: Floats) -> Indices:
    pairs = KDTree(pixels).query_pairs(1.5, output_type="ndarray")
    return pairs[np.lexsort(pairs.T[::-1])]


def _is_pixel_contour(points: Floats) -> bool:
    """Whole-number points that hang together in long strokes, as the corners of a polygon do not."""
    if (points != np.rint(points)).any():
        return False
    pairs = _neighbors(points)
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(points), len(points)))
    return len(points) >= 12 * csgraph.connected_components(links, directed=False)[0]
