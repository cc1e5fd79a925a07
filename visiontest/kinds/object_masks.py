"""The masks of one image's objects, kept as they came: arrays, COCO's run lengths, or polygons."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, pixel_map, size

# pycocotools walks along a polygon's sides, so one that reaches very far would fill the memory.
_FURTHEST = 100_000


class Polygons(NamedTuple):
    """Each part is K×2, from the image's top-left corner."""

    parts: list[Floats]


# Run lengths, as numbers or as COCO's text; polygons; a function that gives the mask; or None for an object without.
Entry = Array | bytes | Polygons | Callable[[], Mask] | None


class ObjectMasks(Sequence[Mask]):
    """Reads as a list of H×W Boolean masks, each made when it is asked for. It never changes."""

    def __init__(self, entries: Sequence[Entry], shape: Shape) -> None:
        self.entries, self.size = list(entries), (int(shape[0]), int(shape[1]))

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            return ObjectMasks([self.entries[at] for at in np.arange(len(self))[index]], self.size)
        if callable(entry := self.entries[index]):
            return entry()
        runs, _ = run_lengths([self[[index]]])
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(self.size, order="F")

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def recipe(self) -> list[Any]:
        """For a fingerprint."""
        return [self.size, *run_lengths([self])]

    def outline(self, index: int) -> Floats:
        """Points along an object's edge, a pixel apart at most, from the image's top-left corner."""
        if isinstance(entry := self.entries[index], Polygons):
            return np.concatenate([np.empty((0, 2)), *map(along_sides, entry.parts)])
        mask = np.pad(self[index], 1)
        rows, columns = np.nonzero(mask & label_map.boundary_of(mask, thick=True))
        return np.concatenate([np.column_stack([columns - x, rows - y]) for x in (0.0, 1.0) for y in (0.0, 1.0)])


def check(value: Any, shape: Shape) -> ObjectMasks:
    """From N×H×W or N×1×H×W, or a list of masks or of COCO's segmentations. Probabilities are cut at a half."""
    if isinstance(value, ObjectMasks):
        if value.size != shape[:2]:
            raise WrongForm(f"{size(value.size)} masks for a {size(shape[:2])} image. Give them the image's size.")
        return value
    if not hasattr(value, "__len__"):
        raise WrongForm(f"the masks {value!r:.40}. Give one H×W mask for each object.")
    masks = ObjectMasks([(from_coco if _is_coco(own, shape) else _from_pixels)(own, shape) for own in value], shape)
    if any(isinstance(own, Mapping) for own in value):
        measured(*run_lengths([masks]), np.tile(masks.size, (len(masks), 1)))
    return masks


def from_coco(segmentation: Any, shape: Shape) -> Entry:
    """`measured` tells whether run lengths add up to the image."""
    if isinstance(segmentation, Mapping):
        if (stated := list(segmentation.get("size", ()))) != list(shape[:2]):
            raise WrongForm(f"a mask of size {stated} for a {size(shape[:2])} image. Give it the image's size.")
        if isinstance(counts := segmentation.get("counts"), str | bytes):
            return counts.encode() if isinstance(counts, str) else counts
        try:
            return np.array(counts, np.int32).reshape(-1)
        except (ValueError, TypeError, OverflowError):
            raise WrongForm(f"a mask whose counts are {counts!r:.40}. Give COCO's run lengths.") from None
    if not segmentation:
        return None
    try:
        listed = segmentation.parts if isinstance(segmentation, Polygons) else segmentation
        parts = [np.array(part, float).reshape(-1, 2) for part in (listed if np.ndim(listed[0]) else [listed])]
    except (ValueError, TypeError):
        raise WrongForm(f"the polygon {segmentation!r:.40}. Give lists of x, y, x, y and so on.") from None
    if not all((np.abs(part) < _FURTHEST).all() for part in parts):
        raise WrongForm("a polygon with NaN, or with a corner far outside the image. Correct it.")
    return Polygons([part for part in parts if len(part) > 2])


def run_lengths(images: Sequence[ObjectMasks]) -> tuple[Array, Array]:
    """The runs of all masks, end to end, and where each mask's begin. An object without a mask has an empty one."""
    from visiontest.kinds.run_length_kernels import uncompressed

    own = [
        entry if type(entry) is bytes else _as_runs(entry, masks.size) for masks in images for entry in masks.entries
    ]
    texts = [entry for entry in own if type(entry) is bytes]
    runs, starts = uncompressed(np.frombuffer(b"".join(texts), np.int8), offsets(list(map(len, texts))))
    if len(texts) == len(own):
        return runs, starts
    read = iter(np.split(runs, starts[1:-1]))
    parts = [next(read) if isinstance(entry, bytes) else entry for entry in own]
    return np.concatenate(parts), offsets(list(map(len, parts)))


def measured(runs: Array, starts: Array, sizes: Array) -> Floats:
    """For each mask, its box (x0, y0, x1, y1) and its area. `sizes` holds the height and width of each one's image."""
    from visiontest.kinds.run_length_kernels import extents

    found = extents(runs, starts, np.ascontiguousarray(sizes[:, 0], np.int64))
    if len(wrong := np.flatnonzero(found[:, 5] != sizes.prod(axis=1))):
        raise DamagedRuns(int(wrong[0]))
    return found[:, :5].astype(float)


class DamagedRuns(WrongForm):
    def __init__(self, index: int) -> None:
        self.index = index

    def __str__(self) -> str:
        return "a mask whose run lengths do not add up to its image. Encode it again, as with pycocotools.mask.encode."


def offsets(lengths: Any) -> Array:
    """Where each of several parts begins when they lie end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def along_sides(corners: Floats) -> Floats:
    """Points on a closed polygon, a pixel apart at most, with its corners."""
    closed = np.vstack([corners, corners[:1]])
    way = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    steps = np.concatenate([way, np.arange(0, way[-1])])
    return np.column_stack([np.interp(steps, way, closed[:, axis]) for axis in (0, 1)])


def _is_coco(value: Any, shape: Shape) -> bool:
    """Nested lists are polygons, unless they have the image's shape."""
    if isinstance(value, list):
        return len(value) != shape[0] or any(np.shape(row) != shape[1:2] for row in value)
    return value is None or isinstance(value, Mapping | Polygons)


def _from_pixels(value: Any, shape: Shape) -> Array:
    pixels = pixel_map(value, shape, "a mask")
    if pixels.dtype.kind == "f" and not pixels.min() >= 0:
        raise WrongForm("masks with negative values, as logits have, or NaN. Threshold them, as in masks > 0.")
    return _runs_of(pixels > 0.5)


def _runs_of(mask: Mask) -> Array:
    flat = mask.ravel(order="F")
    changes = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    return np.diff(changes, prepend=[0, 0] if flat[0] else [0], append=flat.size).astype(np.int32)


def _as_runs(entry: Entry, shape: Shape) -> Any:
    if callable(entry):
        return _runs_of(entry())
    if isinstance(entry, np.ndarray):
        return entry
    if not (isinstance(entry, Polygons) and entry.parts):
        return np.array([shape[0] * shape[1]], np.int32)
    from pycocotools import mask

    # Its way of filling a polygon is the definition of COCO's masks.
    filled = mask.frPyObjects([part.ravel() for part in entry.parts], *shape)
    return (filled[0] if len(filled) == 1 else mask.merge(filled))["counts"]
