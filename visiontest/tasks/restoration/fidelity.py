"""How close an image is to a reference, by scikit-image's definitions, with each dtype's range scaled to [0, 1]."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.core.transform import STILL
from visiontest.engine.case import Case
from visiontest.kinds import image
from visiontest.kinds.checking import UnusableOutput, checked, checked_output

# One infinite value would carry a mean past any gate.
HIGHEST_PSNR = 100.0
_WINDOW = 7
# Filters that ring, or round, overshoot a little.
_OVERSHOOT = 0.5
# scikit-image holds about 15 float copies of what it is given, so larger images are scored in strips of rows.
_PIXELS_AT_ONCE = 2**20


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
    from skimage.metrics import mean_squared_error

    error = _mean_of_strips(mean_squared_error, *_pair(found, reference), window=1)
    return min(float(10 * np.log10(1 / error)), HIGHEST_PSNR) if error else HIGHEST_PSNR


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
    measure = partial(structural_similarity, win_size=_WINDOW, data_range=1, channel_axis=2)
    return _mean_of_strips(measure, first, second, window=_WINDOW)


def _mean_of_strips(measure: Callable[[Array, Array], float], found: Array, reference: Array, window: int) -> float:
    """`measure` is a mean over the windows that lie wholly inside, so strips overlap by all but one row of a window."""
    height, width = reference.shape[:2]
    positions, step = height - window + 1, max(_PIXELS_AT_ONCE // width, 1)
    total = 0.0
    for top in range(0, positions, step):
        count = min(step, positions - top)
        rows = slice(top, top + count + window - 1)
        total += count / positions * float(measure(_scaled(reference[rows]), _scaled(found[rows])))
    return total


def _pair(found: ArrayLike, reference: ArrayLike) -> tuple[Array, Array]:
    check = partial(image.check, slack=_OVERSHOOT, any_channels=True)
    first, second = np.atleast_3d(checked_output(check, found), checked("The reference", check, reference))
    if first.shape != second.shape:
        raise UnusableOutput(
            f"The output has shape {np.shape(found)}, and the reference {np.shape(reference)}. Make them equal."
        )
    return first, second


def _scaled(pixels: Array) -> Array:
    black, white = image.black_and_white(pixels.dtype)
    return (pixels.astype(float) - black) / (white - black)


def _fidelity(measure: Callable[..., float], output: Any, case: Case) -> float:
    """Baselines hold this function's name and arguments, where the metric was given another name."""
    clean = case.clean_image
    if case.transform != STILL or clean.shape[:2] != case.image.shape[:2]:
        clean = image.move(clean, case.transform, clean.shape, case.image.shape)
    value = measure(output, clean)
    if case.degradation == "none" and _has_red_and_blue_swapped(np.asarray(output), clean):
        case.flag("its output has red and blue swapped. Return RGB, even where channels='bgr' hands over BGR")
    return value


def _has_red_and_blue_swapped(found: Array, clean: Array) -> bool:
    if found.shape[2:] not in ((3,), (4,)):
        return False
    step = max(max(clean.shape) // 128, 1)
    first, second = (_scaled(pixels[::step, ::step, :3]) for pixels in (found, clean))
    return bool(4 * np.square(first[..., ::-1] - second).sum() < np.square(first - second).sum())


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


def _flat(level: float, case: Case) -> Array:
    return np.broadcast_to(level, case.image.shape)


CONTROLS = {name: {"blank": partial(_flat, 0.5), "black": partial(_flat, 0.0)} for name in METRICS}
