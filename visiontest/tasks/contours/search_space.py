"""Incomplete contours, for the search of a breaking point."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.where import Where, without
from visiontest.degradations import contour
from visiontest.degradations.choosing import for_each, users_own
from visiontest.engine.bisection import Span
from visiontest.engine.search_space import Measured, Probe
from visiontest.runner.runner import Runner
from visiontest.tasks.contours.misses import METRIC, RATE, Misses
from visiontest.tasks.contours.queries import QuerySetup, contour_choices
from visiontest.tasks.contours.quiz import ContourQuiz

_LEAST_RETAINED = 0.04


class ContourSpace:
    axis, name, metric = "retained", METRIC, RATE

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
        chosen = contour_choices(contour.fixture_cases() if degradations is None else degradations)
        if up_to is not None and any(choice.strengths for choice in chosen.values()):
            raise InputError("degradations= gives the shares to retain, and so does up_to=. Leave one out.")
        self.spans = {}
        for name, end in for_each(chosen, up_to, "up_to").items():
            least = min(chosen[name].strengths or [_LEAST_RETAINED]) if end is None else contour.check_retained(end)
            self.spans[name] = Span(1, least, unit="share retained")
        settings = dict(options)
        queries = settings.pop("queries", "own")
        setup = QuerySetup(degradations={name: choice.degrade for name, choice in chosen.items()}, **settings)
        self._quiz = ContourQuiz(runner.algorithms, dataset, setup=setup, queries=queries, seed=runner.seed, jobs=jobs)
        self.runner, self.items = self._quiz.runner, [dataset[item_id] for item_id in self._quiz.answers]
        self._dataset, self._repeats, self._misses = dataset, repeats, Misses(dataset)
        self.recipe = {**vars(setup), "degradations": users_own(setup.degradations), "queries": queries}

    def measure(self, probes: Sequence[Probe]) -> Iterator[tuple[Probe, Measured]]:
        asked = {p: self._quiz.setup.trials(p.item.id, p.degradation, p.strength, self._repeats) for p in probes}
        queries = list(dict.fromkeys(query for own in asked.values() for query in own))
        answers = self._quiz.run(queries, description="searching")
        self._misses.add(None, self._quiz, queries, answers)
        by_query = dict(zip(queries, answers, strict=True))
        for probe, own in asked.items():
            given = [by_query[query][probe.algorithm] for query in own]
            error = next((answer.error for answer in given if answer.error), None)
            yield probe, Measured(np.mean([[answer.right] for answer in given], axis=0), error)

    def finish(self, builder: ResultBuilder, items: Sequence[Item], where: Where) -> None:
        self._misses.finish(builder, without(where, "diameter"))

    def evidence(self, locate: Callable[[Item, Where], Probe]) -> dict[str, Any]:
        def at_probe(show: Callable[[str, Where], Any]) -> Callable[[str, Where], Any]:
            return lambda item_id, where: show(
                item_id, {**without(where, "diameter"), "retained": locate(self._dataset[item_id], where).strength}
            )

        return {"pictures": at_probe(self._misses.pictures), "rebuild": at_probe(self._misses.rebuild)}
