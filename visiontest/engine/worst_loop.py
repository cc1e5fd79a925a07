"""The loop for a worst case. A group of items is loaded once, and their searches advance in step."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from visiontest.base.errors import AlgorithmError
from visiontest.core.arrays import Array
from visiontest.core.cell import Cell
from visiontest.core.metric import Metric
from visiontest.core.seeds import rng_for, stable_hash
from visiontest.degradations.condition import CLEAN
from visiontest.engine.case import Case
from visiontest.engine.envelope import Combination, Envelope
from visiontest.engine.findings import Entrant, Findings, over_repeats, stacked
from visiontest.engine.loop import Batch, ItemWork, Loop
from visiontest.engine.worst_search import Goal, WorstSearch
from visiontest.runner.caller import Call, Caller
from visiontest.runner.invoke import Seconds
from visiontest.stats.reductions import find_reduction
from visiontest.stats.rows import holds_nan

# The name under which a protocol may measure how near an output is to being wrong; lower is nearer.
HINT = "nearness to failing"


@dataclass
class Trials(Findings):
    """All that one algorithm did on one item. The fields of `Findings` are those of the clean call.

    tried: the item's value under each combination, signed so that lower is worse.
    rows: its statistics, of which only the clean and the worst ones are kept.
    searched: the lowest value that the search found by itself.
    """

    tried: dict[Combination, float] = field(default_factory=dict)
    rows: dict[Combination, Array] = field(default_factory=dict)
    failed_calls: dict[Combination, str] = field(default_factory=dict)
    doubts: dict[str, None] = field(default_factory=dict)
    seconds: list[Seconds] = field(default_factory=list)
    searched: float = math.inf
    changed: bool = False
    unscored: bool = False
    fully_shrunk: bool = True

    def joined(self, more: "Trials") -> "Trials":
        return replace(
            self,
            tried=self.tried | more.tried,
            rows=self.rows | more.rows,
            failed_calls=self.failed_calls | more.failed_calls,
            doubts=self.doubts | more.doubts,
            unscored=self.unscored or more.unscored,
        )


@dataclass(frozen=True, kw_only=True)
class WorstLoop(Loop):
    """Tries a request's own conditions, and then searches with `calls` for each item, the clean one among them.

    The search is not told how the others went, so it takes the same course with and without a baseline.
    """

    name: str
    envelope: Envelope
    goal: Goal
    calls: int
    foreseeable: ClassVar[bool] = False

    def __call__(self, callers: Mapping[str, Caller], group: Batch) -> list[dict[Entrant, Findings]]:
        requests, names, with_controls = group
        works = [_ItemTrials(self, request, {name: callers[name] for name in names}) for request in requests]
        for entrant in map(Entrant, names):
            searches = {work: self._search(work) for work in works} if self.calls else {}
            proposals = {work: search.proposals() for work, search in searches.items()}
            for turn in itertools.count():
                asked = {work: own for work, rest in proposals.items() if (own := next(rest, None)) is not None}
                for work, (value, hint) in self._measure(entrant, asked, turn).items():
                    searches[work].record(value, hint)
                    work.trials[entrant].searched = min(work.trials[entrant].searched, value)
                if turn == 0:
                    # After the clean call, whose output a metric may need.
                    self._try_requested(entrant, works)
                if not asked:
                    break
            for work, search in searches.items():
                work.trials[entrant].fully_shrunk = search.finished
        return [work.close(self, with_controls) for work in works]

    def worst(self, trials: Trials, *, scored: bool = False) -> Combination:
        """With `scored`, among those that have statistics.

        Of equally bad ones it is the mildest, but for a pooled metric the harshest: one false alarm and a hundred can
        give an item the same value, and the dataset another.
        """
        values = {own: trials.tried[own] for own in (trials.rows if scored else trials.tried)}
        lowest = min(values.values())
        choose = min if find_reduction(self.metrics[self.name].reduction).pool is None else max
        return choose((own for own, value in values.items() if value == lowest), key=self.envelope.harshness)

    def _search(self, work: ItemWork) -> WorstSearch:
        return WorstSearch(self.envelope, self.goal, self.calls, rng_for(self.seed, work.item.id, "worst case"))

    def _try_requested(self, entrant: Entrant, works: Sequence["_ItemTrials"]) -> None:
        conditions = [[c for c, names in work.entrants.items() if entrant in names and c != CLEAN] for work in works]
        for turn, some in enumerate(itertools.zip_longest(*conditions), 1):
            named = {w: {step.name: step.strength for step in c.steps} for w, c in zip(works, some, strict=True) if c}
            self._measure(entrant, {w: own for w in named if (own := self.envelope.find(named[w]))}, -turn)

    def _measure(
        self, entrant: Entrant, asked: Mapping["_ItemTrials", Combination], turn: int
    ) -> dict["_ItemTrials", tuple[float, float]]:
        """Each item's value and hint."""
        works = sorted(asked, key=lambda work: stable_hash(self.seed, "turn", work.item.id, turn))
        conditions = [self.envelope.condition(asked[work]) for work in works]
        cases = [work.case(entrant, own, 0, work.degrade(own, 0)) for work, own in zip(works, conditions, strict=True)]
        calls = _call_together(works[0], entrant, cases, turn) if works else []
        return {
            work: work.note(entrant, asked[work], case, call, self.name)
            for work, case, call in zip(works, cases, calls, strict=True)
        }


