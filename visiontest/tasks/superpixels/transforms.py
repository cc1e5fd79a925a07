"""The changes that stability is measured under, and the black canvas on which they happen.

Here `shift` is always to the right, and all four families have the paper's strengths, not `vt.degradations`' own.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.arrays import Shape
from visiontest.core.transform import Transform
from visiontest.degradations import geometric
from visiontest.degradations.canvas import Canvas, reach
from visiontest.degradations.choosing import for_images, parse_degradations, users_own
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.degradations.registry import image_degradations
from visiontest.engine.plan import Plan


class Family(NamedTuple):
    """`at(strength)` is a transform about the origin. `strengths` draw a curve, and `cases` are for the fixture."""

    at: Callable[[float], Transform]
    unit: str
    strengths: tuple[float, ...]
    cases: tuple[float, ...]


FAMILIES = {
    "shift": Family(lambda pixels: Transform.translation(pixels, 0), "pixels", (0, 1, 2, 5, 10, 15, 20, 30), (1, 10)),
    "rotation": Family(Transform.rotation, "degrees", (0, 5, 20, 45, 70, 90, 135, 180), (5, 45, 90)),
    "scale": Family(Transform.scale, "factor", (0.5, 0.8, 0.95, 1, 1.05, 1.25), (0.8, 1.25)),
    "shear": Family(Transform.shear, "slope", (0, 0.05, 0.1, 0.2, 0.3), (0.1, 0.3)),
}


_MARGIN = 2
_RESERVED = {*FAMILIES, *(name for name in image_degradations() if name not in vars(geometric))}


def fixture_cases() -> dict[str, Transform]:
    return {f"{name}-{value:g}": family.at(value) for name, family in FAMILIES.items() for value in family.cases}


class Changes:
    """The option `degradations`, checked. A condition either has one of the `transforms`, or stays within the frame."""

    def __init__(self, given: Any) -> None:
        self.transforms: dict[Condition, Transform] = {}
        self.units: dict[str, str] = {}
        self.recipe: dict[str, Any] = {}
        curves = {}
        for name, (degrade, strengths) in parse_degradations(list(FAMILIES) if given is None else given).items():
            if isinstance(degrade, Transform):
                if name in _RESERVED:
                    raise InputError(
                        f"{name!r} is a built-in degradation. Give it strengths, or rename your transform."
                    )
                self.recipe.setdefault("transforms", {})[name] = None if degrade == Transform.identity() else degrade
                curves[name] = {1.0: self._moving(name, 1, degrade)}
                continue
            degrade = for_images(name, degrade)
            if own := users_own({name: degrade}):
                self.recipe.setdefault("degradations", {}).update(own)
            if degrade.name in FAMILIES and not users_own({degrade.name: degrade}):
                family = FAMILIES[degrade.name]
                if degrade.name == "scale" and (least := min(strengths or [1])) <= 0:
                    raise InputError(f"A scale of {least:g} leaves no image. Give factors above 0; 1 changes nothing.")
                curves[name] = {s: self._moving(name, s, family.at(s)) for s in strengths or family.strengths}
                self.units[name] = family.unit
            else:
                listed = map(degrade.checked, strengths or (degrade.neutral, *degrade.severities))
                curves[name], self.units[name] = {s: Condition.of(name, degrade, s) for s in listed}, degrade.unit
        self.plan = Plan(curves)

    def _moving(self, name: str, strength: float, transform: Transform) -> Condition:
        if transform == Transform.identity():
            return CLEAN
        self.transforms[condition := Condition.of(name, transform, strength)] = transform
        return condition


def square_canvas(shape: Shape, transforms: Iterable[Transform]) -> tuple[Canvas, list[str]]:
    """It holds any rotation and all the default transforms, so that no condition's score depends on the others.

    It grows only for a transform that would leave it, and those are listed too.
    """
    defaults = [family.at(strength) for family in FAMILIES.values() for strength in family.strengths]
    usual = max(math.hypot(*shape[:2]), *(reach(shape, transform).max() for transform in defaults))
    spans = {repr(transform): float(reach(shape, transform).max()) for transform in transforms}
    grown_for = [code for code, span in spans.items() if not span <= usual + 1e-6]
    needed = max([usual, *spans.values()]) if grown_for else usual
    if not needed**2 <= MAX_PIXELS:
        raise InputError(
            f"A {shape[0]}×{shape[1]} image needs a canvas of {needed:.0f} pixels a side for these transforms, "
            f"over the limit of {MAX_PIXELS:,} pixels. Use smaller images or milder transforms."
        )
    return Canvas(shape, (math.ceil(needed) + 2 * _MARGIN,) * 2), grown_for
