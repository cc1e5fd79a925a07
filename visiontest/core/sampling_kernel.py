"""The compiled loop of bilinear sampling. Import this module only when it is needed."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel(nogil=True)
def bilinear(image: Array, xs: Array, ys: Array, fill: float, half: float) -> Array:
    height, width, channels = image.shape
    out = np.empty((xs.shape[0], xs.shape[1], channels), image.dtype)
    for row in range(xs.shape[0]):
        for column in range(xs.shape[1]):
            x, y = xs[row, column], ys[row, column]
            if not (-half <= x < width - half and -half <= y < height - half):
                for channel in range(channels):
                    out[row, column, channel] = fill
                continue
            x, y = max(x, 0.0), max(y, 0.0)
            left, top = int(x), int(y)
            right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
            across, down = x - left, y - top
            for channel in range(channels):
                a, b = np.float64(image[top, left, channel]), np.float64(image[top, right, channel])
                c, d = np.float64(image[bottom, left, channel]), np.float64(image[bottom, right, channel])
                upper, lower = a + across * (b - a), c + across * (d - c)
                out[row, column, channel] = upper + down * (lower - upper)
    return out