def _call_together(work: ItemWork, entrant: Entrant, cases: Sequence[Case], turn: int) -> list[Call]:
    """A batch holds each item under its own condition. A call is named, and seeded, by its first case."""
    if work.callers[entrant.algorithm].algorithm.batch_size is None:
        return [call for case in cases for call in work.call(entrant, [case])]
    if len({case._condition for case in cases}) == 1:
        return work.call(entrant, cases)
    own_words, cases[0].where = cases[0].where, {"degradation": "each item's own", "turn": turn}
    try:
        return work.call(entrant, cases)
    except AlgorithmError as error:
        error.add_note(f"The batch held {'; '.join(f'{case.item.id!r} at {case._condition}' for case in cases)}.")
        raise
    finally:
        cases[0].where = own_words


class _ItemTrials(ItemWork):
    """An item whose conditions are not known in advance, so that each is scored as the only one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.trials: dict[Entrant, Trials] = {}

    def note(self, entrant: Entrant, asked: Combination, case: Case, call: Call, name: str) -> tuple[float, float]:
        """Score a call, and give its value and hint."""
        self._rows = {case._condition: 0}
        self.score(entrant, case, call, 0)
        found, metric = self.findings.pop(entrant), self.loop.metrics[name]
        trials = self.trials.setdefault(entrant, Trials(**vars(found)))
        row = over_repeats(stacked([found], name, (1, 1)), metric)[0, 0]
        if holds_nan(row).any():
            trials.tried[asked], trials.unscored = -math.inf, True
        else:
            trials.tried[asked], trials.rows[asked] = _signed_value(metric, row), row
        if found.errors:
            trials.failed_calls[asked] = found.errors[0]
        trials.doubts |= {reason: None for _, reason in found.flags}
        trials.seconds.append(call.seconds)
        trials.changed |= case._condition != CLEAN and case._condition in self._changed
        return trials.tried[asked], float(found.values[HINT].item()) if HINT in found.values else 0.0

    def close(self, loop: WorstLoop, with_controls: bool) -> dict[Entrant, Findings]:
        for trials in self.trials.values():
            kept = (loop.envelope.clean, loop.worst(trials, scored=True)) if trials.rows else ()
            trials.rows = {own: trials.rows[own] for own in kept if own in trials.rows}
        if with_controls and self.trials:
            next(iter(self.trials.values())).controls = dict(self._control_rows())
        return dict(self.trials)


def _signed_value(metric: Metric, row: Array) -> float:
    """What the reduction makes of this item alone. Where it has no value, nothing is wrong."""
    value = metric.sign * float(Cell(metric, {}, ("",), row[None]).sample.values[0])
    return math.inf if math.isnan(value) else value
