"""Trials of recognition from incomplete contours, for every protocol that runs them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.base.run import resolve_seed
from visiontest.core.algorithm import named_algorithms
from visiontest.core.arrays import Floats
from visiontest.core.dataset import Dataset
from visiontest.core.seeds import stable_hash
from visiontest.core.views import Picture
from visiontest.degradations.contour_order import diameter_of
from visiontest.runner.caller import Caller
from visiontest.runner.runner import Runner
from visiontest.tasks.contours.nearest import References
from visiontest.tasks.contours.queries import Query, QuerySetup

_BOLD = np.array([[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]])
_QUERIES = ("own", "class")


class Recognition(NamedTuple):
    """`taken_for` holds the ids of the nearest references. `error` is set only under `on_error="count"`."""

    right: bool
    taken_for: tuple[str, ...]
    error: str | None = None


class ContourQuiz:
    """A dataset's contours as references, and algorithms ready to be asked about degraded ones.

    With `queries="own"` every item is a reference, and its queries are made from itself. With `"class"` the first
    item of each class is the reference, and the queries are made from the others. References are described once in
    each process, however often `run` is called; inside `with trials.runner:` that holds for isolated algorithms too.
    """

    def __init__(
        self,
        algorithms: Any,
        dataset: Dataset,
        *,
        setup: QuerySetup,
        queries: str = "own",
        seed: int | None = None,
        jobs: int | None = None,
    ) -> None:
        named = named_algorithms(algorithms)
        self.setup = setup
        self.seed = resolve_seed(seed)
        # For the id of each item that gives queries, that of the reference which is the right answer.
        self.answers, self._reference_ids = _roles(dataset, queries)
        extracted = {item.id: setup.extract(item) for item in dataset}
        self.contours = {item_id: contour for item_id, (contour, _) in extracted.items()}
        self.kinds = {item_id: kind for item_id, (_, kind) in extracted.items()}
        self.references = {i: setup.reference(i, self.contours[i], self.seed) for i in self._reference_ids}
        adapter = References(self._reference_ids, list(self.references.values()), self.seed)
        self.runner = Runner({name: fn.adapt(adapter) for name, fn in named.items()}, seed=self.seed, jobs=jobs)

    def run(self, trials: Sequence[Query], *, description: str = "recognizing") -> list[dict[str, Recognition]]:
        """Each algorithm's verdict on each trial.

        Every trial is a task of its own, so that no two calls in a row are more likely to have the same answer.
        """
        answers = self.runner.map(partial(_ask, self.setup, self.contours, self.seed), trials, description=description)
        return [
            {name: self._verdict(trial, *answer) for name, answer in by_algorithm.items()}
            for trial, by_algorithm in zip(trials, answers, strict=True)
        ]

    def pictures(self, trial: Query, verdict: Recognition) -> list[Picture]:
        """The query over its complete contour, its reference, and up to two that it was wrongly taken for."""
        contour, answer = self.contours[trial.item_id], self.answers[trial.item_id]
        kept = self.setup.degraded(trial, contour, self.seed)
        hidden = f", {trial.side} hidden" if trial.side and trial.retained < 1 else ""
        others = [item_id for item_id in verdict.taken_for if item_id != answer]
        mistake = "tied with" if answer in verdict.taken_for else "taken for"
        more = f" (1 of {len(others)})" if len(others) > 2 else ""
        # Single pixels would be lost against the rest of the contour.
        bold = kept[:, None] + _BOLD * diameter_of(contour) / 76
        return [
            Picture.of_points(bold, f"query: {len(kept)} of {len(contour)} points{hidden}", behind=contour),
            Picture.of_points(self.references[answer], f"its reference: {answer}", verdict="right"),
            *(Picture.of_points(self.references[i], f"{mistake} {i}{more}", verdict="wrong") for i in others[:2]),
        ]

    def _verdict(self, trial: Query, nearest: list[int] | None, error: str | None) -> Recognition:
        taken_for = tuple(self._reference_ids[position] for position in nearest or ())
        return Recognition(taken_for == (self.answers[trial.item_id],), taken_for, error)


def _ask(
    setup: QuerySetup, contours: Mapping[str, Floats], seed: int, callers: Mapping[str, Caller], trial: Query
) -> dict[str, tuple[list[int] | None, str | None]]:
    query, case = setup.query(trial, contours[trial.item_id], seed), stable_hash(seed, "order", *trial)
    calls = {name: caller(query, case, item=trial.item_id, where=trial.where) for name, caller in callers.items()}
    return {name: (call.output, call.error) for name, call in calls.items()}


def _roles(dataset: Dataset, queries: str) -> tuple[dict[str, str], list[str]]:
    if queries not in _QUERIES:
        raise unknown("queries", queries, _QUERIES)
    if len(dataset.ids) < len(dataset):
        conditions = listing(dict.fromkeys(axis for item in dataset for axis in item.conditions))
        raise InputError(
            f"{dataset.name} holds items under several conditions ({conditions}), and a reference must be one shape. "
            "Pass one version of each; for several sizes, give diameter= a list."
        )
    if queries == "own":
        answers, references = {item_id: item_id for item_id in dataset.ids}, dataset.ids
    else:
        first = {item.label: item.id for item in dataset.one_per_class()}
        answers = {item.id: first[item.label] for item in dataset if item.id != first[item.label]}
        references = list(first.values())
        if not answers:
            raise InputError(
                f"queries='class' takes its queries from a class's other members, and each class of {dataset.name} "
                "has one. Pass the dataset without one_per_class()."
            )
    if len(references) < 2:
        raise InputError(
            f"{dataset.name} gives the one reference {references[0]!r}, so any algorithm would be right. "
            f"Pass two or more {'items' if queries == 'own' else 'classes'}."
        )
    return answers, references
