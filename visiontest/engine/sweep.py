"""The policy that tries every item under every condition of a plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.arrays import Array
from visiontest.core.builder import NO_WORST, ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import View
from visiontest.core.where import Where, agrees, check_count
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.engine import constant
from visiontest.engine.cells import add_controls, add_rows, area_name, area_rows, condition_groups, with_areas
from visiontest.engine.evidence import Replay, Shown
from visiontest.engine.findings import Entrant, Findings, Request, over_repeats, stacked
from visiontest.engine.loop import SECONDS, UNTIMED, Loop
from visiontest.engine.narrowing import Narrowing
from visiontest.engine.plan import Plan
from visiontest.engine.summaries import Summaries
from visiontest.engine.task import Task
from visiontest.engine.views import level_details
from visiontest.runner.runner import Runner
from visiontest.stats.rows import holds_nan

METHOD = (
    "Each image is degraded alike for all algorithms, with random numbers that depend only on the seed, the item, "
    "the degradation and the repeat. Severity 0 is the clean image. Geometric degradations move the truth too."
)


_NEARLY_ALL = 0.9


class Group(NamedTuple):
    """One entrant on the items that share their own conditions."""

    entrant: Entrant
    items: list[Item]
    findings: list[Findings]

    @property
    def where(self) -> dict[str, Any]:
        return {**self.entrant.where, **self.items[0].conditions}

    def facts(self, row: int = 0) -> Iterator[tuple[Item, dict[str, Any]]]:
        """Of the items that have any under this condition."""
        return ((item, f.facts[row]) for item, f in zip(self.items, self.findings, strict=True) if row in f.facts)


class Curves(NamedTuple):
    """Items × conditions × statistics; the same for each condition apart; and items × conditions, true for NaN."""

    values: Array
    by_condition: list[Array]
    gaps: Array


class Sweep:
    """Runs at once. A protocol then takes `record()`, adds what is its own, and ends with `build()`.

    settings: the values of the task's own axes to try. extras: metrics that are measured and not recorded.
    areas: also record the area under each curve, or under those of these metrics.
    timed: also record `seconds`.
    whole: leave nothing out in a partial run. Otherwise `dataset` and `plan` become the part that was run.
    """

    def __init__(
        self,
        task: Task,
        runner: Runner,
        dataset: Dataset,
        plan: Plan,
        *,
        repeats: int = 1,
        settings: Sequence[Where] = ({},),
        extras: Mapping[str, Metric] = {},
        areas: bool | Sequence[str] = True,
        timed: bool = True,
        whole: bool = False,
    ) -> None:
        check_count("repeats", repeats)
        self.task, self.runner, self._whole_plan = task, runner, plan
        curved = {name: task.metrics[name] for name in (task.metrics if areas is True else areas or ())}
        self._recorded = {**task.metrics, **(with_areas(curved) if plan.curves else {})}
        self._measured = dict(task.metrics)
        if timed and "seconds" not in task.metrics:
            self._recorded["seconds"] = self._measured["seconds"] = SECONDS
        condition_groups(dataset, [*next(plan.places())[0], *settings[0]])
        entrants = [Entrant(name, tuple(setting.items())) for name in runner.algorithms for setting in settings]
        self.loop = Loop(task, {**self._measured, **extras}, runner.seed, repeats)
        places = [_with_strength(*entry) for entry in plan.places() if plan.curves]
        self._narrowing = part = Narrowing(dataset, runner.seed, places, whole=whole)
        plan = plan.keeping(lambda *entry: _with_strength(*entry) in part.places)
        conditions = dict.fromkeys(plan.rows, entrants)
        requests, words = [Request(item, conditions) for item in dataset], task.name.replace("_", " ")
        if whole:
            answered = list(zip(requests, self.loop.run(runner, requests, words), strict=True))
        else:
            answered = self.loop.run_part(runner, requests, set(part.dataset), words)
        self._findings = {request.item: answer for request, answer in answered}
        part.keep(self._findings)  # in a dry run, these are fewer
        self.dataset, self.plan = part.dataset, plan.keeping(lambda _, own: own in answered[0][0].conditions)
        self.groups = [
            Group(entrant, items, [self._findings[item][entrant] for item in items])
            for items in condition_groups(self.dataset, [])
            for entrant in entrants
        ]
        self.replay = Replay(self.loop, runner, self.dataset, self._locate)

    def ran_whole(self, degradation: str) -> bool:
        """What sums up a curve has another meaning on a part of it, and is left out there."""
        return len(self.plan.curves[degradation]) == len(self._whole_plan.curves[degradation])

    def values(self, group: Group, metric: str) -> Array:
        """Items × conditions × repeats × statistics."""
        return stacked(group.findings, metric, (len(self.plan.rows), self.loop.repeats))

    def record(self, recipe: Mapping[str, Any], more: Mapping[str, Metric] = {}) -> ResultBuilder:
        """A builder with every score, failure and flag so far. `more` are metrics that the protocol will add."""
        task, metrics = self.task, {**self._recorded, **more}
        metrics = dict(sorted(metrics.items(), key=lambda entry: entry[1] is SECONDS))
        builder = ResultBuilder(
            task.name,
            self.dataset,
            metrics,
            seed=self.runner.seed,
            version=task.version,
            recipe=recipe,
            method=task.method,
        )
        self._narrowing.mark(builder, self.runner.algorithms)
        for place, condition in self.plan.places():
            if place and condition == CLEAN:
                builder.mark_clean(**place)
        for group in self.groups:
            is_saved = isinstance(self.runner.algorithms[group.entrant.algorithm].fn, Precomputed)
            names = [name for name, metric in self._measured.items() if not (metric.timing and is_saved)]
            add_controls(builder, group.items, group.findings)
            if group.entrant == self.groups[0].entrant:
                self._mark_unchanged(builder, group)
            shared: dict[object, Curves] = {}
            unscored = {name: self._add_curves(builder, group, name, shared) for name in names}
            for index, found in enumerate(group.findings):
                if found.errors or found.flags:
                    self._add_troubles(builder, group, index, unscored)
        return builder

    def add_cells(self, builder: ResultBuilder, group: Group, metric: str, values: Array) -> None:
        """From items × conditions × statistics."""
        self._add_conditions(builder, group, metric, _by_condition(values))

    def _add_conditions(self, builder: ResultBuilder, group: Group, metric: str, by_condition: list[Array]) -> None:
        for place, condition in self.plan.places():
            add_rows(
                builder, metric, group.items, by_condition[self.plan.rows[condition]], **group.entrant.where, **place
            )

    def build(
        self, builder: ResultBuilder, views: Callable[[Result], Sequence[View]], details: Mapping[str, Any] = {}
    ) -> Result:
        at_worst = Summaries(builder, self.plan, self.dataset).at_worst
        builder._study = replace(builder._study, values=at_worst(self.replay.values), cold=tuple(self._cold_calls()))
        pictures, rebuild = at_worst(self.replay.pictures), at_worst(self.replay.rebuild)
        details = {**details, **level_details(self.plan)}
        return builder.build(views=views, pictures=pictures, rebuild=rebuild, details=details)

    def _cold_calls(self) -> Iterator[tuple[Where, str]]:
        for group in self.groups:
            for item, found in zip(group.items, group.findings, strict=True):
                for place, condition in self.plan.places() if found.cold.size else ():
                    if self.plan.rows[condition] in found.cold:
                        yield {**group.where, **place}, item.id

    def _add_curves(self, builder: ResultBuilder, group: Group, name: str, shared: dict[object, Curves]) -> Array:
        """Returns items × conditions: where the metric has no value. Metrics of the same tables share one copy."""
        metric = self._measured[name]
        if (key := (id(metric.fn), metric.columns) if metric.columns else name) not in shared:
            values = over_repeats(self.values(group, name), metric)
            shared[key] = Curves(values, _by_condition(values), holds_nan(values).max(axis=2))
        values, by_condition, gaps = shared[key]
        self._add_conditions(builder, group, name, by_condition)
        for degradation, curve in self.plan.curves.items() if area_name(name) in self._recorded else ():
            if len(curve) > 1 and self.ran_whole(degradation):
                rows = area_rows(values[:, [self.plan.rows[own] for own in curve.values()]], list(curve), metric)
                add_rows(builder, area_name(name), group.items, rows, **group.entrant.where, degradation=degradation)
        return gaps

    def _mark_unchanged(self, builder: ResultBuilder, group: Group) -> None:
        rows = set.intersection(*(set(found.unchanged) for found in group.findings))
        for name, curve in self.plan.curves.items() if rows else ():
            degraded = {position: self.plan.rows[own] in rows for position, own in curve.items() if own != CLEAN}
            places = [{}] if all(degraded.values()) else [{self.plan.axis: at} for at, same in degraded.items() if same]
            for place in places if degraded else ():
                builder.mark_unchanged(degradation=name, **place, **group.items[0].conditions)

    def _add_troubles(self, builder: ResultBuilder, group: Group, index: int, unscored: Mapping[str, Array]) -> None:
        item, found = group.items[index], group.findings[index]
        if found.errors and self._measured.get("seconds") is SECONDS and "seconds" in unscored:
            builder.flag(UNTIMED, metrics=["seconds"], items=[item.id], where=group.where)
        for place, condition in self.plan.places():
            row = self.plan.rows[condition]
            flags = {reason: list(names) for (at, reason), names in found.flags.items() if at == row}
            if row in found.errors:
                builder.add_failure([], item.id, found.errors[row], **group.where, **place)
                flags[NO_WORST] = [name for name, gaps in unscored.items() if gaps[index, row]]
            for reason, names in flags.items():
                if names:
                    builder.flag(reason, metrics=names, items=[item.id], where={**group.where, **place})
                if place and (areas := [area for area in map(area_name, names) if area in self._recorded]):
                    curve = {**group.where, "degradation": place["degradation"]}
                    builder.flag(reason, metrics=areas, items=[item.id], where=curve)

    def _locate(self, item: Item, where: Where) -> Shown:
        """The repeat that is worst by the first metric."""
        entrant, found = next((e, f) for e, f in self._findings[item].items() if agrees(e.where, where))
        condition, (name, metric) = self.plan.condition_at(where), next(iter(self.task.metrics.items()))
        repeat = 0
        if name in found.values and not metric.columns:
            repeat = int(np.argmin(metric.sign * found.values[name][self.plan.rows[condition], :, 0]))
        return Shown(
            entrant, condition, repeat, {c: found.facts[r] for c, r in self.plan.rows.items() if r in found.facts}
        )


def _with_strength(place: Where, condition: Condition) -> Where:
    """An error names a call by its strength, so a case may do so too."""
    return {**place, "strength": place.get("strength", condition.strength)}


def _by_condition(values: Array) -> list[Array]:
    parts = [values[:, row].copy() for row in range(values.shape[1])]
    for rows in parts:
        rows.flags.writeable = False  # so that the curves share the clean one
    return parts


def flag_agreement_with_itself(
    builder: ResultBuilder, findings: Sequence[Findings], where: Where, others: Sequence[str] = ()
) -> None:
    """Of the metrics that read the clean output, and the `others` that follow from them."""
    compared = sorted({name for found in findings for name in found.compared})
    digests = [found.digest for found in findings if found.compared]
    blank = digests.count(constant.BLANK)
    if blank and blank >= _NEARLY_ALL * len(digests):
        digests, inputs, output = [constant.BLANK], f"{blank} of {counted(len(digests), 'clean image')}", "blank"
    elif len(digests) > 1:
        inputs, output = "every clean image", ""
    else:
        return
    metrics = [*compared, *map(area_name, compared), *others]
    constant.flag_constant(builder, [digests], inputs, where, metrics=metrics, output=output)
