"""The group that a property draws its transforms from, and how one is applied to an image without loss."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from hypothesis import strategies as st

from visiontest import strategies
from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Shape
from visiontest.core.transform import Transform
from visiontest.degradations.canvas import Canvas, reach
from visiontest.gates.properties.spelling import and_list
from visiontest.strategies.choices import among
from visiontest.strategies.transforms import MAX_SHIFT, SCALES

_MAX_IMAGE_SHIFT = 16
# Keeps a moved image out of reach of what a filter does at the canvas's border.
_MARGIN = 16


@dataclass(frozen=True, kw_only=True)
class TransformGroup:
    rotation: bool
    reflection: bool
    translation: bool
    scale: bool | tuple[float, float]
    lossless: bool
    max_shift: float | None
    transforms: Any
    is_image: bool
    _turns_seen: set[bytes] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.transforms is not None:
            return
        if self.scale and self.lossless:
            raise InputError("No scaling is lossless. Pass lossless=False with scale=, or leave scale out.")
        if not self._names():
            raise InputError("Every transform is switched off, so nothing would be tested. Switch one on.")

    def __str__(self) -> str:
        return and_list(self._names()) if self.transforms is None else "the given transforms"

    def strategy(self) -> st.SearchStrategy[Transform]:
        if self.transforms is not None:
            return self._given()
        shared: dict[str, Any] = {name: getattr(self, name) for name in ("rotation", "reflection", "translation")}
        exact = strategies.isometries(lossless=True, max_shift=self._reach, **shared)
        if self.lossless:
            return exact
        if self.scale:
            scale = SCALES if self.scale is True else self.scale
            free = strategies.similarities(scale=scale, max_shift=self._reach, **shared)
        else:
            free = strategies.isometries(max_shift=self._reach, **shared)
        # Quarter turns have code of their own in many algorithms, and on images only they meet the strict tolerance.
        return st.integers(0, 3).flatmap(lambda way: free if way else exact)

    def is_repeat(self, transform: Transform) -> bool:
        """Whether this oblique angle has come up before. Most of Hypothesis's examples are edits of the last one."""
        turn = transform.matrix[:2, :2]
        if self.transforms is not None or not turn.all():
            return False
        repeated = turn.tobytes() in self._turns_seen
        self._turns_seen.add(turn.tobytes())
        return repeated

    @property
    def _reach(self) -> float:
        if self.max_shift is not None:
            return self.max_shift
        return _MAX_IMAGE_SHIFT if self.is_image else MAX_SHIFT

    def _names(self) -> list[str]:
        shifts = self.translation and not 0 <= self._reach < (1 if self.lossless else 1e-9)
        names = {
            "quarter turns" if self.lossless else "rotation": self.rotation,
            "flips" if self.lossless else "reflection": self.reflection,
            "whole-pixel shifts" if self.lossless else "translation": shifts,
            "scaling": self.scale,
        }
        return [name for name, included in names.items() if included]

    def _given(self) -> st.SearchStrategy[Transform]:
        if isinstance(self.transforms, st.SearchStrategy):
            return self.transforms.map(_checked_transform)
        listed = list(self.transforms) if isinstance(self.transforms, list | tuple) else [self.transforms]
        return among(list(map(_checked_transform, listed or [listed])))


def _checked_transform(value: object) -> Transform:
    if not isinstance(value, Transform):
        raise InputError(f"transforms= holds {value!r:.60}. Give a vt.Transform, a list of them, or a strategy.")
    return value


class BeforeAndAfter:
    """An image `before` and `after` a transform about its center, both padded alike so that nothing is cut off.

    `transform` maps the one to the other, and `area` marks the image's own pixels in `before`.
    """

    def __init__(self, image: Array, transform: Transform, *, pad: bool) -> None:
        canvas = Canvas(image.shape, _room(image.shape, transform) if pad else image.shape[:2], _background(image))
        self.before, self.after = canvas.padded(image), canvas.moved(image, transform)
        self.transform = transform.centered(canvas.shape)
        self.resampled = not self.transform.is_exact
        self.area = np.zeros(canvas.shape, bool)
        self.area[canvas.area] = True if pad else self.transform.inverse().valid(canvas.shape)


def _room(shape: Shape, transform: Transform) -> Shape:
    sides = np.maximum(reach(shape, transform), shape[1::-1])
    # A flip or a quarter turn takes the border along, so it needs no margin.
    margin = 0 if transform.is_exact and not transform.matrix[:2, 2].any() else 2 * _MARGIN
    wide, high = (math.ceil(side - 1e-9) + margin for side in sides)
    # A quarter turn about the center keeps pixels on pixels only in a square.
    return (max(wide, high),) * 2 if transform.matrix[0, 1] else (high, wide)


def _background(image: Array) -> float:
    """The value of most of the border, as around a silhouette; black where there is none."""
    border = np.concatenate([side.ravel() for side in (image[0], image[-1], image[:, 0], image[:, -1])])
    values, counts = np.unique(border, return_counts=True)
    return float(values[counts.argmax()]) if 2 * counts.max() > len(border) else 0
