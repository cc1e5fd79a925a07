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
            # Unsigned indices spare the check for negative ones.
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = np.uint32(min(int(x) + 1, width - 1)), np.uint32(min(int(y) + 1, height - 1))
            across, down = x - left, y - top
            for channel in range(channels):
                a, b = np.float64(image[top, left, channel]), np.float64(image[top, right, channel])
                c, d = np.float64(image[bottom, left, channel]), np.float64(image[bottom, right, channel])
                upper, lower = a + across * (b - a), c + across * (d - c)
                out[row, column, channel] = upper + down * (lower - upper)
    return out


@kernel(nogil=True)
def bilinear_on_grid(image: Array, xs: Array, ys: Array, fill: float, half: float) -> Array:
    """The same bits, where all rows share their `xs` and all columns their `ys`: each line is resampled only once."""
    height, width, channels = image.shape
    lines, length = image.reshape(height, width * channels), len(xs) * channels
    lefts, rights, shares = np.zeros(length, np.uint64), np.zeros(length, np.uint64), np.zeros(length)
    outside, outside_count = np.empty(length, np.uint64), 0
    for index in range(length):
        x, channel = xs[index // channels], index % channels
        if -half <= x < width - half:
            x = max(x, 0.0)
            lefts[index], rights[index] = int(x) * channels + channel, min(int(x) + 1, width - 1) * channels + channel
            shares[index] = x - int(x)
        else:
            outside[outside_count] = index
            outside_count += 1
    out = np.empty((len(ys), length), image.dtype)
    # Neighboring lines differ in parity, so each has a place of its own here.
    resampled, held = np.empty((2, length)), np.full(2, -1)
    for row in range(len(ys)):
        y, target = ys[row], out[row]
        if not -half <= y < height - half:
            for index in range(length):
                target[index] = fill
            continue
        y = max(y, 0.0)
        top, bottom, down = int(y), min(int(y) + 1, height - 1), y - int(y)
        for line in range(top, bottom + 1):
            if held[line % 2] != line:
                held[line % 2], source, along = line, lines[line], resampled[line % 2]
                for index in range(length):
                    a, b = np.float64(source[lefts[index]]), np.float64(source[rights[index]])
                    along[index] = a + shares[index] * (b - a)
        upper, lower = resampled[top % 2], resampled[bottom % 2]
        for index in range(length):
            target[index] = upper[index] + down * (lower[index] - upper[index])
        for index in range(outside_count):
            target[outside[index]] = fill
    return out


@kernel(nogil=True)
def along_line(values: Array, positions: Array) -> Array:
    """`np.interp(positions, range(len(values)), values)` without its search, for flat `positions`."""
    out, last = np.empty(len(positions)), len(values) - 1
    for index in range(len(positions)):
        position = positions[index]
        if 0 <= position < last:
            left = int(position)
            out[index] = (values[left + 1] - values[left]) * (position - left) + values[left]
        else:
            out[index] = values[0] if position < 0 else values[last] if position >= last else np.nan
    return out
