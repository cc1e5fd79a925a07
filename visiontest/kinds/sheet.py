"""A picture in the making. Marks are drawn after resizing, so that thin ones stay visible."""

from typing import Literal, Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8

Color = tuple[int, int, int]
# From Okabe and Ito's palette, which color-blind readers can tell apart.
HIT, MISS, FALSE_ALARM, IGNORED = (0, 0, 0), (0, 114, 178), (230, 120, 0), (225, 225, 225)
# These stand out on a photograph.
FOUND, TRUE, OUTLINE = (255, 60, 200), (0, 230, 255), (255, 235, 0)
SIDE = 320
# For each tone, the gray of black and how much contrast is kept.
_TONES = {"pale": (170, 1 / 3), "dim": (0, 0.7)}


class Sheet:
    """An image at most `side` pixels long, to draw on in the image's own coordinates. A `tone` turns it gray."""

    def __init__(self, image: Array, *, side: int = SIDE, tone: Literal["pale", "dim"] | None = None) -> None:
        pixels = to_uint8(image)
        self._picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGB")
        self._picture.thumbnail((side, side), Image.Resampling.LANCZOS)
        times = max(1, min(side, SIDE) // max(image.shape[:2]))
        self._picture = self._picture.resize((self._picture.width * times, self._picture.height * times), 0)
        if tone is not None:
            black, contrast = _TONES[tone]
            self._picture = self._picture.convert("L").point(lambda gray: black + gray * contrast).convert("RGB")
        self._scale = max(self._picture.size) / max(image.shape[:2])

    @classmethod
    def white(cls, shape: Shape, *, side: int = SIDE) -> Self:
        return cls(np.full(shape[:2], 255, np.uint8), side=side)

    def fill(self, mask: Mask, color: Color) -> Self:
        resampling = Image.Resampling.NEAREST if self._scale >= 1 else Image.Resampling.BILINEAR
        cover = np.asarray(Image.fromarray(mask.astype(np.float32)).resize(self._picture.size, resampling))
        self._picture.paste(color, mask=Image.fromarray(to_uint8(cover / min(self._scale, 1))))
        return self

    def dots(self, points: Floats, color: Color, radius: float = 2) -> Self:
        pen = ImageDraw.Draw(self._picture)
        for point in self._placed(points):
            pen.circle(point, radius, color)
        return self

    def strokes(self, paths: Floats, color: Color, width: int = 2) -> Self:
        """`paths` is paths × points × 2."""
        pen = ImageDraw.Draw(self._picture)
        for path in paths:
            pen.line([tuple(point) for point in self._placed(path)], color, width)
        return self

    def tag(self, point: Floats, text: str, color: Color) -> Self:
        """Black words on a colored ground, above the point and inside the picture."""
        pen, font = ImageDraw.Draw(self._picture), ImageFont.load_default(11)
        (x, y), width, height = self._placed(point[None])[0], pen.textlength(text, font) + 3, 13
        x, y = max(min(x - 1, self._picture.width - width), 0), min(max(y - height, 0), self._picture.height - height)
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
        return Picture.of(np.asarray(self._picture), caption, verdict=verdict, size=side or max(self._picture.size))

    def _placed(self, points: Floats) -> list[list[float]]:
        return np.clip((points + 0.5) * self._scale - 0.5, -1e4, 1e4).tolist()
