"""Label maps: a whole number for each pixel, which names its region and means nothing else."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.sheet import OUTLINE, Sheet


def check(value: Any, shape: Shape | None = None, *, noun: str = "a label map") -> Array:
    labels = pixel_map(value, shape, noun)
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all():
            raise WrongForm(f"{noun} with NaN or infinity. Give every pixel an integer.")
        if (fractional := labels != np.floor(labels)).any():
            raise WrongForm(
                f"{noun} with fractions, such as {labels[fractional][0]:g}. Threshold them if they are scores, "
                "as in output > 0.5, and resize labels by nearest neighbor only."
            )
    return labels


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Array:
    """Each pixel takes the nearest value, so that no new one appears; what enters the frame is 0."""
    values = np.asarray(value)
    if values.shape[:2] != before[:2]:
        raise WrongForm(
            f"of shape {values.shape}, and the image {before[:2]}, so it cannot be moved with it. "
            "Give a map of the image's size, or name it 'points', 'lines', 'boxes' or 'classes'."
        )
    return warp.warp_labels(values, after) if isinstance(warp, Transform) else warp.warp_labels(values)


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    maps = [(found, caption), *((labels, "truth") for labels in ([] if truth is None else each_map(truth)[:1]))]
    return [Sheet(image).fill(boundary_of(labels), OUTLINE).picture(text) for labels, text in maps]


def each_map(truth: Any) -> list[Array]:
    """From one map, or one for each annotator."""
    return [np.asarray(part) for part in truth] if len(truth) and np.ndim(truth[0]) >= 2 else [np.asarray(truth)]


def boundary_of(labels: Array, *, thick: bool = False) -> Mask:
    """The pixels whose right or lower neighbor differs; with `thick`, any of the four."""
    across, down = labels[:, :-1] != labels[:, 1:], labels[:-1] != labels[1:]
    boundary = np.zeros(labels.shape, bool)
    boundary[:, :-1] = across
    boundary[:-1] |= down
    if thick:
        boundary[:, 1:] |= across
        boundary[1:] |= down
    return boundary
