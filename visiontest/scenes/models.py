"""The two kinds of object that stand on the turntable: a few plain blocks, and a house of bricks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from visiontest.core.arrays import Floats
from visiontest.core.seeds import rng_for
from visiontest.scenes.blocks import Material, Scene, Solid, box, placed, roof

_TABLE = Material((0.07, 0.07, 0.07), 0.12, 5 * np.eye(3))
_WOOD_GRAIN = np.array([[9.0, 3.0, 0.4], [-3.0, 9.0, 0.3], [0.3, 0.2, 1.1]])
_BRICK_LENGTH, _BRICK_HEIGHT = 0.6, 0.2
_BRICK_VARIATION = 0.12
_PIER, _GLASS = 0.72, 0.03


@dataclass(frozen=True)
class TurntableObject:
    """`outline` fills the same space as `detailed`, without the seams between bricks of one paint."""

    detailed: Scene
    outline: Scene


def _slab(x: float, y: float, bottom: float, top: float) -> Floats:
    return box((-x, -y, bottom), (x, y, top))


def plain_blocks(variant: int) -> TurntableObject:
    """Three, four or five blocks, for variants 0 to 2."""
    layouts = (
        [
            (placed(_slab(0.95, 0.6, 0, 1.1), (-0.7, 0.35, 0), 20), 0.55),
            (placed(roof(1.5, 1.0, 0.9), (-0.7, 0.35, 1.1), 20), 0.95),
            (placed(_slab(0.5, 0.5, 0, 1.7), (1.15, -0.45, 0), -25), 0.8),
        ],
        [
            (placed(_slab(0.5, 0.55, 0, 1.2), (-1.05, 0.3, 0)), 0.6),
            (placed(_slab(0.5, 0.55, 0, 1.2), (1.05, 0.3, 0)), 0.45),
            (placed(_slab(1.3, 0.4, 1.2, 1.9), (0, 0.3, 0)), 0.95),
            (placed(roof(1.2, 0.9, 0.8, ridge=1), (0.1, -1.1, 0), 12), 0.8),
        ],
        [
            (placed(_slab(0.9, 0.7, 0, 0.8), (-0.6, 0.6, 0), -10), 0.45),
            (placed(_slab(0.45, 0.45, 0.8, 2.0), (-0.6, 0.6, 0), 20), 0.95),
            (placed(_slab(0.45, 0.6, 0, 1.0), (1.25, 0.1, 0), 15), 0.6),
            (placed(roof(1.0, 0.7, 0.8), (1.25, 0.1, 1.0), 105), 0.98),
            (placed(roof(1.4, 0.9, 0.9, ridge=1), (-0.3, -1.05, 0), -15), 0.75),
        ],
    )
    corners, grays = zip(*layouts[variant], strict=True)
    materials = [Material((gray, gray, gray), 0.06, _WOOD_GRAIN) for gray in grays]
    scene = Scene([Solid.around(block) for block in corners], materials, _TABLE)
    return TurntableObject(scene, scene)


def brick_house(variant: int) -> TurntableObject:
    """Two storeys with windows, under a gabled roof. Parts that meet differ in paint, and their bricks a little."""
    rng = rng_for(0, "house", variant)
    parts = list(_house_parts(*((1.65, 1.05), (1.5, 1.2), (1.65, 1.2))[variant], end_windows=1 + (variant == 2)))
    bricks, grays = [], []
    for corners, gray in parts:
        for brick in [corners] if gray == _GLASS else _bricks(corners):
            bricks.append(Solid.around(brick))
            grays.append(gray * (1 + rng.uniform(-_BRICK_VARIATION, _BRICK_VARIATION)))
    return TurntableObject(
        Scene(bricks, [Material((gray, gray, gray)) for gray in grays], _TABLE),
        Scene([Solid.around(corners) for corners, _ in parts], [Material((g, g, g)) for _, g in parts], _TABLE),
    )


def _house_parts(x: float, y: float, end_windows: int) -> Iterator[tuple[Floats, float]]:
    """Each part's corners and paint, for walls at ±x and ±y."""
    yield _slab(x + 0.25, y + 0.25, 0.0, 0.2), 0.5
    yield _slab(x, y, 0.2, 0.4), 0.22
    yield from _storey(x, y, 0.4, 1.2, end_windows, side_windows=2)
    yield _slab(x, y, 1.2, 1.4), 0.25
    yield from _storey(x, y, 1.4, 2.2, 3 - end_windows, side_windows=3)
    yield _slab(x, y, 2.2, 2.4), 0.25
    for course, gray in enumerate((0.9, 0.35, 0.9)):
        section = [(y * (1 - level / 3), 2.4 + 0.3 * level) for level in (course, course + 1)]
        corners = [(end, side * half, z) for end in (-x, x) for half, z in section for side in (-1, 1)]
        yield np.unique(corners, axis=0), gray


def _storey(
    x: float, y: float, bottom: float, top: float, end_windows: int, side_windows: int
) -> Iterator[tuple[Floats, float]]:
    """Piers and windows in turn around a dark core, with a pier at each corner."""
    along_x, along_y = np.linspace(-x, x, 2 * side_windows + 2), np.linspace(-y, y, 2 * end_windows + 2)
    yield box((along_x[1], along_y[1], bottom), (along_x[-2], along_y[-2], top)), _GLASS
    for i, j in itertools.product(range(len(along_x) - 1), range(len(along_y) - 1)):
        if i in (0, len(along_x) - 2) or j in (0, len(along_y) - 2):
            corners = box((along_x[i], along_y[j], bottom), (along_x[i + 1], along_y[j + 1], top))
            yield corners, _GLASS if (i + j) % 2 else _PIER


def _bricks(corners: Floats) -> Iterator[Floats]:
    """A box cut into courses in running bond; a sloping course of the roof is cut along x alone."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    if not ((corners == low) | (corners == high)).all():
        for start, end in _joints(low[0], high[0], round(low[2] / 0.3)):
            yield np.column_stack([np.where(corners[:, 0] == low[0], start, end), corners[:, 1:]])
        return
    levels = np.linspace(low[2], high[2], round((high[2] - low[2]) / _BRICK_HEIGHT) + 1)
    for course, (bottom, top) in enumerate(itertools.pairwise(levels)):
        for across, deep in itertools.product(*(_joints(low[axis], high[axis], course) for axis in (0, 1))):
            yield box((across[0], deep[0], bottom), (across[1], deep[1], top))


def _joints(start: float, end: float, course: int) -> list[tuple[float, float]]:
    halves = np.linspace(start, end, 2 * max(1, round((end - start) / _BRICK_LENGTH)) + 1)
    return list(itertools.pairwise([start, *halves[2 - course % 2 : -1 : 2], end]))
