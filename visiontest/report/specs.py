"""Vega-Lite specifications. Users' text goes in only as data and titles, never into an expression."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from visiontest.core.tabulate import show
from visiontest.core.views import Matrix, Plot
from visiontest.core.where import is_number
from visiontest.report.colors import FAILED, series_colors

Spec = dict[str, Any]
Rows = list[dict[str, Any]]

WIDTH, HEIGHT = 400, 320
_INK = "#24292f"
# In pixels: about the side of a square chart's plotting area, and the room that a legend's entry takes in it.
_SQUARE, _ENTRY_HEIGHT, _LETTER_WIDTH = 340, 15, 6
_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross")
_CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "axis": {
        "gridColor": "#eceff2",
        "domainColor": "#9aa4ae",
        "tickColor": "#9aa4ae",
        "labelColor": "#4b535c",
        "titleColor": _INK,
        "titleFontWeight": "normal",
        "titleFontSize": 12,
        "labelFontSize": 11,
        "tickCount": 6,
    },
    "legend": {"orient": "bottom", "labelFontSize": 12, "labelLimit": 170, "symbolOpacity": 1, "offset": 10},
    "title": {
        "anchor": "start",
        "fontSize": 13,
        "color": _INK,
        "subtitleColor": "#59636e",
        "lineBreak": "\n",
        "limit": WIDTH - 10,
    },
}
_CROSS = "M-1,-1L1,1M-1,1L1,-1"
_MARKS: dict[str, list[Spec]] = {
    "guide": [{"type": "line", "color": "#d3d9df", "strokeWidth": 1}],
    "guide text": [{"type": "text", "color": "#76808a", "fontSize": 10, "align": "right", "dx": -1, "dy": 7}],
    "band": [{"type": "area", "opacity": 0.13}],
    "whisker": [{"type": "rule", "strokeWidth": 1.5, "opacity": 0.55}],
    "baseline": [{"type": "line", "strokeWidth": 6, "opacity": 0.28, "strokeCap": "round", "strokeJoin": "round"}],
    "baseline point": [{"type": "point", "size": 150, "filled": False, "opacity": 0.5}],
    "bars": [{"type": "bar"}],
    "cloud": [{"type": "point", "filled": True, "size": 14, "opacity": 0.4}],
    "dashed": [{"type": "line", "strokeDash": [5, 3], "strokeWidth": 1.5}],
    "step": [{"type": "line", "interpolate": "step-after", "strokeWidth": 2}],
    "line": [{"type": "line", "strokeWidth": 2}],
    "line+points": [{"type": "line", "strokeWidth": 2}, {"type": "point", "filled": True, "size": 34, "opacity": 1}],
    "points": [{"type": "point", "filled": True, "size": 55, "opacity": 0.9}],
    "limit": [{"type": "line", "color": _INK, "strokeDash": [6, 3], "strokeWidth": 1.3}],
    "limit point": [{"type": "point", "shape": "stroke", "color": _INK, "size": 300, "opacity": 1, "strokeWidth": 1.5}],
    "failed": [{"type": "point", "shape": _CROSS, "color": FAILED, "size": 130, "strokeWidth": 2.2, "opacity": 1}],
}
_UNNAMED = ("guide", "guide text", "limit", "limit point", "failed")


@dataclass(frozen=True, kw_only=True)
class Axis:
    label: str
    domain: Sequence[float] | None = None
    log: bool = False


@dataclass(frozen=True, kw_only=True)
class Chart:
    """`marks` maps a kind of mark to its rows: `x`, `y`, `series`, `line`, `tip`, and `y2` for a range."""

    title: str
    x: Axis
    y: Axis
    marks: Mapping[str, Rows]
    colors: Mapping[str, str]
    subtitle: Sequence[str] = field(default_factory=list)
    # The one that it is about, if any, so that a heat map can lead to it.
    degradation: str = ""
    square: bool = False
    # The order of the legend. By default it is that of the marks.
    entries: Sequence[str] = ()


def chart_spec(chart: Chart) -> Spec:
    marks = {kind: kept for kind in _MARKS if (kept := [r for r in chart.marks.get(kind, []) if _drawable(r, chart)])}
    rows = [row for some in marks.values() for row in some]
    named = (row["series"] for kind, some in chart.marks.items() if kind not in _UNNAMED for row in some)
    names = list(dict.fromkeys(chart.entries or named))
    numeric = all(is_number(row["x"]) for row in rows)
    x = _numeric_axis("x", chart.x, rows) if numeric and "bars" not in marks else _named_axis(chart.x, rows)
    y = _numeric_axis("y", chart.y, rows, zero="bars" in marks)
    placing, lines_below = _legend(chart, names, rows)
    legend = {"field": "series", "type": "nominal", "title": None, "legend": placing}
    color = {**legend, "scale": {"domain": names, "range": series_colors(names, chart.colors)}}
    shape = {**legend, "scale": {"domain": names, "range": list(_SHAPES)}}
    layers = []
    for kind, some in marks.items():
        for mark in _MARKS[kind]:
            encoding: Spec = {"x": x, "y": y}
            if kind not in _UNNAMED:
                encoding["color"] = color
                if mark["type"] == "point":
                    encoding["shape"] = shape
            if (
                x["type"] == "nominal"
                and kind not in ("guide", "limit")
                and (mark["type"] != "line")
                and not _has_lines(marks)
            ):
                encoding["xOffset"] = {"field": "series", "type": "nominal", "scale": {"domain": names}}
            if mark["type"] == "line":
                encoding |= {"detail": {"field": "line"}, "order": {"field": "order", "type": "quantitative"}}
            if "y2" in some[0]:
                encoding["y2"] = {"field": "y2"}
            if mark["type"] == "text":
                encoding["text"] = {"field": "series"}
            if mark["type"] in ("point", "bar"):
                encoding["tooltip"] = {"field": "tip"}
            layers.append(_layer(kind, mark, encoding))
        if kind in ("line", "step", "dashed", "limit"):
            # Lines get unseen points to hover over; only the page's script draws them.
            hover = {"type": "point", "size": 90, "filled": True, "opacity": 0, "description": "hover"}
            layers.append(_layer(kind, hover, {"x": x, "y": y, "tooltip": {"field": "tip"}}))
    if x["type"] == "quantitative" and layers:
        wheel = "wheel![event.ctrlKey || event.shiftKey]"
        layers[0]["params"] = [{"name": "zoom", "select": {"type": "interval", "zoom": wheel}, "bind": "scales"}]
    height = (WIDTH + 25 if chart.square else HEIGHT) + 15 * (lines_below - 1 + len(chart.subtitle))
    if x["type"] == "nominal" and x["axis"]["labelAngle"]:
        height += 50
    return {
        **_frame(chart.title, chart.subtitle, height),
        "datasets": {kind: [{**row, "order": i} for i, row in enumerate(some)] for kind, some in marks.items()},
        "params": [{"name": "hidden", "value": []}],
        "usermeta": {"degradation": chart.degradation},
        "layer": layers or [{"data": {"values": []}, "mark": "point"}],
    }


def plot_spec(plot: Plot, colors: Mapping[str, str]) -> Spec:
    marks: dict[str, Rows] = {}
    for number, series in enumerate(plot.series):
        entry = series.legend or series.name
        kind = "cloud" if series.mark == "points" and len(series.x) > 40 else series.mark
        for index, (x, y) in enumerate(zip(series.x, series.y, strict=True)):
            x, y = (x.item() if hasattr(x, "item") else x), float(y)
            label = f"; {series.labels[index]}" if len(series.labels) else ""
            tip = f"{series.name}: {plot.x_label} {show(x)}, {plot.y_label} {show(y)}{label}"
            marks.setdefault(kind, []).append(
                {"x": _short(x), "y": _short(y), "series": entry, "line": number, "tip": tip}
            )
        if kind == "guide" and series.legend and len(series.x):
            marks.setdefault("guide text", []).append(marks[kind][-1])
    for row in marks.get("guide", []):
        del row["tip"]
    x_axis = Axis(label=plot.x_label, domain=plot.x_domain, log=plot.log_x)
    y_axis = Axis(label=plot.y_label, domain=plot.y_domain, log=plot.log_y)
    entries = {series.legend: colors[series.name] for series in plot.series if series.name in colors}
    return chart_spec(
        Chart(
            title=plot.title,
            x=x_axis,
            y=y_axis,
            marks=marks,
            colors={**colors, **entries},
            subtitle=textwrap.wrap(plot.subtitle, 70),
            square=plot.square,
            entries=[own.legend or own.name for own in plot.series if own.mark != "guide" and len(own.x)],
        )
    )


def matrix_spec(matrix: Matrix) -> Spec:
    # A large confusion matrix is nearly all zeros, which would only make the page heavy.
    sparse = len(matrix.rows) * len(matrix.columns) > 300
    rows = [
        {"row": str(row), "column": str(column), "value": float(value), "tip": f"{row} / {column}: {show(value)}"}
        for row, values in zip(matrix.rows, matrix.values, strict=True)
        for column, value in zip(matrix.columns, values, strict=True)
        if math.isfinite(value) and (value or not sparse)
    ]

    def side(name: str, labels: Sequence[str], title: str) -> Spec:
        axis = {
            "title": title or None,
            "labels": len(labels) <= 40,
            "ticks": False,
            "labelFontSize": 9,
            "labelLimit": 80,
        }
        return {"field": name, "type": "nominal", "scale": {"domain": list(map(str, labels))}, "axis": axis}

    return {
        **_frame(matrix.title, [], WIDTH),
        "data": {"values": rows},
        "mark": "rect",
        "encoding": {
            "x": side("column", matrix.columns, matrix.column_label),
            "y": side("row", matrix.rows, matrix.row_label),
            "color": {
                "field": "value",
                "type": "quantitative",
                "title": None,
                "scale": {"scheme": "blues", "zero": True},
                "legend": {"orient": "right", "gradientThickness": 8},
            },
            "tooltip": {"field": "tip"},
        },
    }


def _legend(chart: Chart, names: Sequence[str], rows: Rows) -> tuple[Spec, int]:
    """How it is laid out, and how many lines it takes below the chart."""
    longest = max(map(len, names), default=1)
    if not chart.square:
        columns = max(1, min(4, (WIDTH - 40) // (36 + _LETTER_WIDTH * min(28, longest))))
        return {"columns": columns}, math.ceil(len(names) / columns)
    column: Spec = {"direction": "vertical", "labelLimit": _SQUARE - 40, "labelFontSize": 11}
    width, height = (40 + _LETTER_WIDTH * longest) / _SQUARE, (15 + _ENTRY_HEIGHT * len(names)) / _SQUARE
    drawn = [row for row in rows if row["series"] in names]
    if any(_along(chart.x, row["x"]) < width and _along(chart.y, row["y"]) < height for row in drawn):
        return column, len(names)
    return {**column, "orient": "bottom-left", "fillColor": "white", "strokeColor": "#d3d9df", "padding": 5}, 0


def _along(axis: Axis, value: Any) -> float:
    """From 0 to 1 between the axis's ends; 0 where only Vega knows."""
    if axis.domain is None or axis.log or not is_number(value):
        return 0
    return (value - axis.domain[0]) / (axis.domain[1] - axis.domain[0])


