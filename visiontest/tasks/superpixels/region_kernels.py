"""One-pass loops over label maps whose labels are 0 to count - 1. Each needs memory linear in the pixels."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]


@kernel()
def close_gaps(labels: Int32s, span: int) -> int:
    """Renumber flat labels below `span` in place, in order of first appearance. Returns their count."""
    number = np.full(span, -1, np.int32)
    count = 0
    for label in labels:
        if number[np.uint32(label)] < 0:
            number[label] = count
            count += 1
    for pixel in range(labels.size):
        labels[pixel] = number[np.uint32(labels[pixel])]
    return count


@kernel()
def group_runs(labels: Int32s, ends: Int64s, count: int) -> tuple[Int32s, Int64s, Int64s]:
    """Sort the runs of equal flat labels, which stop at `ends`, by counting.

    Label `k` has `sizes[k]` pixels, in the (start, stop) pairs `runs[firsts[k]:firsts[k + 1]]`.
    """
    firsts, sizes = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
    for end in ends:
        firsts[labels[end - 1] + 1] += 1
    for label in range(count):
        firsts[label + 1] += firsts[label]
    runs, free, start = np.empty((ends.size, 2), np.int32), firsts.copy(), 0
    for end in ends:
        label = labels[start]
        runs[free[label], 0], runs[free[label], 1] = start, end
        free[label] += 1
        sizes[label] += end - start
        start = end
    return runs, firsts, sizes


@kernel()
def overlaps(runs: Int32s, firsts: Int64s, segments: Array, span: int) -> Int32s:
    """Rows (superpixel, segment, shared pixels) for the pairs that meet, by superpixel. No dense table is made."""
    pairs = np.empty((min(segments.size, (firsts.size - 1) * span), 3), np.int32)
    row_of = np.full(span, -1, np.int64)
    rows = 0
    for superpixel in range(firsts.size - 1):
        first_row = rows
        for run in range(firsts[superpixel], firsts[superpixel + 1]):
            # Unsigned positions spare the check for a negative index.
            position, stop = np.uint32(runs[run, 0]), np.uint32(runs[run, 1])
            while position < stop:
                segment, start = segments[position], position
                while position < stop and segments[position] == segment:
                    position += np.uint32(1)
                if row_of[segment] < first_row:
                    row_of[segment] = rows
                    pairs[rows, 0], pairs[rows, 1], pairs[rows, 2] = superpixel, segment, 0
                    rows += 1
                pairs[row_of[segment], 2] += position - start
    return pairs[:rows].copy()


@kernel()
def sums_of_squares(runs: Int32s, firsts: Int64s, sizes: Int64s, pixels: Array) -> tuple[float, float]:
    """The (between-superpixel, total) sums of squares of an N × channels array, channels pooled."""
    between = total = 0.0
    for channel in range(pixels.shape[1]):
        # Measuring from one pixel's value keeps a constant channel at exactly zero.
        origin = np.float64(pixels[0, channel])
        whole = squares = weighted = 0.0
        for superpixel in range(sizes.size):
            own = 0.0
            for run in range(firsts[superpixel], firsts[superpixel + 1]):
                for position in range(np.uint32(runs[run, 0]), np.uint32(runs[run, 1])):
                    value = np.float64(pixels[position, channel]) - origin
                    own += value
                    squares += value * value
            whole += own
            weighted += own * own / sizes[superpixel]
        between += weighted - whole * whole / len(pixels)
        total += squares - whole * whole / len(pixels)
    return between, total


@kernel()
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
