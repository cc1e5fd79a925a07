"""Boundaries: thin curves, as a binary map or as strengths in [0, 1]."""

import math
from typing import Any

import numpy as np

from visiontest.core import sampling
from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.sheet import Sheet


def check(value: Any, shape: Shape | None = None) -> Array:
    """As floats in [0, 1], or as Booleans where the map is binary."""
    pixels = pixel_map(value, shape, "an edge map")
    if pixels.dtype == bool:
        return pixels
    least, most = pixels.min(), pixels.max()
    full = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" and pixels.itemsize <= 2 else 1
    if not (least >= 0 and most <= full):
        raise WrongForm(
            f"a map of {pixels.dtype} from {least:.9g} to {most:.9g}, outside [0, 1]. "
            "Scale or clip it to [0, 1], or give uint8, uint16 or Booleans."
        )
    marked = pixels != 0
    if most in (0, 1, full) and np.array_equal(marked, pixels == (most or 1)):
        return marked
    return pixels if pixels.dtype.kind == "f" else pixels / full


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Array:
    values = np.asarray(value)
    is_curves = values.shape == before[:2] and len(np.unique(values[values != 0])) == 1
    if is_curves and not (isinstance(warp, Transform) and warp.is_exact):
        return (_redraw(values != 0, warp, after) * values.max()).astype(values.dtype)
    return label_map.move(values, warp, before, after)


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    pictures = [Sheet(image).picture(caption), Sheet(found).picture("its output")]
    if truth is None:
        return pictures
    joined = np.any(label_map.each_map(truth), axis=0)
    return [*pictures, compared(image, found >= 0.5, joined, 2, "from strength 0.5, within 2 px")]


def compared(image: Array, found: Mask, truth: Mask, tolerance: float, caption: str) -> Picture:
    hits, strays = truth & near(found, tolerance), found & ~near(truth, tolerance)
    return Sheet(image, tone="pale").errors(hits, truth & ~hits, strays, np.zeros_like(hits), caption)


def near(mask: Mask, radius: float, *, square: bool = False) -> Mask:
    """The pixels with a marked one within a disc, or a square, of this radius.

    Rows are widened and shifted as whole arrays, which is many times faster than `ndimage.binary_dilation`.
    """
    reached, widened, reach = np.zeros_like(mask), mask.copy(), 0
    for rows in range(min(int(radius), len(mask) - 1), -1, -1):
        while reach < min(int(radius if square else math.sqrt(radius**2 - rows**2)), mask.shape[1]):
            reach += 1
            widened[:, reach:] |= mask[:, :-reach]
            widened[:, :-reach] |= mask[:, reach:]
        reached[rows:] |= widened[: len(mask) - rows]
        reached[: len(mask) - rows] |= widened[rows:]
    return reached


def _redraw(edges: Array, warp: Warp, shape: Shape) -> Array:
    """Resampling would break or thicken thin curves, so the links between neighbors are moved and drawn again."""
    from skimage.morphology import skeletonize

    y, x = np.nonzero(edges)
    padded, number = np.pad(edges, 1), np.zeros(edges.shape, np.intp)
    number[y, x] = np.arange(len(y))
    moved = np.floor(warp(np.column_stack([x, y])) + sampling.HALF)
    canvas = np.zeros(shape[:2], bool)
    for down, across in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
        linked = padded[y + 1 + down, x + 1 + across]
        start, end = moved[linked], moved[number[y[linked] + down, x[linked] + across]]
        seen = sampling.inside(shape, *start.T) | sampling.inside(shape, *end.T)
        start, end = start[seen], end[seen]
        length = min(np.abs(end - start).max(initial=0), max(shape))
        for share in np.linspace(0, 1, int(length) + 1):
            column, row = np.rint(start + share * (end - start)).astype(np.intp).T
            within = sampling.inside(shape, column, row)
            canvas[row[within], column[within]] = True
    return skeletonize(canvas)
