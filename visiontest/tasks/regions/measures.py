"""Covering, the Rand index and the variation of information, from the pixels that regions share."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from visiontest.core.arrays import Array, Floats, Indices, Mask
from visiontest.tasks.superpixels.regions import LabelMap


class Overlaps(NamedTuple):
    """One entry for each found region and true region that share pixels. True regions are of all annotators."""

    found: Indices
    true: Indices
    pixels: Floats

    def merged(self, numbers: Indices) -> "Overlaps":
        """After each found region `n` has become part of the region `numbers[n]`."""
        found = numbers[self.found]
        pairs = found * (self.true.max() + 1) + self.true
        # They are still nearly in order from the last level, which a stable sort is quick at, and np.unique is not.
        order = np.argsort(pairs, kind="stable")
        is_first = np.diff(pairs[order], prepend=-1) != 0
        firsts = order[is_first]
        pixels = np.bincount(is_first.cumsum() - 1, self.pixels[order]).astype(float, copy=False)
        return Overlaps(found[firsts], self.true[firsts], pixels)


class Scores(NamedTuple):
    """One image's, with a value for each level.

    `best` is the covering with each true region at its own best level. `area` is that of all true regions together.
    """

    covering: Floats
    pri: Floats
    vi: Floats
    regions: Floats
    best: float
    area: float

    @classmethod
    def of_one_level(cls, covering: float, pri: float, vi: float, regions: float, area: float) -> Self:
        return cls(np.array([covering]), np.array([pri]), np.array([vi]), np.array([regions]), covering, area)


class TrueRegions:
    """The regions of all annotators of one image, within the `valid` pixels, numbered through from 0."""

    def __init__(self, maps: Sequence[Array], valid: Mask) -> None:
        self.maps, self.valid, self.pixels = maps, valid, int(np.count_nonzero(valid))
        self.area = self.pixels * len(maps)
        self._numbered = [LabelMap(self._counted(labels)) for labels in maps] if self.pixels else []
        self._firsts = np.cumsum([0, *(own.count for own in self._numbered)])
        self._sizes = np.concatenate([[], *(own.sizes for own in self._numbered)])

    def overlaps(self, labels: Array) -> Overlaps:
        """With a map of labels from 0, which keep their numbers."""
        counted = self._counted(labels)
        found = LabelMap(counted)
        numbers = np.empty(found.count, np.intp)
        numbers[found.labels] = counted
        parts = [found.overlap(own.labels) for own in self._numbered]
        return Overlaps(
            numbers[np.concatenate([part.superpixel for part in parts])],
            np.concatenate([part.segment + first for part, first in zip(parts, self._firsts, strict=False)]),
            np.concatenate([part.inside for part in parts]).astype(float),
        )

    def score(self, levels: Iterable[Overlaps]) -> Scores:
        rows, best, last = [], np.zeros(len(self._sizes)), None
        for overlaps in levels:
            if overlaps is not last:  # at many thresholds nothing merges
                last, (matches, *others) = overlaps, self._compared(overlaps)
                best, row = np.maximum(best, matches), (self._covering(matches), *others)
            rows.append(row)
        covering, pri, vi, regions = np.array(rows).T
        return Scores(covering, pri, vi, regions, self._covering(best), self.area)

    def score_single_pixels(self) -> Scores:
        """Of the map in which each pixel is a region."""
        sizes = self._sizes
        pri = 1 - np.sum(sizes * (sizes - 1)) / (self.area * max(self.pixels - 1, 1))
        vi = np.sum(sizes * np.log2(sizes)) / self.area
        return Scores.of_one_level(len(sizes) / self.area, pri, vi, self.pixels, self.area)

    def worst(self) -> Scores:
        """No output scores worse. It has no regions, and so no levels of its own."""
        return Scores.of_one_level(0, 0, math.log2(self.valid.size), 0, max(self.area, 1))

    def match_maps(self, labels: Array) -> Floats:
        """For each annotator and pixel, the best IoU of its true region; NaN where the pixel does not count."""
        matches, maps = self._compared(self.overlaps(labels))[0], np.full((len(self.maps), *self.valid.shape), np.nan)
        for own, numbered, first in zip(maps, self._numbered, self._firsts, strict=False):
            own[self.valid] = matches[numbered.labels + first]
        return maps

    def _counted(self, labels: Array) -> Array:
        return labels.ravel() if self.pixels == self.valid.size else labels[self.valid]

    def _compared(self, overlaps: Overlaps) -> tuple[Floats, float, float, int]:
        """Each true region's best IoU, the Rand index, the variation of information, and the count of found regions."""
        sizes = np.bincount(overlaps.found, overlaps.pixels) / len(self.maps)
        shared, found, true = overlaps.pixels, sizes[overlaps.found], self._sizes[overlaps.true]
        union, matches = found + true - shared, np.zeros(len(self._sizes))
        np.maximum.at(matches, overlaps.true, shared / union)
        # Each pixel disagrees about the others that lie in just one of its two regions.
        pri = 1 - np.sum(shared * (union - shared)) / (self.area * max(self.pixels - 1, 1))
        vi = np.sum(shared * np.log2(found * true / shared**2)) / self.area
        return matches, float(pri), float(vi), int(np.count_nonzero(sizes))

    def _covering(self, matches: Floats) -> float:
        return float(np.sum(matches * self._sizes) / self.area)
