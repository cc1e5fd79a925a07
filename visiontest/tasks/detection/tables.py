"""From detections and true objects to each image's table of matches, from which every score is pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array, Floats
from visiontest.core.where import is_number
from visiontest.kinds import object_masks
from visiontest.kinds.instances import Instances, areas_of
from visiontest.kinds.object_masks import offsets
from visiontest.tasks.detection import match_kernels

CONVENTIONS = ("coco", "voc")
# The overlaps of this many images are in memory at once.
_IMAGES_AT_ONCE = 250


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The options that decide a match."""

    masks: bool = False
    convention: str = "coco"
    score_threshold: float = 0.5

    def __post_init__(self) -> None:
        if self.convention not in CONVENTIONS:
            raise unknown("convention", self.convention, CONVENTIONS)
        if not (is_number(self.score_threshold) and np.isfinite(self.score_threshold)):
            raise InputError(f"score_threshold={self.score_threshold!r} is no score. Give a number, such as 0.5.")


class Matched(NamedTuple):
    """`sources` has, for each row of the one image's table, the index of its detection or true object."""

    table: Floats
    sources: Array


def match_images(found: Sequence[Instances], truth: Sequence[Instances], rules: Rules) -> list[Floats]:
    """A table for each image. All labels are numbers."""
    tables: list[Floats] = []
    for first in range(0, len(truth), _IMAGES_AT_ONCE):
        some = slice(first, first + _IMAGES_AT_ONCE)
        table, starts, _ = _match(found[some], truth[some], rules)
        table.flags.writeable = False
        ends = starts.tolist()
        tables += map(table.__getitem__, map(slice, ends, ends[1:]))
    return tables


def match_image(found: Instances, truth: Instances, rules: Rules) -> Matched:
    table, _, sources = _match([found], [truth], rules)
    return Matched(table, sources)


def by_group_and_score(groups: Array, scores: Floats) -> Array:
    """The order by rising group and then by falling score. Equal scores keep their order."""
    # NumPy's unstable sorts are several times as fast as its stable one, so ties are broken by position in a second.
    order, bits = np.argsort(scores)[::-1], len(scores).bit_length()
    ordered = scores[order]
    keys = np.cumsum(np.diff(ordered, prepend=ordered[:1]) != 0) << bits | order
    keys.sort()
    order = keys & (1 << bits) - 1
    return order[stable_order(groups[order])]


def stable_order(keys: Array) -> Array:
    """NumPy sorts 16-bit keys in linear time."""
    fits = len(keys) and 0 <= keys.min() <= keys.max() < 2**16
    return np.argsort(keys.astype(np.uint16) if fits else keys, kind="stable")


def _match(found: Sequence[Instances], truth: Sequence[Instances], rules: Rules) -> tuple[Floats, Array, Array]:
    shapes, true_shapes = _shapes(found, rules.masks), _shapes(truth, rules.masks)
    crowd, difficult = (_flags(truth, key) for key in ("crowd", "difficult"))
    is_voc = rules.convention == "voc"
    ious = match_kernels.overlaps(shapes, true_shapes, crowd & (not is_voc), rules.masks)
    starts, labels, scores = shapes[0], _joined(found, "labels"), _joined(found, "scores")
    order = by_group_and_score(labels, scores)
    order = order[stable_order(np.repeat(np.arange(len(found)), np.diff(starts))[order])]
    objects = (true_shapes[0], _joined(truth, "labels"), np.concatenate(list(map(areas_of, truth))), crowd, difficult)
    threshold = float(rules.score_threshold)
    return match_kernels.match((starts, labels, scores, shapes[2]), objects, ious, order, threshold, is_voc)


def _shapes(images: Sequence[Instances], by_mask: bool) -> tuple[Array, ...]:
    """As `match_kernels.overlaps` takes a side."""
    counts = [len(own["boxes"]) for own in images]
    if by_mask:
        masks = [own["masks"] for own, count in zip(images, counts, strict=True) if count]
        runs, run_starts = object_masks.run_lengths(masks)
        sizes = np.repeat(np.reshape([own.size for own in masks], (-1, 2)), list(filter(None, counts)), axis=0)
        boxes, areas = np.hsplit(object_masks.measured(runs, run_starts, sizes), [4])
    else:
        runs, run_starts, boxes = np.zeros(0, np.int32), np.zeros(1, np.int64), _joined(images, "boxes")
    boxes = np.ascontiguousarray(boxes)
    # Rounding gives back the very widths that a COCO file states, so an IoU at a threshold falls as it does there.
    for axis in (0, 1):
        boxes[:, axis + 2] = (boxes[:, axis + 2] - boxes[:, axis]).round(9)
    return offsets(counts), boxes, areas[:, 0].copy() if by_mask else boxes[:, 2] * boxes[:, 3], runs, run_starts


def _joined(images: Sequence[Instances], key: str) -> Array:
    return np.concatenate([own[key] for own in images])


def _flags(images: Sequence[Instances], key: str) -> Array:
    return np.concatenate([own[key] if key in own else np.zeros(len(own["boxes"]), bool) for own in images])
