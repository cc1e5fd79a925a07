"""The changes that stability is measured under, and the black canvas on which they happen."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.core.transform import Transform
from visiontest.core.where import Where, axis_value, choices, is_number
from visiontest.degradations import geometric
from visiontest.degradations.registry import image_degradations
from visiontest.tasks.superpixels.transforms import FAMILIES

Degradations = str | Transform | Iterable[str | Transform] | Mapping[str, Any] | None
# Noise, blur, light and storage leave every pixel in its place, so no warp is needed to compare the two outputs.
_IN_PLACE = {name: known for name, known in image_degradations().items() if name not in vars(geometric)}
_NAMES = (*FAMILIES, *_IN_PLACE)
_MARGIN = 2
# Of a pixel: the furthest that taking the nearest label can be off.
_HALF_DIAGONAL = math.sqrt(0.5)


@dataclass(frozen=True)
class Condition:
    """Either a transform about the image's center, or a change of the pixels' values; neither where neutral."""

    degradation: str
    strength: float
    transform: Transform | None = None
    degrade: Callable[..., Array] | None = None

    @property
    def where(self) -> Where:
        return {"degradation": self.degradation, "strength": axis_value("strength", self.strength)}

    @property
    def is_neutral(self) -> bool:
        return self.transform is None and self.degrade is None

    @property
    def is_own(self) -> bool:
        """Whether the user gave the transform, so that its name does not tell what it is."""
        return self.degradation not in _NAMES


def conditions_of(degradations: Degradations) -> list[Condition]:
    """The option `degradations`, checked."""
    entries: list[tuple[Any, Any]]
    if isinstance(degradations, Mapping):
        entries = list(degradations.items())
    else:
        entries = [
            (str(one), one) if isinstance(one, Transform) else (one, None)
            for one in choices(FAMILIES if degradations is None else degradations)
        ]
    conditions: dict[tuple[str, float], Condition] = {}
    for name, given in entries:
        if isinstance(given, Transform) and name in _NAMES:
            raise InputError(f"{name!r} is a built-in degradation. Give it strengths, or rename your transform.")
        for new in [_moving(name, 1, given)] if isinstance(given, Transform) else _at_strengths(name, given):
            if conditions.setdefault((new.degradation, new.strength), new) != new:
                raise InputError(f"Two transforms are called {name!r}. Name them: degradations={{'first': t, ...}}.")
    if not conditions:
        raise InputError("degradations= is empty, so nothing would be tested. Name at least one, or leave it out.")
    return list(conditions.values())


def _at_strengths(name: str, given: Any) -> list[Condition]:
    if name not in _NAMES:
        raise unknown("degradation", name, _NAMES)
    if given is not None:
        strengths = choices(given)
    elif name in FAMILIES:
        strengths = FAMILIES[name].strengths
    else:
        strengths = (_IN_PLACE[name].neutral, *_IN_PLACE[name].severities)
    if not strengths or not all(is_number(strength) and math.isfinite(strength) for strength in strengths):
        raise InputError(f"The strengths of {name!r} are {listing(strengths)}. Give one finite number or more.")
    if name == "scale" and min(strengths) <= 0:
        raise InputError(f"A scale of {min(strengths):g} leaves no image. Give factors above 0; 1 changes nothing.")
    if name in FAMILIES:
        return [_moving(name, strength, FAMILIES[name].at(strength)) for strength in strengths]
    known = _IN_PLACE[name]
    return [Condition(name, s, degrade=None if s == known.neutral else known) for s in map(known.checked, strengths)]


def _moving(name: str, strength: float, transform: Transform) -> Condition:
    return Condition(name, strength, None if transform == Transform.identity() else transform)


def unit_of(name: str) -> str:
    return FAMILIES[name].unit if name in FAMILIES else _IN_PLACE[name].unit


class Canvas:
    """A black square with the image in its middle.

    It holds any rotation and all the default transforms, whichever are asked for, so that one condition's score
    does not depend on the others. It grows only for a transform that would leave it; `grown_for` lists those.
    """

    def __init__(self, shape: tuple[int, ...], conditions: Sequence[Condition]) -> None:
        height, width = self.shape = shape[:2]
        defaults = [family.at(strength) for family in FAMILIES.values() for strength in family.strengths]
        usual = max(math.hypot(height, width), *map(self._span, defaults))
        spans = {one.transform: self._span(one.transform) for one in conditions if one.transform is not None}
        self.grown_for = [repr(transform) for transform, span in spans.items() if not span <= usual + 1e-6]
        needed = max([usual, *spans.values()]) if self.grown_for else usual
        if not needed**2 <= MAX_PIXELS:
            raise InputError(
                f"A {height}×{width} image needs a canvas of {needed:.0f} pixels a side for these transforms, "
                f"over the limit of {MAX_PIXELS:,} pixels. Use smaller images or milder transforms."
            )
        self.side = math.ceil(needed) + 2 * _MARGIN
        self._top, self._left = (self.side - height) // 2, (self.side - width) // 2
        self.area = (slice(self._top, self._top + height), slice(self._left, self._left + width))

    def padded(self, image: Array) -> Array:
        borders = [(part.start, self.side - part.stop) for part in self.area]
        return np.pad(image, borders + [(0, 0)] * (image.ndim - 2))

    def changed(self, item: Item, image: Array, condition: Condition, seed: int) -> Array:
        """T(I). Noise and color changes leave the padding black."""
        if condition.degrade is not None:
            image = condition.degrade(image, condition.strength, rng=rng_for(seed, item.id, condition.degradation, 0))
        padded = self.padded(image)
        return padded if condition.transform is None else self._on_canvas(condition.transform).warp(padded)

    def brought_back(self, labels: Array, condition: Condition) -> Array:
        """T⁻¹ of a canvas of labels, on the image's own area."""
        if condition.transform is None:
            return labels[self.area]
        back = Transform.translation(-self._left, -self._top) @ self._on_canvas(condition.transform).inverse()
        return back.warp_labels(labels, self.shape)

    def scored(self, condition: Condition) -> tuple[slice, slice]:
        """The image without the rim that resampling mixes with the padding, whose false boundaries are our doing."""
        rim = 0
        if condition.transform is not None and not self._on_canvas(condition.transform).is_exact:
            least_scale = np.linalg.svd(condition.transform.matrix[:2, :2], compute_uv=False)[-1]
            rim = min(math.ceil(_HALF_DIAGONAL / least_scale), (min(self.shape) - 1) // 2)
        return slice(rim, self.shape[0] - rim), slice(rim, self.shape[1] - rim)

    def code(self, item_id: str, item_code: str, condition: Condition, seed: int) -> str:
        """One line of Python that gives what `changed` does."""
        image, name = f"{item_code}.image", condition.degradation
        if condition.degrade is not None:
            rng = f"vt.rng_for({seed}, {item_id!r}, {name!r}, 0)"
            image = f"vt.degradations.{name}({image}, {condition.where['strength']!r}, rng={rng})"
        shift, frame = Transform.translation(self._left, self._top), (self.side, self.side)
        padded = f"{shift!r}.warp({image}, {frame})"
        return padded if condition.transform is None else f"{self._on_canvas(condition.transform)!r}.warp({padded})"

    def _on_canvas(self, transform: Transform) -> Transform:
        return transform.centered((self.side, self.side))

    def _span(self, transform: Transform) -> float:
        """The side of the smallest centered square that holds the transformed image."""
        corners = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * self.shape[::-1] / 2
        return 2 * float(np.abs(transform(corners)).max())
