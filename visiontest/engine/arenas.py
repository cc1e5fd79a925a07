"""What a search for the breaking point tries algorithms on: degraded images, or incomplete contours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.views import Picture
from visiontest.core.where import Where
from visiontest.degradations import contour
from visiontest.engine import answers, levels, tallies
from visiontest.engine.bisection import Span
from visiontest.engine.levels import Probe
from visiontest.engine.ready_metrics import metric_recipe, named_metrics
from visiontest.engine.showing import Witness
from visiontest.engine.trials import Findings, Request, Scorer, Trials
from visiontest.runner.runner import Runner
from visiontest.tasks.contours.contour_expression import query_expression
from visiontest.tasks.contours.queries import Query, QuerySetup, named_degradations
from visiontest.tasks.contours.quiz import ContourQuiz, Recognition

# For each item, by its position, the algorithms that are to be tried at each probe.
Wanted = Mapping[int, Mapping[Probe, Sequence[str]]]
Locate = Callable[[Item, Where], Probe]
_LEAST_RETAINED = 0.04


class Measured(NamedTuple):
    item: int
    probe: Probe
    algorithm: str
    row: Array
    error: str | None
    flags: Sequence[str] = ()


class ImageArena:
    axis = "strength"

    def __init__(
        self, runner: Runner, dataset: Dataset, metric: Any, degradations: Any, up_to: Any, classes: Any, repeats: int
    ) -> None:
        self.runner, self.items, self._dataset = runner, list(dataset), dataset
        self._reader = None
        scorers: dict[str, Scorer] = {}
        if isinstance(metric, str) and metric in answers.RATES:
            if metric == "recognition_rate" and not dataset.classes:
                raise InputError(
                    f"{dataset.name} has no labels, so there is no recognition rate. Give it labels, or pass "
                    "metric='agreement', or the metric of your task."
                )
            self._reader = answers.make_reader(dataset, classes, use_labels=metric == "recognition_rate")
            named, scorers = {metric: answers.RATES[metric]}, {"answer": answers.answer_code}
        elif classes is not None:
            raise InputError("classes= is for the metrics 'recognition_rate' and 'agreement'. Leave it out.")
        else:
            named = named_metrics(metric, also_known=answers.RATES)
        if len(named) != 1:
            raise InputError(f"breaking_point got {len(named)} metrics, and has one limit. Give one metric.")
        ((self.name, self.metric),) = named.items()
        known = levels.image_degradations(degradations)
        self.spans = {}
        for name, end in levels.for_each(known, up_to, "up_to").items():
            own = known[name]
            end = own.severities[-1] if end is None else own.checked(end)
            self.spans[name] = Span(own.neutral, end, own.integer, own.unit)
        assert self.metric.fn is not None
        self._trials = Trials(known, {self.name: self.metric.fn, **scorers}, runner.seed, repeats, self._reader)
        self._scanned: dict[int, dict[str, Findings]] = {}
        self._worst_repeats: dict[tuple[int, Probe, str], int] = {}
        self.recipe = {
            "degradations": levels.degradation_recipe(known),
            "metrics": {} if self._reader else metric_recipe(named),
        }

    def measure(self, wanted: Wanted) -> Iterator[Measured]:
        actual = {index: {probe: self._actual(probe) for probe in probes} for index, probes in wanted.items()}
        requests = [
            Request(self.items[index], {actual[index][probe]: names for probe, names in probes.items()})
            for index, probes in wanted.items()
        ]
        results = self._trials.run(self.runner, requests, "searching")
        for (index, probes), request, findings in zip(wanted.items(), requests, results, strict=True):
            self._scanned.setdefault(index, findings)
            position = {probe: place for place, probe in enumerate(request.probes)}
            for name, found in findings.items():
                values = tallies.stacked([found], self.name, (len(position), self._trials.repeats))[0]
                rows = tallies.over_repeats(values, self.metric)
                for probe in (probe for probe, names in probes.items() if name in names):
                    at = actual[index][probe]
                    if repeat := int(np.argmin(self.metric.sign * values[position[at], :, 0])):
                        self._worst_repeats[index, probe, name] = repeat
                    flags = [reason for flagged, _, reason in found.flags if flagged == at]
                    yield Measured(index, probe, name, rows[position[at]], found.errors.get(at), flags)

    def flag_degenerate(self, builder: ResultBuilder, group: Sequence[int], where: Mapping[str, Any]) -> None:
        findings = [self._scanned[index][where["algorithm"]] for index in group]
        if self._reader is None:
            tallies.flag_constant(builder, findings, where, others=["breaking_point", "survived"])
            return
        # The scan starts with the clean image.
        codes = np.array([f.values["answer"][0, 0, 0] if "answer" in f.values else np.nan for f in findings])
        answers.check_answers(builder, self._reader, [self.items[index] for index in group], codes, where)

    def evidence(self, locate: Locate) -> dict[str, Any]:
        def with_repeat(item: Item, where: Where) -> tuple[Probe, int]:
            probe = locate(item, where)
            key = self.items.index(item), probe, str(where["algorithm"])
            return self._actual(probe), self._worst_repeats.get(key, 0)

        witness = Witness(self.runner, self._dataset, self._trials, with_repeat)
        return {"pictures": witness.pictures, "rebuild": witness.rebuild}

    def _actual(self, probe: Probe) -> Probe:
        return levels.probe_of(probe.degradation, self._trials.degradations[probe.degradation], probe.strength)


class ContourArena:
    axis = "retained"
    name = "recognition_rate"
    metric = Metric(
        better="higher",
        rate=True,
        description="The share of incomplete contours whose own reference is the one nearest.",
    )

    def __init__(
        self,
        runner: Runner,
        dataset: Dataset,
        options: Mapping[str, Any],
        degradations: Any,
        up_to: Any,
        repeats: int,
        jobs: int | None,
    ) -> None:
        allowed = ["queries", *(entry.name for entry in fields(QuerySetup) if entry.name != "degradations")]
        for option in options:
            if option not in allowed:
                raise unknown("option in contours=", option, allowed)
        named = contour.fixture_cases() if degradations is None else named_degradations(degradations)
        settings = dict(options)
        queries = settings.pop("queries", "own")
        self.spans = {
            name: Span(1, _LEAST_RETAINED if end is None else contour.check_retained(end), unit="share retained")
            for name, end in levels.for_each(named, up_to, "up_to").items()
        }
        setup = QuerySetup(degradations=named, **settings)
        self._bench = ContourQuiz(runner.algorithms, dataset, setup=setup, queries=queries, seed=runner.seed, jobs=jobs)
        self.runner, self.items = self._bench.runner, [dataset[item_id] for item_id in self._bench.answers]
        self._dataset, self._repeats = dataset, repeats
        self._misses: dict[tuple[str, Probe, str], tuple[Query, Recognition]] = {}
        self._given: dict[str, set[tuple[str, ...]]] = {name: set() for name in runner.algorithms}
        own = {name: fn for name, fn in named.items() if contour.fixture_cases().get(name) is not fn}
        self.recipe = {**vars(setup), "degradations": own, "queries": queries}

    def measure(self, wanted: Wanted) -> Iterator[Measured]:
        trials_of = {
            (index, probe): self._bench.setup.trials(self.items[index].id, *probe, self._repeats)
            for index, probes in wanted.items()
            for probe in probes
        }
        trials = [trial for own in trials_of.values() for trial in own]
        verdicts = dict(zip(trials, self._bench.run(trials, description="searching"), strict=True))
        for (index, probe), own in trials_of.items():
            for name in wanted[index][probe]:
                given = [verdicts[trial][name] for trial in own]
                for trial, verdict in zip(own, given, strict=True):
                    if not verdict.right:
                        self._misses.setdefault((trial.item_id, probe, name), (trial, verdict))
                self._given[name].update(verdict.taken_for for verdict in given if verdict.error is None)
                error = next((verdict.error for verdict in given if verdict.error), None)
                yield Measured(index, probe, name, np.mean([[verdict.right] for verdict in given], axis=0), error)

    def flag_degenerate(self, builder: ResultBuilder, group: Sequence[int], where: Mapping[str, Any]) -> None:
        if len(self._given[where["algorithm"]]) == 1 and len(set(self._bench.answers.values())) > 1:
            builder.flag("it gave every query the same answer", where=where)

    def evidence(self, locate: Locate) -> dict[str, Any]:
        bench = self._bench

        def find(item_id: str, where: Where) -> tuple[Query, Recognition]:
            probe = locate(self._dataset[item_id], where)
            recognized = bench.setup.trials(item_id, *probe)[0], Recognition(True, (bench.answers[item_id],))
            return self._misses.get((item_id, probe, str(where["algorithm"])), recognized)

        def pictures(item_id: str, where: Where) -> list[Picture]:
            return bench.pictures(*find(item_id, where))

        def rebuild(item_id: str, where: Where) -> str:
            item = self._dataset.expression_for(item_id)
            return query_expression(item, find(item_id, where)[0], bench.setup, bench.seed)

        return {"pictures": pictures, "rebuild": rebuild}
