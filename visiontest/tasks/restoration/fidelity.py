"""How close an image is to a reference, by scikit-image's definitions, with each dtype's range scaled to [0, 1]."""

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.kinds.checking import TUPLE_REMEDY, array_of
from visiontest.tasks.segmentation.overlap import UnusableOutput

# One infinite value would carry a mean past any gate.
HIGHEST_PSNR = 100.0
_WINDOW = 7
# Filters that ring, or round, overshoot a little.
_OVERSHOOT = 0.5


def psnr(found: ArrayLike, reference: ArrayLike) -> float:
    """The peak signal-to-noise ratio in decibels, 100 at most."""
    from skimage.metrics import peak_signal_noise_ratio

    first, second = _pair(found, reference)
    with np.errstate(divide="ignore"):
        return min(float(peak_signal_noise_ratio(second, first, data_range=1)), HIGHEST_PSNR)


def ssim(found: ArrayLike, reference: ArrayLike) -> float:
    """The mean structural similarity in a uniform 7 × 7 window, averaged over channels."""
    from skimage.metrics import structural_similarity

    first, second = _pair(found, reference)
    if min(second.shape[:2]) < _WINDOW:
        raise InputError(f"SSIM cannot be taken of a {second.shape[:2]} image. Use images of 7 × 7 or more, or PSNR.")
    return float(structural_similarity(second, first, win_size=_WINDOW, data_range=1, channel_axis=2))


def _pair(found: ArrayLike, reference: ArrayLike) -> tuple[Array, Array]:
    first, second = _scaled(found, "output", UnusableOutput), _scaled(reference, "reference", InputError)
    if first.shape != second.shape:
        raise UnusableOutput(
            f"The output has shape {np.shape(found)}, and the reference {np.shape(reference)}. Make them equal."
        )
    return first, second


def _scaled(image: ArrayLike, role: str, error: type[InputError]) -> Array:
    pixels = array_of(image)
    if isinstance(image, tuple) and pixels.dtype == object:
        raise error(f"The {role} is a tuple, not an image. {TUPLE_REMEDY}")
    if pixels.ndim not in (2, 3) or not pixels.size or pixels.dtype.kind not in "biuf":
        raise error(f"The {role} is {pixels.dtype} of shape {pixels.shape}. Give an image.")
    values = np.atleast_3d(pixels).astype(float)
    if pixels.dtype.kind in "iu":
        if pixels.dtype.itemsize > 2:
            raise error(f"The {role} is {pixels.dtype}, whose white is not known. Give uint8, uint16 or floats.")
        limits = np.iinfo(pixels.dtype)
        return (values - limits.min) / (limits.max - limits.min)
    if not np.abs(values - 0.5).max() <= 0.5 + _OVERSHOOT:
        raise error(f"The {role} holds floats from {values.min():g} to {values.max():g}. Scale them to [0, 1].")
    return values
