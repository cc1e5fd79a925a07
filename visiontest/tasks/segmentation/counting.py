"""Counting the pixels of one image's class map against its truth."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import numpy as np

from visiontest.core.arrays import Array, Floats, Mask
from visiontest.kinds.checking import WrongForm

# Of the image's diagonal, as in Cheng, Girshick, Dollár, Berg and Kirillov, "Boundary IoU".
BAND_WIDTH = 0.02
_MOST_CLASSES = 4096
_WIDEST_TABLE = 2**20


class Coded(NamedTuple):
    """A map as small whole numbers to count with: `values[codes]` is the map itself."""

    codes: Array
    values: Array

    @classmethod
    def of(cls, labels: Array) -> Self:
        if labels.dtype.itemsize == 1 and labels.dtype.kind != "i":
            return cls.from_codes(labels, np.arange(256))
        if labels.dtype == np.int64:  # as argmax gives
            from visiontest.tasks.segmentation.counting_kernels import fits_in_bytes

            if fits_in_bytes(_for_kernel(labels).ravel(), narrow := np.empty(labels.size, np.uint8)):
                return cls.of(narrow.reshape(labels.shape))
        low, high = int(labels.min()), int(labels.max())
        if low >= 0 and high < 256:
            return cls.of(labels.astype(np.uint8))
        if high - low < _WIDEST_TABLE:
            offsets = labels.astype(np.intp) - low
            is_used = np.bincount(offsets.ravel()) > 0
            values, codes = np.flatnonzero(is_used) + low, (np.cumsum(is_used) - 1)[offsets]
        else:
            values, codes = np.unique(labels.astype(np.int64), return_inverse=True)
        if len(values) > _MOST_CLASSES:
            raise WrongForm(f"a map of {len(values):,} different values. Give classes, {_MOST_CLASSES:,} at most.")
        return cls.from_codes(codes, values)

    @classmethod
    def from_codes(cls, codes: Array, values: Array) -> Self:
        return cls(_for_kernel(codes.astype(np.uint8 if len(values) <= 256 else np.uint16, copy=False)), values)

    def used_values(self) -> Array:
        return Confusion.of(self, self, np.ones(self.codes.shape, bool)).true

    def plain(self) -> Array:
        return self.values[self.codes]


class Confusion(NamedTuple):
    """The entries of a confusion matrix that are not 0."""

    true: Array
    found: Array
    pixels: Array

    @classmethod
    def of(cls, found: Coded, truth: Coded, valid: Mask) -> Self:
        from visiontest.tasks.segmentation.counting_kernels import count_pairs

        counts = np.zeros((len(truth.values), len(found.values)), np.int32)
        count_pairs(truth.codes.ravel(), found.codes.ravel(), _for_kernel(valid).ravel(), counts)
        rows, columns = np.divmod(np.flatnonzero(counts != 0), counts.shape[1])
        return cls(truth.values[rows], found.values[columns], counts[rows, columns])

    def grouped(self, groups: Mapping[int, int], otherwise: int) -> "Confusion":
        """With each class replaced by its group."""
        true, found = (np.array([groups.get(n, otherwise) for n in own.tolist()], int) for own in self[:2])
        return Confusion(true, found, self.pixels)

    def by_class(self, no_class: Collection[int]) -> Floats:
        """The table that the reductions take. An output in `no_class` is a miss, and nobody's false alarm."""
        agreed = self.true == self.found
        counts = (self.true[agreed], self.pixels[agreed]), (self.true, self.pixels), (self.found, self.pixels)
        return _table(*counts, no_class=no_class)


def boundary_table(found: Coded, framed: Mask, true_band: Mask, truth: Coded, no_class: Collection[int]) -> Floats:
    """As `Confusion.by_class`, of the pixels in each map's bands. The output's are taken within `framed`."""
    found_band = band_of(found, framed)
    both, true, given = (Confusion.of(found, truth, band) for band in (true_band & found_band, true_band, found_band))
    agreed = both.true == both.found
    counts = (both.true[agreed], both.pixels[agreed]), (true.true, true.pixels), (given.found, given.pixels)
    return _table(*counts, no_class=no_class)


def band_of(labels: Coded, inside: Mask) -> Mask:
    """The pixels `inside` that are near another class, the outside or the image's edge."""
    from visiontest.tasks.segmentation.counting_kernels import clear_interior

    band, reach = np.array(inside, order="C"), max(round(BAND_WIDTH * math.hypot(*inside.shape)), 1)
    clear_interior(labels.codes, _for_kernel(inside), reach, band)
    return band


def weighted_table(found: Coded, truth: Coded, weights: Floats, confusion: Confusion, kept: Collection[int]) -> Floats:
    """For the classes `kept`: true pixels count by their weight, and false alarms as one each."""
    weighed = weights > 0
    true, given, weights = truth.values[truth.codes[weighed]], found.values[found.codes[weighed]], weights[weighed]
    hit, wrong = true == given, confusion.true != confusion.found
    hits = true[hit], weights[hit]
    claimed = np.append(hits[0], confusion.found[wrong]), np.append(hits[1], confusion.pixels[wrong])
    table = _table(hits, (true, weights), claimed, no_class=())
    return table[np.isin(table[:, 0], list(kept))]


def _table(*columns: tuple[Array, Array], no_class: Collection[int]) -> Floats:
    """Each column is given as classes and amounts, which are added up by class."""
    classes = np.unique(np.concatenate([own for own, _ in columns]))
    sums = [np.bincount(np.searchsorted(classes, own), amounts, len(classes)) for own, amounts in columns]
    return np.column_stack([classes, *sums])[[number not in no_class for number in classes.tolist()]].astype(float)


def _for_kernel(values: Array) -> Array:
    """Numba compiles anew for each layout, and for arrays that can be written to."""
    values = np.ascontiguousarray(values).view(np.ndarray)
    values.flags.writeable = False
    return values
