"""A paper's table: a row for each algorithm, and a column for each metric or condition."""

import html
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from visiontest.base.errors import InputError, counted, unknown
from visiontest.core.cell import Cell
from visiontest.core.equal_terms import Adjusted
from visiontest.core.measurements import Measurements
from visiontest.core.metric import Metric
from visiontest.core.published import Published, comparable_first, published_in_words
from visiontest.core.standings import (
    Merit,
    by_row,
    is_flagged,
    merit_of,
    overall,
    places_to_average,
    terms_in_words,
    varying_axes,
)
from visiontest.core.tabulate import show, shown_metrics
from visiontest.core.undefined import NOT_DEFINED, Undefined, undefined_in_words
from visiontest.core.where import AxisValue, is_number
from visiontest.core.wording import CLEAN, is_clean, spoken
from visiontest.formats.markup import latex_tabular, latex_text, markdown_text, printable
from visiontest.stats.intervals import interval

_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
_FLAGGED = "†"
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Entry:
    """`merit` is the score as it is shown, signed so that more is better; None where it cannot be the best."""

    text: str
    after: str = ""
    merit: Merit | None = None
    best: bool = False
    # Whether it is a score that others can be set against.
    is_rival: bool = False


@dataclass(frozen=True, repr=False)
class ScoreTable:
    """Print it for text, or take `markdown()` or `latex()`.

    The first `name_columns` columns name a row. Algorithms compete within a group of rows.
    """

    columns: Sequence[str]
    groups: Sequence[Sequence[Sequence[Entry]]]
    name_columns: int
    caption: str

    def markdown(self) -> str:
        """A table in GitHub's Markdown, followed by the caption."""
        header, groups = self._written(markdown_text, "**{}**")
        rule = [":--" if column < self.name_columns else "--:" for column in range(len(header))]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *(row for rows in groups for row in rows))]
        return "\n".join([*lines, "", markdown_text(self.caption), ""])

    def latex(self) -> str:
        """A `tabular` for the booktabs package, with the caption as a comment above it."""
        alignment = ("l" * self.name_columns).ljust(len(self.columns), "r")
        return f"% {latex_text(self.caption)}\n" + latex_tabular(
            alignment, *self._written(latex_text, r"\textbf{{{}}}")
        )

    def __str__(self) -> str:
        header, groups = self._written(lambda text: printable(" ".join(text.split())), "*{}")
        rows = [header, *(row for rows in groups for row in rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if column < self.name_columns else str.rjust for column in range(len(header))]
        lines = [
            "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)) for row in rows
        ]
        best = " * marks the best." if any(e.best for rows in self.groups for row in rows for e in row) else ""
        return "\n".join([*map(str.rstrip, lines), printable(self.caption) + best])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        header, groups = self._written(html.escape, "<b>{}</b>")
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for rows in groups for row in rows)
        head = f"<caption>{html.escape(self.caption)}</caption><tr><th>{'</th><th>'.join(header)}</th></tr>"
        return f"<table>{head}{body}</table>"

    def _written(self, escape: Callable[[str], str], bold: str) -> tuple[list[str], list[list[list[str]]]]:
        def written(entry: Entry) -> str:
            text = bold.format(escape(entry.text)) if entry.best else escape(entry.text)
            return f"{text} {escape(entry.after)}" if entry.after else text

        return list(map(escape, self.columns)), [[list(map(written, row)) for row in rows] for rows in self.groups]


@dataclass(frozen=True)
class _Format:
    decimals: int
    scale: int
    intervals: bool

    def number(self, value: float) -> str:
        return f"{value * self.scale:z.{self.decimals}f}".replace("-", "−").replace("inf", "∞")


def score_table(
    result: Measurements,
    metrics: str | Sequence[str] | None = None,
    *,
    across: str | None = None,
    decimals: int | Mapping[str, int] = 3,
    percent: bool = False,
    intervals: bool = False,
) -> ScoreTable:
    chosen = _chosen_metrics(result, metrics, across)
    formats = _formats(chosen, decimals, percent, intervals)
    apart, averaged = ([axis for axis in axes if axis != across] for axes in varying_axes(result, chosen))
    columns = {
        (name, value): by_row(result, name, cells, apart)
        for name in chosen
        for value, cells in _columns_of(result, name, across, apart).items()
    }
    # For each place on the axes that are kept apart: each algorithm's entry in each column.
    contests: dict[tuple[AxisValue, ...], dict[str, dict[object, Entry]]] = {}
    for (name, value), own in columns.items():
        for key, group in own.items():
            row = contests.setdefault(key[1:], {}).setdefault(str(key[0]), {})
            row[name, value] = Entry(NOT_DEFINED) if group is None else _entry(result, name, group, formats[name])
    # Published figures belong to no value of an axis.
    whole = [name for name, value in columns if value is None]
    rivals = [rival for rival in comparable_first(result.published) if rival.scores.keys() & whole]
    for rival in rivals:
        contests.setdefault(("",) * len(apart), {})[rival.title] = {
            (name, None): _published(rival, name, chosen[name], formats[name]) for name in rival.scores.keys() & whole
        }
    groups = [
        [
            [*(Entry(show(value)) for value in place), Entry(algorithm), *entries]
            for algorithm, entries in zip(rows, _with_best(list(rows.values()), list(columns)), strict=True)
        ]
        for place, rows in contests.items()
    ]
    titles = {name: _title(name, metric, formats[name]) for name, metric in chosen.items()}
    headings = [
        titles[name] if value is None else f"{titles[name]}, {value}" if len(chosen) > 1 else value
        for name, value in columns
    ]
    caption = _caption(result, [*titles.values()], across, averaged, intervals)
    if any(entry.after.endswith(_FLAGGED) for rows in groups for row in rows for entry in row):
        caption += f" {_FLAGGED} is flagged as not to be trusted."
    compared = [one for own in columns.values() for group in own.values() if group for one in group.values()]
    caption += terms_in_words(compared, "Scores are taken")
    gaps = [gap for gap in result.undefined if any(map(gap.covers, chosen))]
    caption = " ".join([caption, *undefined_in_words(gaps), *published_in_words(rivals)])
    return ScoreTable([*map(spoken, apart), "algorithm", *headings], groups, len(apart) + 1, caption)


