"""How close an image is to a reference, by scikit-image's definitions, with each dtype's range scaled to [0, 1]."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.engine.case import Case
from visiontest.kinds import image
from visiontest.kinds.checking import UnusableOutput, checked, checked_output

# One infinite value would carry a mean past any gate.
HIGHEST_PSNR = 100.0
_WINDOW = 7
# Filters that ring, or round, overshoot a little.
_OVERSHOOT = 0.5


def psnr(found: ArrayLike, reference: ArrayLike) -> float:
    """The peak signal-to-noise ratio of an image against a reference, as scikit-image defines it.

    Parameters
    ----------
    found, reference : array-like
        Two images of one shape, H×W or H×W×C, as 8- or 16-bit integers or as floats in [0, 1]. Each type's range is
        scaled to [0, 1], so the types may differ.

    Returns
    -------
    float
        In decibels; higher is better. It is 100 at most, so that equal images do not make a mean infinite.

    Examples
    --------
    An error of a tenth of the range in every pixel:

    >>> round(vt.metrics.psnr(np.full((4, 4), 0.6), np.full((4, 4), 0.5)), 6)
    20.0
    """
    from skimage.metrics import peak_signal_noise_ratio

    first, second = _pair(found, reference)
    with np.errstate(divide="ignore"):
        return min(float(peak_signal_noise_ratio(second, first, data_range=1)), HIGHEST_PSNR)


def ssim(found: ArrayLike, reference: ArrayLike) -> float:
    """The mean structural similarity in a uniform 7 × 7 window, averaged over channels.

    It is scikit-image's, and needs images of 7 × 7 pixels or more.

    Parameters
    ----------
    found, reference : array-like
        Two images of one shape, H×W or H×W×C, as 8- or 16-bit integers or as floats in [0, 1]. Each type's range is
        scaled to [0, 1], so the types may differ.

    Returns
    -------
    float
        From -1 to 1. Equal images score 1.

    Examples
    --------
    Flat images differ in brightness alone, which gives about 2ab / (a² + b²):

    >>> round(vt.metrics.ssim(np.full((8, 8), 0.4), np.full((8, 8), 0.8)), 3)
    0.8
    """
    from skimage.metrics import structural_similarity

    first, second = _pair(found, reference)
    if min(second.shape[:2]) < _WINDOW:
        raise InputError(f"SSIM cannot be taken of a {second.shape[:2]} image. Use images of 7 × 7 or more, or PSNR.")
    return float(structural_similarity(second, first, win_size=_WINDOW, data_range=1, channel_axis=2))


def _pair(found: ArrayLike, reference: ArrayLike) -> tuple[Array, Array]:
    check = partial(image.check, slack=_OVERSHOOT, any_channels=True)
    first, second = _scaled(checked_output(check, found)), _scaled(checked("The reference", check, reference))
    if first.shape != second.shape:
        raise UnusableOutput(
            f"The output has shape {np.shape(found)}, and the reference {np.shape(reference)}. Make them equal."
        )
    return first, second


def _scaled(pixels: Array) -> Array:
    black, white = image.black_and_white(pixels.dtype)
    return (np.atleast_3d(pixels).astype(float) - black) / (white - black)


def _fidelity(measure: Callable[..., float], output: Any, case: Case) -> float:
    """Baselines hold this function's name and arguments, where the metric was given another name."""
    return measure(output, image.move(case.clean_image, case.transform, case.clean_image.shape, case.image.shape))


METRICS = {
    "psnr": Metric(
        partial(_fidelity, psnr),
        better="higher",
        bounds=(-10, HIGHEST_PSNR),
        unit="dB",
        description="Peak signal-to-noise ratio against the clean image, as scikit-image's, and 100 at most.",
    ),
    "ssim": Metric(
        partial(_fidelity, ssim),
        better="higher",
        bounds=(-1, 1),
        description="Structural similarity to the clean image, as scikit-image's, in a uniform 7 × 7 window.",
    ),
}


def _blank(case: Case) -> Array:
    return np.full(case.image.shape, 0.5)


CONTROLS = {name: {"blank": _blank} for name in METRICS}
