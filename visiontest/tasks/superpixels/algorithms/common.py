"""What the reference superpixel algorithms share."""

from collections.abc import Callable, Mapping

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array, Floats
from visiontest.kinds import image as images
from visiontest.kinds.checking import checked

DEFAULT_COUNT = 250


def reference(name: str, fn: Callable[..., Array], ranges: Mapping[str, Range], **given: float | None) -> Algorithm:
    fixed = {keyword: value for keyword, value in given.items() if value is not None}
    return Algorithm(fn, parameters=ranges, name=name).bind(**fixed)


def as_rgb(image: Array) -> Floats:
    """`H×W×3` in [0, 1], so that one set of parameters serves gray and color images of any depth."""
    from skimage.util import img_as_float64

    pixels = np.atleast_3d(img_as_float64(checked("The superpixel algorithm's input", images.check, image)))
    return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else np.ascontiguousarray(pixels[..., :3])


def neighbor_pairs(shape: tuple[int, ...], *, diagonal: bool) -> tuple[Array, Array, Floats]:
    """The flat indices of each pair of neighboring pixels, and their distance."""
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    pairs = [(index[:, :-1], index[:, 1:], 1.0), (index[:-1], index[1:], 1.0)]
    if diagonal:
        pairs += [(index[:-1, :-1], index[1:, 1:], 2**0.5), (index[:-1, 1:], index[1:, :-1], 2**0.5)]
    return (
        np.concatenate([first.ravel() for first, _, _ in pairs]),
        np.concatenate([second.ravel() for _, second, _ in pairs]),
        np.concatenate([np.full(first.size, distance) for first, _, distance in pairs]),
    )
