"""A counterexample as pictures."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.views import Picture
from visiontest.gates.properties.spelling import point_words

_SIDE = 200
_FINER = 2
_LABELLED_POINTS = 6
_FIRST, _LAST, _PALE = np.array([0, 90, 200]), np.array([235, 120, 0]), (200, 200, 200)


@dataclass(frozen=True)
class Panel:
    """An image, or points colored from blue to orange by their order, over the pale points `behind`."""

    data: NDArray[Any]
    caption: str
    _: KW_ONLY
    is_image: bool
    behind: NDArray[Any] | None = None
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


def _every_point(panel: Panel) -> NDArray[Any]:
    points = np.vstack([panel.data, np.zeros((0, 2)) if panel.behind is None else panel.behind])
    return points if len(points) else np.zeros((1, 2))


def _enlarged(image: NDArray[Any]) -> NDArray[Any]:
    factor = max(1, _SIDE // max(image.shape[:2]))
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def _plotted(panel: Panel, extent: float, joined: bool) -> NDArray[np.uint8]:
    side, few = _SIDE * _FINER, len(panel.data) <= _LABELLED_POINTS
    every = _every_point(panel)
    center = (every.min(axis=0) + every.max(axis=0)) / 2
    scale = side * (0.6 if len(every) - len(panel.data) <= _LABELLED_POINTS and few else 0.8) / extent
    picture = Image.new("RGB", (side, side), "white")
    pen, radius = ImageDraw.Draw(picture), _FINER * (4 if len(every) <= 60 else 1.6)

    def placed(points: NDArray[Any]) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (points - center) * scale + side / 2]

    spots = placed(panel.data)
    if joined and len(spots) > 1:
        pen.line([*spots, spots[0]], _PALE, _FINER)
    for spot in [] if panel.behind is None else placed(panel.behind):
        pen.circle(spot, radius, _PALE)
    for spot, share in zip(spots, np.linspace(0, 1, len(spots)), strict=True):
        pen.circle(spot, radius, tuple(np.rint(_FIRST + share * (_LAST - _FIRST)).astype(int).tolist()))
    font = ImageFont.load_default(11 * _FINER)
    for index, (x, y) in enumerate(spots if few else []):
        text = f"{index}: " * panel.numbered + point_words(panel.data[index])
        half = pen.textlength(text, font) / 2 + _FINER
        above = y <= side / 2
        at = min(max(x, half), side - half), y + (-1 if above else 1) * (radius + 2 * _FINER)
        pen.text(at, text, (40, 40, 40), font, "md" if above else "ma")
    return np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
