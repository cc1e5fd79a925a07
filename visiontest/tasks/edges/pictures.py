"""A detection drawn against its truth."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.tasks.edges.truth import EdgeTruth

# From Okabe and Ito's palette, which color-blind readers can tell apart.
HIT, MISS, FALSE_ALARM, IGNORED = (0, 0, 0), (0, 114, 178), (230, 120, 0), (225, 225, 225)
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
    canvas, legend = painted_errors(hits, misses, detected & ~truth.ignored, truth.ignored)
    drawn = Picture.of(enlarged(canvas), f"{setting}: {legend}" if setting else legend, size=_SIDE)
    return [drawn] if image is None else [Picture.of(enlarged(to_uint8(image)), "image", size=_SIDE), drawn]


def painted_errors(hits: Mask, misses: Mask, false_alarms: Mask, ignored: Mask) -> tuple[NDArray[np.uint8], str]:
    """The masks in color on white, with hits on top, and the legend."""
    canvas = np.full((*hits.shape, 3), 255, np.uint8)
    for mask, color in (ignored, IGNORED), (misses, MISS), (false_alarms, FALSE_ALARM), (hits, HIT):
        canvas[mask] = color
    return canvas, "hits black, misses blue, false alarms orange" + ", not counted gray" * bool(ignored.any())


def enlarged(image: Array) -> Array:
    """A small image with each pixel repeated, so that it fills its place in a gallery."""
    times = max(1, 320 // max(image.shape[:2]))
    return image.repeat(times, axis=0).repeat(times, axis=1)
