"""Scores of one confusion matrix over all images.

An image's table has a row for each class in it: the class, and its pixels in both maps, in the truth and in the output.
Condensed, it is two numbers: the image's own score, and its jackknife pseudo-value, whose mean is the set's score.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from visiontest.core.arrays import Indices
from visiontest.stats.jackknife import pseudo_values
from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows

COLUMNS = 4
_OWN_DECIMALS, _PSEUDO_DECIMALS = 5, 4


def _ratio(part: Rows, whole: Rows, otherwise: float = 0.0) -> Rows:
    return np.divide(part, whole, out=np.full(len(part), otherwise), where=whole > 0)


def _iou(shared: Rows, true: Rows, found: Rows) -> Rows:
    return _ratio(shared, true + found - shared)


def _recall(shared: Rows, true: Rows, found: Rows) -> Rows:
    return _ratio(shared, true)


def _is_condensed(rows: Rows) -> bool:
    return not isinstance(rows[0, 0], np.ndarray)


def class_totals(rows: Rows) -> tuple[Rows, Rows]:
    """The classes in these images' tables, and the three counts of each."""
    table = np.concatenate(rows[:, 0])
    classes, places = np.unique(table[:, 0], return_inverse=True)
    return classes, _summed(places, table[:, 1:].T)


def _summed(places: Indices, counts: Rows) -> Rows:
    return np.array([np.bincount(places, own) for own in counts], float)


def _entries(rows: Rows) -> tuple[Indices, Indices, Rows]:
    """Image, class and counts, with each pair once: a table of several repeats lists a class several times."""
    table = np.concatenate(rows[:, 0])
    images = np.repeat(np.arange(len(rows)), list(map(len, rows[:, 0])))
    classes = np.unique(table[:, 0], return_inverse=True)[1]
    pairs, places = np.unique(classes * len(rows) + images, return_inverse=True)
    return pairs % len(rows), pairs // len(rows), _summed(places, table[:, 1:].T)


@dataclass(frozen=True)
class _MeanOverClasses:
    """`value(shared, true, found)` of each class, weighed by `weight(true, found)`."""

    value: Callable[[Rows, Rows, Rows], Rows]
    weight: Callable[[Rows, Rows], Rows]

    def reduction(self) -> Reduction:
        steps = {name: getattr(self, name) for name in ("pool", "per_item", "defined", "condense")}
        return Reduction(**steps, by_influence=True)

    def pool(self, rows: Rows) -> float:
        if _is_condensed(rows):
            return float(rows[:, 1].mean())
        return float(self._mean(self._terms(class_totals(rows)[1]).sum(axis=1, keepdims=True), 0.0)[0])

    def per_item(self, rows: Rows) -> Rows:
        """An image in which nothing counts has nothing wrong."""
        if _is_condensed(rows):
            return rows[:, 0]
        images, _, counts = _entries(rows)
        return self._mean(np.array([np.bincount(images, own, len(rows)) for own in self._terms(counts)]), 1.0)

    def defined(self, rows: Rows) -> bool:
        return bool(self._terms(class_totals(rows)[1])[1].any())

    def condense(self, rows: Rows) -> Rows:
        images, classes, counts = _entries(rows)
        totals, score = _summed(classes, counts), self.pool(rows)
        terms = self._terms(totals)
        changes = self._terms(totals[:, classes] - counts) - terms[:, classes]
        without_each = np.array([np.bincount(images, own, len(rows)) for own in changes]) + terms.sum(axis=1)[:, None]
        pseudo = pseudo_values(score, self._mean(without_each, score), _PSEUDO_DECIMALS)
        return np.column_stack([self.per_item(rows).round(_OWN_DECIMALS), pseudo])

    def _terms(self, counts: Rows) -> Rows:
        weights = self.weight(*counts[1:])
        return np.array([self.value(*counts) * weights, weights], float)

    def _mean(self, sums: Rows, otherwise: float) -> Rows:
        return _ratio(sums[0], sums[1], otherwise)


class _SumOverClasses(_MeanOverClasses):
    def _mean(self, sums: Rows, otherwise: float) -> Rows:
        return sums[0].astype(float)


def _in_either(true: Rows, found: Rows) -> Rows:
    return np.sign(true + found)


def _in_truth(true: Rows, found: Rows) -> Rows:
    return np.sign(true)


def _true_pixels(true: Rows, found: Rows) -> Rows:
    return true


miou = _MeanOverClasses(_iou, _in_either).reduction()
miou_classes_in_truth = _MeanOverClasses(_iou, _in_truth).reduction()
frequency_weighted_iou = _MeanOverClasses(_iou, _true_pixels).reduction()
class_accuracy = _MeanOverClasses(_recall, _in_truth).reduction()
pixel_accuracy = _MeanOverClasses(_recall, _true_pixels).reduction()

_SUM_OF_IOUS = _SumOverClasses(_iou, _in_either)
miou_absent_as_zero = Reduction(
    pool=lambda rows, *, classes: _SUM_OF_IOUS.pool(rows) / classes,
    per_item=lambda rows, *, classes: _SUM_OF_IOUS.per_item(rows) / classes,
    condense=_SUM_OF_IOUS.condense,
    by_influence=True,
)
