"""Narrowing a result's cells, items, flags and failures to a condition."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.cell import Cell
from visiontest.core.study import ItemRecord, Part
from visiontest.core.where import Where, choices, in_words, matching, without


class Selection:
    """Keywords of `select`, checked: every name must exist, and every value must match something."""

    def __init__(
        self,
        wanted: Mapping[str, Any],
        axes: Mapping[str, Sequence[Any]],
        items: Mapping[str, ItemRecord],
        cells: Iterable[Cell] = (),
    ):
        self.wanted = wanted
        self.categories: list[Any] = []
        self.on_axes: dict[str, list[Any]] = {}
        self.ids: Collection[str] | None = None
        for name, value in wanted.items():
            if name in axes:
                self.on_axes[name] = matching(name, choices(value), axes[name])
                continue
            if name == "category" and (by_category := [c for c in cells if c.metric.categories is not None]):
                self.categories = _categories(choices(value), by_category)
                continue
            values = _item_values(name, axes, items)
            kept = set(matching(name, choices(value), list(dict.fromkeys(values.values()))))
            self.ids = {i for i, own in values.items() if own in kept and (self.ids is None or i in self.ids)}

    def covers(self, where: Where) -> bool:
        return all(where[axis] in values for axis, values in self.on_axes.items() if axis in where)

    def cells(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        covered = (cell for cell in cells if self.covers(cell.where))
        kept = filter(None, (cell if self.ids is None else cell.within(self.ids) for cell in covered))
        if self.categories and cells[0].metric.categories is not None:
            kept = filter(None, (cell.of_category(category) for cell in kept for category in self.categories))
        return tuple(kept)

    def flags(self, flags: Sequence[Any]) -> tuple[Any, ...]:
        kept = []
        for flag in flags:
            items = tuple(i for i in flag.items if self.ids is None or i in self.ids)
            if self.covers(flag.where) and (items or not flag.items):
                kept.append(replace(flag, items=items))
        return tuple(kept)

    def failures(self, failures: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(f for f in failures if self.covers(f.where) and (self.ids is None or f.item in self.ids))

    def empty(self) -> InputError:
        return InputError(
            f"Nothing was measured at {in_words(self.wanted)} together. Print the result to see its cells."
        )


def of_partial_run(
    wanted: Mapping[str, Any], axes: Mapping[str, Sequence[Any]], part: Part, cells: Sequence[Cell]
) -> Selection:
    """Checked against all that the full run has, so it may keep nothing."""
    axes = {axis: part.axes.get(axis, values) for axis, values in axes.items()}
    try:
        return Selection(wanted, axes, part.items, cells)
    except InputError:
        if "category" not in wanted:
            raise
    # Which categories there are is known only of the items that ran.
    selection = Selection(without(wanted, "category"), axes, part.items)
    selection.ids = ()
    return selection


def _item_values(name: str, axes: Collection[str], items: Mapping[str, ItemRecord]) -> dict[str, Any]:
    if name == "item":
        return {item_id: item_id for item_id in items}
    if name == "label":
        return {item_id: record.label for item_id, record in items.items()}
    keys = dict.fromkeys(key for record in items.values() for key in record.metadata)
    if name not in keys:
        raise unknown("axis", name, [*axes, "label", "item", *keys])
    return {item_id: record.metadata.get(name) for item_id, record in items.items()}


def _categories(wanted: Sequence[Any], cells: Sequence[Cell]) -> list[Any]:
    """Each by its name where it has one, whether it was asked for by name or by number."""
    names = {number: name for name, number in (cells[0].metric.categories or {}).items()}
    tables: dict[int, Any] = {id(entry): entry for cell in cells for entry in cell.rows.flat if np.ndim(entry)}
    numbers = np.unique(np.concatenate([table[:, 0] for table in tables.values()])).astype(int).tolist()
    wanted = [names.get(int(one), one) if isinstance(one, int | np.integer) else one for one in wanted]
    chosen = matching("category", wanted, [names.get(number, number) for number in numbers])
    if unscored := [one for one in chosen if not any(cell.of_category(one) for cell in cells)]:
        raise InputError(f"The category {unscored[0]!r} has no score, as the truth holds none of it. Choose another.")
    return chosen
