"""The charts that all sweeps share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from visiontest.core.result import Result
from visiontest.core.views import Curve, Matrix, Table, View
from visiontest.core.where import in_words, where_key, without
from visiontest.engine.cells import area_name
from visiontest.engine.plan import Plan

_MOST_CHARTS = 30


def curve_views(result: Result, plan: Plan, metrics: Sequence[str]) -> list[View]:
    """A heat map that shows all degradations at once, each one's curve, and the strengths behind the severities."""
    measured = [name for name in metrics if name in result.metrics]
    views: list[View] = []
    if measured and plan.axis == "severity" and len(plan.curves) > 3:
        views += _heat_maps(result, measured[0])
    for name in measured[: max(_MOST_CHARTS // len(plan.curves), 1)]:
        if plan.axis == "severity":
            views.append(Curve(name, "severity" if area_name(name) in result.metrics else "degradation"))
            continue
        for degradation in result.axes(name)["degradation"]:
            label = plan.degradations[str(degradation)].unit
            views.append(Curve(name, "strength", where={"degradation": degradation}, x_label=label))
    if plan.axis == "severity":
        positions = sorted(set().union(*plan.curves.values()) - {0})
        rows = [
            [name, own.unit, *(own.strength(at) if at <= len(own.severities) else None for at in positions)]
            for name, own in plan.degradations.items()
        ]
        caption = "The severities are visiontest's own, so these scores are not comparable with ImageNet-C's."
        views.append(Table("Strengths", ["degradation", "unit", *map(str, positions)], rows, caption=caption))
    return views


def _heat_maps(result: Result, metric: str) -> list[Matrix]:
    panels: dict[object, list[Any]] = {}
    for cell in result.cells(metric):
        panels.setdefault(where_key(without(cell.where, "degradation", "severity")), []).append(cell)
    rows, columns = (result.axes(metric)[axis] for axis in ("degradation", "severity"))
    maps = []
    for cells in panels.values():
        scores = {(cell.where["degradation"], cell.where["severity"]): cell.score for cell in cells}
        own = in_words(without(cells[0].where, "degradation", "severity")).removeprefix("algorithm=")
        title = f"{metric.replace('_', ' ').capitalize()}: {own}"
        values = [[scores.get((row, column), np.nan) for column in columns] for row in rows]
        names = [list(map(str, axis)) for axis in (rows, columns)]
        maps.append(Matrix(title, names[0], names[1], values, row_label="degradation", column_label="severity"))
    return maps
