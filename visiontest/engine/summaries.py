"""Metrics that sum up a whole sweep under ImageNet-C's corruptions.

They are made from the result's own cells, so every protocol and every metric gets them, whether the corruptions were
applied here or came with the published files.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.builder import ResultBuilder
from visiontest.core.cell import Cell
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.where import Where, agrees, where_key, without
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.degradations.corruptions.published import ALEXNET_ERRORS, comparability, is_published
from visiontest.degradations.corruptions.suite import DEFINITIONS, SEVERITIES, Corruption
from visiontest.engine.cells import add_late, cells_so_far, hand_down_flags, inner_options
from visiontest.engine.plan import Plan
from visiontest.stats.rows import Rows

T = TypeVar("T")
# A corruption's published name, and a severity.
Level = tuple[str, int]
_CLEAN: Level = ("", 0)
_RATE, _ERROR, _NO_FROST = "recognition_rate", "corruption_error", "_without_frost"
_PERFORMANCE = re.compile(rf"_[mr]pc({_NO_FROST})?$")
_ERRORS = (f"mean_{_ERROR}", f"mean_{_ERROR}{_NO_FROST}", _ERROR)


def source_of(metric: str) -> str:
    """The name of the metric that an area or a summary follows from; of any other, its own."""
    return _RATE if metric in _ERRORS else _PERFORMANCE.sub("", metric.removesuffix("_area"))


def summary_names(metrics: Collection[str]) -> list[str]:
    found = [*_ERRORS, *filter(_PERFORMANCE.search, metrics)]
    return [name for name in found if name in metrics and source_of(name) in metrics]


class Summaries:
    """Adds them to the builder at once, where the sweep has what they need, and says so where it has not."""

    def __init__(self, builder: ResultBuilder, plan: Plan, dataset: Dataset) -> None:
        self._builder, self._levels = builder, _levels_of(plan, dataset)
        self._axes = ("degradation", plan.axis) if plan.curves else ("corruption", "severity")
        self._measured: dict[str, list[Cell]] = {}
        self._stacked: dict[tuple[int, ...], tuple[Rows, Sequence[Cell]]] = {}
        # For each summary, the metric that it follows from and the axes that it lacks.
        self._added: dict[str, tuple[str, Sequence[str]]] = {}
        names = {name for name, _ in self._levels.values()} - {_CLEAN[0]}
        corruptions = {own for condition in plan.rows if (own := _corruption_of(condition))}
        self._wanted = [(name, s) for name in DEFINITIONS if name != "frost" or name in names for s in SEVERITIES]
        self._ending = "" if "frost" in names else _NO_FROST
        if len(corruptions) > len(names):
            builder.note("There is no summary under corruption, since a corruption was run in two versions.")
        elif names:
            self._add_all(corruptions, dataset)

    def at_worst(self, show: Callable[[str, Where], T]) -> Callable[[str, Where], T]:
        """`pictures` or `rebuild`, which shows a summary by the corruption under which the item did worst."""
        if not self._added:
            return show
        (source, _), *_ = self._added.values()
        cells = [cell for cell in self._measured[source] if self._level(cell) not in (None, _CLEAN)]
        return partial(_at_worst, show, cells)

    def _add_all(self, corruptions: Collection[Corruption], dataset: Dataset) -> None:
        builder, self._measured = self._builder, cells_so_far(self._builder)
        for source, cells in self._measured.items():
            metric = cells[0].metric
            if metric.better == "higher" and not (metric.timing or metric.cutoff):
                add = self._add_errors if source == _RATE else self._add_performance
                for table in self._tables(cells):
                    add(source, table)
        lacking = dict.fromkeys(name for name, s in self._wanted if (name, s) not in self._levels.values())
        if lacking:
            builder.note(f"There is no mean over corruptions: it needs severities 1 to 5 of {listing(lacking, 3)}.")
        places = [dict(zip(self._axes, place, strict=True)) for place in self._levels]
        for name, (source, over) in self._added.items():
            hand_down_flags(builder, name, source, places, over)
            lacks_frost = bool(self._ending and not lacking)
            builder.note(comparability(corruptions, dataset, lacks_frost=lacks_frost, errors=source == _RATE))

    def _level(self, cell: Cell) -> Level | None:
        return self._levels.get(tuple(map(cell.where.get, self._axes)))

    def _tables(self, cells: Sequence[Cell]) -> list[dict[Level, Cell]]:
        """One for each algorithm, and each value of any further axis."""
        tables: dict[object, dict[Level, Cell]] = {}
        for cell in cells:
            if level := self._level(cell):
                tables.setdefault(where_key(without(cell.where, *self._axes)), {})[level] = cell
        return list(tables.values())

    def _add_errors(self, source: str, table: Mapping[Level, Cell]) -> None:
        def add(name: str, metric: Metric, levels: Sequence[Level], over: Sequence[str]) -> None:
            if cells := _on_shared_items(table, levels):
                theirs = [ALEXNET_ERRORS[corruption] for corruption, _ in levels]
                errors = (1 - np.column_stack([cell.sample.values for cell in cells])) / theirs
                self._add(name, metric, errors.mean(axis=1, keepdims=True), source, cells[0], over)

        words = "top-1 error at five severities, divided by AlexNet's on the published ImageNet-C."
        mean = Metric(
            better="lower",
            bounds=(0, fmean(1 / ALEXNET_ERRORS[name] for name, _ in self._wanted)),
            description=f"The mean over {len(self._wanted) // len(SEVERITIES)} corruptions of the {words}",
        )
        add(f"mean_{_ERROR}{self._ending}", mean, self._wanted, self._axes)
        each = Metric(better="lower", bounds=(0, 1 / min(ALEXNET_ERRORS.values())), description=f"The {words}")
        for name in dict.fromkeys(name for name, _ in table if name in ALEXNET_ERRORS):
            add(_ERROR, each, [(name, severity) for severity in SEVERITIES], self._axes[1:])

    def _add_performance(self, source: str, table: Mapping[Level, Cell]) -> None:
        has_clean, levels = _CLEAN in table, len(self._wanted)
        if not (cells := _on_shared_items(table, [*self._wanted, _CLEAN] if has_clean else self._wanted)):
            return
        mpc, rpc = (f"{source}_{kind}{self._ending}" for kind in ("mpc", "rpc"))
        metric, rows = cells[0].metric, self._side_by_side(cells)
        words = f"The mean of {source} over {levels // len(SEVERITIES)} corruptions of ImageNet-C, at five severities"
        mean = replace(metric, rate=False, description=f"{words}.")
        options = {**inner_options(metric), "levels": levels, "clean": has_clean, "relative": False}
        # A baseline would repeat every row. And a better clean score lowers the relative one, which is no regression.
        pooled = replace(mean, reduction="robustness.under_corruption", options=options, in_baseline=False)
        if metric.reduction == "mean":
            rows = np.hstack([rows[:, :levels].mean(axis=1, keepdims=True), rows[:, levels:]])
            options = {**options, "levels": 1}
            self._add(mpc, mean, rows[:, :1].copy(), source, cells[0], self._axes)
        else:
            self._add(mpc, pooled, rows, source, cells[0], self._axes)
        if _CLEAN not in self._levels.values():
            self._builder.note("There is no relative performance under corruption without the clean severity 0.")
        if not has_clean:
            return
        relative = replace(
            pooled,
            options={**options, "relative": True},
            bounds=(0 if metric.bounds[0] >= 0 else -math.inf, math.inf),
            unit="",
            description=f"{words}, divided by its clean score.",
        )
        self._add(rpc, relative, rows, source, cells[0], self._axes)
        if not 0 <= (clean := cells[-1].score) < math.inf:
            reason = f"a share of the clean score {clean:.4g} has no meaning. Gate {mpc} instead"
            self._builder.flag(reason, metrics=[rpc], where=without(cells[0].where, *self._axes))

    def _side_by_side(self, cells: Sequence[Cell]) -> Rows:
        """Metrics that share their rows, as those of detection do, share these too."""
        if (key := tuple(id(cell.rows) for cell in cells)) not in self._stacked:
            self._stacked[key] = np.hstack([cell.rows for cell in cells]), cells  # alive, the cells keep their ids
        return self._stacked[key][0]

    def _add(self, name: str, metric: Metric, rows: Rows, source: str, first: Cell, over: Sequence[str]) -> None:
        if name in self._measured:
            raise InputError(f"The metric name {name!r} is kept for a summary of {source!r}. Rename it.")
        add_late(self._builder, name, Cell(metric, without(first.where, *over), first.ids, rows))
        self._added[name] = source, over


def _at_worst(show: Callable[[str, Where], T], cells: Sequence[Cell], item_id: str, where: Where) -> T:
    """Of equally bad conditions, the first is shown."""
    own = [alone for cell in cells if agrees(cell.where, where) and (alone := cell.within({item_id}))]
    return show(item_id, {**where, **min(own, key=lambda cell: cell.score).where} if own else where)


def _corruption_of(condition: Condition) -> Corruption | None:
    function = getattr(condition.steps[0].degrade, "fn", None) if len(condition.steps) == 1 else None
    return function if isinstance(function, Corruption) else None


def _levels_of(plan: Plan, dataset: Dataset) -> dict[tuple[Any, ...], Level]:
    """By the values on the two axes. The names and steps there may be the user's own."""
    if not plan.curves:
        items = dataset if is_published(dataset) else ()
        places = dict.fromkeys((item.conditions["corruption"], item.conditions["severity"]) for item in items)
        return {place: (str(place[0]), int(place[1])) for place in places}
    return {
        tuple(place.values()): (own.name, int(condition.strength)) if own else _CLEAN
        for place, condition in plan.places()
        if (own := _corruption_of(condition)) or condition == CLEAN
    }


def _on_shared_items(table: Mapping[Level, Cell], levels: Sequence[Level]) -> list[Cell]:
    """Empty if a level is missing. An item that lacks a value somewhere has been flagged there."""
    if not all(level in table for level in levels):
        return []
    cells = [table[level] for level in levels]
    shared = set(cells[0].ids).intersection(*(cell.ids for cell in cells))
    ids = [item_id for item_id in cells[0].ids if item_id in shared]
    return [cell.ordered(ids) for cell in cells] if ids else []
