"""The faults of a lens, and what settles on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Remapping
from visiontest.core.transform import Transform
from visiontest.degradations.cameras.light import in_linear_light
from visiontest.degradations.degradation import built_in
from visiontest.degradations.filters import smoothed
from visiontest.degradations.pixels import Rng, in_unit_range

Window = tuple[slice, slice]
_SHARES = (0, 0.9)
# A drop shows this many times its own width of the scene.
_DROP_VIEW = 3


@built_in(
    "inward movement of the corners, as a fraction",
    (0.02, 0.05, 0.1, 0.16, 0.24),
    bounds=(-0.3, 0.35),
    suite="camera",
)
def lens_distortion(image: Array, fraction: float, *, rng: Rng) -> Remapping:
    """Bend straight lines into a barrel, or with a negative strength into a pincushion. The truth moves along.

    This is the division model: a point that is shown at radius r lay at r / (1 + λr²).
    """
    center, corner = _center_and_corner(image.shape)
    return _Radial(center, -fraction / ((1 - fraction) * corner) ** 2)


@built_in("pixels between red and blue in the corners", (1, 2.5, 5, 8, 12), bounds=(0, 500), suite="camera")
@in_unit_range
def chromatic_aberration(colors: Array, pixels: float, *, rng: Rng) -> Array:
    """Magnify red more than green, and blue less. Gray images stay as they are."""
    if colors.shape[2] == 3:
        (height, width, _), (center, corner) = colors.shape, _center_and_corner(colors.shape)
        for channel, outwards in ((0, pixels / 2), (2, -pixels / 2)):
            size = max(1 + outwards / corner, 0.01)
            x = np.clip(center[0] + (np.arange(width) - center[0]) / size, 0, width - 1)
            y = np.clip(center[1] + (np.arange(height) - center[1]) / size, 0, height - 1)
            colors[..., channel] = sampling.bilinear(colors[..., channel], x[None, :], y[:, None])
    return colors


@built_in("fraction of the area covered", (0.04, 0.1, 0.2, 0.35, 0.55), bounds=_SHARES, suite="camera")
@in_linear_light
def lens_drops(light: Array, fraction: float, *, rng: Rng) -> Array:
    """Add seeded drops of water. Each is a small lens, which shows the scene blurred, shrunk and upside down."""
    height, width = light.shape[:2]
    scene = smoothed(light, 0.008 * math.sqrt(height * width))
    for window, (x, y), opacity in _spots(light.shape, fraction, rng, radii=(0.03, 0.09), rim=0.25, densest=1):
        rows, columns = np.mgrid[window]
        across, down = x - _DROP_VIEW * (columns - x), y - _DROP_VIEW * (rows - y)
        seen = scene[np.rint(down).astype(int).clip(0, height - 1), np.rint(across).astype(int).clip(0, width - 1)]
        light[window] += opacity * (seen - light[window])
    return light


@built_in("fraction of the light blocked", (0.04, 0.1, 0.2, 0.35, 0.55), bounds=_SHARES, suite="camera")
@in_linear_light
def lens_dirt(light: Array, fraction: float, *, rng: Rng) -> Array:
    """Add seeded specks, far out of focus. Each takes a share of the light behind it."""
    for window, _, opacity in _spots(light.shape, fraction, rng, radii=(0.03, 0.14), rim=0.7, densest=0.95):
        light[window] *= 1 - opacity
    return light


def _spots(
    shape: Shape, fraction: float, rng: Rng, *, radii: tuple[float, float], rim: float, densest: float
) -> Iterator[tuple[Window, tuple[float, float], Array]]:
    """Disks, each with its window, center and opacity, until together they hide `fraction` of the frame.

    A greater fraction only adds disks. `radii` are shares of the frame's side, and the fading `rim` of a radius.
    """
    height, width = shape[:2]
    clear, to_hide = np.ones((height, width, 1)), fraction * height * width
    while to_hide > 0:
        x, y = rng.uniform(0, width - 1), rng.uniform(0, height - 1)
        radius = max(rng.uniform(*radii) * math.sqrt(height * width), 1)
        down, across = (
            slice(max(math.ceil(at - radius), 0), min(math.floor(at + radius) + 1, size))
            for at, size in ((y, height), (x, width))
        )
        rows, columns = np.ogrid[down, across]
        inwards = np.clip((1 - np.hypot(columns - x, rows - y) / radius) / rim, 0, 1)[..., None]
        opacity = densest * inwards**2 * (3 - 2 * inwards)
        hidden = float((clear[down, across] * opacity).sum())
        if hidden > to_hide:  # the last one is fainter
            opacity *= to_hide / hidden
        clear[down, across] *= 1 - opacity
        to_hide -= hidden
        yield (down, across), (x, y), opacity


def _center_and_corner(shape: Shape) -> tuple[tuple[float, float], float]:
    """The center as `(x, y)`, and its distance from the center of a corner's pixel."""
    center = (shape[1] - 1) / 2, (shape[0] - 1) / 2
    return center, math.hypot(*center) or 1


@dataclass(frozen=True)
class _Radial(Remapping):
    center: tuple[float, float]
    coefficient: float

    def __call__(self, points: ArrayLike) -> Array:
        offsets = Transform.identity()(points) - self.center
        squares = (offsets**2).sum(axis=-1, keepdims=True)
        # A pincushion has no place for points far outside the frame; they stay outside.
        return self.center + offsets * 2 / (1 + np.sqrt(np.maximum(1 - 4 * self.coefficient * squares, 0)))

    def sources(self, shape: Shape) -> tuple[Array, Array]:
        x, y = np.arange(shape[1]) - self.center[0], np.arange(shape[0])[:, None] - self.center[1]
        divisor = 1 + self.coefficient * (x**2 + y**2)
        return self.center[0] + x / divisor, self.center[1] + y / divisor

    def __str__(self) -> str:
        return "barrel distortion" if self.coefficient < 0 else "pincushion distortion"
