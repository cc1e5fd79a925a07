"""Thinning to convergence: Guo and Hall's two-pass algorithm, on 64 pixels at a time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from visiontest.base.errors import InputError
from visiontest.core.arrays import Mask
from visiontest.core.kernels import kernel

_ONE, _LAST = np.uint64(1), np.uint64(63)


def thin(mask: ArrayLike) -> Mask:
    """Thin the nonzero pixels to lines one pixel wide. It equals `skimage.morphology.thin`.

    Parameters
    ----------
    mask : array-like
        One H×W map.

    Returns
    -------
    ndarray of bool
        The pixels that remain, in a new map of the same size.

    Examples
    --------
    >>> vt.metrics.thin(np.ones((3, 7))).astype(int)
    array([[0, 0, 0, 0, 0, 0, 0],
           [0, 1, 1, 1, 1, 1, 0],
           [0, 0, 0, 0, 0, 0, 0]])
    """
    pixels = np.asarray(mask, dtype=bool)
    if pixels.ndim != 2:
        raise InputError(f"thin got an array of shape {pixels.shape}. Pass one H×W map.")
    height, width = pixels.shape
    # Empty rows above and below, and an empty bit at each row's end, stand for the outside.
    words = np.zeros((height + 4, width // 64 + 1), "<u8")
    inside = words[2:-2].view(np.uint8)
    inside[:, : (width + 7) // 8] = np.packbits(pixels, axis=1, bitorder="little")
    _thin_words(words.reshape(-1), words.shape[1])
    return np.unpackbits(inside, axis=1, count=width, bitorder="little").view(bool)


@kernel()
def _thin_words(words: NDArray[np.uint64], stride: int) -> None:
    # A word is looked at until both passes have seen its neighborhood unchanged.
    due_until = np.ones(len(words), np.int32)
    changed = np.empty(len(words), np.int64)
    removed = np.empty(len(words), np.uint64)
    step, last_change = 0, -1
    while step <= last_change + 2:
        count = 0
        for at in range(2 * stride, len(words) - 2 * stride):
            if due_until[at] < step or words[at] == 0:
                continue
            up, down = at - stride, at + stride
            n, s = words[up], words[down]
            e = (words[at] >> _ONE) | (words[at + 1] << _LAST)
            w = (words[at] << _ONE) | (words[at - 1] >> _LAST)
            ne, nw = (n >> _ONE) | (words[up + 1] << _LAST), (n << _ONE) | (words[up - 1] >> _LAST)
            se, sw = (s >> _ONE) | (words[down + 1] << _LAST), (s << _ONE) | (words[down - 1] >> _LAST)
            a1, a2, a3, a4 = e | ne, n | nw, w | sw, s | se
            b1, b2, b3, b4 = ne | n, nw | w, sw | s, se | e
            c1, c2, c3, c4 = ~e & b1, ~n & b2, ~w & b3, ~s & b4
            one_crossing = (c1 ^ c2 ^ c3 ^ c4) & ~((c1 & c2) | (c3 & c4))
            two_of_a = (a1 & a2) | (a3 & a4) | ((a1 | a2) & (a3 | a4))
            two_of_b = (b1 & b2) | (b3 & b4) | ((b1 | b2) & (b3 | b4))
            all_of_both = a1 & a2 & a3 & a4 & b1 & b2 & b3 & b4
            wrong_side = (b3 | ~nw) & w if step & 1 else (b1 | ~se) & e
            gone = words[at] & one_crossing & two_of_a & two_of_b & ~all_of_both & ~wrong_side
            if gone:
                changed[count], removed[count] = at, gone
                count += 1
        for index in range(count):
            at, gone = changed[index], removed[index]
            words[at] ^= gone
            first, last = at - np.int64(gone & _ONE), at + np.int64(gone >> _LAST)
            for near in range(first, last + 1):
                due_until[near - stride] = due_until[near] = due_until[near + stride] = step + 2
            last_change = step
        step += 1
