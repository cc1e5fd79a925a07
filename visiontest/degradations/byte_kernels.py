"""Compiled loops for 8-bit images, with the bits of the NumPy code beside their callers. Import only when needed."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel(nogil=True)
def _byte(value: np.float32) -> np.uint8:
    return np.uint8(np.int32(np.rint(min(max(value, np.float32(0)), np.float32(1)) * np.float32(255))))


@kernel(nogil=True)
def round_to_bytes(values: Array, out: Array) -> None:
    for index in range(len(values)):
        out[index] = _byte(values[index])


@kernel(nogil=True)
def look_up(values: Array, table: Array, out: Array) -> None:
    for index in range(len(values)):
        out[index] = table[values[index]]


@kernel(nogil=True)
def desaturate(rgb: Array, weights: Array, lost: np.float32, out: Array) -> None:
    """`rgb` and `out` are flat."""
    white, red_weight, green_weight, blue_weight = np.float32(255), weights[0], weights[1], weights[2]
    for pixel in range(len(rgb) // 3):
        at = 3 * pixel
        red, green, blue = rgb[at] / white, rgb[at + 1] / white, rgb[at + 2] / white
        luma = red_weight * red + green_weight * green + blue_weight * blue
        out[at] = _byte(red + lost * (luma - red))
        out[at + 1] = _byte(green + lost * (luma - green))
        out[at + 2] = _byte(blue + lost * (luma - blue))


@kernel(nogil=True)
def block_means(lines: Array, channels: int, down: int, across: int, out: Array) -> None:
    """Each block gets its mean, in the fixed-point arithmetic of Pillow's `reduce`. A line holds all its channels."""
    height, length = lines.shape
    sums, step = np.empty(length, np.uint32), across * channels
    for top in range(0, height, down):
        bottom, first = min(top + down, height), out[top]
        for index in range(length):
            sums[index] = 0
        for row in range(top, bottom):
            line = lines[row]
            for index in range(length):
                sums[index] += line[index]
        for left in range(0, length, step):
            columns = min(across, (length - left) // channels) if left + step > length else across
            count = (bottom - top) * columns
            reciprocal = int(np.float32(2**24) / np.float32(count))
            for start in range(left, left + channels):
                total = count // 2
                for column in range(columns):
                    total += sums[np.uint64(start + column * channels)]
                for column in range(columns):
                    first[np.uint64(start + column * channels)] = total * reciprocal >> 24
        for row in range(top + 1, bottom):
            line = out[row]
            for index in range(length):
                line[index] = first[index]


@kernel(nogil=True)
def scatter_extremes(values: Array, draws: Array, black_below: np.float32, white_from: np.float32) -> None:
    for index in range(len(values)):
        draw = draws[index]
        values[index] = np.uint8(255) if draw >= white_from else np.uint8(0) if draw < black_below else values[index]
