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
    """Move right, down, left or up, as the seed decides.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The distance in pixels.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the direction. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    >>> moved = vt.degradations.shift.apply(np.zeros((9, 9)), 3, truth={"points": [[4, 4]]})
    >>> float(np.linalg.norm(moved.truth["points"] - [4, 4]))
    3.0
    """
    x, y = _DIRECTIONS[rng.integers(4)]
    return Transform.translation(x * pixels, y * pixels)


@built_in("degrees", (3, 8, 15, 28, 45), bounds=_ANY)
def rotation(image: Array, degrees: float, *, rng: Rng) -> Transform:
    """Turn counterclockwise about the center.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The angle in degrees. A negative one turns clockwise.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    >>> vt.degradations.rotation(np.uint8([[1, 2], [3, 4]]), 90).tolist()
    [[2, 4], [1, 3]]
    """
    return Transform.rotation(degrees).centered(image.shape)


@built_in("factor", (0.93, 0.85, 0.75, 0.62, 0.5), neutral=1, bounds=(0.001, 1000))
def scale(image: Array, factor: float, *, rng: Rng) -> Transform:
    """Shrink or enlarge about the center, without antialiasing.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The factor, from 0.001 to 1000. Below 1 it shrinks. 1 changes nothing, and 0 stands for 1.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    >>> vt.degradations.scale(np.uint8([[1, 2, 3, 4, 5]]), 0.5).tolist()
    [[0, 1, 3, 5, 0]]
    """
    return Transform.scale(factor).centered(image.shape)


@built_in("pixels sideways for each pixel down", (0.05, 0.12, 0.22, 0.35, 0.5), bounds=_ANY)
def shear(image: Array, factor: float, *, rng: Rng) -> Transform:
    """Slant horizontally about the center.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The pixels to the right for each pixel down.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    >>> vt.degradations.shear(np.uint8([[0, 9, 0], [0, 9, 0], [0, 9, 0]]), 1).tolist()
    [[9, 0, 0], [0, 9, 0], [0, 0, 9]]
    """
    return Transform.shear(factor).centered(image.shape)


@built_in("tilt in degrees", (10, 20, 30, 42, 55), bounds=(-85, 85))
def perspective(image: Array, degrees: float, *, rng: Rng) -> Transform:
    """Tilt about a seeded axis through the center, as seen from a distance of one diagonal.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The tilt in degrees, from -85 to 85.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the axis. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    At 60°, a small patch at the center keeps half its area:

    >>> patch = np.pad(np.ones((20, 20)), 40)
    >>> round(float(vt.degradations.perspective(patch, 60).sum() / patch.sum()), 1)
    0.5
    """
    turn, tilt = Transform.rotation(rng.uniform(0, 360)), math.radians(degrees)
    matrix = np.diag([math.cos(tilt), 1, 1])
    matrix[2, 0] = math.sin(tilt) / math.hypot(*image.shape[:2])
    tilted = Transform(matrix)
    return Transform((turn @ tilted @ turn.inverse()).centered(image.shape).matrix)


@built_in("root mean square displacement in pixels", (1, 2, 3.5, 5.5, 8))
def elastic_warp(image: Array, pixels: float, *, rng: Rng) -> Deformation:
    """Bend by seeded waves, a sixth to a half of the image long. It never folds, so truth moves exactly.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The root mean square displacement in pixels.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the waves. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype. What enters the frame is black. `apply` also gives the movement, and the
        truth moved along.

    Examples
    --------
    >>> grid = np.argwhere(np.ones((100, 100)))
    >>> moved = vt.degradations.elastic_warp.apply(np.zeros((100, 100)), 2).transform(grid)
    >>> round(float(np.sqrt(((moved - grid) ** 2).sum(axis=1).mean())))
    2
    """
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
        from visiontest.core import sampling_kernel

        flat = np.asarray(positions, float).ravel()
        return sampling_kernel.along_line(self.slides[step], flat).reshape(np.shape(positions))

    def _sources(self, shape: Shape) -> tuple[Array, Array]:
        xy: list[Array] = [np.arange(shape[1])[None, :], np.arange(shape[0])[:, None]]
        for step in reversed(range(len(self.slides))):
            xy[step % 2] = xy[step % 2] - self._slide(step, xy[1 - step % 2])
        return xy[0], xy[1]
