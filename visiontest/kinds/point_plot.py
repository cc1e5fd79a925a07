"""Points that belong to no image, drawn with their order and their coordinates."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.arrays import Array

_SIDE = 200
_FINER = 2
_LABELLED_POINTS = 6
_FIRST, _LAST, _PALE = np.array([0, 90, 200]), np.array([235, 120, 0]), (200, 200, 200)


def every_point(points: Array, behind: Array | None) -> Array:
    both = np.vstack([points, np.zeros((0, 2)) if behind is None else behind])
    return both if len(both) else np.zeros((1, 2))


def point_words(point: Array) -> str:
    return f"({round(point[0], 2) + 0.0:g}, {round(point[1], 2) + 0.0:g})"


def plot(points: Array, behind: Array | None, extent: float, *, joined: bool, numbered: bool) -> Array:
    """Points from blue to orange by their order, over the pale points `behind`. `extent` fills most of the plot."""
    side, every = _SIDE * _FINER, every_point(points, behind)
    few = len(points if behind is None else behind) <= _LABELLED_POINTS
    center = (every.min(axis=0) + every.max(axis=0)) / 2
    scale = 0.7 * side / extent
    picture = Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(picture)

    def placed(some: Array) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (some - center) * scale + side / 2]

    spots = placed(points)
    if joined and len(spots) > 1:
        pen.line([*spots, spots[0]], _PALE, _FINER)
    for spot in [] if behind is None else placed(behind):
        pen.circle(spot, _radius(len(every)), _PALE)
    for spot, share in zip(spots, np.linspace(0, 1, len(spots)), strict=True):
        pen.circle(spot, _radius(len(spots)), tuple(np.rint(_FIRST + share * (_LAST - _FIRST)).astype(int).tolist()))
    if few:
        texts = [f"{index}: " * numbered + point_words(point) for index, point in enumerate(points)]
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
