"""A `Curve` view as charts: scores with their intervals, the gates' limits, and the baseline."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from visiontest.core.cell import Cell
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.views import Curve
from visiontest.core.where import Where, in_words, is_number, where_key, without
from visiontest.core.wording import capitalized, spoken
from visiontest.gates.outcome import Check
from visiontest.report.record import GateRecord
from visiontest.report.specs import Axis, Chart, Rows
from visiontest.stats.intervals import Interval, interval

# Each interval of a pooled score takes a thousand reductions.
_MOST_POOLED_INTERVALS = 60


def heading(name: str) -> str:
    """`edge_roc` as `Edge ROC`."""
    return capitalized(spoken(name))


def shown_interval(cell: Cell, cells_in_view: int = 1) -> Interval | None:
    """The 95% interval, where it says something and is quick to find."""
    # An area, or a mean over corruptions, pools a table for each level.
    pools = cell.rows.shape[1] if cell.metric.columns else cell.parts * cell.metric.options.get("levels", 1)
    too_slow = cell.sample.pool is not None and cells_in_view * pools > _MOST_POOLED_INTERVALS
    if too_slow or len(cell.ids) < 2 or (not cell.metric.rate and len(set(cell.sample.values)) == 1):
        return None
    found = interval(cell.sample)
    return found if math.isfinite(found.low) and math.isfinite(found.high) else None


def curve_charts(result: Result, curve: Curve, gates: Sequence[GateRecord], colors: Mapping[str, str]) -> list[Chart]:
    """A chart for each value of the axes that are not drawn."""
    result = result.select(**curve.where)
    cells = [cell for cell in result.cells(curve.metric) if curve.over in cell.where]
    panels: dict[object, list[Cell]] = {}
    for cell in cells:
        panels.setdefault(where_key(without(cell.where, "algorithm", curve.over)), []).append(cell)
    places = {where_key(cell.where): cell.where[curve.over] for cell in cells}
    if curve.x_metric is not None:
        places = {where_key(cell.where): cell.score for cell in result.cells(curve.x_metric)}
    checks = [
        (number, gate, check)
        for number, gate in enumerate(gates)
        for check in gate.outcome.checks
        if check.metric == curve.metric
    ]
    charts = []
    for panel in panels.values():
        spots = [(places[key], cell) for cell in panel if (key := where_key(cell.where)) in places]
        if all(is_number(cell.where[curve.over]) for cell in panel):
            spots.sort(key=lambda spot: spot[1].where[curve.over])
        marks = _score_marks(spots, curve, len(cells))
        marks |= _gate_marks(spots, checks, result, on_line="points" not in marks)
        charts.append(_chart(curve, panel[0], marks, colors))
    return charts


def _row(x: Any, y: float, cell: Cell, tip: str, line: object = None) -> dict[str, Any]:
    series = cell.where.get("algorithm", "")
    return {"x": x, "y": float(f"{y:.6g}"), "series": series, "line": series if line is None else line, "tip": tip}


def _score_marks(spots: Sequence[tuple[Any, Cell]], curve: Curve, cells_in_view: int) -> dict[str, Rows]:
    distinct = len({cell.where[curve.over] for _, cell in spots})
    joined = distinct > 1 and all(is_number(x) for x, _ in spots)
    scores, ranges = [], []
    for x, cell in spots:
        tip = f"{cell.where.get('algorithm', '')}: {show(cell.score)} at {curve.over} {show(cell.where[curve.over])}"
        if bounds := shown_interval(cell, cells_in_view):
            tip += f" (95%: {show(bounds.low)} to {show(bounds.high)})"
            ranges.append({**_row(x, bounds.low, cell, ""), "y2": float(f"{bounds.high:.6g}")})
        scores.append(_row(x, cell.score, cell, tip))
    if not joined:
        return {"points": scores, "whisker": ranges}
    return {"line+points" if distinct <= 30 else "line": scores, "band": ranges}


def _gate_marks(
    spots: Sequence[tuple[Any, Cell]], checks: Sequence[tuple[int, GateRecord, Check]], result: Result, *, on_line: bool
) -> dict[str, Rows]:
    """A check is drawn where it was made on this very cell, and not on a mean or on some of its items."""

    def key(where: Where) -> object:
        return result._study.clean_key(where) or where_key(where)

    by_cell: dict[object, list[tuple[int, GateRecord, Check]]] = {}
    for entry in checks:
        by_cell.setdefault(key(entry[2].where), []).append(entry)
    limits, failed, baseline = [], [], []
    for x, cell in spots:
        for number, gate, check in by_cell.get(key(cell.where), []):
            if not math.isclose(check.value, cell.score, rel_tol=1e-9) and not cell.metric.timing:
                continue
            line = f"{number} {cell.where.get('algorithm')}"
            if check.limit is not None:
                limits.append(_row(x, check.limit, cell, f"gate: {gate.outcome.claim}", line))
            if check.baseline is not None:
                baseline.append(_row(x, check.baseline, cell, f"baseline: {show(check.baseline)}", line))
            if not check.passed:
                failed.append(_row(x, check.value, cell, f"failed {gate.outcome.claim}: {check.text}"))
    marks = {"failed": failed}
    for kind, rows in (("limit", limits), ("baseline", baseline)):
        lengths = Counter(row["line"] for row in rows)
        for row in rows:
            marks.setdefault(kind if on_line and lengths[row["line"]] > 1 else f"{kind} point", []).append(row)
    return marks


def _chart(curve: Curve, first: Cell, marks: Mapping[str, Rows], colors: Mapping[str, str]) -> Chart:
    metric = first.metric
    condition = without(first.where, "algorithm", curve.over)
    named = ", ".join(value if isinstance(value, str) else in_words({axis: value}) for axis, value in condition.items())
    words = {"band": "shaded: 95% interval", "whisker": "bars: 95% interval", "limit": "dashed: gate"}
    words |= {
        "limit point": "dash: gate",
        "baseline": "broad: baseline",
        "baseline point": "open: baseline",
        "failed": "×: failed",
    }
    key = " · ".join(text for kind, text in words.items() if marks.get(kind))
    label = curve.metric.replace("_", " ")
    return Chart(
        title=": ".join(filter(None, [curve.title or heading(curve.metric), named])),
        subtitle=[key] if key else [],
        x=Axis(label=curve.x_label or (curve.x_metric or curve.over).replace("_", " "), log=curve.log_x),
        y=Axis(
            label=f"{label} ({metric.unit})" if metric.unit and label != "seconds" else label,
            domain=(0, 1) if metric.rate and not curve.log_y else None,
            log=curve.log_y,
        ),
        marks=marks,
        colors=colors,
        degradation=str(condition.get("degradation", "")),
    )
