"""Scores over the versions of their results, as views, with the places where they moved."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from visiontest.base.errors import counted, unknown
from visiontest.base.run import unrecorded
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.views import Plot, Series, Table, View
from visiontest.core.where import Where, in_words, is_number, where_key, without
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
    number: int
    version: Version
    score: float
    move: Check | None


def history_record(histories: Versions, metrics: Sequence[str] | None) -> tuple[RunRecord, list[str]]:
    """Each newest result, with its history for views; and lines that say what moved."""
    known = {name: None for own in histories.values() for version in own for name in _metrics(version.result, None)}
    for name in metrics or ():
        if not any(_metrics(version.result, [name]) for own in histories.values() for version in own):
            raise unknown("metric", name, known)
    record, lines = RunRecord(), []
    for number, (name, versions) in enumerate(histories.items()):
        steps = [_step(before, now, metrics) for before, now in itertools.pairwise(versions)]
        newest = versions[-1].result
        views = [*_tables(steps), *_plots(versions, steps, metrics)]
        result = replace(newest, _study=replace(newest._study, views=views))
        record.results[f"history-{number}"] = ResultRecord(f"history-{number}", result, [name])
        lines += [f"{name}: {counted(len(versions), 'version')}", *(line for s in steps for line in _in_lines(s))]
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
    return in_words(_place(where, result))


def _place(where: Where, result: Result) -> Where:
    """Clean input is one place, whichever degradation's curve starts with it."""
    clean = next((place for place in result._study.clean if place.items() <= where.items()), None)
    return where if clean is None else {**without(where, *clean), "input": "clean"}


def _tables(steps: Sequence[Step]) -> Iterator[View]:
    rows = []
    for number, (version, moves, differences) in enumerate(steps, 2):
        worse = sum(move.change < 0 for move in moves)
        first = f"{_condition(moves[0].where, version.result)}: {moves[0].text}" if moves else None
        about = f"{version.label} {version.about}"
        rows.append([number, about, worse, len(moves) - worse, first, "; ".join(differences) or None])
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
    for number, version in enumerate(versions, 1):
        result = version.result
        for metric in _metrics(result, wanted):
            for cell in result._once(result.cells(metric)):
                place = _place(cell.where, result)
                levels = {axis: value for axis, value in sorted(place.items()) if is_number(value)}
                panel = ", ".join(map(str, without(place, "algorithm", *levels).values()))
                names = [str(place.get("algorithm", ""))] if several or not levels else []
                line = ", ".join(filter(None, [*names, in_words(levels)])) or metric
                point = Point(number, version, cell.score, moved.get((version.label, metric, where_key(place))))
                panels.setdefault((metric, panel), {}).setdefault(line, []).append(point)
    # Clean input first, and areas last.
    for (metric, panel), lines in sorted(panels.items(), key=lambda e: (e[0][1] != "clean", e[0][0].endswith("_area"))):
        series = [_series(name, own) for name, own in lines.items()]
        for name, way in (("got worse", -1), ("got better", 1)):
            if marked := [p for own in lines.values() for p in own if p.move is not None and p.move.change == way]:
                series.append(replace(_series(name, marked), mark="points"))
        title, span = ": ".join(filter(None, [metric, panel])), f"from {versions[0].label} to {versions[-1].label}"
        yield Plot(title, series, x_label=f"version, {span}", y_label=metric)


def _series(name: str, points: Sequence[Point]) -> Series:
    labels = [
        f"{version.label} {version.about}: {move.text if move else show(score)}" for _, version, score, move in points
    ]
    return Series(name, [p.number for p in points], [p.score for p in points], mark="line+points", labels=labels)
