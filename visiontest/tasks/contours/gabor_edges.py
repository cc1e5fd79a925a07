"""The edges of a gray image by Gabor energy.

After Grigorescu, Petkov and Westenberg, "Contour detection based on nonclassical receptive field inhibition":
the strongest of twelve orientations, optional isotropic surround suppression, thinning, hysteresis.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, signal
from skimage.filters import apply_hysteresis_threshold
from skimage.transform import rescale

from visiontest.core.arrays import Floats, Mask
from visiontest.tasks.contours.tracing import border_of

_ANGLES = np.arange(12) * np.pi / 12
_ASPECT = 0.5
_SIGMA_PER_WAVELENGTH = 0.56
_SIGMA = 2.0
# Larger images are filtered at this size, so that the same edges are found at any resolution.
_LONGEST_SIDE = 128
# Hysteresis thresholds, as fractions of the strongest response.
_HIGH, _LOW = 0.2, 0.05
_MARGIN = 16


def gabor_edges(gray: NDArray[np.float32], suppression: float, diameter: float | None) -> Floats:
    """Edge pixels as `(x, y)`. Where they are to be rescaled anyway, a large image is shrunk first."""
    image = gray.astype(np.float64)
    if diameter is not None and (shrink := max(_LONGEST_SIDE, 1.5 * diameter) / max(image.shape)) < 1:
        image = rescale(image, shrink, anti_aliasing=True)
    border = border_of(image)
    ground = np.median(border)
    # An object on a plain ground gets its edge where it touches the border; a scene gets no frame.
    on_plain_ground = np.mean(np.abs(border - ground) < 0.02) > 0.4
    padded = np.pad(image, _MARGIN, constant_values=ground) if on_plain_ground else np.pad(image, _MARGIN, "symmetric")
    energy, angle = _energy(padded)
    ridges = _ridges(energy, angle)
    if suppression:
        energy = np.maximum(energy - suppression * _surround(energy), 0)
    inset = _MARGIN - 2 * int(on_plain_ground)
    strength = (energy * ridges)[inset:-inset, inset:-inset]
    edges = apply_hysteresis_threshold(strength, _LOW * strength.max(), _HIGH * strength.max())
    return (np.argwhere(edges)[:, ::-1] + (inset - _MARGIN)).astype(np.float64)


def _energy(image: Floats) -> tuple[Floats, Floats]:
    """The greatest energy at each pixel, and the direction across the edge that gives it."""
    reach = int(3 * _SIGMA / _ASPECT)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    shape = [fft.next_fast_len(side + 2 * reach) for side in image.shape]
    spectrum = fft.fft2(image, shape)
    responses = []
    for angle in _ANGLES:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        envelope = np.exp(-(across**2 + (_ASPECT * along) ** 2) / (2 * _SIGMA**2))
        kernel = envelope * np.exp(2j * np.pi * across * _SIGMA_PER_WAVELENGTH / _SIGMA)
        kernel -= envelope * kernel.sum() / envelope.sum()  # no response to plain brightness
        response = fft.ifft2(spectrum * fft.fft2(kernel, shape))
        responses.append(np.abs(response[reach : reach + image.shape[0], reach : reach + image.shape[1]]))
    # Rounding keeps the transform's last bits from deciding between equal responses.
    energies = np.round(responses, 9)
    return energies.max(axis=0), _ANGLES[energies.argmax(axis=0)]


def _ridges(energy: Floats, angle: Floats) -> Mask:
    grid, across = np.indices(energy.shape), np.stack([np.sin(angle), np.cos(angle)])
    ahead, behind = (ndimage.map_coordinates(energy, grid + sign * across, order=1, mode="nearest") for sign in (1, -1))
    return (energy > ahead + 1e-10) & (energy >= behind - 1e-10)


def _surround(energy: Floats) -> Floats:
    """The mean energy in a ring: the positive part of a difference of Gaussians of 4σ and σ."""
    offsets = np.arange(-int(12 * _SIGMA), int(12 * _SIGMA) + 1)
    squared = offsets[:, None] ** 2 + offsets**2
    wide, narrow = (np.exp(-squared / (2 * sigma**2)) / sigma**2 for sigma in (4 * _SIGMA, _SIGMA))
    ring = np.maximum(wide - narrow, 0)
    return signal.fftconvolve(energy, ring / ring.sum(), mode="same")
