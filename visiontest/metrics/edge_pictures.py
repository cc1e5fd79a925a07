"""A detection drawn against its truth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.metrics.edge_maps import EdgeTruth, Mask

# From Okabe and Ito's palette, which color-blind readers can tell apart.
_HIT, _MISS, _FALSE_ALARM, _IGNORED = (0, 0, 0), (0, 114, 178), (230, 120, 0), (225, 225, 225)
_SIDE = 500


def match_pictures(
    image: NDArray[Any] | None, detected: Mask, truth: EdgeTruth, max_distance: float, setting: str
) -> list[Picture]:
    """The image, then hits, misses and false alarms in color."""
    from visiontest.metrics.pixel_matching import PixelMatcher

    candidates = np.flatnonzero(detected)
    hits, misses = np.zeros(detected.shape, bool), np.zeros(detected.shape, bool)
    for edges in truth.edges:
        matcher = PixelMatcher(edges, candidates, max_distance)
        partner = matcher.match()
        hits.flat[candidates[partner[partner >= 0]]] = True
        misses.flat[matcher.true_pixels[partner < 0]] = True
    canvas = np.full((*detected.shape, 3), 255, np.uint8)
    layers = (truth.ignored, _IGNORED), (misses, _MISS), (detected & ~truth.ignored, _FALSE_ALARM), (hits, _HIT)
    for mask, color in layers:
        canvas[mask] = color
    legend = "hits black, misses blue, false alarms orange" + ", not counted gray" * bool(truth.ignored.any())
    drawn = Picture.of(_enlarged(canvas), f"{setting}: {legend}" if setting else legend, size=_SIDE)
    return [drawn] if image is None else [Picture.of(_enlarged(to_uint8(image)), "image", size=_SIDE), drawn]


def _enlarged(image: NDArray[Any]) -> NDArray[Any]:
    times = max(1, 320 // max(image.shape[:2]))
    return image.repeat(times, axis=0).repeat(times, axis=1)
