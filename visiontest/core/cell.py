"""The measurements of one metric under one condition."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.metric import Metric
from visiontest.core.where import AxisValue, Where, in_words, without
from visiontest.stats.reductions import find_reduction
from visiontest.stats.rows import Rows
from visiontest.stats.sample import Sample


@dataclass(frozen=True, eq=False)
class Cell:
    """`rows[i]` holds the statistics of item `ids[i]`.

    A mean over several cells of a pooled metric keeps their statistics side by side, in `parts` blocks.
    `mean_of` names the conditions that a mean was taken over.
    """

    metric: Metric
    where: Where
    ids: tuple[str, ...]
    rows: Rows
    parts: int = 1
    mean_of: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.rows.flags.writeable = False
        object.__setattr__(self, "where", MappingProxyType(dict(self.where)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, (self.metric, dict(self.where), self.ids, self.rows, self.parts, self.mean_of)

    @cached_property
    def sample(self) -> Sample:
        reduction, metric = find_reduction(self.metric.reduction), self.metric
        pool, per_item = (step and partial(self._over_parts, step) for step in (reduction.pool, reduction.per_item))
        if pool is None:
            assert per_item is not None
            return Sample(per_item(self.rows)[:, None], rate=metric.rate, bounds=metric.bounds)
        condensed = partial(getattr, self, "_condensed_sample") if self._condense else None
        by_influence = find_reduction(metric.options.get("inner", metric.reduction)).by_influence
        bias = reduction.bias and partial(self._over_parts, reduction.bias)
        return Sample(self.rows, pool, per_item, False, metric.bounds, condensed, by_influence, bias)

    @property
    def _condensed_sample(self) -> Sample:
        return self.condensed.sample

    @property
    def _condense(self) -> Callable[[Rows], Rows] | None:
        """A score that follows from a curve names the curve's own reduction as `inner`."""
        reduction = self.metric.options.get("inner", self.metric.reduction) if self.metric.columns else "mean"
        return find_reduction(reduction).condense

    @cached_property
    def condensed(self) -> "Cell":
        """With a short row in place of each table, where the reduction has one."""
        if (condense := self._condense) is None:
            return self
        blocks = [condense(own) if isinstance(own[0, 0], np.ndarray) else own for own in self._columns()]
        metric = replace(self.metric, columns=None, categories=None)
        return replace(self, metric=metric, rows=np.hstack(blocks).astype(float))

    @property
    def defined(self) -> bool:
        """Whether these items have a score at all."""
        options = self.metric.options
        if not self.metric.columns:
            return True
        is_defined = find_reduction(options.get("inner", self.metric.reduction)).defined
        tables = (own for own in self._columns() if isinstance(own[0, 0], np.ndarray))
        return is_defined is None or all(is_defined(own, **options.get("settings", options)) for own in tables)

    @property
    def why_undefined(self) -> str:
        """Empty unless the algorithm's statistics give no score. A mean has none if any of its parts has none."""
        if (why := find_reduction(self.metric.reduction).why_undefined) is None:
            return ""
        return next(filter(None, map(why, np.hsplit(self.rows, self.parts))), "")

    def _columns(self) -> list[Rows]:
        return np.hsplit(self.rows, self.rows.shape[1])

    def _over_parts(self, step: Any, rows: Rows) -> Any:
        if self.parts == 1:
            return step(rows, **self.metric.options)
        return np.mean([step(block, **self.metric.options) for block in np.hsplit(rows, self.parts)], axis=0)

    @property
    def score(self) -> float:
        return self.sample.score

    @property
    def per_item(self) -> dict[str, float]:
        return dict(zip(self.ids, self.sample.values.tolist(), strict=True))

    def ordered(self, ids: Sequence[str]) -> "Cell":
        """The cell with just these of its items, in this order."""
        if tuple(ids) == self.ids:
            return self
        position = {item_id: index for index, item_id in enumerate(self.ids)}
        return replace(self, ids=tuple(ids), rows=self.rows[[position[item_id] for item_id in ids]])

    def within(self, ids: Collection[str]) -> "Cell | None":
        kept = [item_id for item_id in self.ids if item_id in ids]
        return cell if kept and (cell := self.ordered(kept)).defined else None

    def of_category(self, category: AxisValue) -> "Cell | None":
        """Only that class's rows of each table; None where it has no score."""
        number = (self.metric.categories or {}).get(str(category), category)
        narrowed = np.frompyfunc(lambda entry: entry[entry[:, 0] == number] if np.ndim(entry) else entry, 1, 1)
        cell = replace(self, where={**self.where, "category": category}, rows=narrowed(self.rows))
        return cell if cell.defined else None


def aligned(cells: Sequence[Cell]) -> list[Cell]:
    """The cells with their items in one order, for anything that goes item by item."""
    first = cells[0]
    for cell in cells[1:]:
        if cell.ids != first.ids and set(cell.ids) != set(first.ids):
            raise InputError(
                f"The cells ({in_words(first.where)}) and ({in_words(cell.where)}) hold different items, so they "
                "cannot be taken item by item. Select the items that they share, with select(item=[...])."
            )
    return [cell.ordered(first.ids) for cell in cells]


def mean_cell(cells: Sequence[Cell], where: Where) -> Cell:
    """The cell whose score is the mean of these cells' scores."""
    cells = aligned(cells)
    first = cells[0]
    mean_of = tuple(
        sorted(
            ", ".join(filter(None, [in_words(dict(sorted(without(cell.where, *where).items()))), earlier]))
            for cell in cells
            for earlier in cell.mean_of or [""]
        )
    )
    mean_of = mean_of if any(mean_of) else ()
    if first.metric.reduction == "mean":
        return Cell(first.metric, where, first.ids, np.mean([cell.rows for cell in cells], axis=0), 1, mean_of)
    if len({(cell.parts, cell.rows.shape) for cell in cells}) > 1:
        raise InputError(
            f"The cells of ({in_words(where)}) were pooled in different ways. Take the mean over all the axes at once."
        )
    return Cell(
        first.metric, where, first.ids, np.hstack([cell.rows for cell in cells]), first.parts * len(cells), mean_of
    )
