"""One score together with the per-item statistics that it came from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from visiontest.stats.rows import Rows


@dataclass(frozen=True, eq=False)
class Sample:
    """Without `pool`, `rows` has one column and the score is its mean.

    `rate` says that each value is a right/wrong outcome, or the mean of an item's repeats of one.
    `condensed()` gives the same score from rows that are quicker to pool. `by_influence` says that those, or its
    own, hold each item's influence on the score, which changes for every item when one item does.
    """

    rows: Rows
    pool: Callable[[Rows], float] | None = None
    per_item: Callable[[Rows], Rows] | None = None
    rate: bool = False
    bounds: tuple[float, float] = (-math.inf, math.inf)
    condensed: Callable[[], "Sample"] | None = None
    by_influence: bool = False
    bias: Callable[[Rows], float] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def values(self) -> Rows:
        if self.pool is None:
            return self.rows[:, 0]
        if self.per_item is not None:
            return self.per_item(self.rows)
        return np.array([self.pool(self.rows[i : i + 1]) for i in range(len(self))])

    @cached_property
    def score(self) -> float:
        return float(self.values.mean() if self.pool is None else self.pool(self.rows))

    @property
    def right_or_wrong(self) -> bool:
        return self.pool is None and bool(((self.values == 0) | (self.values == 1)).all())

    @property
    def for_resampling(self) -> "Sample":
        return self if self.condensed is None else self.condensed()
