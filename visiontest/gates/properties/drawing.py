"""A counterexample as pictures."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.arrays import Array
from visiontest.core.views import Picture
from visiontest.gates.properties.spelling import point_words

_SIDE = 200
_FINER = 2
_LABELLED_POINTS = 6
_FIRST, _LAST, _PALE = np.array([0, 90, 200]), np.array([235, 120, 0]), (200, 200, 200)


@dataclass(frozen=True)
class Panel:
    """An image, or points colored from blue to orange by their order, over the pale points `behind`."""

    data: Array
    caption: str
    _: KW_ONLY
    is_image: bool
    behind: Array | None = None
    numbered: bool = False
    wrong: bool = False


def draw_panels(panels: Sequence[Panel], *, joined: bool) -> list[Picture]:
    """All points share one scale, so that a change of size shows."""
    extent = max((np.ptp(_every_point(panel), axis=0).max() for panel in panels if not panel.is_image), default=1)
    return [
        Picture.of(
            _enlarged(panel.data) if panel.is_image else _plotted(panel, extent or 1, joined),
            panel.caption,
            verdict="wrong" if panel.wrong else None,
        )
        for panel in panels
    ]


def _every_point(panel: Panel) -> Array:
    points = np.vstack([panel.data, np.zeros((0, 2)) if panel.behind is None else panel.behind])
    return points if len(points) else np.zeros((1, 2))


def _enlarged(image: Array) -> Array:
    factor = max(1, round(_SIDE / max(image.shape[:2])))
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def _plotted(panel: Panel, extent: float, joined: bool) -> NDArray[np.uint8]:
    side, every = _SIDE * _FINER, _every_point(panel)
    few = len(panel.data if panel.behind is None else panel.behind) <= _LABELLED_POINTS
    center = (every.min(axis=0) + every.max(axis=0)) / 2
    scale = 0.7 * side / extent
    picture = Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(picture)

    def placed(points: Array) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (points - center) * scale + side / 2]

    spots = placed(panel.data)
    if joined and len(spots) > 1:
        pen.line([*spots, spots[0]], _PALE, _FINER)
    for spot in [] if panel.behind is None else placed(panel.behind):
        pen.circle(spot, _radius(len(every)), _PALE)
    for spot, share in zip(spots, np.linspace(0, 1, len(spots)), strict=True):
        pen.circle(spot, _radius(len(spots)), tuple(np.rint(_FIRST + share * (_LAST - _FIRST)).astype(int).tolist()))
    if few:
        texts = [f"{index}: " * panel.numbered + point_words(point) for index, point in enumerate(panel.data)]
        _label(pen, spots, texts)
    return np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))


def _radius(count: int) -> float:
    return _FINER * (4 if count <= 30 else 1.6)


def _label(pen: ImageDraw.ImageDraw, spots: Sequence[tuple[float, float]], texts: Sequence[str]) -> None:
    """Each text on the outer side of its spot, else on the inner, and left out where neither is free."""
    side, font, gap = _SIDE * _FINER, ImageFont.load_default(11 * _FINER), 13 * _FINER
    taken: list[tuple[float, float, float]] = []
    for (x, y), text in zip(spots, texts, strict=True):
        half = pen.textlength(text, font) / 2 + 2 * _FINER
        x = min(max(x, half), side - half)
        for row in (y - gap, y + gap) if y <= side / 2 else (y + gap, y - gap):
            if all(abs(x - column) > half + reach or abs(row - line) > gap for column, line, reach in taken):
                pen.text((x, row), text, (40, 40, 40), font, "mm")
                taken.append((x, row, half))
                break
