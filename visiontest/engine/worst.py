"""The policy that finds each item's worst combination of degradations within an envelope."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, counted, listing
from visiontest.base.run import Caution, current_run, unrecorded
from visiontest.core.builder import NO_WORST, ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.recipes import describe
from visiontest.core.searched import SEARCHES, Record, SearchResult, known_to_this_test
from visiontest.core.where import Where, check_count, in_words, where_key
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.engine.breaking import check_limit
from visiontest.engine.cells import add_controls, add_rows, condition_groups
from visiontest.engine.envelope import STEPS, Combination, Envelope
from visiontest.engine.evidence import Replay, Shown
from visiontest.engine.findings import Entrant, Findings, Request, uneven_rows
from visiontest.engine.loop import SECONDS, UNTIMED
from visiontest.engine.narrowing import Narrowing
from visiontest.engine.sweep import flag_agreement_with_itself
from visiontest.engine.task import Task
from visiontest.engine.worst_loop import Trials, WorstLoop
from visiontest.engine.worst_search import KEPT_SHARE, Goal
from visiontest.engine.worst_views import ItemSearch, failures_in_words, worst_case_views
from visiontest.runner.runner import Runner

_PROTOCOL = "worst_case"
# The runner makes up to this many of an item's calls again, to see that answers are repeatable.
_REPEATED = 2

# Adds the controls and flags that follow from one algorithm's clean calls, on items that share their conditions.
Judge = Callable[[ResultBuilder, Sequence[Item], Sequence[Findings], Where], None]
Found = Mapping[tuple[Item, str], Trials]


def _by_item(answered: Iterable[tuple[Request, Mapping[Entrant, Findings]]]) -> Found:
    return {
        (request.item, entrant.algorithm): trials
        for request, answer in answered
        for entrant, trials in answer.items()
        if isinstance(trials, Trials)
    }


@dataclass(frozen=True)
class WorstCase:
    """`name` is one of the task's metrics. `extras` are measured too, for `judge` or as the search's hint."""

    task: Task
    name: str
    runner: Runner
    dataset: Dataset
    envelope: Envelope
    budget: int
    limit: float | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)
    extras: Mapping[str, Metric] = field(default_factory=dict)
    judge: Judge | None = None

    def __post_init__(self) -> None:
        check_count("budget", self.budget)
        if self.budget < self._kept_back + 2:
            raise InputError(
                f"budget={self.budget} leaves no call for the search: one is for the clean image, and "
                f"{self._kept_back} are kept for checks. Give at least {self._kept_back + 2}, and better "
                "20 for each degradation."
            )
        if self._metric.better is None:
            raise InputError(f"{self.name!r} has no better direction, so nothing is its worst. Give it better=.")
        if self._metric.timing or self.name == "seconds":
            raise InputError(f"{self.name!r} is a timing, so a search by it would follow noise. Choose another metric.")
        if self.limit is not None:
            check_limit(self.name, self._metric, self.limit)
        condition_groups(self.dataset, [])

    def run(self) -> SearchResult:
        known = self._known(known_to_this_test(_PROTOCOL, self.runner.seed, describe(self._recipe)), {})
        entrants = list(map(Entrant, self.runner.algorithms))
        requests = [Request(item, {CLEAN: entrants, **known.get(item, {})}) for item in self.dataset]
        part = Narrowing(self.dataset, self.runner.seed)
        answered = self._loop.run_part(self.runner, requests, set(part.dataset), "searching")
        part.keep(request.item for request, _ in answered)
        words = f"is the worst found in {self.budget} calls for each item"
        cautions = [Caution(name, f"the {self.name} of {name!r} {words}") for name in self.runner.algorithms]
        result = replace(self, dataset=part.dataset)._build(_by_item(answered), cautions, part)
        current_run().recorder.result(result)
        return result

    @property
    def _metric(self) -> Metric:
        return self.task.metrics[self.name]

    @property
    def _kept_back(self) -> int:
        """A baseline has an item's worst combination and its counterexample, which for a rate are the same."""
        return _REPEATED + (1 if self._metric.rate else 2)

    @property
    def _clean_name(self) -> str:
        return f"clean_{self.name}"

    @cached_property
    def _loop(self) -> WorstLoop:
        metric = self._metric
        return WorstLoop(
            self.task,
            {self.name: metric, **self.extras},
            self.runner.seed,
            name=self.name,
            envelope=self.envelope,
            goal=Goal(metric.sign * metric.worst, None if self.limit is None else metric.sign * self.limit),
            calls=self.budget - self._kept_back,
        )

    @property
    def _recipe(self) -> dict[str, Any]:
        ranges = self.envelope.ranges
        return {
            # A list, because the order matters.
            "within": [[own.name, *own.ends] for own in ranges],
            "budget": self.budget,
            "limit": self.limit,
            "degradations": users_own({own.name: own.degradation for own in ranges}),
            "task": [self.task.name, self.task.version],
            **self.task._recipe(),
            **self.recipe,
        }

    def _known(self, records: Sequence[Record], found: Found) -> dict[Item, dict[Condition, list[Entrant]]]:
        """What is still to be tried of a baseline's combinations."""
        by_place = {(where_key(record["where"]), record["item"]): record for record in records}
        known: dict[Item, dict[Condition, list[Entrant]]] = {}
        for item, name in itertools.product(self.dataset if records else (), self.runner.algorithms):
            record = by_place.get((where_key({"algorithm": name, **item.conditions}), item.id), {})
            kept = (self.envelope.find(record[key]) for key in ("counterexample", "worst") if record.get(key))
            for combination in dict.fromkeys(kept):
                if combination is not None and not (found and combination in found[item, name].tried):
                    known.setdefault(item, {}).setdefault(self.envelope.condition(combination), []).append(
                        Entrant(name)
                    )
        return known

    def _build(self, found: Found, cautions: Sequence[Caution], part: Narrowing) -> SearchResult:
        builder = self._builder()
        part.mark(builder, self.runner.algorithms)
        searches: list[ItemSearch] = []
        for items in condition_groups(self.dataset, []):
            for name in self.runner.algorithms:
                where = {"algorithm": name, **items[0].conditions}
                searches += self._add(builder, items, [found[item, name] for item in items], where)
        worst = self._replay(lambda item, name: self._loop.worst(found[item, name]))
        shrunk = self._replay(lambda item, name: self._counterexample(found[item, name]) or self.envelope.clean)
        with unrecorded():
            built = builder.build(
                views=lambda _: worst_case_views(searches, self.envelope, self.name, shrunk),
                pictures=worst.pictures,
                rebuild=worst.rebuild,
                details=self._details(searches),
            )
        study = replace(
            built._study,
            values=worst.values,
            # Whether an algorithm is trivial shows on clean input. At its worst, a good one may score as little.
            controls={name: {self._clean_name: own[self.name]} for name, own in built._study.controls.items()},
            cautions=tuple(dict.fromkeys([*cautions, *built._study.cautions])),
        )

        def try_also(records: Sequence[Record]) -> SearchResult | None:
            if not (known := self._known(records, found)):
                return None
            requests = [Request(*entry) for entry in known.items()]
            answers = replace(self._loop, calls=0).run(self.runner, requests, "searching", controls=False)
            more = _by_item(zip(requests, answers, strict=True))
            joined = {key: found[key].joined(own) for key, own in more.items()}
            return self._build({**found, **joined}, study.cautions, part)

        return SearchResult(study, built._cells, built.flags, built.failures, _try_also=try_also)

    def _builder(self) -> ResultBuilder:
        metric = self._metric
        at_worst = f"With each item at the worst combination found for it; worse ones may exist. {metric.description}"
        metrics = {
            self.name: replace(metric, description=at_worst.strip()),
            self._clean_name: replace(metric, description="The same, on clean input."),
            "seconds": SECONDS,
        }
        if self.limit is not None:
            fails = f"its own {self.name} is worse than {self.limit:g}"
        elif metric.rate:
            fails = "it goes wrong"
        else:
            fails = f"it scores worse than on clean input, by at least {KEPT_SHARE:.0%} of the worst fall found"
        return ResultBuilder(
            _PROTOCOL,
            self.dataset,
            metrics,
            seed=self.runner.seed,
            recipe=self._recipe,
            method=f"Each item is searched by itself, in at most {self.budget} calls, with each degradation off or at "
            f"one of up to {STEPS + 1} strengths. The score takes each item at the worst combination found, and a "
            f"longer search may find worse. An item fails where {fails}. A failure is shrunk: degradations that it "
            "does not need are dropped, and the rest are weakened.",
        )

    def _add(self, builder: ResultBuilder, items: list[Item], found: list[Trials], where: Where) -> list[ItemSearch]:
        """One algorithm, on items that share their conditions."""
        envelope, pairs = self.envelope, list(zip(items, found, strict=True))
        for name, rows in {
            self.name: {item: own.rows[self._loop.worst(own, scored=True)] for item, own in pairs if own.rows},
            self._clean_name: {item: own.rows[envelope.clean] for item, own in pairs if envelope.clean in own.rows},
            "seconds": {item: np.median(own.seconds, keepdims=True) for item, own in pairs},
        }.items():
            if len(set(map(len, rows.values()))) > 1:
                raise uneven_rows(self.name)
            if rows:
                add_rows(builder, name, list(rows), np.stack(list(rows.values())), **where)
        add_controls(builder, items, found)
        if self.judge is None:
            flag_agreement_with_itself(builder, found, where, [self._clean_name])
        else:
            self.judge(builder, items, found, where)
        for item, trials in pairs:
            self._add_troubles(builder, item, trials, where)
        if any(len(own.tried) > 1 for own in found) and not any(own.changed for own in found):
            reason = "no combination changed a pixel of any image, so nothing was tested. Choose other degradations"
            builder.flag(reason, metrics=[self.name], where=where)
        searches = [self._summed_up(item, trials, where) for item, trials in pairs]
        for remark in [failures_in_words(searches, envelope), *self._remarks(pairs)]:
            builder.note(f"At {in_words(where)}: {remark}.")
        return searches

    def _add_troubles(self, builder: ResultBuilder, item: Item, trials: Trials, where: Mapping[str, Any]) -> None:
        for combination in sorted(trials.failed_calls, key=self.envelope.harshness):
            reason = f"at {self.envelope.in_words(combination)}, {trials.failed_calls[combination]}"
            builder.add_failure([], item.id, reason, **where)
        if trials.failed_calls:
            builder.flag(UNTIMED, metrics=["seconds"], items=[item.id], where=where)
        for reason in [*trials.doubts, NO_WORST] if trials.unscored else trials.doubts:
            builder.flag(reason, items=[item.id], where=where)

    def _remarks(self, pairs: Sequence[tuple[Item, Trials]]) -> Iterator[str]:
        lowest = {item.id: min(own.tried.values()) for item, own in pairs}
        if missed := [item.id for item, own in pairs if lowest[item.id] < own.searched]:
            yield f"the baseline's combination is worse than any that the search found for {listing(missed, 4)}"
        if cut_short := sum(not own.fully_shrunk for _, own in pairs):
            yield f"the budget ended the shrinking of {counted(cut_short, 'counterexample')}, so milder ones may exist"
        if self._metric.columns and (blind := list(lowest.values()).count(math.inf)):
            yield f"the strongest corner stands in for {counted(blind, 'item')} without a {self.name} to search by"

    def _counterexample(self, trials: Trials) -> Combination | None:
        failing = self._loop.goal.failing(trials.tried, self.envelope.clean)
        return min(failing, key=self.envelope.harshness, default=None)

    def _summed_up(self, item: Item, trials: Trials, where: Where) -> ItemSearch:
        worst, counterexample = self._loop.worst(trials), self._counterexample(trials)
        value = None if counterexample is None else self._metric.sign * trials.tried[counterexample] + 0.0
        return ItemSearch(
            where, item.id, worst, counterexample, None if counterexample in trials.failed_calls else value
        )

    def _details(self, searches: Sequence[ItemSearch]) -> dict[str, Any]:
        named, failing = self.envelope.by_name, dict[str, list[Combination]]()
        for own in searches:
            if own.counterexample is not None:
                failing.setdefault(own.item, []).append(own.counterexample)
        records = [
            {
                "where": own.where,
                "item": own.item,
                "worst": named(own.worst),
                "counterexample": None if own.counterexample is None else named(own.counterexample),
            }
            for own in searches
        ]
        mildest = {item: named(min(own, key=self.envelope.harshness)) for item, own in failing.items()}
        return {"counterexamples": mildest, SEARCHES: records}

    def _replay(self, chosen: Callable[[Item, str], Combination]) -> Replay:
        def shown(item: Item, where: Where) -> Shown:
            name = str(where["algorithm"])
            return Shown(Entrant(name), self.envelope.condition(chosen(item, name)))

        return Replay(self._loop, self.runner, self.dataset, shown)
