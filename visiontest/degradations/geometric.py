"""Degradations that move pixels. The frame stays, and what enters it is black."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Deformation
from visiontest.core.transform import Transform
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import Rng

_ANY = (-math.inf, math.inf)
_DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))


@built_in("pixels", (1, 3, 7, 15, 30), bounds=_ANY)
def shift(image: Array, pixels: float, *, rng: Rng) -> Transform:
    """Move right, down, left or up, as the seed decides."""
    x, y = _DIRECTIONS[rng.integers(4)]
    return Transform.translation(x * pixels, y * pixels)


@built_in("degrees", (3, 8, 15, 28, 45), bounds=_ANY)
def rotation(image: Array, degrees: float, *, rng: Rng) -> Transform:
    """Turn counterclockwise about the center."""
    return Transform.rotation(degrees).centered(image.shape)


@built_in("factor", (0.93, 0.85, 0.75, 0.62, 0.5), neutral=1, bounds=(0.001, 1000))
def scale(image: Array, factor: float, *, rng: Rng) -> Transform:
    """Shrink or enlarge about the center, without antialiasing."""
    return Transform.scale(factor).centered(image.shape)


@built_in("pixels sideways for each pixel down", (0.05, 0.12, 0.22, 0.35, 0.5), bounds=_ANY)
def shear(image: Array, factor: float, *, rng: Rng) -> Transform:
    """Slant horizontally about the center."""
    return Transform.shear(factor).centered(image.shape)


@built_in("tilt in degrees", (10, 20, 30, 42, 55), bounds=(-85, 85))
def perspective(image: Array, degrees: float, *, rng: Rng) -> Transform:
    """Tilt about a seeded axis through the center, as seen from a distance of one diagonal."""
    turn, tilt = Transform.rotation(rng.uniform(0, 360)), math.radians(degrees)
    matrix = np.diag([math.cos(tilt), 1, 1])
    matrix[2, 0] = math.sin(tilt) / math.hypot(*image.shape[:2])
    tilted = Transform(matrix)
    return Transform((turn @ tilted @ turn.inverse()).centered(image.shape).matrix)


@built_in("root mean square displacement in pixels", (1, 2, 3.5, 5.5, 8))
def elastic_warp(image: Array, pixels: float, *, rng: Rng) -> Deformation:
    """Bend by seeded waves, a sixth to a half of the image long. It never folds, so truth moves exactly."""
    size = max(*image.shape[:2], 2)
    periods, phases = size * rng.uniform(1 / 6, 1 / 2, (4, 3, 1)), rng.uniform(0, 2 * math.pi, (4, 3, 1))
    waves = np.sin(2 * math.pi * np.arange(size) / periods + phases).sum(axis=1)
    waves *= pixels / math.sqrt(np.mean((waves[0] + waves[2]) ** 2) + np.mean((waves[1] + waves[3]) ** 2))
    return _Waves(waves)


@dataclass(frozen=True, eq=False)
class _Waves(Deformation):
    """Rows slide sideways and columns up or down, in turn. Each slide is undone by subtracting it."""

    slides: Array

    def __call__(self, points: ArrayLike) -> Array:
        xy = list(np.moveaxis(Transform.identity()(points), -1, 0))
        for step in range(len(self.slides)):
            xy[step % 2] = xy[step % 2] + self._slide(step, xy[1 - step % 2])
        return np.stack(xy, axis=-1)

    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array:
        return sampling.bilinear(np.asarray(image), *self._sources(np.shape(image)), fill)

    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array:
        return sampling.nearest(np.asarray(labels), *self._sources(np.shape(labels)), fill)

    def __str__(self) -> str:
        return "elastic warp"

    def _slide(self, step: int, positions: Array) -> Array:
        return np.interp(positions, np.arange(self.slides.shape[1]), self.slides[step])

    def _sources(self, shape: Shape) -> tuple[Array, Array]:
        xy: list[Array] = [np.arange(shape[1])[None, :], np.arange(shape[0])[:, None]]
        for step in reversed(range(len(self.slides))):
            xy[step % 2] = xy[step % 2] - self._slide(step, xy[1 - step % 2])
        return xy[0], xy[1]
