"""Where the relevant targets come in each query's ranking. Every retrieval measure follows from these ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from visiontest.core.arrays import Array, Floats, Indices

Ties = Literal["worst", "best", "column"]

# Up to this many passes over a row cost less than a stable sort of it.
_FEW_RELEVANT = 48


@dataclass(frozen=True)
class Ranks:
    """A row for each query.

    ranks: of its relevant targets, ascending from 1; infinite for one that is not listed, and as padding.
    gains: their grades in the same order, with 0 as padding; None where all are 1.
    relevant, targets, listed: how many targets are relevant, exist, and are in the list.
    extremes: `ranks` if ties went against and for the relevant targets; None where no tie matters.
    own: the rank that the query's own item takes when it is put back into the list; None where it has none.
    """

    ranks: Floats
    relevant: Floats
    targets: Floats
    listed: Floats
    gains: Floats | None = None
    extremes: tuple[Floats, Floats] | None = None
    own: Floats | None = None

    def cut(self, depth: float | Floats) -> "Ranks":
        """As if each list ended after `depth` targets."""

        def shorter(ranks: Floats) -> Floats:
            return np.where(ranks <= np.reshape(depth, (-1, 1)), ranks, np.inf)

        extremes = self.extremes and (shorter(self.extremes[0]), shorter(self.extremes[1]))
        return replace(self, ranks=shorter(self.ranks), listed=np.minimum(self.listed, depth), extremes=extremes)


def rank_rows(distances: Array, relevant: Indices, own: Indices, ties: Ties) -> Ranks:
    """Rank a block of a matrix without NaN.

    `relevant` lists each row's relevant columns, with -1 as padding, and `own` the column to remove, or -1.

    Sorting values is several times as fast as sorting indices. So the other targets' distances are sorted, and
    a relevant target's rank is its place among them plus its place among the relevant ones.
    """
    present, has_own = relevant >= 0, own >= 0
    rows, places = np.nonzero(present)
    columns = relevant[rows, places]
    others = np.array(distances, order="C")
    values = np.full(relevant.shape, np.nan, others.dtype)
    values[rows, places] = others[rows, columns]
    values.sort(axis=1)
    others[rows, columns] = np.nan  # NaN sorts last, even after an infinite distance
    others[has_own, own[has_own]] = np.nan
    others.sort(axis=1)
    nearer, not_further = np.empty((2, *relevant.shape))
    for row, (sorted_row, wanted) in enumerate(zip(others, values, strict=True)):
        nearer[row] = sorted_row.searchsorted(wanted, "left")
        not_further[row] = sorted_row.searchsorted(wanted, "right")
    place = np.where(np.isnan(values), np.inf, np.arange(1.0, relevant.shape[1] + 1))
    best, worst = nearer + place, not_further + place
    tied = np.flatnonzero((best != worst).any(axis=1))
    ranks = best if ties == "best" else worst.copy()
    if ties == "column" and len(tied) and relevant.shape[1] <= _FEW_RELEVANT:
        ranks[tied] = _counted_by_column(distances[tied], relevant[tied], own[tied], nearer[tied]) + place[tied]
    elif ties == "column":
        for row in tied.tolist():
            found = _ranks_by_column(distances[row], relevant[row, present[row]], own[row])
            ranks[row, : len(found)] = found
    targets = (distances.shape[1] - has_own).astype(float)
    return Ranks(
        ranks,
        present.sum(axis=1).astype(float),
        targets,
        targets,
        extremes=(worst, best) if len(tied) else None,
        own=np.where(has_own, 1.0, np.nan) if has_own.any() else None,
    )


def _counted_by_column(distances: Array, relevant: Indices, own: Indices, nearer: Floats) -> Floats:
    """How many other targets come before each relevant one. Equal ones in earlier columns are counted as bits."""
    rows = np.arange(len(distances))[:, None]
    values = np.where(relevant >= 0, distances[rows, relevant], np.nan)
    order = np.argsort(values, axis=1)
    values, columns = values[rows, order], relevant[rows, order]
    is_other = np.ones((len(distances), distances.shape[1] + 1), bool)  # the last column takes the padding
    is_other[rows, relevant] = is_other[rows[:, 0], own] = False
    others = np.packbits(is_other[:, :-1], axis=1)
    bytes_along = np.arange(others.shape[1], dtype=np.int32)
    for place, (value, column) in enumerate(zip(values.T, columns.T, strict=True)):
        equal = np.packbits(distances == value[:, None], axis=1) & others
        byte, bit = np.divmod(column.astype(np.int32), 8)
        whole_bytes = (np.bitwise_count(equal) * (bytes_along < byte[:, None])).sum(axis=1, dtype=np.uint32)
        nearer[:, place] += whole_bytes + np.bitwise_count(equal[rows[:, 0], byte] >> (8 - bit))
    return np.sort(nearer, axis=1)


def _ranks_by_column(distances: Array, relevant: Indices, own: int) -> Indices:
    grades = np.zeros(len(distances), np.int8)
    grades[relevant] = 1
    order = np.argsort(distances, kind="stable")
    return np.flatnonzero(grades[order[order != own]]) + 1


def list_order(distances: Array | None, grades: Floats, ties: Ties) -> Indices:
    """The order of one list; without distances it is in order already."""
    if distances is None:
        return np.arange(len(grades))
    if ties == "column":
        return np.argsort(distances, kind="stable")
    return np.lexsort((grades if ties == "worst" else -grades, distances))


def rank_list(
    distances: Array | None, grades: Floats, unlisted: Floats, targets: float, ties: Ties, *, graded: bool
) -> Ranks:
    """Rank one query's list, given each listed target's grade and the grades of the relevant ones that it lacks."""

    def found(rule: Ties) -> tuple[Floats, Floats]:
        ordered = grades[list_order(distances, grades, rule)]
        places = np.flatnonzero(ordered > 0)
        ranks = np.concatenate([places + 1.0, np.full(len(unlisted), np.inf)])
        return ranks[None], np.concatenate([ordered[places], unlisted])[None]

    ranks, gains = found(ties)
    tied = distances is not None and len(np.unique(distances)) < len(distances)
    sizes = (np.array([float(size)]) for size in (ranks.size, targets, len(grades)))
    relevant, known, listed = sizes
    extremes = (found("worst")[0], found("best")[0]) if tied else None
    return Ranks(ranks, relevant, known, listed, gains if graded else None, extremes)


def stack_ranks(parts: Sequence[Ranks]) -> Ranks:
    def padded(arrays: Sequence[Floats], fill: float) -> Floats:
        table = np.full((len(arrays), max(1, *(array.shape[1] for array in arrays))), fill)
        for row, array in enumerate(arrays):
            table[row, : array.shape[1]] = array
        return table

    gains = [part.gains for part in parts if part.gains is not None]
    worst, best = zip(*(part.extremes or (part.ranks, part.ranks) for part in parts), strict=True)
    return Ranks(
        padded([part.ranks for part in parts], np.inf),
        np.concatenate([part.relevant for part in parts]),
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.listed for part in parts]),
        padded(gains, 0.0) if gains else None,
        (padded(worst, np.inf), padded(best, np.inf)) if any(part.extremes for part in parts) else None,
    )
