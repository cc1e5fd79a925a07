"""The loops over the pixels of class maps."""

import numpy as np

from visiontest.core.arrays import Array, Mask
from visiontest.core.kernels import kernel

_BLOCK = 32


@kernel()
def fits_in_bytes(labels: Array, narrow: Array) -> bool:
    """Copy a flat map into bytes, and tell in the same pass whether nothing was lost."""
    bits = 0
    for k in range(len(labels)):
        bits |= labels[k]
        narrow[k] = labels[k]
    return 0 <= bits < 256


@kernel()
def count_pairs(truth: Array, found: Array, valid: Mask, counts: Array) -> None:
    """Add to `counts[truth, found]`, from flat maps. Most blocks of a real map hold one pair, and are added at once."""
    whole = len(truth) // _BLOCK * _BLOCK
    true, given = truth[:whole].reshape(-1, _BLOCK), found[:whole].reshape(-1, _BLOCK)
    counted = valid[:whole].reshape(-1, _BLOCK)
    for block in range(len(true)):
        row, column, is_counted = true[block, 0], given[block, 0], counted[block, 0]
        alike = np.uint8(0)  # a sum in one byte, so that the loop is vectorized
        for k in range(_BLOCK):
            is_alike = (true[block, k] == row) & (given[block, k] == column) & (counted[block, k] == is_counted)
            alike = np.uint8(alike + np.uint8(is_alike))
        if alike == _BLOCK:
            counts[row, column] += _BLOCK * is_counted
        else:
            for k in range(_BLOCK):
                counts[true[block, k], given[block, k]] += counted[block, k]
    for k in range(whole, len(truth)):
        counts[truth[k], found[k]] += valid[k]


@kernel()
def clear_interior(labels: Array, inside: Mask, reach: int, band: Mask) -> None:
    """Clear in `band` each pixel whose square, `reach` pixels each way, is all `inside` and of one class."""
    height, width = labels.shape
    side = 2 * reach + 1
    # For each column, how many rows in a row have had `side` like pixels that end there.
    rows = np.zeros(width, np.int32)
    is_long = np.zeros(width, np.bool_)
    for y in range(height):
        own, above, within = labels[y], labels[max(y - 1, 0)], inside[y]
        run, last = 0, own[0]
        for x in range(width):
            run = (run + 1 if own[x] == last else 1) if within[x] else 0
            last, is_long[x] = own[x], run >= side
        for x in range(width):
            rows[x] = (rows[x] * (own[x] == above[x]) + 1) * is_long[x]
        if y >= side - 1:
            centers, ends = band[y - reach], rows[min(reach, width) :]
            for x in range(width - reach):
                centers[x] &= ends[x] < side
