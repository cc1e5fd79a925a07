"""From each item's findings to the cells of a result."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.where import where_key
from visiontest.engine.levels import Plan, trapezoid_weights
from visiontest.engine.trials import BLANK, Findings

NO_WORST = "a call failed, and the metric has no worst value to give it"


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
        areas[area_name(name)] = area if metric.reduction == "mean" else pooled
    return {**metrics, **areas}


def inner_options(metric: Metric) -> dict[str, Any]:
    """How a reduction over strengths finds the metric's own."""
    return {"inner": metric.reduction, "settings": dict(metric.options)}


def has_worst(metric: Metric) -> bool:
    return bool(metric.better) and metric.reduction == "mean" and math.isfinite(metric.worst)


def stacked(findings: Sequence[Findings], scorer: str, shape: tuple[int, int]) -> Array:
    """Items × probes × repeats × statistics."""
    widths = {found.values[scorer].shape[2] for found in findings if scorer in found.values}
    if len(widths) > 1:
        raise InputError(f"The metric {scorer!r} gave rows of different lengths. Return as many numbers each time.")
    nothing = np.full((*shape, max(widths, default=1)), np.nan)
    return np.stack([found.values.get(scorer, nothing) for found in findings])


def over_repeats(values: Array, metric: Metric) -> Array:
    """A failed call scores the worst value where there is one, and otherwise stays NaN."""
    return (np.where(np.isnan(values), metric.worst, values) if has_worst(metric) else values).mean(axis=-2)


def area_rows(curves: Array, positions: Sequence[float], metric: Metric) -> Array:
    """From items × levels × statistics, the rows of the area's metric."""
    weights = trapezoid_weights(positions)
    if metric.reduction == "mean":
        return (curves * np.array(weights)[:, None]).sum(axis=1)
    return np.hstack([np.tile([len(weights), *weights], (len(curves), 1)), curves.reshape(len(curves), -1)])


def condition_groups(items: Sequence[Item]) -> list[list[int]]:
    """The positions of the items that share their own conditions, such as a resolution."""
    groups: dict[object, list[int]] = {}
    for index, item in enumerate(items):
        if taken := {"algorithm", "degradation", "severity", "strength", "retained"}.intersection(item.conditions):
            raise InputError(f"Item {item.id!r} has the condition {min(taken)!r}, which is an axis here. Rename it.")
        groups.setdefault(where_key(item.conditions), []).append(index)
    return list(groups.values())


def add_rows(builder: ResultBuilder, metric: str, items: Sequence[Item], rows: Array, **where: Any) -> None:
    """A cell of items with the same conditions. Rows with NaN, which have been flagged, are left out."""
    where.update(items[0].conditions)
    if known := np.flatnonzero(~np.isnan(rows).any(axis=1)).tolist():
        builder.add_cell(metric, [items[index].id for index in known], rows[known], **where)


def add_curves(
    builder: ResultBuilder,
    plan: Plan,
    metrics: Mapping[str, Metric],
    items: Sequence[Item],
    findings: Sequence[Findings],
    algorithm: str,
    repeats: int,
) -> None:
    """Each metric at each level and its areas, with the failures and flags, for items with the same conditions."""
    column = {probe: index for index, probe in enumerate(plan.probes)}
    for name, metric in metrics.items():
        values = over_repeats(stacked(findings, name, (len(column), repeats)), metric)
        for degradation, levels in plan.levels.items():
            where = {"algorithm": algorithm, "degradation": degradation}
            curves = values[:, [column[level.probe] for level in levels]]
            for index, level in enumerate(levels):
                add_rows(builder, name, items, curves[:, index], **where, **{plan.axis: level.position})
            if len(levels) > 1:
                rows = area_rows(curves, [level.position for level in levels], metric)
                add_rows(builder, area_name(name), items, rows, **where)
    for item, found in zip(items, findings, strict=True):
        if found.errors or found.flags:
            _add_troubles(builder, plan, metrics, item, found, algorithm)


def flag_constant(
    builder: ResultBuilder, findings: Sequence[Findings], where: Mapping[str, Any], others: Iterable[str] = ()
) -> None:
    """Agreeing with oneself is no merit in an algorithm that gives one output for every clean image."""
    compared = {name for found in findings for name in found.compared}
    digests = [found.digest for found in findings if found.compared]
    if len(set(digests)) == 1 and (len(digests) > 1 or digests[0] == BLANK):
        builder.flag(
            "its output is blank, or the same, for every clean image, so comparing with that output shows nothing. "
            "Mend the algorithm, or add images on which it should differ",
            metrics=[*sorted(compared), *map(area_name, sorted(compared)), *others],
            where=where,
        )


def _add_troubles(
    builder: ResultBuilder, plan: Plan, metrics: Mapping[str, Metric], item: Item, found: Findings, algorithm: str
) -> None:
    unscored = [name for name, metric in metrics.items() if not has_worst(metric)]
    for degradation, levels in plan.levels.items():
        curve = {"algorithm": algorithm, "degradation": degradation, **item.conditions}
        for position, probe in levels:
            flags = [(name, reason) for at, name, reason in found.flags if at == probe]
            if probe in found.errors:
                where: dict[str, Any] = {**curve, plan.axis: position}
                builder.add_failure([], item.id, found.errors[probe], **where)
                flags += [(name, NO_WORST) for name in unscored]
            for name, reason in flags:
                builder.flag(reason, metrics=[name], items=[item.id], where={**curve, plan.axis: position})
                builder.flag(reason, metrics=[area_name(name)], items=[item.id], where=curve)
