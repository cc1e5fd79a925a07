"""The figures of a set of images, from their tables of matches: overall, for each class, and for each image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visiontest.core.arrays import Array, Floats
from visiontest.kinds.object_masks import offsets
from visiontest.stats.jackknife import pseudo_values
from visiontest.tasks.detection import precision_kernels
from visiontest.tasks.detection.match_kernels import CLASS, HITS, IGNORED, LEAST_IOUS, RANK, SCORE, SIZES, VERDICT
from visiontest.tasks.detection.tables import by_group_and_score

VERDICTS = 8
_LEVELS = len(LEAST_IOUS)


class Figure(NamedTuple):
    """A mean over classes and over `levels` of IoU, of one size of object. With `most`, it is a recall and no AP."""

    size: int = 0
    levels: range = range(_LEVELS)
    most: int | None = None

    @property
    def curves(self) -> slice:
        return slice(self.size * _LEVELS + self.levels.start, self.size * _LEVELS + self.levels.stop)


_SIZED = {"small": 1, "medium": 2, "large": 3}
FIGURES = {
    "coco": {
        "ap": Figure(),
        "ap50": Figure(levels=range(1)),
        "ap75": Figure(levels=range(5, 6)),
        **{f"ap_{name}": Figure(size) for name, size in _SIZED.items()},
        **{f"ar{most}": Figure(most=most) for most in (1, 10, 100)},
        **{f"ar_{name}": Figure(size, most=100) for name, size in _SIZED.items()},
    },
    "voc": {"ap": Figure(levels=range(1)), "ap50": Figure(levels=range(1))},
}
_RECALLS = {"coco": np.linspace(0, 1, 101), "voc": np.zeros(0)}


class Groups(NamedTuple):
    """Detections, by group and then by falling score; and each group's number of objects for each curve."""

    starts: Array
    hits: Array
    ignored: Array
    objects: Array
    ranks: Array


class ByImage(NamedTuple):
    """For each figure: each image's own score, or NaN; its pseudo-value in hundredths; and the jackknife's bias."""

    scores: Floats
    influences: Floats
    biases: Floats


