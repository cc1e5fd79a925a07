"""A result as rows and columns."""

import html
from collections.abc import Sequence
from typing import Any

from visiontest.core.cell import Cell
from visiontest.core.measurements import Measurements
from visiontest.core.metric import Metric
from visiontest.core.published import comparable_first, published_in_words
from visiontest.core.undefined import NOT_DEFINED, undefined_in_words
from visiontest.core.views import Table
from visiontest.core.where import in_words, where_key

_NOTEBOOK_ROWS = 60


def plain_metrics(result: Measurements) -> list[str]:
    """The metrics that have a score as they stand, without a cut-off to choose."""
    return [name for name, metric in result.metrics.items() if not metric.cutoff]


def shown_metrics(result: Measurements) -> dict[str, Metric]:
    """The plain ones, and then those that are nowhere defined, since a table must say that."""
    metrics = {gap.metric: gap.definition for gap in result.undefined} | result.metrics
    return {name: metrics[name] for name in (*result.metrics, *metrics) if not metrics[name].cutoff}


def judged_metrics(result: Measurements) -> list[str]:
    """Those that say how good an algorithm is. The first is the protocol's main one."""
    return [name for name, metric in result.metrics.items() if metric.better and not (metric.timing or metric.cutoff)]


def long_table(result: Measurements, *, per_item: bool = False, not_defined: str | float = NOT_DEFINED) -> Table:
    """A row for each metric and cell, or for each item too."""
    axes, rows = list(result.axes()), []
    for name in plain_metrics(result):
        for cell in result.cells(name):
            start = [name, *(cell.where.get(axis) for axis in axes)]
            if per_item:
                rows += [[*start, i, result._study.items[i].label, value] for i, value in cell.per_item.items()]
            else:
                rows.append([*start, len(cell.ids), cell.score])
    for gap in () if per_item else result.undefined:
        rows.append([gap.metric, *(gap.where.get(axis) for axis in axes), None, not_defined])
    ending = ["item", "label", "value"] if per_item else ["items", "score"]
    return Table("Scores", ["metric", *axes, *ending], rows)


def wide_table(result: Measurements) -> Table:
    """A row for each condition and a column for each metric."""
    axes, names = list(result.axes()), list(shown_metrics(result))
    rows: dict[object, list[Any]] = {}
    for column, name in enumerate(names, len(axes)):
        for cell in result._places(name):
            blank = [*(cell.where.get(axis) for axis in axes), *[None] * len(names)]
            rows.setdefault(where_key(cell.where), blank)[column] = (
                cell.score if isinstance(cell, Cell) else NOT_DEFINED
            )
    for rival in comparable_first(result.published):
        scores = {name: NOT_DEFINED if score is None else score for name, score in rival.scores.items()}
        rows[rival.algorithm] = [*({"algorithm": rival.title}.get(axis) for axis in axes), *map(scores.get, names)]
    return Table("Scores", [*axes, *names], list(rows.values()))


def show(value: Any) -> str:
    """A table cell as text; scores get four significant digits."""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return "" if value is None else str(value)


def aligned_lines(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    texts = [list(columns), *([show(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]


def as_text(result: Measurements) -> str:
    table = wide_table(result)
    return "\n".join([repr(result)[1:-1], *aligned_lines(table.columns, table.rows), *_remarks(result)])


def as_html(result: Measurements) -> str:
    """For a notebook."""
    table = wide_table(result)
    rows = [("th", table.columns), *(("td", row) for row in table.rows[:_NOTEBOOK_ROWS])]
    cells = ("".join(f"<{tag}>{html.escape(show(value))}</{tag}>" for value in row) for tag, row in rows)
    more = [f"The first {_NOTEBOOK_ROWS} of {len(table.rows)} rows."] if len(table.rows) > _NOTEBOOK_ROWS else []
    remarks = "".join(f"<p>{html.escape(line)}</p>" for line in [*more, *_remarks(result)[:_NOTEBOOK_ROWS]])
    return f"<p><b>{html.escape(repr(result)[1:-1])}</b></p><table><tr>{'</tr><tr>'.join(cells)}</tr></table>{remarks}"


def _remarks(result: Measurements) -> list[str]:
    return [
        *(f"Flagged ({in_words(flag.where)}): {flag.reason}" for flag in result._once(result.flags)),
        *(f"Failed on {call.item} ({in_words(call.where)}): {call.reason}" for call in result.failures),
        *(f"Note: {note}" for note in result.notes),
        *undefined_in_words(result.undefined),
        *published_in_words(result.published.values()),
    ]
