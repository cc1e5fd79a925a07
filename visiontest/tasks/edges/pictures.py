"""A detection drawn against its truth."""

import numpy as np

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.kinds.sheet import Sheet
from visiontest.tasks.edges.truth import EdgeTruth

_SIDE = 500


def match_pictures(
    image: Array | None, detected: Mask, truth: EdgeTruth, max_distance: float, setting: str
) -> list[Picture]:
    """The image, then hits, misses and false alarms in color."""
    from visiontest.tasks.edges.pixel_matching import PixelMatcher

    candidates = np.flatnonzero(detected)
    hits, misses = np.zeros(detected.shape, bool), np.zeros(detected.shape, bool)
    for edges in truth.edges:
        matcher = PixelMatcher(edges, candidates, max_distance)
        partner = matcher.match()
        hits.flat[candidates[partner[partner >= 0]]] = True
        misses.flat[matcher.true_pixels[partner < 0]] = True
    drawn = Sheet.white(detected.shape, side=_SIDE).errors(
        hits, misses, detected & ~truth.ignored, truth.ignored, setting
    )
    return [drawn] if image is None else [Sheet(image, side=_SIDE).picture("image"), drawn]
