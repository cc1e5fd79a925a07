"""What a segmenter returns: one label map, a list of them, or a contour map that holds a hierarchy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Indices, Shape
from visiontest.kinds import boundaries, label_map
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.tasks.regions.measures import Overlaps, TrueRegions
from visiontest.tasks.superpixels.regions import LabelMap

_EIGHT_NEIGHBORS = np.ones((3, 3), bool)
_NEVER = -1


class LabelMaps:
    """Levels 1, 2, and so on, which need not be nested."""

    level_name = "level"

    def __init__(self, maps: Sequence[Array]) -> None:
        self._maps, self.levels = maps, np.arange(1, len(maps) + 1)

    def labels(self, index: int) -> Array:
        return LabelMap(self._maps[index]).labels

    def overlaps(self, truth: TrueRegions) -> Iterator[Overlaps]:
        return (truth.overlaps(self.labels(index)) for index in range(len(self._maps)))


class Hierarchy:
    """Berkeley's `ucm2`. At each threshold, its regions are the 8-connected parts that are no stronger than that."""

    level_name = "threshold"

    def __init__(self, strengths: Array, thresholds: Floats) -> None:
        # Against single precision, NumPy would round a threshold too.
        self._strengths, self.levels = strengths.astype(float, copy=False), thresholds

    def labels(self, index: int) -> Array:
        return _parts(self._strengths <= self.levels[index])[0][1::2, 1::2]

    def overlaps(self, truth: TrueRegions) -> Iterator[Overlaps]:
        """Only the lowest threshold is labelled. The others follow from which of its regions merge."""
        labels, merged_into, merged_at = self._merges()
        overlaps, roots = truth.overlaps(labels), np.arange(len(merged_at))
        for index in range(len(self.levels)):
            if (merging := np.flatnonzero(merged_at == index)).size:
                roots[merging] = merged_into[merging]
                # Several may merge in a chain.
                while not np.array_equal(further := roots[roots[merging]], roots[merging]):
                    roots[merging] = further
                overlaps = overlaps.merged(roots)
            yield overlaps

    def _merges(self) -> tuple[Array, Indices, Indices]:
        """The finest label map; and for each of its regions, the one that it merges into, and at which level."""
        from visiontest.tasks.regions.merge_kernels import record_merges

        strengths = np.pad(self._strengths, 1, constant_values=np.inf)
        nodes, count = _parts(strengths <= self.levels[0])
        cells = np.flatnonzero((nodes == 0) & (strengths <= self.levels[-1]))
        levels = np.searchsorted(self.levels, strengths.ravel()[cells])
        order = np.argsort(levels, kind="stable")
        parents, merges = np.arange(count + 1 + len(cells)), np.full((count + 1, 2), _NEVER)
        record_merges(nodes.ravel(), nodes.shape[1], cells[order], levels[order], parents, merges)
        return nodes[2:-1:2, 2:-1:2], merges[:, 0], merges[:, 1]


def _parts(mask: Array) -> tuple[Array, int]:
    from scipy import ndimage

    return ndimage.label(mask, _EIGHT_NEIGHBORS, np.int32)


def as_levels(output: Any, shape: Shape, thresholds: Floats) -> LabelMaps | Hierarchy:
    """For an image of this height and width. The output's shape says which form it has."""
    double = (2 * shape[0] + 1, 2 * shape[1] + 1)
    forms = f"Give a {size(shape)} label map, a list of them, or a {size(double)} contour map (ucm2)."
    if isinstance(output, list | tuple) and output and all(np.ndim(part) >= 2 for part in output):
        maps = list(output)
    else:
        array = numbers(output, "a label map", forms)
        if array.squeeze().shape == double:
            return Hierarchy(_checked_contours(array.squeeze()), thresholds)
        if array.shape[1:] == shape and len(array):
            maps = list(array)
        elif shape in (array.shape, array.squeeze().shape):
            maps = [array]
        else:
            raise WrongForm(f"a {size(array.shape)} map for a {size(shape)} image. {forms}")
    if len(maps) > 1 and all(np.asarray(own).dtype == bool for own in maps):
        raise WrongForm(
            f"{len(maps)} masks, which could be the regions of one map or as many levels. "
            "Paint them into one label map, or, if they are levels, give them as integers."
        )
    return LabelMaps([_checked_labels(own, shape, double) for own in maps])


def _checked_labels(value: Any, shape: Shape, double: Shape) -> Array:
    array = np.asarray(value)
    if array.dtype.kind == "f" and array.size and 0 <= array.min() <= array.max() <= 1 and (array % 1).any():
        raise WrongForm(
            "strengths from 0 to 1, not labels. Give each region a whole number, or give a contour map at "
            f"{size(double)} (ucm2), where contours lie between the pixels."
        )
    return label_map.check(value, shape)


def _checked_contours(array: Array) -> Array:
    if array[1::2, 1::2].any():
        raise WrongForm(
            f"a {size(array.shape)} map, the size of a ucm2, that is not 0 at the pixels themselves, [1::2, 1::2]. "
            "Put the contours between the pixels, or give a label map of the image's size."
        )
    return boundaries.check(array)
