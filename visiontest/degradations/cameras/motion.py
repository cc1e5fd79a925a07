"""A camera that moves while it is read out, and air that moves before it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Displacement, Remapping
from visiontest.core.transform import Transform
from visiontest.degradations.blur import gaussian_blur
from visiontest.degradations.degradation import Degraded, built_in
from visiontest.degradations.pixels import Rng
from visiontest.kinds import image as images

# In pixels: the aperture averages out eddies that are smaller than the first, and the air has none above the second.
_APERTURE, _OUTER_SCALE = 6, 100


@built_in("pixels between the rows that slide furthest", (3, 7, 14, 24, 40), suite="camera")
def rolling_shutter(image: Array, pixels: float, *, rng: Rng) -> Remapping:
    """Read the rows in turn while the camera pans and shakes, so that each slides sideways. The truth moves along."""
    times, direction = np.linspace(0, 1, len(image)), rng.choice((-1, 1))
    shaking = 0.12 * np.sin(2 * math.pi * (rng.uniform(1.5, 3) * times + rng.random()))
    path = direction * (times + shaking)
    return _RowSlides((path - path.mean()) * (pixels / (np.ptp(path) or 1)))


@built_in("root mean square displacement in pixels", (0.5, 1, 1.6, 2.3, 3.2), bounds=(0, 100), suite="camera")
def air_turbulence(image: Array, pixels: float, *, rng: Rng) -> Degraded:
    """Displace each point by the slope of a seeded wavefront, and blur by a σ of a third of that. Truth moves along.

    The wavefront has von Kármán's spectrum, which is Kolmogorov's with a greatest size of eddies.
    """
    from scipy import fft

    height, width = image.shape[:2]
    # The transform wraps around, so the wavefront is made larger than the image.
    size = [fft.next_fast_len(side + _OUTER_SCALE, real=True) for side in (height, width)]
    down, across = fft.fftfreq(size[0])[:, None], fft.rfftfreq(size[1])
    squares = down**2 + across**2
    amplitudes = (squares + _OUTER_SCALE**-2) ** (-11 / 12) * np.exp(-2 * (math.pi * _APERTURE) ** 2 * squares)
    wavefront = amplitudes * fft.rfft2(rng.standard_normal(size))
    slopes = np.dstack([fft.irfft2(1j * along * wavefront, size)[:height, :width] for along in (across, down)])
    warp = Displacement(slopes * (pixels / math.sqrt(2 * np.mean(slopes**2))), "air turbulence")
    return Degraded(gaussian_blur.fn(images.move(image, warp, image.shape, image.shape), pixels / 3, rng=rng), warp)


@dataclass(frozen=True, eq=False)
class _RowSlides(Remapping):
    slides: Array

    def __call__(self, points: ArrayLike) -> Array:
        x, y = np.moveaxis(Transform.identity()(points), -1, 0)
        return np.stack([x + np.interp(y, np.arange(len(self.slides)), self.slides), y], axis=-1)

    def sources(self, shape: Shape) -> tuple[Array, Array]:
        rows, columns = np.indices(shape[:2], dtype=float)
        return columns - self.slides[:, None], rows

    def __str__(self) -> str:
        return "rolling shutter"
