"""Pictures of superpixels. Marks are drawn after shrinking, so that thin boundaries stay visible."""

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.tasks.edges.pictures import enlarged
from visiontest.tasks.superpixels.regions import LabelMap

Color = tuple[int, int, int]
YELLOW, INK = (255, 235, 0), (70, 70, 70)
_SIDE = 360


def marked(image: Array, caption: str, *layers: tuple[Mask, Color], pale: bool = False) -> Picture:
    """The image with each mask painted on it. `pale` turns the image into a faint gray background."""
    pixels = to_uint8(image)
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGB")
    picture.thumbnail((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    if pale:
        picture = picture.convert("L").point(lambda value: 170 + value // 3).convert("RGB")
    shrink = image.shape[1] / picture.width
    for mask, color in layers:
        cover = np.asarray(Image.fromarray(mask.astype(np.float32)).resize(picture.size, Image.Resampling.BILINEAR))
        picture.paste(color, mask=Image.fromarray(to_uint8(cover * shrink)))
    return Picture.of(enlarged(np.asarray(picture)), caption, size=_SIDE)


def outlined(image: Array, superpixels: LabelMap, caption: str) -> Picture:
    return marked(image, caption, (superpixels.boundary, YELLOW))


def in_mean_colors(image: Array, superpixels: LabelMap) -> Picture:
    colors = np.rint(superpixels.mean_colors(to_uint8(image))).astype(np.uint8)
    return marked(colors[superpixels.labels], f"{superpixels.count:,} mean colors")