def _has_lines(marks: Mapping[str, Rows]) -> bool:
    return any(kind in marks for kind in ("line", "line+points", "step", "dashed"))


def _frame(title: str, subtitle: Sequence[str], height: int) -> Spec:
    lines = textwrap.wrap(title, 52, break_long_words=False, break_on_hyphens=False)
    below = [line for text in subtitle for line in textwrap.wrap(text, 70)]
    return {
        "title": {"text": "\n".join(lines), **({"subtitle": below} if below else {})},
        "width": WIDTH,
        "height": height,
        "autosize": {"type": "fit", "contains": "padding"},
        "background": "white",
        "config": _CONFIG,
    }


def _layer(kind: str, mark: Spec, encoding: Spec) -> Spec:
    return {
        "data": {"name": kind},
        "transform": [{"filter": "indexof(hidden, datum.series) < 0"}],
        "mark": {**mark, "clip": True},
        "encoding": encoding,
    }


def _short(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _drawable(row: Mapping[str, Any], chart: Chart) -> bool:
    values = [(row["x"], chart.x), (row["y"], chart.y), (row.get("y2", 1), chart.y)]
    return all(not is_number(v) or (math.isfinite(v) and (v > 0 or not axis.log)) for v, axis in values)


def _numeric_axis(name: str, axis: Axis, rows: Rows, *, zero: bool = False) -> Spec:
    scale: Spec = {"type": "log" if axis.log else "linear", "nice": False, "padding": 0 if zero else 7}
    if not axis.log:
        scale["zero"] = zero
    if axis.domain is not None:
        scale |= {"domain": sorted(axis.domain), "reverse": axis.domain[0] > axis.domain[1]}
    whole = all(float(row[name]).is_integer() for row in rows) and any(row[name] > 1 for row in rows)
    guide: Spec = {"title": axis.label, "format": ".6~g", **({"tickMinStep": 1} if whole else {})}
    return {"field": name, "type": "quantitative", "scale": scale, "axis": guide, "stack": None}


def _named_axis(axis: Axis, rows: Rows) -> Spec:
    values = list(dict.fromkeys(row["x"] for row in rows))
    crowded = len(values) * max(len(str(value)) for value in values) > 50
    guide = {"title": axis.label, "labelAngle": -45 if crowded else 0, "labelLimit": 110}
    return {"field": "x", "type": "nominal", "scale": {"domain": values}, "axis": guide}
