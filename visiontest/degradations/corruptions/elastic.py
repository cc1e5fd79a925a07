"""The two corruptions that go by the name `elastic_transform`."""

import numpy as np

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Displacement, one_after_another
from visiontest.core.transform import Transform
from visiontest.degradations.degradation import Degraded
from visiontest.degradations.filters import gaussian_weights
from visiontest.degradations.pixels import Rng


def original(pixels: Array, rng: Rng, gain: float, sigma: float, shift: float) -> Degraded:
    """Apply a seeded affine map, and then displace by smoothed noise. The truth moves along."""
    height, width = pixels.shape[:2]
    # The constants are multiples of 244 pixels, as published, for an image of 224.
    unit = min(height, width) * 244 / 224
    anchors = np.array([width // 2, height // 2]) + max(min(height, width) // 3, 1) * np.array(
        [[1, 1], [1, -1], [-1, -1]]
    )
    moved = anchors + rng.uniform(-shift * unit, shift * unit, (3, 2))
    affine = Transform(np.linalg.solve(np.column_stack([anchors, np.ones(3)]), moved).T)
    rows, columns = np.ogrid[:height, :width]
    x, y = (a * columns + (b * rows + c) for a, b, c in affine.inverse().matrix[:2])
    levels = sampling.bilinear(pixels.astype(np.float32), _mirrored(x, 0, width - 1), _mirrored(y, 0, height - 1))
    bending = _bending(pixels.shape, gain * unit, (sigma * unit, sigma * unit), rng)
    return Degraded(_displaced(levels, bending), one_after_another([affine, bending]))


def of_imagecorruptions(pixels: Array, rng: Rng, gain: float) -> Array:
    """Displace by smoothed noise, a pixel or two. The truth stays, as it does in COCO-C."""
    height, width = pixels.shape[:2]
    bending = _bending(pixels.shape, gain * 0.005 * height, (0.01 * height, 0.01 * width), rng)
    return _displaced(pixels.astype(np.float32), bending)


def _bending(shape: Shape, gain: float, sigmas: tuple[float, float], rng: Rng) -> Displacement:
    """Uniform noise under a Gaussian with mirrored borders, which is a product after a cosine transform."""
    from scipy import fft

    spectra = fft.dctn(rng.uniform(-1, 1, (2, *shape[:2])), axes=(1, 2))
    spectra *= gain * _response(shape[0], sigmas[0])[:, None] * _response(shape[1], sigmas[1])
    return Displacement(np.moveaxis(fft.idctn(spectra, axes=(1, 2)), 0, 2), "elastic transform")


def _response(size: int, sigma: float) -> Array:
    """Of a Gaussian that is cut off at 3σ, which may be longer than the image."""
    reach = int(3 * sigma + 0.5)
    wrapped = np.bincount(np.arange(-reach, reach + 1) % (2 * size), gaussian_weights(sigma, reach), 2 * size)
    return np.fft.rfft(wrapped).real[:size]


def _displaced(levels: Array, bending: Displacement) -> Array:
    (height, width, _), (x, y) = levels.shape, bending.sources(levels.shape)
    return sampling.bilinear(levels, _mirrored(x, -0.5, width - 0.5), _mirrored(y, -0.5, height - 0.5))


def _mirrored(places: Array, first: float, last: float) -> Array:
    """Coordinates between two mirrors, no further out than the centers of the outer pixels."""
    outside, span = (places < first) | (places > last), (last - first) or 1
    places[outside] = last - np.abs((places[outside] - first) % (2 * span) - span)
    return np.clip(places, 0, first + last, out=places)
