"""Scores at the one level that is best for a whole set of images.

An image's table has a row for each level: its number from 1, the area of the true regions, and the covering, Rand index
and variation of information. Repeats add further rows. A failed call has one row, numbered 0, for all levels.
Condensed, it is three numbers: the image's own best score, its score at the set's level, and its weight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows

COLUMNS = 5
EVERY_LEVEL = 0
_LEVEL, _AREA, _COVERING, _PRI, _VI = range(COLUMNS)


class _Curves(NamedTuple):
    """Images × levels, and each image's weight."""

    values: Rows
    weights: Rows


@dataclass(frozen=True)
class Measure:
    """`sign` is -1 where lower is better. Without `by_area`, images weigh the same."""

    column: int
    sign: int = 1
    by_area: bool = False

    def reduction(self) -> Reduction:
        return Reduction(
            pool=self._pool, per_item=self._per_item, condense=self._condense, bias=self._bias, by_influence=True
        )

    def by_level(self, rows: Rows) -> Rows:
        """The set's score at each level that all its images have."""
        return self._pooled(self._curves(rows))

    def best_level(self, scores: Rows) -> int:
        """Counting from 0. The first wins a tie."""
        return int(np.argmax(self.sign * scores))

    def _pool(self, rows: Rows) -> float:
        if _is_condensed(rows):
            return float(np.sum(rows[:, 1] * rows[:, 2]) / np.sum(rows[:, 2]))
        scores = self.by_level(rows)
        return float(scores[self.best_level(scores)])

    def _per_item(self, rows: Rows) -> Rows:
        if _is_condensed(rows):
            return rows[:, 0]
        return np.array([self.sign * np.max(self.sign * self._curve(table)[0]) for table in rows[:, 0]])

    def _condense(self, rows: Rows) -> Rows:
        curves = self._curves(rows)
        shared = curves.values[:, self.best_level(self._pooled(curves))]
        return np.column_stack([self._per_item(rows), shared, curves.weights])

    def _bias(self, rows: Rows) -> float:
        """The level is chosen on the images that it is scored on. This is what each loses at the others' choice."""
        if _is_condensed(rows):
            return 0.0
        values, weights = self._curves(rows)
        sums = values * weights[:, None]
        chosen = np.argmax(self.sign * (sums.sum(axis=0) - sums), axis=1)
        return self._pool(rows) - float(sums[np.arange(len(sums)), chosen].sum() / weights.sum())

    def _pooled(self, curves: _Curves) -> Rows:
        return np.sum(curves.values * curves.weights[:, None], axis=0) / curves.weights.sum()

    def _curves(self, rows: Rows) -> _Curves:
        curves, weights = zip(*map(self._curve, rows[:, 0]), strict=True)
        answered = [len(own) for own, table in zip(curves, rows[:, 0], strict=True) if table[:, _LEVEL].any()]
        return _Curves(np.array([np.resize(own, min(answered, default=1)) for own in curves]), np.array(weights))

    def _curve(self, table: Rows) -> tuple[Rows, float]:
        """One image's score at each level that all its repeats have, and its weight."""
        levels = table[:, _LEVEL].astype(int)
        weights = table[:, _AREA] if self.by_area else np.ones(len(table))
        sums, totals, calls = (np.bincount(levels, own, 2) for own in (table[:, self.column] * weights, weights, None))
        count, weight = np.count_nonzero(calls[1:] == calls[1]), totals[EVERY_LEVEL] + totals[1]
        return (sums[EVERY_LEVEL] + sums[1 : 1 + count]) / weight, weight


def _is_condensed(rows: Rows) -> bool:
    return not isinstance(rows[0, 0], np.ndarray)


MEASURES = {"covering": Measure(_COVERING, by_area=True), "pri": Measure(_PRI), "vi": Measure(_VI, sign=-1)}
covering_ods = MEASURES["covering"].reduction()
pri_ods = MEASURES["pri"].reduction()
vi_ods = MEASURES["vi"].reduction()
