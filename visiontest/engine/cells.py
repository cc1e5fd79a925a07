"""From items' statistics to the cells of a result, and the areas under their curves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.cell import Cell
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.where import Where, agrees, where_key, without
from visiontest.engine.findings import Findings
from visiontest.stats.reductions import find_reduction
from visiontest.stats.rows import holds_nan


def area_name(metric: str) -> str:
    return f"{metric}_area"


def with_areas(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """The metrics, and for each the area under its curve."""
    areas = {}
    for name, metric in metrics.items():
        if area_name(name) in metrics:
            raise InputError(f"The metric name {area_name(name)!r} is kept for the area under {name!r}. Rename it.")
        words = f"The area under the curve of {name}, by trapezoids, divided by the curve's width."
        area = replace(metric, rate=False, description=words)
        pooled = replace(area, reduction="robustness.area", options=inner_options(metric))
        # It would repeat every row of its curve.
        pooled = replace(pooled, in_baseline=False) if find_reduction(metric.reduction).condense else pooled
        areas[area_name(name)] = area if metric.reduction == "mean" else pooled
    return {**metrics, **areas}


def inner_options(metric: Metric) -> dict[str, Any]:
    """How a reduction over strengths finds the metric's own."""
    return {"inner": metric.reduction, "settings": dict(metric.options)}


def area_rows(curves: Array, positions: Sequence[float], metric: Metric) -> Array:
    """From items × levels × statistics, the rows of the area's metric."""
    padded = np.array([positions[0], *positions, positions[-1]])
    weights = (padded[2:] - padded[:-2]) / 2 / (positions[-1] - positions[0])
    if metric.reduction == "mean":
        return (curves * weights[:, None]).sum(axis=1)
    return np.hstack([np.tile([len(weights), *weights], (len(curves), 1)), curves.reshape(len(curves), -1)])


def condition_groups(items: Iterable[Item], axes: Iterable[str]) -> list[list[Item]]:
    """The items that share their own conditions, such as a resolution. Those must be none of the protocol's `axes`."""
    groups: dict[object, list[Item]] = {}
    for item in items:
        if taken := {"algorithm", *axes}.intersection(item.conditions):
            raise InputError(f"Item {item.id!r} has the condition {min(taken)!r}, which is an axis here. Rename it.")
        groups.setdefault(where_key(item.conditions), []).append(item)
    return list(groups.values())


def add_rows(builder: ResultBuilder, metric: str, items: Sequence[Item], rows: Array, **where: Any) -> None:
    """A cell of items with the same conditions. Rows with NaN, which have been flagged, are left out."""
    known = np.flatnonzero(~holds_nan(rows).any(axis=1)).tolist()
    if known:
        rows = rows if len(known) == len(rows) else rows[known]
        builder.add_cell(metric, [items[index].id for index in known], rows, **{**where, **items[0].conditions})


def cells_so_far(builder: ResultBuilder) -> dict[str, list[Cell]]:
    """Of each metric that has any with a score."""
    return {
        name: cells
        for name, entries in builder._entries.items()
        if (cells := [cell for entry in entries.values() if (cell := builder._cell(name, entry)).defined])
    }


def add_late(builder: ResultBuilder, name: str, cell: Cell) -> None:
    """A cell of a metric that the builder need not know yet."""
    if name not in builder._metrics:
        builder._metrics[name], builder._entries[name] = cell.metric, {}
    where: dict[str, Any] = dict(cell.where)
    builder.add_cell(name, cell.ids, cell.rows, **where)


def hand_down_flags(
    builder: ResultBuilder, name: str, source: str, places: Sequence[Where], over: Sequence[str]
) -> None:
    """To the metric `name`, which sums up `source` at these places, and so lacks the axes `over`."""
    for flag in list(builder._flags):
        # A flag on all metrics covers it already, unless a selection on one of those axes drops the flag.
        is_lost = source in flag.metrics if flag.metrics else not flag.where.keys().isdisjoint(over)
        if is_lost and any(agrees(flag.where, place) for place in places):
            builder.flag(flag.reason, metrics=[name], items=flag.items, where=without(flag.where, *over))


def add_controls(builder: ResultBuilder, items: Sequence[Item], findings: Sequence[Findings]) -> None:
    """Those that were scored on every one of these items, which share their conditions."""
    for key in findings[0].controls:
        if all(key in found.controls for found in findings):
            rows = np.stack([found.controls[key] for found in findings])
            builder.add_control(*key, [item.id for item in items], rows, **items[0].conditions)
