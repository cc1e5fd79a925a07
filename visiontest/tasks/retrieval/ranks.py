"""Where the relevant targets come in each query's ranking. Every retrieval measure follows from these ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from visiontest.core.arrays import Array, Floats, Indices, Mask

Ties = Literal["worst", "best", "column"]

# Up to this many relevant targets, a pass over the row for each costs less than the sort.
_COUNTING_BEATS_SORTING, _COUNTING_BEATS_STABLE_SORTING = 10, 48
_CACHED_COMPARISONS = 2**18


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
    A relevant target's rank is the number of other targets before it, plus its place among the relevant ones.
    """
    present, has_own = relevant >= 0, own >= 0
    count, width = present.sum(axis=1), relevant.shape[1]
    place = np.where(np.arange(width) < count[:, None], np.arange(1.0, width + 1), np.inf)
    by_column = None
    if width <= _COUNTING_BEATS_SORTING:
        nearer, not_further, by_column = _others_counted(distances, relevant, own)
    else:
        nearer, not_further = _others_sorted(distances, relevant, own)
    best, worst = nearer + place, not_further + place
    tied = np.flatnonzero((best != worst).any(axis=1))
    ranks = best if ties == "best" else worst.copy()
    if ties == "column" and by_column is not None:
        ranks = by_column + place
    elif ties == "column" and width <= _COUNTING_BEATS_STABLE_SORTING:
        ranks[tied] = _others_counted(distances[tied], relevant[tied], own[tied])[2] + place[tied]
    elif ties == "column":
        for row in tied.tolist():
            ranks[row, : count[row]] = _ranks_by_column(distances[row], relevant[row, present[row]], own[row])
    targets = (distances.shape[1] - has_own).astype(float)
    return Ranks(
        ranks,
        count.astype(float),
        targets,
        targets,
        extremes=(worst, best) if len(tied) else None,
        own=np.where(has_own, 1.0, np.nan) if has_own.any() else None,
    )


def _others_sorted(distances: Array, relevant: Indices, own: Indices) -> Floats:
    """For the relevant targets in order, how many others are nearer, and how many are not further.

    Sorting values is several times as fast as sorting indices.
    """
    rows, places = np.nonzero(relevant >= 0)
    columns, has_own = relevant[rows, places], own >= 0
    others = np.array(distances, order="C")
    values = np.full(relevant.shape, np.nan, others.dtype)
    values[rows, places] = others[rows, columns]
    values.sort(axis=1)
    others[rows, columns] = np.nan  # NaN sorts last, even after an infinite distance
    others[has_own, own[has_own]] = np.nan
    others.sort(axis=1)
    counts = np.empty((2, *relevant.shape))
    nearer, not_further = counts
    for row, (sorted_row, wanted) in enumerate(zip(others, values, strict=True)):
        nearer[row] = sorted_row.searchsorted(wanted, "left")
        not_further[row] = sorted_row.searchsorted(wanted, "right")
    return counts


def _others_counted(distances: Array, relevant: Indices, own: Indices) -> Floats:
    """As `_others_sorted`, and thirdly how many come before where ties go by column. Targets are counted as bits."""
    rows, length = np.arange(len(distances))[:, None], distances.shape[1]
    values = distances[rows, relevant][..., None]
    words = length // 64 + 1  # so that the padding -1 points at a spare bit
    is_other = np.zeros((len(distances), 64 * words), bool)
    is_other[:, :length] = True
    is_other[rows, relevant] = is_other[rows[:, 0], own] = False
    step = max(1, _CACHED_COMPARISONS // (relevant.shape[1] * length))
    marks = np.zeros((min(step, len(distances)), relevant.shape[1], 64 * words), bool)
    bits = np.empty((2, *relevant.shape, words), np.uint64)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(16)  # NumPy would copy short rows into its buffer, which takes longer than comparing them
        for start in range(0, len(distances), step):
            part = slice(start, start + step)
            some = marks[: len(values[part])]
            for found, compare in zip(bits, (np.less, np.equal), strict=True):
                compare(distances[part, None], values[part], out=some[..., :length])
                found[part] = _as_words(some)
    bits &= _as_words(is_other)[:, None]
    nearer, equal = np.bitwise_count(bits).astype(float) @ np.ones(words)
    earlier_bits = np.clip(relevant[..., None] - 64 * np.arange(words), 0, 64).astype(np.uint64)
    earlier = np.bitwise_count(bits[1] << (64 - earlier_bits)).astype(float) @ np.ones(words)
    return np.sort(np.where(relevant >= 0, [nearer, nearer + equal, nearer + earlier], np.inf), axis=-1)


def _as_words(marks: Mask) -> Array:
    return np.packbits(marks.ravel(), bitorder="little").view("<u8").reshape(*marks.shape[:-1], marks.shape[-1] // 64)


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
