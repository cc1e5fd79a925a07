"""Scoring one run at every level, and writing what was found into the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.arrays import Indices
from visiontest.core.builder import ResultBuilder
from visiontest.core.metric import Metric
from visiontest.core.where import Where, in_words
from visiontest.tasks.retrieval.conventions import TIES_IN_WORDS, Rules
from visiontest.tasks.retrieval.formats.classifications import Level
from visiontest.tasks.retrieval.ranked_runs import MatrixRun, RankedRun, ScoredQueries
from visiontest.tasks.retrieval.tally import Tally
from visiontest.tasks.retrieval.truth import RetrievalTruth

# 128 MB a run. Beyond it, as with 50,000 items in ten classes, each query keeps its first ranks only.
_MOST_KEPT_RANKS, _FEWEST_KEPT_RANKS = 2**24, 100
_USUAL_LIST = 1000
_VISIBLE_DIFFERENCE = 1e-6


@dataclass(frozen=True, eq=False)
class RunScores:
    """One run under one condition at one level. `where` includes the algorithm."""

    where: Where
    level: Level
    source: RankedRun
    tally: Tally

    @property
    def algorithm(self) -> str:
        return str(self.where["algorithm"])

    @property
    def name(self) -> str:
        condition = in_words({axis: value for axis, value in self.where.items() if axis != "algorithm"})
        return f"{self.algorithm} ({condition})" if condition else self.algorithm

    def ids(self, queries: Indices) -> list[str]:
        ids = self.source.truth.queries.ids
        return [ids[query] for query in queries.tolist()]


def scored_queries(
    truth: RetrievalTruth, rules: Rules, builder: ResultBuilder, details: dict[str, Any]
) -> ScoredQueries:
    """Which queries count at each level. Every other one is listed in `details`, and told in a note."""
    scored = {}
    for level, relevance in truth.levels.items():
        at_level = f" at level {level}" if len(truth.levels) > 1 else ""
        scored[level] = truth.chosen.copy()
        outcomes = {f"left out{at_level}, as {why}": marked for why, marked in rules.unscored(relevance).items()}
        for marked in outcomes.values():
            scored[level] &= ~marked
        if rules.convention == "trec":
            outcomes[f"scored zero{at_level}, as nothing is relevant"] = relevance.counts == 0
        for outcome, marked in outcomes.items():
            if ids := [truth.queries.ids[query] for query in np.flatnonzero(marked & truth.chosen).tolist()]:
                builder.note(f"{counted(len(ids), 'query', 'queries')} {outcome}: {listing(ids, 5)}.")
                details.setdefault("queries", {})[outcome] = ids
        _tell_alike_labels(relevance.class_names, builder)
        if not relevance.counts[scored[level]].any():
            raise InputError(
                f"No query of {truth.queries.origin} can be scored{at_level}: none has a relevant target, or the "
                "convention skips its class. Check that queries and targets spell their labels alike, and share some."
            )
    return scored


def _tell_alike_labels(names: Sequence[str], builder: ResultBuilder) -> None:
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold().strip(" ."), name)) != name:
            builder.note(f"The labels {other!r} and {name!r} are two classes. If they are one, spell them alike.")
            return


def score_run(source: RankedRun, scored: ScoredQueries, where: Where) -> list[RunScores]:
    truth = source.truth
    width = max(int(relevance.counts.max()) for relevance in truth.levels.values())
    if truth.targets is not None:
        width = min(width, max(_FEWEST_KEPT_RANKS, _MOST_KEPT_RANKS // (len(truth.queries) * len(truth.levels))))
    tallies = {}
    for level, marked in scored.items():
        if not (count := int(marked[source.queries].sum())):
            raise InputError(f"{where['algorithm']} answers none of the queries that are scored. Check classes=.")
        longest = _USUAL_LIST if truth.targets is None else len(truth.targets) - truth.square
        tallies[level] = Tally(truth.levels[level], source.rules, count, width, longest)
    for level, queries, ranks in source.blocks(scored):
        tallies[level].add(queries, ranks)
    several = len(tallies) > 1
    return [RunScores({**where, "level": lv} if several else where, lv, source, tally) for lv, tally in tallies.items()]


def record(scores: RunScores, metrics: dict[str, Metric], builder: ResultBuilder, details: dict[str, Any]) -> None:
    tally, source = scores.tally, scores.source
    where: dict[str, Any] = dict(scores.where)
    ids = tuple(scores.ids(tally.queries))
    tally.rows.flags.writeable = False  # so that the metrics share it
    for name, metric in metrics.items():
        rows = tally.rows if metric.cutoff else tally.values[name]
        if metric.reduction == "retrieval.summary":
            rows = np.column_stack([rows, tally.classes])
        builder.add_cell(name, ids, rows, **where)
    for note in source.notes:
        builder.note(note)
    for query, reason in source.failures.items():
        builder.add_failure((), source.truth.queries.ids[query], reason, **where)
    if empty := scores.ids(np.setdiff1d(tally.queries[tally.listed == 0], np.array(list(source.failures), int))):
        builder.note(
            f"{scores.name} has an empty list, which scores zero, for {counted(len(empty), 'query', 'queries')}: "
            f"{listing(empty, 5)}."
        )
    details.setdefault("hits_at_each_rank", {})[scores.name] = tally.hits_at_each_rank()
    _add_chance(scores, metrics["average_precision"], builder)
    _tell_ties(scores, builder, details)
    _flag_degenerate(scores, builder)


def _add_chance(scores: RunScores, metric: Metric, builder: ResultBuilder) -> None:
    """The expected average precision of a random order. It is no match for lists that are cut short."""
    tally, (relevant, targets) = scores.tally, scores.tally.rows[:, 1:3].T
    if scores.source.truth.targets is None or scores.source.rules.statistic != "mean" or (tally.listed < targets).any():
        return
    harmonic = np.cumsum(1 / np.arange(1, targets.max() + 2))[targets.astype(int) - 1]
    others = (relevant - 1) / np.maximum(targets - 1, 1)
    chance = np.where(relevant > 0, others + (1 - others) * harmonic / np.maximum(targets, 1), 0)
    rows = np.column_stack([chance, tally.classes]) if metric.reduction == "retrieval.summary" else chance
    builder.add_control("chance", "average_precision", scores.ids(tally.queries), rows, **scores.where)


def _tell_ties(scores: RunScores, builder: ResultBuilder, details: dict[str, Any]) -> None:
    worst, best = scores.tally.precision_with_ties.tolist()
    if best - worst >= _VISIBLE_DIFFERENCE:
        digits = max(3, 1 - int(np.log10(best - worst)))
        used = scores.tally.values["average_precision"].mean()
        builder.note(
            f"Ties matter for {scores.name}: its mean average precision lies between {worst:.{digits}f} and "
            f"{best:.{digits}f}, by how they are broken. Here {TIES_IN_WORDS[scores.source.rules.ties]}, "
            f"which gives {used:.{digits}f}."
        )
        details.setdefault("ties", {})[scores.name] = {"worst": worst, "best": best}


def _flag_degenerate(scores: RunScores, builder: ResultBuilder) -> None:
    source, tally = scores.source, scores.tally
    uniform = np.intersect1d(np.array(source.uniform, int), tally.queries)
    # With the relevant targets last, such a query has the worst score already.
    if len(uniform) == len(tally.queries) or (len(uniform) and source.rules.ties != "worst"):
        reason = "all targets are at the same distance, so the order of ties alone ranks them"
        builder.flag(reason, items=scores.ids(uniform), where=scores.where)
    # Without a list of the targets, a run that names only the relevant ones has earned its score.
    if source.truth.targets is not None and tally.all_relevant:
        reason = "every target is relevant to every query, so any ranking is right; add targets of another class"
        builder.flag(reason, where=scores.where)
    if isinstance(source, MatrixRun) and tally.looks_reversed:
        reason = (
            "the relevant targets come far later than by chance, as when similarities are taken for distances or "
            "the reverse; pass vt.Similarities where larger is nearer, and make a function return a distance"
        )
        builder.flag(reason, where=scores.where)
