"""Scores over the versions of their results, as views, with the places where they moved."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from visiontest.base.errors import counted, unknown
from visiontest.base.run import unrecorded
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.views import Plot, Series, Table, View
from visiontest.core.where import Where, in_words, is_number, where_key, without
from visiontest.core.wording import condition_words
from visiontest.gates.baseline_comparison import compare
from visiontest.gates.outcome import Check
from visiontest.report.record import ResultRecord, RunRecord
from visiontest.report.versions import Version, Versions

_MOST_LINES = 4


class Step(NamedTuple):
    """From the version before: the scores that moved on what the two share, and how else they differ."""

    version: Version
    moves: list[Check]
    differences: Sequence[str]


class Point(NamedTuple):
    version: Version
    score: float
    move: Check | None


@dataclass
class _HistoryRecord(RunRecord):
    changes: int = 0

    @property
    def headline(self) -> str:
        return f"History: {counted(self.changes, 'change')} moved a score"


def history_record(histories: Versions, metrics: Sequence[str] | None) -> tuple[RunRecord, list[str]]:
    """Each newest result, with its history for views; and lines that say what moved."""
    known = {name: None for own in histories.values() for version in own for name in _metrics(version.result, None)}
    for name in metrics or ():
        if not any(_metrics(version.result, [name]) for own in histories.values() for version in own):
            raise unknown("metric", name, known)
    record, lines = _HistoryRecord(), []
    moved: set[str] = set()
    for number, (name, versions) in enumerate(histories.items()):
        steps = [_step(before, now, metrics) for before, now in itertools.pairwise(versions)]
        moved.update(step.version.label for step in steps if step.moves)
        newest = versions[-1].result
        views = [*_tables(steps), *_plots(versions, steps, metrics)]
        result = replace(newest, _study=replace(newest._study, views=views))
        record.results[f"history-{number}"] = ResultRecord(f"history-{number}", result, [name])
        lines += [f"{name}: {counted(len(versions), 'version')}", *(line for s in steps for line in _in_lines(s))]
    record.changes = len(moved)
    return record, lines


def _metrics(result: Result, wanted: Sequence[str] | None) -> list[str]:
    followed = [name for name, metric in result.metrics.items() if metric.better and not metric.cutoff]
    if wanted:
        return [name for name in followed if name in wanted]
    return [name for name in followed if not result.metrics[name].timing]


def _step(before: Version, now: Version, wanted: Sequence[str] | None) -> Step:
    earlier = replace(
        before.result, _cells={name: before.result.cells(name) for name in _metrics(before.result, wanted)}
    )
    with unrecorded():
        outcome = compare(earlier, now.result, _metrics(now.result, wanted))
    moves = [check for check in outcome.checks if check.change]
    # The worse first, and among them clean input.
    moves.sort(key=lambda check: (check.change, not now.result._study.clean_key(check.where)))
    return Step(now, moves, outcome.baseline["differences"])


def _in_lines(step: Step) -> Iterator[str]:
    worse = sum(move.change < 0 for move in step.moves)
    if step.moves or step.differences:
        counts = f"{worse} worse, {len(step.moves) - worse} better"
        yield f"  {step.version.label} {step.version.about}: {'; '.join([counts, *step.differences])}"
    for move in step.moves[:_MOST_LINES]:
        yield f"    {_condition(move.where, step.version.result)}: {move.text}"
    if len(step.moves) > _MOST_LINES:
        yield f"    and {len(step.moves) - _MOST_LINES} more"


def _condition(where: Where, result: Result) -> str:
    return condition_words(result._study, where, name_algorithm=len(result.algorithms) > 1) or "all items"


def _place(where: Where, result: Result) -> Where:
    """Clean input is one place, whichever degradation's curve starts with it."""
    clean = next((place for place in result._study.clean if place.items() <= where.items()), None)
    return where if clean is None else {**without(where, *clean), "input": "clean"}


def _tables(steps: Sequence[Step]) -> Iterator[View]:
    rows = []
    for version, moves, differences in (step for step in steps if step.moves or step.differences):
        worse = sum(move.change < 0 for move in moves)
        first = f"{_condition(moves[0].where, version.result)}: {moves[0].text}" if moves else None
        rows.append([version.label, version.about, worse, len(moves) - worse, first, "; ".join(differences) or None])
    if rows:
        yield Table(
            "Where scores moved",
            ["version", "about", "worse", "better", "for example", "other changes"],
            rows[::-1],
            caption="The newest first. Each version is compared with the one before, on the items that both have.",
        )


def _plots(versions: Sequence[Version], steps: Sequence[Step], wanted: Sequence[str] | None) -> Iterator[View]:
    """A chart for each metric and named condition, with a line for each algorithm and level."""
    moved = {
        (step.version.label, move.metric, where_key(_place(move.where, step.version.result))): move
        for step in steps
        for move in step.moves
    }
    panels: dict[tuple[str, str], dict[str, list[Point]]] = {}
    several = len({name for version in versions for name in version.result.algorithms}) > 1
    for version in versions:
        result = version.result
        for metric in _metrics(result, wanted):
            for cell in result._once(result.cells(metric)):
                place = _place(cell.where, result)
                levels = {axis: value for axis, value in sorted(place.items()) if is_number(value)}
                panel = ", ".join(map(str, without(place, "algorithm", *levels).values()))
                names = [str(place.get("algorithm", ""))] if several or not levels else []
                line = ", ".join(filter(None, [*names, in_words(levels)])) or metric
                point = Point(version, cell.score, moved.get((version.label, metric, where_key(place))))
                panels.setdefault((metric, panel), {}).setdefault(line, []).append(point)
    labels = [version.label for version in versions]
    # Clean input first, and areas last.
    for (metric, panel), lines in sorted(panels.items(), key=lambda e: (e[0][1] != "clean", e[0][0].endswith("_area"))):
        series = [_series(name, own, "line" if len(own) > 1 else "points") for name, own in lines.items()]
        if marked := [point for own in lines.values() for point in own if point.move is not None]:
            series.append(_series("moved", marked, "points"))
        if len(series[0].x) < len(versions):  # a chart orders its versions as it first meets them
            series.insert(0, Series("", labels, [series[0].y[0]] * len(labels), mark="guide"))
        yield Plot(": ".join(filter(None, [metric, panel])), series, x_label="version", y_label=metric)


def _series(name: str, points: Sequence[Point], mark: Literal["line", "points"]) -> Series:
    tips = [f"{version.about}: {move.text if move else show(score)}" for version, score, move in points]
    return Series(name, [p.version.label for p in points], [p.score for p in points], mark=mark, labels=tips)
