"""A run, whatever it came as, turned into ranks a block of queries at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from visiontest.core.arrays import Array, Floats, Indices, Mask
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.formats.classifications import Level
from visiontest.tasks.retrieval.ranks import Ranks, list_order, rank_list, rank_rows, stack_ranks
from visiontest.tasks.retrieval.truth import ClassRelevance, Relevance, RetrievalTruth

ScoredQueries = Mapping[Level, Mask]
Block = tuple[Level, Indices, Ranks]

_LISTS_IN_A_BLOCK = 64


class Listed(NamedTuple):
    """One query's targets: indices into the truth's, or names where it has none. No distances means in order."""

    targets: Array
    distances: Array | None = None


@dataclass(eq=False, kw_only=True)
class RankedRun(ABC):
    """`queries` holds the queries that the run answers, and `uniform` gathers those whose distances are all equal."""

    truth: RetrievalTruth
    rules: Rules
    queries: Indices
    notes: list[str] = field(default_factory=list)
    uniform: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)

    @abstractmethod
    def blocks(self, scored: ScoredQueries) -> Iterator[Block]:
        """The ranks of the queries marked at each level."""

    @abstractmethod
    def listed(self, query: int) -> Listed: ...

    def ranking(self, query: int, level: Level) -> tuple[Array, Floats]:
        """A query's targets in order of rank, with their grades."""
        targets, distances = self._without_own(query)
        grades, _ = self.truth.levels[level].grades(query, targets)
        order = list_order(distances, grades, self.rules.ranking_ties)[: self.rules.depth]
        return targets[order], grades[order]

    def _without_own(self, query: int) -> Listed:
        targets, distances = self.listed(query)
        own = self.truth.own[query]
        kept = np.arange(len(targets)) if own < 0 else np.flatnonzero(targets != own)
        if distances is None:
            return Listed(targets[kept])
        if self.rules.ties == "id":
            kept = kept[self._by_descending_id(targets[kept])]
        return Listed(targets[kept], distances[kept])

    def _by_descending_id(self, targets: Array) -> Indices:
        known = self.truth.targets
        return np.argsort(targets if known is None else np.array([known.ids[t] for t in targets.tolist()]))[::-1]


@dataclass(eq=False, kw_only=True)
class ListRun(RankedRun):
    """`read(query)` gives a list, which may be short or empty."""

    read: Callable[[int], Listed]

    def listed(self, query: int) -> Listed:
        return self.read(query)

    def blocks(self, scored: ScoredQueries) -> Iterator[Block]:
        for level, marked in scored.items():
            wanted = self.queries[marked[self.queries]]
            for start in range(0, len(wanted), _LISTS_IN_A_BLOCK):
                queries = wanted[start : start + _LISTS_IN_A_BLOCK]
                ranks = stack_ranks([self._ranks(query, self.truth.levels[level]) for query in queries.tolist()])
                yield level, queries, replace(ranks, own=np.where(self.truth.own[queries] >= 0, 1.0, np.nan))

    def _ranks(self, query: int, relevance: Relevance) -> Ranks:
        targets, distances = self._without_own(query)
        if distances is not None and len(distances) > 1 and distances.min() == distances.max():
            self.uniform.append(query)
        grades, unlisted = relevance.grades(query, targets)
        known = self.truth.targets
        count = len(targets) + len(unlisted) if known is None else len(known) - int(self.truth.own[query] >= 0)
        return rank_list(distances, grades, unlisted, count, self.rules.ranking_ties, graded=relevance.graded)


@dataclass(eq=False, kw_only=True)
class MatrixRun(RankedRun):
    """`read(rows)` gives distances without NaN. Row `i` is query `queries[i]`, and column `j` target `columns[j]`.

    With `altered`, the queries differ from their own items, which then have to earn their place in the bull's eye.
    """

    columns: Indices
    read: Callable[[Indices], Array]
    block_rows: int
    altered: bool = False

    def listed(self, query: int) -> Listed:
        distances = self.read(np.flatnonzero(self.queries == query))[0]
        return Listed(self.columns[:0]) if query in self.failures else Listed(self.columns, distances)

    def blocks(self, scored: ScoredQueries) -> Iterator[Block]:
        shuffle = self._by_descending_id(self.columns) if self.rules.ties == "id" else None
        # The last entry sends the padding -1 to itself.
        column_of = np.append(np.argsort(self.columns if shuffle is None else self.columns[shuffle]), -1)
        wanted = np.flatnonzero(np.any(list(scored.values()), axis=0)[self.queries])
        for start in range(0, len(wanted), self.block_rows):
            rows = wanted[start : start + self.block_rows]
            distances = self.read(rows) if shuffle is None else self.read(rows)[:, shuffle]
            queries = self.queries[rows]
            own = column_of[self.truth.own[queries]]
            self.uniform += [
                query for query in queries[_all_equal(distances, own)].tolist() if query not in self.failures
            ]
            for level, marked in scored.items():
                if (kept := marked[queries]).any():
                    part = distances if kept.all() else distances[kept]
                    yield level, queries[kept], self._ranks(part, queries[kept], level, column_of)

    def _ranks(self, distances: Array, queries: Indices, level: Level, column_of: Indices) -> Ranks:
        relevance = self.truth.levels[level]
        assert isinstance(relevance, ClassRelevance)
        own = column_of[self.truth.own[queries]]
        ranks = rank_rows(distances, column_of[relevance.targets_of(queries)], own, self.rules.ranking_ties)
        if self.altered and ranks.own is not None:
            not_further = np.count_nonzero(distances <= distances[np.arange(len(own)), own, None], axis=1)
            ranks = replace(ranks, own=ranks.own * not_further)
        return ranks.cut(np.where(np.isin(queries, list(self.failures)), 0, np.inf)) if self.failures else ranks


def _all_equal(distances: Array, own: Indices) -> Indices:
    """The rows that tell no two other targets apart. A look at three columns clears most."""
    if distances.shape[1] < 3:
        return own[:0]
    first, second, third = distances[:, :3].T
    suspects = np.flatnonzero((first == second) | (first == third) | (second == third))
    rows, own = distances[suspects], own[suspects]
    same = rows == rows[np.arange(len(rows)), (own == 0).astype(int), None]
    same[own >= 0, own[own >= 0]] = True
    return suspects[same.all(axis=1)]
