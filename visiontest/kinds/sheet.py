"""A picture in the making. Marks are drawn after resizing, so that thin ones stay visible."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.core.views import LARGE_SIDE, Picture, in_detail, large_picture, wants_detail
from visiontest.formats.images import to_uint8

Color = tuple[int, int, int]
# From Okabe and Ito's palette, which color-blind readers can tell apart.
HIT, MISS, FALSE_ALARM, IGNORED = (0, 0, 0), (0, 114, 178), (230, 120, 0), (225, 225, 225)
# These stand out on a photograph.
FOUND, TRUE, OUTLINE = (255, 60, 200), (0, 230, 255), (255, 235, 0)
SIDE = 320
# For each tone, the gray of black and how much contrast is kept.
_TONES = {"pale": (170, 1 / 3), "dim": (0, 0.7)}


class _Canvas(NamedTuple):
    picture: Image.Image
    scale: float

    @classmethod
    def of(cls, image: Array, side: int, least: int, tone: str | None) -> Self:
        """At most `side` pixels long. A small image is enlarged by a whole factor, to no more than `least`."""
        pixels = to_uint8(image)
        picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGB")
        picture.thumbnail((side, side), Image.Resampling.LANCZOS)
        times = max(1, least // max(image.shape[:2]))
        picture = picture.resize((picture.width * times, picture.height * times), 0)
        if tone is not None:
            black, contrast = _TONES[tone]
            picture = picture.convert("L").point(lambda gray: black + gray * contrast).convert("RGB")
        return cls(picture, max(picture.size) / max(image.shape[:2]))

    def placed(self, points: Floats) -> list[list[float]]:
        return np.clip((points + 0.5) * self.scale - 0.5, -1e4, 1e4).tolist()


class Sheet:
    """An image at most `side` pixels long, to draw on in the image's own coordinates. A `tone` turns it gray.

    For the evidence of a failed gate, everything is also drawn on a large copy.
    """

    def __init__(self, image: Array, *, side: int = SIDE, tone: Literal["pale", "dim"] | None = None) -> None:
        sides = [side, max(side, LARGE_SIDE)] if wants_detail.get() else [side]
        self._canvases = [_Canvas.of(image, own, min(side, SIDE), tone) for own in sides]

    @classmethod
    def white(cls, shape: Shape, *, side: int = SIDE) -> Self:
        return cls(np.full(shape[:2], 255, np.uint8), side=side)

    def fill(self, mask: Mask, color: Color) -> Self:
        for picture, scale in self._canvases:
            resampling = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BILINEAR
            cover = np.asarray(Image.fromarray(mask.astype(np.float32)).resize(picture.size, resampling))
            picture.paste(color, mask=Image.fromarray(to_uint8(cover / min(scale, 1))))
        return self

    def dots(self, points: Floats, color: Color, radius: float = 2) -> Self:
        for canvas in self._canvases:
            pen = ImageDraw.Draw(canvas.picture)
            for point in canvas.placed(points):
                pen.circle(point, radius, color)
        return self

    def strokes(self, paths: Floats, color: Color, width: int = 2) -> Self:
        """`paths` is paths × points × 2."""
        for canvas in self._canvases:
            pen = ImageDraw.Draw(canvas.picture)
            for path in paths:
                pen.line([tuple(point) for point in canvas.placed(path)], color, width)
        return self

    def tag(self, point: Floats, text: str, color: Color) -> Self:
        """Black words on a colored ground, above the point and inside the picture."""
        for canvas in self._canvases:
            picture, font = canvas.picture, ImageFont.load_default(11)
            pen = ImageDraw.Draw(picture)
            (x, y), width, height = canvas.placed(point[None])[0], pen.textlength(text, font) + 3, 13
            x, y = max(min(x - 1, picture.width - width), 0), min(max(y - height, 0), picture.height - height)
            pen.rectangle((x, y, x + width, y + height), color)
            pen.text((x + 2, y), text, "black", font)
        return self

    def errors(self, hits: Mask, misses: Mask, false_alarms: Mask, ignored: Mask, caption: str) -> Picture:
        """The masks in color, with hits on top, and their legend after the caption."""
        for mask, color in (ignored, IGNORED), (misses, MISS), (false_alarms, FALSE_ALARM), (hits, HIT):
            self.fill(mask, color)
        legend = "hits black, misses blue, false alarms orange" + (", not counted gray" if ignored.any() else "")
        return self.picture(f"{caption}: {legend}" if caption else legend)

    def picture(self, caption: str, verdict: Literal["right", "wrong"] | None = None, *, side: int = 0) -> Picture:
        """Shrinking to a smaller `side` smooths the strokes."""
        small, *large = (np.asarray(canvas.picture) for canvas in self._canvases)
        with in_detail(wanted=False):
            picture = Picture.of(small, caption, verdict=verdict, size=side or max(small.shape[:2]))
        return replace(picture, large=large_picture(large[0])) if large else picture