def _chosen_metrics(result: Measurements, metrics: str | Sequence[str] | None, across: str | None) -> dict[str, Metric]:
    axes = [axis for axis in result.axes() if axis != "algorithm"]
    if across is not None and across not in axes:
        raise unknown("axis", across, axes)
    if metrics is None:
        shown = shown_metrics(result)
        metrics = [name for name, metric in shown.items() if metric.better and not metric.timing] or list(shown)
        metrics = metrics if across is None else [name for name in metrics if across in result.axes(name)][:1]
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    if not names:
        raise InputError("The table has no metric. Name one or more, as in table(['precision@10']).")
    firsts = {name: result._places(name)[0] for name in names}
    return {name: first.metric if isinstance(first, Cell) else first.definition for name, first in firsts.items()}


def _formats(
    metrics: Mapping[str, Metric], decimals: int | Mapping[str, int], percent: bool, intervals: bool
) -> dict[str, _Format]:
    places = decimals if isinstance(decimals, Mapping) else dict.fromkeys(metrics, decimals)
    for name, count in places.items():
        if name not in metrics:
            raise unknown("metric in decimals=", name, metrics)
        if not (isinstance(count, int) and 0 <= count <= _MOST_DECIMALS):
            raise InputError(f"decimals={count!r} is no number of decimals. Give one from 0 to {_MOST_DECIMALS}.")
    return {
        name: _Format(places.get(name, 3), 100 if percent and metric.bounds == (0, 1) else 1, intervals)
        for name, metric in metrics.items()
    }


def _columns_of(
    result: Measurements, metric: str, across: str | None, apart: Sequence[str]
) -> dict[str | None, list[Cell | Undefined]]:
    """The cells of each of a metric's columns, by heading."""
    cells = places_to_average(result, metric, apart)
    if across not in result.axes(metric):
        return {None: list(cells)}
    has_clean_column = any(across in place for place in result._study.clean)
    columns: dict[object, list[Cell | Undefined]] = {None: [], **{value: [] for value in result.axes(metric)[across]}}
    for cell in cells:
        if has_clean_column and is_clean(result._study, cell.where):
            columns[None].append(cell)
        elif across in cell.where:
            columns[cell.where[across]].append(cell)
    return {CLEAN if value is None else _heading(value): own for value, own in columns.items() if own}


def _heading(value: object) -> str:
    return f"{value:.12g}" if is_number(value) else str(value)


def _entry(result: Measurements, metric: str, group: Mapping[Cell, Adjusted], style: _Format) -> Entry:
    adjusted = list(group.values())
    cells = [own.cell for own in adjusted]
    score, cell = overall(cells)
    after = []
    if style.intervals and cell is not None and all(map(math.isfinite, ends := interval(cell.sample))):
        after.append(f"[{style.number(ends.low)}, {style.number(ends.high)}]")
    if flagged := any(is_flagged(result, metric, cell.where) for cell in cells):
        after.append(_FLAGGED)
    merit = None if flagged else merit_of(adjusted, score)
    if merit is not None:
        merit = Merit(round(merit.value * style.scale, style.decimals), merit.doubt * style.scale)
    return Entry(style.number(score), " ".join(after), merit, is_rival=True)


def _published(rival: Published, name: str, metric: Metric, style: _Format) -> Entry:
    if (score := rival.scores[name]) is None:
        return Entry(NOT_DEFINED)
    if rival.caveat or metric.better is None:
        return Entry(style.number(score))
    return Entry(
        style.number(score), merit=Merit(round(metric.sign * score * style.scale, style.decimals)), is_rival=True
    )


def _with_best(rows: Sequence[Mapping[object, Entry]], columns: Sequence[object]) -> list[list[Entry]]:
    """Scores that look the same are equally good. An algorithm without a rival is not the best."""
    marked: list[list[Entry]] = [[] for _ in rows]
    for column in columns:
        entries = [row.get(column, Entry("")) for row in rows]
        merits = [entry.merit for entry in entries if entry.merit is not None]
        has_rival = sum(entry.is_rival for entry in entries) > 1
        for row, entry in zip(marked, entries, strict=True):
            row.append(replace(entry, best=has_rival and entry.merit is not None and entry.merit.may_be_best(merits)))
    return marked


def _title(name: str, metric: Metric, style: _Format) -> str:
    unit = "%" if style.scale == 100 else metric.unit
    return f"{spoken(name)}{f' ({unit})' if unit else ''}{_ARROWS[metric.better]}"


def _caption(
    result: Measurements, titles: Sequence[str], across: str | None, averaged: Sequence[str], intervals: bool
) -> str:
    subject = titles[0] if across and len(titles) == 1 else "Scores"
    subject += f" by {spoken(across)}" if across else ""
    parts = [f"{subject} on {result._study.dataset}", counted(len(result.ids), "item"), *result._steps]
    if averaged:
        parts.append(f"means over {' and '.join(map(spoken, averaged))}")
    if intervals:
        parts.append("95% intervals over items")
    return "; ".join(parts) + "."
