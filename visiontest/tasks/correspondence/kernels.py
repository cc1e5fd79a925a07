"""The compiled loops over pixels. Import this module only when it is needed.

The sums have no branches, so that they run on several pixels at once.
"""

import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel

# KITTI's outlier is off by more than both.
_PIXELS, _SHARE = 3.0, 0.05


@kernel(error_model="numpy", fastmath={"reassoc"})
def flow_sums(found: Array, truth: Array, valid: Array, largest: float, tangents: Array) -> tuple[int, int, float]:
    """The pixels that count, the outliers among them, and the sum of their errors. All arrays are flat.

    `tangents` gets that of half of each pixel's angular error, which keeps its digits where a cosine would not.
    """
    pixels, outliers, total = 0, 0, 0.0
    for index in range(len(valid)):
        u, v = np.float64(found[2 * index]), np.float64(found[2 * index + 1])
        true_u, true_v = np.float64(truth[2 * index]), np.float64(truth[2 * index + 1])
        counts = valid[index] & (abs(true_u) <= largest) & (abs(true_v) <= largest)
        squared, true_squared = (u - true_u) ** 2 + (v - true_v) ** 2, true_u**2 + true_v**2
        pixels += counts
        outliers += counts & (squared > _PIXELS**2) & (squared > _SHARE**2 * true_squared)
        total += math.sqrt(squared) if counts else 0.0
        cross_squared = squared + (u * true_v - v * true_u) ** 2
        dot = u * true_u + v * true_v + 1
        tangent = math.sqrt(cross_squared) / (math.sqrt(cross_squared + dot**2) + dot)
        tangents[index] = tangent if counts else 0.0
    return pixels, outliers, total


@kernel(error_model="numpy")
def disparity_sums(
    found: Array, truth: Array, valid: Array, least: float, most: float, errors: Array
) -> tuple[int, int, int, int]:
    """The pixels that count; and among them the answered, the outliers, and those 16 times too large.

    All arrays are flat. An answer is finite and `least` or more, and is clipped to `most`. `errors` gets each one's
    error, and 0 for the other pixels.
    """
    pixels, answers, outliers, sixteenfold = 0, 0, 0, 0
    for index in range(len(valid)):
        answer, true = np.float64(found[index]), np.float64(truth[index])
        counts = valid[index] & (true >= 0) & (true < np.inf)
        is_answered = counts & (answer >= least) & (answer < np.inf)
        error = abs(min(answer, most) - true) if is_answered else 0.0
        pixels += counts
        answers += is_answered
        outliers += is_answered & (error > _PIXELS) & (error / true > _SHARE)
        sixteenfold += is_answered & (abs(answer - 16 * true) < 1.6 * true)
        errors[index] = error
    return pixels, answers, outliers, sixteenfold


@kernel()
def fill_with_background(values: Array) -> None:
    """As KITTI's server does: a run of holes in a row takes the smaller of the two disparities beside it.

    Empty rows at the top and the bottom repeat the nearest one. Other empty rows stay holes, which are negative.
    """
    height, width = values.shape
    top, bottom = height, -1
    for row in range(height):
        last = -1
        for column in range(width):
            if values[row, column] >= 0:
                beside = values[row, column] if last < 0 else min(values[row, last], values[row, column])
                for hole in range(last + 1, column):
                    values[row, hole] = beside
                last = column
        if last >= 0:
            top, bottom = min(top, row), row
            for hole in range(last + 1, width):
                values[row, hole] = values[row, last]
    for row in range(height if bottom >= 0 else 0):
        if not top <= row <= bottom:
            for column in range(width):
                values[row, column] = values[top if row < top else bottom, column]
