"""From a map of edge strength to curves: gradients, non-maximum suppression and hysteresis."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from visiontest.core.arrays import Array, Floats, Mask
from visiontest.core.kernels import kernel

# Strengths that differ by less are equal but for rounding, as on a ramp or on the two sides of a perfect step.
ROUNDING = 1e-7


def smoothed(gray: Floats, sigma: float) -> Floats:
    return ndimage.gaussian_filter(gray, sigma, mode="nearest")


def differences(values: Floats) -> tuple[Floats, Floats]:
    """Right neighbor minus left, and lower minus upper."""
    padded = np.pad(values, 1, mode="edge")
    return padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]


def magnitude_and_maxima(dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
    """A gradient's magnitude, and the same with zeros wherever it is no maximum along the gradient."""
    magnitude = np.sqrt(dx * dx + dy * dy)
    return magnitude, suppress(magnitude, dx, dy)


def gradient_at(gray: Floats, sigma: float) -> tuple[Floats, Floats]:
    return magnitude_and_maxima(*differences(smoothed(gray, sigma)))


@kernel(nogil=True)
def suppress(strength: Floats, dx: Floats, dy: Floats) -> Floats:
    """Keep the maxima along (dx, dy). Of two equal neighbors the left or upper wins; the outermost pixels never do."""
    kept = np.zeros(strength.shape)
    for y in range(1, strength.shape[0] - 1):
        for x in range(1, strength.shape[1] - 1):
            here, across, down = strength[y, x], abs(dx[y, x]), abs(dy[y, x])
            if here <= ROUNDING or across + down == 0:
                continue
            slant = 1 if dx[y, x] * dy[y, x] > 0 else -1
            if across >= down - ROUNDING and across > 0:
                share = down / across
                before = (1 - share) * strength[y, x - 1] + share * strength[y - slant, x - 1]
                after = (1 - share) * strength[y, x + 1] + share * strength[y + slant, x + 1]
            else:
                share = across / down
                before = (1 - share) * strength[y - 1, x] + share * strength[y - 1, x - slant]
                after = (1 - share) * strength[y + 1, x] + share * strength[y + 1, x + slant]
            if here > before + ROUNDING and here >= after - ROUNDING:
                kept[y, x] = here
    return kept


class Candidates:
    """The nonzero pixels of a strength map whose outermost pixels are zero, ready for any pair of thresholds."""

    def __init__(self, strength: Floats) -> None:
        self._strength = strength
        self._pixels = np.flatnonzero(strength > 0)
        self._values = strength.ravel()[self._pixels]

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self._values)

    def quantile(self, fraction: float) -> float:
        """The strength that has this fraction of the candidates below it; at 1, the greatest."""
        count = len(self._values)
        return float(self._sorted[min(int(fraction * count), count - 1)]) if count else 0.0

    def hysteresis(self, low: float, high: float) -> Mask:
        """Candidates of at least `high`, and those of at least `low` that are 8-connected to them."""
        edges, width = np.zeros(self._strength.shape, dtype=bool), self._strength.shape[1]
        seeds = self._pixels[self._values >= high - ROUNDING]
        edges.ravel()[seeds] = True
        queue = np.empty(len(self._pixels), dtype=np.intp)
        queue[: len(seeds)] = seeds
        _flood(self._strength.ravel(), width, max(low - ROUNDING, 0.0), queue, len(seeds), edges.ravel())
        return edges


@kernel(nogil=True)
def _flood(strength: Floats, width: int, low: float, queue: Array, waiting: int, edges: Mask) -> None:
    while waiting:
        waiting -= 1
        pixel = queue[waiting]
        for row in range(pixel - width, pixel + width + 1, width):
            for neighbor in range(row - 1, row + 2):
                if strength[neighbor] > low and not edges[neighbor]:
                    edges[neighbor] = True
                    queue[waiting] = neighbor
                    waiting += 1
