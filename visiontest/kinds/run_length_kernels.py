"""Masks as run lengths: down the columns, starting with a run of background. Many lie end to end in one array."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel()
def uncompressed(text: Array, starts: Array) -> tuple[Array, Array]:
    """The runs in COCO's strings, and where each mask's begin.

    A character holds five bits, the lowest first, and a sixth that says whether more follow. From the fourth on, a
    number is the difference from the run two before it.
    """
    runs, run_starts, count = np.empty(len(text), np.int32), np.zeros(len(starts), np.int64), 0
    for mask in range(len(starts) - 1):
        value = shift = 0
        for position in range(starts[mask], starts[mask + 1]):
            bits = text[position] - 48
            value |= (bits & 31) << shift
            shift = min(shift + 5, 55)
            if not bits & 32:
                if bits & 16:
                    value -= 1 << shift
                runs[count] = value + (runs[count - 2] if count - run_starts[mask] > 2 else 0)
                count += 1
                value = shift = 0
        run_starts[mask + 1] = count
    return runs[:count], run_starts


@kernel()
def extents(runs: Array, starts: Array, heights: Array) -> Array:
    """For each mask: its box (x0, y0, x1, y1), its area, and the sum of its runs, or -1 where one is negative."""
    found = np.zeros((len(heights), 6), np.int64)
    for mask in range(len(heights)):
        height, position, area = heights[mask], 0, 0
        left, top, right, bottom = 0, height, 0, 0
        # Following the column by subtraction saves a division for each run.
        column = row = 0
        for index in range(starts[mask], starts[mask + 1]):
            length = runs[index]
            if length < 0:
                position = -1
                break
            is_object = (index - starts[mask]) & 1 and length > 0
            if is_object:
                left = column if area == 0 else left
                top = min(top, row) if row + length <= height else 0
                bottom = max(bottom, min(row + length, height))
                area += length
            position += length
            row += length
            if row >= height:
                columns = 1 if row < 2 * height else row // height
                column, row = column + columns, row - columns * height
            if is_object:
                right = column + (row > 0)
        for place, value in enumerate((left, top if area else 0, right, bottom, area, position)):
            found[mask, place] = value
    return found


@kernel()
def shared_pixels(first: Array, second: Array) -> int:
    """Of two masks of one size."""
    one = other = shared = position = 0
    one_end, other_end = first[0] + 0, second[0] + 0
    while True:
        end = min(one_end, other_end)
        shared += (end - position) * (one & other & 1)
        position = end
        if one_end == end:
            one += 1
            if one == len(first):
                return shared
            one_end += first[one]
        if other_end == end:
            other += 1
            if other == len(second):
                return shared
            other_end += second[other]
