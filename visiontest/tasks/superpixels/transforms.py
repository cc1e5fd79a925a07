"""The affine transforms of the superpixel stability benchmark, and of the `affine_transform` fixture."""

from collections.abc import Callable
from typing import NamedTuple

from visiontest.core.transform import Transform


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


def fixture_cases() -> dict[str, Transform]:
    return {f"{name}-{value:g}": family.at(value) for name, family in FAMILIES.items() for value in family.cases}