class Pooled:
    """It keeps only what is small, and reads the tables again for each thing that is first asked of it."""

    def __init__(self, convention: str) -> None:
        self.convention, self.figures = convention, FIGURES[convention]
        self._curves = 1 if convention == "voc" else len(SIZES) * _LEVELS

    def by_class(self, tables: Sequence[Floats]) -> tuple[Array, Floats]:
        """The classes' numbers, and classes × figures, with NaN where a class has no object that counts."""
        joined = _Joined(tables)
        return joined.classes, self._scores(self._class_groups(joined))

    def by_image(self, tables: Sequence[Floats]) -> ByImage:
        joined = _Joined(tables)
        whole, (parts, images, classes, positions) = self._class_groups(joined), self._part_groups(joined)
        scores, own = self._scores(whole), self._scores(parts)
        first_parts = offsets(np.bincount(classes, minlength=len(scores)))
        changes = precision_kernels.area_changes(whole[:4], (first_parts, parts.starts, positions, parts.objects))
        own_scores, influences = np.zeros((2, len(tables), len(self.figures)))
        biases = np.zeros(len(self.figures))
        for column, figure in enumerate(self.figures.values()):
            part_objects, objects = parts.objects[:, figure.curves.start], whole.objects[classes, figure.curves.start]
            of_class, of_part, left = np.nan_to_num(scores[classes, column]), own[:, column], objects - part_objects
            with np.errstate(invalid="ignore"):
                own_scores[:, column] = _sums(images, np.nan_to_num(of_part), tables) / _sums(
                    images, part_objects > 0, tables
                )
            if not (present := np.count_nonzero(~np.isnan(scores[:, column]))):
                continue
            if figure.most is None:
                change = changes[:, figure.curves].mean(axis=1)
            else:
                change = (of_class - np.nan_to_num(of_part)) * part_objects / np.maximum(left, 1)
            # A class leaves the mean with its last object.
            total, is_gone = np.nansum(scores[:, column]), (left == 0) & (objects > 0)
            remaining = present - _sums(images, is_gone, tables)
            without = (total + _sums(images, np.where(is_gone, -of_class, change), tables)) / np.maximum(remaining, 1)
            # A score that rests on one image could be anything without it.
            without[remaining == 0] = total / present < 0.5
            influences[:, column] = pseudo_values(100 * total / present, 100 * without, decimals=0)
            biases[column] = (len(tables) - 1) * (without.mean() - total / present)
        return ByImage(own_scores, influences, biases)

    def _class_groups(self, joined: "_Joined") -> Groups:
        detections = joined.detections
        return self._groups(joined, detections, joined.class_of[detections], joined.class_of[joined.objects])

    def _part_groups(self, joined: "_Joined") -> tuple[Groups, Array, Array, Array]:
        """A part is one class in one image. Also each part's image and class, and its detections' places in a class."""
        keys = joined.class_of * len(joined.lengths) + np.repeat(np.arange(len(joined.lengths)), joined.lengths)
        distinct, part_of = np.unique(keys, return_inverse=True)
        positions = np.argsort(part_of[joined.detections], kind="stable")
        detections = joined.detections[positions]
        groups = self._groups(joined, detections, part_of[detections], part_of[joined.objects])
        classes, images = np.divmod(distinct, len(joined.lengths))
        return groups, images, classes, positions

    def _groups(self, joined: "_Joined", detections: Array, groups: Array, objects_groups: Array) -> Groups:
        count = int(max(groups.max(initial=-1), objects_groups.max(initial=-1))) + 1
        sizes = joined.table[joined.objects, HITS].astype(np.int64)
        objects = np.column_stack([np.bincount(objects_groups, sizes >> size & 1, count) for size in range(len(SIZES))])
        objects = np.ascontiguousarray(np.repeat(objects.astype(np.int32), _LEVELS, axis=1)[:, : self._curves])
        rows = joined.table.take(detections, axis=0)
        hits, ignored = (rows[:, column].astype(np.int64) for column in (HITS, IGNORED))
        return Groups(offsets(np.bincount(groups, minlength=count)), hits, ignored, objects, rows[:, RANK])

    def _scores(self, groups: Groups) -> Floats:
        """Groups × figures."""
        averages = precision_kernels.average_precisions(*groups[:4], _RECALLS[self.convention])
        hitting = np.flatnonzero(groups.hits)
        group_of = np.searchsorted(groups.starts, hitting, side="right") - 1
        scores = np.zeros((len(averages), len(self.figures)))
        for column, figure in enumerate(self.figures.values()):
            objects = groups.objects[:, figure.curves.start]
            if figure.most is None:
                scores[:, column] = averages[:, figure.curves].mean(axis=1)
            else:
                levels = np.bitwise_count(groups.hits[hitting] >> figure.curves.start & 2**_LEVELS - 1)
                found = np.bincount(group_of, levels * (groups.ranks[hitting] < figure.most), len(scores))
                scores[:, column] = found / _LEVELS / np.maximum(objects, 1)
            scores[objects == 0, column] = np.nan
        return scores


class _Joined:
    """The tables end to end. `detections` and `objects` are row numbers; the former by class and falling score."""

    def __init__(self, tables: Sequence[Floats]) -> None:
        self.table, self.lengths = np.concatenate(tables), list(map(len, tables))
        is_object = self.table[:, RANK] < 0
        self.objects, found = np.flatnonzero(is_object), np.flatnonzero(~is_object)
        labels = self.table[:, CLASS].astype(np.int64)
        if len(labels) and 0 <= labels.min() <= labels.max() < 2**16:  # much faster than sorting
            is_used = np.bincount(labels) > 0
            self.classes, self.class_of = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[labels]
        else:
            self.classes, self.class_of = np.unique(labels, return_inverse=True)
        self.detections = found[by_group_and_score(self.class_of[found], self.table[:, SCORE][found])]


def count_verdicts(tables: Sequence[Floats]) -> Array:
    """Images × verdicts."""
    verdicts = np.concatenate([table[:, VERDICT] for table in tables]).astype(np.int64)
    images = np.repeat(np.arange(len(tables)) * VERDICTS, list(map(len, tables)))
    return np.bincount(images + verdicts, minlength=len(tables) * VERDICTS).reshape(-1, VERDICTS)


def _sums(images: Array, values: Array, tables: Sequence[Floats]) -> Array:
    return np.bincount(images, values, len(tables))
