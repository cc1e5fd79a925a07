"""Gathering one run's scores, ranks and curves, block by block."""

import math

import numpy as np

from visiontest.core.arrays import Floats, Indices
from visiontest.tasks.retrieval import measures
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.definitions import WHOLE_LIST
from visiontest.tasks.retrieval.ranks import Ranks
from visiontest.tasks.retrieval.reductions import COUNT_COLUMNS, f_measure, share
from visiontest.tasks.retrieval.truth import Relevance

RECALL_STEPS = 20
_CURVE_POINTS = 48
_TABLED_RANKS = 20
# The spread of one relevant target's place in a random order, as a share of the list.
_CHANCE_SPREAD = math.sqrt(1 / 12)


class Tally:
    """Room for `count` queries, with the first `width` ranks of each. `longest` bounds the length of a list."""

    def __init__(self, relevance: Relevance, rules: Rules, count: int, width: int, longest: int) -> None:
        self.relevance, self._rules, self._width = relevance, rules, width
        self._filled = 0
        self.queries = np.empty(count, np.intp)
        self.values = {name: np.empty(count) for name in WHOLE_LIST}
        self.rows = np.zeros((count, COUNT_COLUMNS + width * (1 + relevance.graded)))
        self.cutoffs = np.unique(np.rint(np.geomspace(1, max(1, min(longest, rules.depth or longest)), _CURVE_POINTS)))
        self.curves = {name: np.zeros(len(self.cutoffs)) for name in ("precision", "recall", "f_measure")}
        self.precision_at_recall = np.zeros(RECALL_STEPS + 1)
        self.precision_with_ties = np.zeros(2)
        self._lateness = 0.0

    @property
    def classes(self) -> Floats:
        return self.rows[:, 0]

    @property
    def listed(self) -> Floats:
        return self.rows[:, COUNT_COLUMNS - 1]

    @property
    def all_relevant(self) -> bool:
        """Whether each query has as many relevant targets as targets."""
        return bool((self.rows[:, 1] == self.rows[:, 2]).all())

    def kept_ranks(self, row: int) -> Floats:
        ranks = self.rows[row, COUNT_COLUMNS : COUNT_COLUMNS + self._width]
        return ranks[ranks > 0]

    def hits_at_each_rank(self) -> list[int]:
        """How many queries have a relevant target at rank 1, at rank 2, and so on, up to the largest class."""
        last = min(self._width, _TABLED_RANKS)
        ranks = self.rows[:, COUNT_COLUMNS : COUNT_COLUMNS + last].astype(int)
        return np.bincount(ranks[ranks <= last], minlength=last + 1)[1 : 1 + self.relevance.counts.max()].tolist()

    @property
    def looks_reversed(self) -> bool:
        """Whether the relevant targets come far later than chance would put them, even with ties in their favor."""
        return self._lateness > max(0.6, 0.5 + 4 * _CHANCE_SPREAD / math.sqrt(len(self.queries)))

    def add(self, queries: Indices, found: Ranks) -> None:
        rules, weight = self._rules, 1 / len(self.queries)
        self._lateness += weight * _lateness(found).sum()
        found = found.cut(rules.depth) if rules.depth else found
        part = slice(self._filled, self._filled + len(queries))
        self._filled = part.stop
        self.queries[part] = queries
        scores = measures.whole_list_measures(found, discount=rules.discount, most_relevant=self.relevance.counts.max())
        for name, values in scores.items():
            self.values[name][part] = values
        self._keep(self.rows[part], queries, found)
        hits, relevant = measures.hits_at(found.ranks, self.cutoffs), found.relevant[:, None]
        self.curves["precision"] += weight * hits.sum(axis=0) / self.cutoffs
        self.curves["recall"] += weight * (hits / np.maximum(relevant, 1)).sum(axis=0)
        self.curves["f_measure"] += weight * f_measure(hits, relevant, self.cutoffs, rules.beta).sum(axis=0)
        precisions = measures.interpolated_precision(found, RECALL_STEPS, as_trec_eval=rules.convention == "trec")
        self.precision_at_recall += weight * precisions.sum(axis=0)
        extremes = [measures.average_precision(ranks, found.relevant) for ranks in found.extremes or ()]
        self.precision_with_ties += weight * np.sum(extremes or [scores["average_precision"]] * 2, axis=1)

    def _keep(self, rows: Floats, queries: Indices, found: Ranks) -> None:
        counts = (self.relevance.query_classes[queries], found.relevant, found.targets, found.listed)
        rows[:, :COUNT_COLUMNS] = np.transpose(counts)
        ranks = found.ranks[:, : self._width]
        rows[:, COUNT_COLUMNS : COUNT_COLUMNS + ranks.shape[1]] = np.where(np.isfinite(ranks), ranks, 0)
        if found.gains is not None:
            start = COUNT_COLUMNS + self._width
            rows[:, start : start + found.gains.shape[1]] = found.gains


def _lateness(found: Ranks) -> Floats:
    """The share of the other targets that come before a relevant one, in whole lists."""
    ranks, relevant = found.extremes[1] if found.extremes else found.ranks, found.relevant
    ahead = ranks.sum(axis=1, where=np.isfinite(ranks)) - relevant * (relevant + 1) / 2
    return share(ahead * (found.listed == found.targets), relevant * (found.targets - relevant))
