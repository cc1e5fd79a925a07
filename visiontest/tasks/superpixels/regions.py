"""The regions of a label map, and how they overlap those of another."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Floats, Mask
from visiontest.kinds.label_map import boundary_of


def _from_zero(labels: Array) -> tuple[NDArray[np.int32], int]:
    """A flat copy with labels from 0, and a bound on them that is linear in the pixels. Gaps may remain."""
    low, high = int(labels.min()), int(labels.max())
    if high - low > labels.size + 2**16 or max(high, -low) >= 2**31:
        values, numbers = np.unique(labels, return_inverse=True)
        return numbers.astype(np.int32).ravel(), len(values)
    flat = labels.astype(np.int32, order="C").ravel()
    if low:
        flat -= low
    return flat, high - low + 1


def _as_indices(labels: Array) -> tuple[Array, int]:
    """As `_from_zero`, but 16-bit maps such as BSDS500's serve as they are."""
    return (labels.ravel(), int(labels.max()) + 1) if labels.dtype == np.uint16 else _from_zero(labels)


class Overlap(NamedTuple):
    """One entry for each superpixel and segment that share pixels, ordered by superpixel."""

    superpixel: NDArray[np.int32]
    segment: NDArray[np.int32]
    inside: NDArray[np.int64]
    outside: NDArray[np.int64]


class LabelMap:
    """A checked label map, numbered from 0 without gaps. What several scores need is worked out once."""

    def __init__(self, labels: Array) -> None:
        from visiontest.tasks.superpixels.region_kernels import close_gaps

        flat, span = _from_zero(labels)
        self.count: int = close_gaps(flat, span)
        self.labels = flat.reshape(labels.shape)

    @cached_property
    def boundary(self) -> Mask:
        return boundary_of(self.labels)

    @property
    def density(self) -> float:
        return np.count_nonzero(self.boundary) / self.labels.size

    @cached_property
    def groups(self) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
        """Runs of pixels sorted by label, each label's first run, and its size."""
        from visiontest.tasks.superpixels.region_kernels import group_runs

        flat = self.labels.ravel()
        return group_runs(flat, np.append(np.flatnonzero(flat[:-1] != flat[1:]) + 1, flat.size), self.count)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.groups[2]

    def overlap(self, segmentation: Array) -> Overlap:
        from visiontest.tasks.superpixels.region_kernels import overlaps

        superpixel, segment, shared = overlaps(*self.groups[:2], *_as_indices(segmentation)).T
        return Overlap(superpixel, segment, shared.astype(np.int64), self.sizes[superpixel] - shared)

    def leaked(self, segmentation: Array) -> Mask:
        """The pixels outside the segment that holds most of their superpixel."""
        pairs = self.overlap(segmentation)
        by_size = np.lexsort((pairs.inside, pairs.superpixel))
        main_segment = pairs.segment[by_size[np.cumsum(np.bincount(pairs.superpixel)) - 1]]
        return main_segment[self.labels] != _as_indices(segmentation)[0].reshape(self.labels.shape)

    def mean_colors(self, image: Array) -> Floats:
        """A count × channels array."""
        flat = self.labels.ravel()
        channels = image.reshape(flat.size, -1).T
        return np.stack([np.bincount(flat, channel) / self.sizes for channel in channels], axis=1)
