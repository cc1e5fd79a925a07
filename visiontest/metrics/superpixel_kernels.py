"""One-pass loops over label maps whose labels are 0 to count - 1. Each needs memory linear in the pixels."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]


@njit(cache=True)
def close_gaps(labels: Int32s, span: int) -> int:
    """Renumber flat labels below `span` in place, in order of first appearance. Returns their count."""
    number = np.full(span, -1, np.int32)
    count = 0
    for pixel in range(labels.size):
        label = labels[pixel]
        if number[label] < 0:
            number[label] = count
            count += 1
        labels[pixel] = number[label]
    return count


@njit(cache=True)
def group_pixels(labels: Int32s, count: int) -> tuple[Int32s, Int64s]:
    """A counting sort: label `k` has the flat pixels `order[starts[k]:starts[k + 1]]`."""
    starts = np.zeros(count + 1, np.int64)
    for label in labels:
        starts[label + 1] += 1
    for label in range(count):
        starts[label + 1] += starts[label]
    free = starts.copy()
    order = np.empty(labels.size, np.int32)
    for pixel in range(labels.size):
        order[free[labels[pixel]]] = pixel
        free[labels[pixel]] += 1
    return order, starts


@njit(cache=True)
def overlaps(order: Int32s, starts: Int64s, segments: Int32s, span: int) -> Int32s:
    """Rows (superpixel, segment, shared pixels) for the pairs that meet, by superpixel. No dense table is made."""
    pairs = np.empty((min(order.size, (starts.size - 1) * span), 3), np.int32)
    row_of = np.full(span, -1, np.int64)
    rows = 0
    for superpixel in range(starts.size - 1):
        first_row, position, end = rows, starts[superpixel], starts[superpixel + 1]
        while position < end:
            segment, run_start = segments[order[position]], position
            while position < end and segments[order[position]] == segment:
                position += 1
            if row_of[segment] < first_row:
                row_of[segment] = rows
                pairs[rows, 0], pairs[rows, 1], pairs[rows, 2] = superpixel, segment, 0
                rows += 1
            pairs[row_of[segment], 2] += position - run_start
    return pairs[:rows].copy()


@njit(cache=True)
def sums_of_squares(order: Int32s, starts: Int64s, pixels: NDArray[Any]) -> tuple[float, float]:
    """The (between-superpixel, total) sums of squares of an N × channels array, channels pooled."""
    between = total = 0.0
    for channel in range(pixels.shape[1]):
        # Measuring from one pixel's value keeps a constant channel at exactly zero.
        origin = np.float64(pixels[0, channel])
        whole = squares = weighted = 0.0
        for superpixel in range(starts.size - 1):
            own = 0.0
            for position in range(starts[superpixel], starts[superpixel + 1]):
                value = np.float64(pixels[order[position], channel]) - origin
                own += value
                squares += value * value
            whole += own
            weighted += own * own / (starts[superpixel + 1] - starts[superpixel])
        between += weighted - whole * whole / order.size
        total += squares - whole * whole / order.size
    return between, total


@njit(cache=True)
def perimeters(labels: Int32s, count: int) -> Int64s:
    """For each label, the pixel sides that face another label or the image's border."""
    height, width = labels.shape
    sides = np.zeros(count, np.int64)
    for y in range(height):
        sides[labels[y, 0]] += 1
        sides[labels[y, width - 1]] += 1
        for x in range(width - 1):
            if labels[y, x] != labels[y, x + 1]:
                sides[labels[y, x]] += 1
                sides[labels[y, x + 1]] += 1
    for x in range(width):
        sides[labels[0, x]] += 1
        sides[labels[height - 1, x]] += 1
    for y in range(height - 1):
        for x in range(width):
            if labels[y, x] != labels[y + 1, x]:
                sides[labels[y, x]] += 1
                sides[labels[y + 1, x]] += 1
    return sides
