"""What a search for the breaking point tries algorithms on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.where import Where
from visiontest.degradations.choosing import for_each, users_own
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.engine.bisection import Span
from visiontest.engine.cells import add_controls
from visiontest.engine.evidence import Replay, Shown
from visiontest.engine.findings import Entrant, Findings, Request, over_repeats, stacked
from visiontest.engine.loop import SECONDS, Loop
from visiontest.engine.plan import image_choices
from visiontest.engine.sweep import flag_agreement_with_itself
from visiontest.engine.task import Task
from visiontest.runner.runner import Runner

RESULT_METRICS = ("breaking_point", "survived")


class Probe(NamedTuple):
    """One point of one algorithm's curve on one item."""

    item: Item
    algorithm: str
    degradation: str
    strength: float


class Measured(NamedTuple):
    row: Array
    error: str | None
    flags: Sequence[str] = ()
    seconds: float | None = None


class SearchSpace(Protocol):
    """Degraded images, or incomplete contours. `name` is that of the `metric`, and `axis` that of the strength."""

    axis: str
    name: str
    metric: Metric
    runner: Runner
    items: list[Item]
    spans: dict[str, Span]
    recipe: dict[str, Any]

    def measure(self, probes: Sequence[Probe]) -> Iterator[tuple[Probe, Measured]]: ...

    def finish(self, builder: ResultBuilder, items: Sequence[Item], where: Where) -> None:
        """Add the controls and flags of one algorithm, on items that share their conditions."""

    def evidence(self, locate: Callable[[Item, Where], Probe]) -> dict[str, Any]:
        """`pictures` and `rebuild` for the result, and `values` where it can give them."""


class ImageSpace:
    """One metric of a task. `extras` are measured too, and `scanned` has them for each item's first round."""

    axis = "strength"

    def __init__(
        self,
        task: Task,
        runner: Runner,
        dataset: Dataset,
        name: str,
        degradations: Any,
        up_to: Any,
        repeats: int,
        extras: Mapping[str, Metric] = {},
    ) -> None:
        self.runner, self.items, self.name, self.metric = runner, list(dataset), name, task.metrics[name]
        chosen = image_choices(task.degradations if degradations is None else degradations)
        if up_to is not None and degradations is not None and any(choice.strengths for choice in chosen.values()):
            raise InputError("degradations= gives strengths, and so does up_to=. Leave one out.")
        self.spans = {}
        for key, end in for_each(chosen, up_to, "up_to").items():
            own, listed = chosen[key]
            furthest = max(map(own.checked, listed or own.severities[-1:]), key=lambda s: abs(s - own.neutral))
            self.spans[key] = Span(own.neutral, furthest if end is None else own.checked(end), own.integer, own.unit)
        self._dataset, self._degradations = dataset, {key: choice.degrade for key, choice in chosen.items()}
        self._loop = Loop(task, {"seconds": SECONDS, name: self.metric, **extras}, runner.seed, repeats)
        self.scanned: dict[tuple[Item, str], Findings] = {}
        self._worst_repeats: dict[Probe, int] = {}
        self._changed: set[tuple[Item, str]] = set()
        self._conditions: dict[tuple[str, float], Condition] = {}
        self.recipe = {"degradations": users_own(self._degradations), "metrics": {}, **task._recipe()}
        if task.version != 1:
            self.recipe["task version"] = task.version

    def measure(self, probes: Sequence[Probe]) -> Iterator[tuple[Probe, Measured]]:
        wanted: dict[Item, dict[Condition, dict[Entrant, list[Probe]]]] = {}
        for probe in probes:
            entrants = wanted.setdefault(probe.item, {}).setdefault(self._condition(probe), {})
            entrants.setdefault(Entrant(probe.algorithm), []).append(probe)
        requests = [Request(item, {c: list(entrants) for c, entrants in own.items()}) for item, own in wanted.items()]
        answers = self._loop.run(self.runner, requests, "searching", controls=not self.scanned)
        for (item, own), answer in zip(wanted.items(), answers, strict=True):
            for entrant, found in answer.items():
                self.scanned.setdefault((item, entrant.algorithm), found)
                values = stacked([found], self.name, (len(own), self._loop.repeats))[0]
                rows = over_repeats(values, self.metric)
                seconds = found.values["seconds"].mean(axis=(1, 2)).tolist()
                for row, entrants in enumerate(own.values()):
                    for probe in entrants.get(entrant, ()):
                        if not self.metric.columns and (repeat := int(np.argmin(self.metric.sign * values[row, :, 0]))):
                            self._worst_repeats[probe] = repeat
                        if row not in found.unchanged and self._condition(probe) != CLEAN:
                            self._changed.add((item, probe.degradation))
                        flags = [reason for at, reason in found.flags if at == row]
                        time = None if self.name == "seconds" else seconds[row]
                        yield probe, Measured(rows[row], found.errors.get(row), flags, time)

    def finish(self, builder: ResultBuilder, items: Sequence[Item], where: Where) -> None:
        findings = [self.scanned[item, str(where["algorithm"])] for item in items]
        add_controls(builder, items, findings)
        for name in self.spans:
            if not any((item, name) in self._changed for item in items):
                builder.mark_unchanged(degradation=name, **items[0].conditions)
        self._judge_outputs(builder, items, where)

    def _judge_outputs(self, builder: ResultBuilder, items: Sequence[Item], where: Where) -> None:
        findings = [self.scanned[item, str(where["algorithm"])] for item in items]
        flag_agreement_with_itself(builder, findings, where, RESULT_METRICS)

    def evidence(self, locate: Callable[[Item, Where], Probe]) -> dict[str, Any]:
        def shown(item: Item, where: Where) -> Shown:
            probe = locate(item, where)
            return Shown(Entrant(probe.algorithm), self._condition(probe), self._worst_repeats.get(probe, 0))

        replay = Replay(self._loop, self.runner, self._dataset, shown)
        return {"pictures": replay.pictures, "rebuild": replay.rebuild, "values": replay.values}

    def _condition(self, probe: Probe) -> Condition:
        if (key := (probe.degradation, probe.strength)) not in self._conditions:
            self._conditions[key] = Condition.of(
                probe.degradation, self._degradations[probe.degradation], probe.strength
            )
        return self._conditions[key]
