"""ImageNet-C's contrast, pixelation and JPEG."""

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array
from visiontest.degradations import digital
from visiontest.degradations.corruptions.levels import truncated
from visiontest.degradations.pixels import Rng


def contrast(pixels: Array, rng: Rng, kept: float) -> Array:
    """Scale each channel about its own mean."""
    planes = np.moveaxis(pixels, 2, 0)
    means = [plane.mean() for plane in planes]
    tables = [truncated((np.arange(256) - mean) * kept + mean) for mean in means]
    return np.dstack([table.take(plane) for table, plane in zip(tables, planes, strict=True)])


def pixelate(pixels: Array, rng: Rng, factor: float) -> Array:
    """Shrink with a box filter, and enlarge again."""

    def down_and_up(picture: Image.Image) -> Image.Image:
        small = max(int(picture.width * factor), 1), max(int(picture.height * factor), 1)
        return picture.resize(small, Image.Resampling.BOX).resize(picture.size, Image.Resampling.BOX)

    return digital.through_pillow(pixels, down_and_up)


def jpeg_compression(pixels: Array, rng: Rng, quality: int) -> Array:
    """Save as a JPEG, and read it back."""
    return digital.jpeg.fn(pixels, quality, rng=rng)
