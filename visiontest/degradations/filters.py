"""Linear filters on H×W×C floats. `border` is a mode of `numpy.pad`."""

from functools import lru_cache
from typing import Literal

import numpy as np

from visiontest.core.arrays import Array

Border = Literal["symmetric", "reflect", "edge"]
# Beyond this many weights a Fourier transform is the quicker way.
_MOST_TAPS = 400


def correlated(colors: Array, kernel: Array, border: Border = "symmetric") -> Array:
    """With a kernel of odd size, which is not scaled. One of over 400 weights must be point-symmetric."""
    from visiontest.degradations import blur_kernel

    weights, (height, width, channels) = kernel.astype(colors.dtype), colors.shape
    padded = _padded(colors, kernel.shape[0] // 2, kernel.shape[1] // 2, border)
    rows, columns = np.nonzero(weights)
    if len(rows) > _MOST_TAPS:
        from scipy.signal import fftconvolve

        return np.ascontiguousarray(fftconvolve(padded, weights[..., None], mode="valid", axes=(0, 1)))
    out = np.zeros((height, width * channels), colors.dtype)
    lines = padded.reshape(len(padded), -1)
    blur_kernel.add_shifted(lines, rows.copy(), columns * channels, weights[rows, columns], out)
    return out.reshape(colors.shape)


def _padded(colors: Array, rows: int, columns: int, border: Border) -> Array:
    """As `np.pad`, whose many small steps would take a third of a blur's time."""
    height, width = colors.shape[:2]
    tall = colors.take(_padded_indices(height, rows, border), axis=0) if rows else np.ascontiguousarray(colors)
    if not columns:
        return tall
    across = _padded_indices(width, columns, border)
    return np.concatenate([tall.take(across[:columns], axis=1), tall, tall.take(across[-columns:], axis=1)], axis=1)


@lru_cache(maxsize=64)
def _padded_indices(length: int, reach: int, border: Border) -> Array:
    return np.pad(np.arange(length), reach, mode=border)


def gaussian_weights(sigma: float, reach: int) -> Array:
    """From `-reach` to `reach`, with a sum of one."""
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return weights / weights.sum()


def smoothed(colors: Array, sigma: float, border: Border = "symmetric") -> Array:
    """By a Gaussian that is cut off at 4σ."""
    weights = gaussian_weights(sigma, int(4 * sigma + 0.5))
    return correlated(correlated(colors, weights[:, None], border), weights[None, :], border)
