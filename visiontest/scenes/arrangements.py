"""Toy blocks, stacked at random."""

import colorsys
from collections.abc import Sequence

import numpy as np

from visiontest.core.arrays import Floats
from visiontest.core.seeds import rng_for
from visiontest.scenes.blocks import Material, Scene, Solid, box, placed, roof, turn_about_z, upright


def random_arrangement(scene: int, draw: int) -> list[Floats]:
    """The corners of five to nine blocks in three or four piles, within about two units of the z axis."""
    rng = rng_for(0, "arrangement", scene, draw)
    count, first = int(rng.integers(3, 5)), rng.uniform(0, 360)
    distance = 1.0 if count == 3 else 1.15
    # Piles stay inside circles that do not meet.
    room = 0.98 * distance * np.sin(np.pi / count)
    blocks = []
    for pile in range(count):
        center = turn_about_z(first + 360 * pile / count) @ (distance, 0.0, 0.0)
        storeys = 3 if pile == 0 else int(rng.integers(1, 3))
        radius = room * rng.uniform(0.85, 1.0)
        for storey in range(storeys):
            corners = _block(rng, radius, is_top=storey == storeys - 1)
            blocks.append(placed(corners, center, rng.uniform(0, 360)))
            center = center + np.array([0.0, 0.0, corners[:, 2].max()])
            radius *= rng.uniform(0.7, 0.9)
    return blocks


def _block(rng: np.random.Generator, radius: float, *, is_top: bool) -> Floats:
    """A block on the origin that stays within `radius` of the z axis. Only the top of a pile may be pointed."""
    kind = ("box", "box", "box", "prism", "roof", "wedge", "pyramid")[rng.integers(7 if is_top else 4)]
    height, diagonal = rng.uniform(0.5, 0.8), np.radians(rng.uniform(28, 45))
    x, y = radius * np.cos(diagonal), radius * np.sin(diagonal)
    if kind == "prism":
        angles = np.linspace(0, 2 * np.pi, (3, 5, 6)[rng.integers(3)], endpoint=False)
        return upright(0.9 * radius * np.column_stack([np.cos(angles), np.sin(angles)]), height)
    if kind == "pyramid":
        return np.array([(-x, -y, 0), (x, -y, 0), (x, y, 0), (-x, y, 0), (0, 0, 1.2 * height)])
    if kind == "box":
        return box((-x, -y, 0), (x, y, height))
    return roof(2 * x, 2 * y, height, ridge=float(kind == "wedge"))


def painted(scene: int, solids: Sequence[Solid]) -> Scene:
    """Stained wood on a mottled floor. The colors depend on the scene's number alone."""
    rng = rng_for(0, "materials", scene)
    ground = Material(_color(rng, (0.05, 0.25), (0.2, 0.32)), rng.uniform(0.12, 0.25), _grain(rng, (4, 4, 4)))
    materials = [
        Material(_color(rng, (0.3, 0.75), (0.5, 0.95)), rng.uniform(0.12, 0.25), _grain(rng, (1.2, 11, 11)))
        for _ in solids
    ]
    return Scene(solids, materials, ground)


def _color(
    rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]
) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(rng.uniform(), rng.uniform(*saturation), rng.uniform(*value))


def _grain(rng: np.random.Generator, frequencies: tuple[float, float, float]) -> Floats:
    tilt = turn_about_z(rng.uniform(10, 35))[np.ix_([1, 2, 0], [1, 2, 0])]
    return rng.uniform(0.8, 1.25) * np.diag(frequencies) @ tilt @ turn_about_z(rng.uniform(0, 360))
