"""Whether the order of algorithms survives a change of conditions."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from visiontest.base.errors import InputError, counted, listing, unknown
from visiontest.core.cell import Cell, aligned
from visiontest.core.equal_terms import Adjusted, on_equal_terms
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import aligned_lines, show
from visiontest.core.views import Curve, Plot, Series, Table, View
from visiontest.core.where import AxisValue, in_words, is_number, where_key, without
from visiontest.stats import ranking as stats
from visiontest.stats.intervals import check_confidence
from visiontest.stats.rows import Rows


@dataclass(frozen=True)
class Flip:
    """At the value `at`, `winner` is ahead of `loser`, which was ahead at `before`.

    Two curves are close where they cross, so the paired test looks further out. `evidence` holds the nearest values
    on either side at which it shows the two opposite leads; a flip without them is within noise.
    """

    before: AxisValue
    at: AxisValue
    winner: str
    loser: str
    evidence: tuple[AxisValue, AxisValue] | None = None

    @property
    def supported(self) -> bool:
        return self.evidence is not None


class Ranking:
    """The order of the algorithms at each of the `values` of one axis. Print it for a summary."""

    def __init__(self, metric: str, across: str, rows: Sequence[Sequence[Adjusted]], confidence: float) -> None:
        grid = [[own.cell for own in row] for row in rows]
        self.metric, self.across, self.confidence = metric, across, confidence
        self.values = tuple(row[0].where[across] for row in grid)
        self.algorithms = tuple(str(cell.where["algorithm"]) for cell in grid[0])
        self.where = without(grid[0][0].where, "algorithm", across)
        self._grid = grid
        self._sign = grid[0][0].metric.sign
        self._scores = self._sign * np.array([[cell.score for cell in row] for row in grid])
        doubts = np.array([[own.doubt for own in row] for row in rows])
        self._standings = stats.standings(self._scores, doubts)
        self._ranks = stats.ranks(self._scores, doubts)
        self._kendall_w = stats.kendall_w(self._scores, doubts)
        self._is_adjusted = any(row[0].remark for row in rows)
        self._unfair = list(dict.fromkeys(row[0].problem for row in rows if row[0].problem))
        self._pairs = list(itertools.combinations(range(len(self.algorithms)), 2))

    @property
    def ranks(self) -> dict[str, dict[AxisValue, int]]:
        """Each algorithm's place at each value. 1 is the best; algorithms that tie take the worst of their places."""
        columns = zip(self.algorithms, self._ranks.T.tolist(), strict=True)
        return {name: dict(zip(self.values, column, strict=True)) for name, column in columns}

    @property
    def counts(self) -> dict[str, list[int]]:
        """How often each algorithm came first, second, and so on."""
        places = range(1, len(self.algorithms) + 1)
        return {name: [list(own.values()).count(place) for place in places] for name, own in self.ranks.items()}

    @property
    def changes(self) -> dict[str, int]:
        """How often each algorithm's place differs from its place at the value before."""
        moves = np.count_nonzero(np.diff(self._ranks, axis=0), axis=0)
        return dict(zip(self.algorithms, moves.tolist(), strict=True))

    @property
    def changed_at(self) -> list[AxisValue]:
        """The values at which the order differs from that at the value before."""
        return [self.values[step + 1] for step in np.flatnonzero(np.diff(self._ranks, axis=0).any(axis=1))]

    @property
    def order(self) -> list[str]:
        """The algorithms by their mean place, the best first."""
        return [self.algorithms[index] for index in np.argsort(self._ranks.sum(axis=0), kind="stable")]

    @property
    def kendall_w(self) -> float:
        """1 where every value gives the same order, and near 0 where the orders have nothing in common."""
        return self._kendall_w

    @cached_property
    def flips(self) -> tuple[Flip, ...]:
        """Every time that one algorithm overtakes another, along the axis."""
        found = [flip for pair in range(len(self._pairs)) for flip in self._flips_of(pair)]
        return tuple(sorted(found, key=lambda flip: self.values.index(flip.at)))

    @cached_property
    def items_needed(self) -> int | None:
        """About how many items like these give a value its present order, with probability `confidence`.

        None where there is one item, where every score ties, or where over 100,000 would be needed.
        """
        return stats.items_for_stable_order(self._leads, self.confidence)

    @property
    def views(self) -> list[View]:
        """The table of places, the bump chart, and the flips that the paired test supports."""
        suffix = f" ({in_words(self.where)})" if self.where else ""
        columns, rows = self._table()
        mark = "line+points" if len(self.values) <= 40 else "line"
        series = [Series(name, self.values, list(own.values()), mark=mark) for name, own in self.ranks.items()]  # type: ignore[arg-type]
        views: list[View] = [
            Table(f"Ranking by {self.metric} across {self.across}{suffix}", columns, rows, caption=self._findings()),
            Plot(
                f"Rank by {self.metric}{suffix}",
                series,
                x_label=self.across,
                y_label="rank",
                y_domain=(len(self.algorithms), 1),
            ),
        ]
        if real := [[f.at, f.winner, f.loser, *f.evidence] for f in self.flips if f.evidence]:
            headings = [self.across, "now ahead", "now behind", "old lead shown at", "new lead shown at"]
            views.append(Table(f"Flips that a paired test supports{suffix}", headings, real))
        return views

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        return "\n".join([*aligned_lines(*self._table()), self._findings()])

    def __repr__(self) -> str:
        return f"<Ranking by {self.metric} across {self.across}: {counted(len(self.changed_at), 'change')}>"

    @cached_property
    def _leads(self) -> Rows:
        ids = dict.fromkeys(item_id for row in self._grid for item_id in row[0].ids)
        position = {item_id: index for index, item_id in enumerate(ids)}
        leads = np.zeros((len(ids), len(self.values), len(self._pairs)))
        for step, row in enumerate(self._grid):
            own = [self._sign * stats.contributions(cell.sample) for cell in row]
            present = [position[item_id] for item_id in row[0].ids]
            leads[present, step] = np.transpose([stats.lead(own[first], own[second]) for first, second in self._pairs])
        return leads

    @cached_property
    def _shown(self) -> stats.Whole:
        """Like `_standings`, but 0 wherever the paired test leaves the lead in doubt."""
        significant = stats.adjusted_p_values(self._leads) <= 1 - self.confidence
        shown = np.zeros_like(self._standings)
        first, second = np.transpose(self._pairs)
        shown[:, first, second] = shown[:, second, first] = significant
        return shown * self._standings

    def _flips_of(self, pair: int) -> list[Flip]:
        first, second = self._pairs[pair]
        standing = self._standings[:, first, second]
        if not (turns := _reversals(standing)):
            return []
        # Of several crossings between two opposite leads, the last is the one that lasts.
        evidence = {
            max(at for _, at in turns if at <= end): (self.values[start], self.values[end])
            for start, end in _reversals(self._shown[:, first, second])
        }
        names = self.algorithms[first], self.algorithms[second]
        return [
            Flip(
                self.values[before],
                self.values[at],
                names[standing[at].item() < 0],
                names[standing[at].item() > 0],
                evidence.get(at),
            )
            for before, at in turns
        ]

    def _table(self) -> tuple[list[str], list[list[object]]]:
        places = [_ordinal(place + 1) for place in range(len(self.algorithms))]
        counts, changes = self.counts, self.changes
        return ["algorithm", *places, "rank changes"], [[name, *counts[name], changes[name]] for name in self.order]

    def _findings(self) -> str:
        items, level = len(self._leads), f"{self.confidence * 100:g}%"
        text = (
            f"The order changes at {len(self.changed_at)} of {counted(len(self.values) - 1, 'step')} of "
            f"{self.across}; Kendall's W is {show(self.kendall_w)}."
        )
        if self._is_adjusted:
            amount = self._grid[0][0].metric.at_equal
            text += f" Scores are taken at equal {amount}, and a lead that this leaves in doubt is a tie."
        if items < 2:
            return f"{text} With one item, flips cannot be told from noise."
        if self.flips:
            real = sum(flip.supported for flip in self.flips)
            text += (
                f" Of {counted(len(self.flips), 'flip')}, a paired test over {items:,} items supports {real} with "
                f"{level} confidence, and leaves {len(self.flips) - real} within noise."
            )
        if self.items_needed is None:
            return f"{text} No practical number of such items would settle the order."
        needed = counted(self.items_needed, "item")
        return f"{text} With about {needed}, the order at a value would come out the same {level} of the time."


def rank(result: Measurements, metric: str, *, across: str, confidence: float = 0.95) -> Ranking:
    """The ranking of a selection in which no other axis varies."""
    found = rankings(result, metric, across=across, confidence=confidence)
    if len(found) > 1:
        others = [a for a, values in result.axes(metric).items() if len(values) > 1 and a not in ("algorithm", across)]
        raise InputError(
            f"{metric!r} also varies with {listing(others)}. Select one value of each, or take mean(over=...)."
        )
    if found[0]._unfair:
        raise InputError(found[0]._unfair[0])
    return found[0]


def rankings(result: Measurements, metric: str, *, across: str, confidence: float = 0.95) -> list[Ranking]:
    """One ranking for each combination of the other axes."""
    check_confidence(confidence)
    cells, axes = result.cells(metric), result.axes(metric)
    names = axes.pop("algorithm", [])
    if across not in axes:
        raise unknown(f"axis of {metric}", across, axes)
    if cells[0].metric.better is None:
        raise InputError(f"{metric!r} has no better direction, so it gives no ranking. Choose another metric.")
    if len(names) < 2:
        raise InputError(f"A ranking needs two algorithms or more, and {metric!r} has {listing(names)}. Add another.")
    groups: dict[object, dict[AxisValue, dict[AxisValue, Cell]]] = {}
    for cell in cells:
        if across not in cell.where:
            raise InputError(f"{metric!r} at {in_words(cell.where)} has no {across}. Select the cells that have one.")
        group = groups.setdefault(where_key(without(cell.where, "algorithm", across)), {})
        group.setdefault(cell.where[across], {})[cell.where["algorithm"]] = cell
    found = []
    for group in groups.values():
        for row in group.values():
            here = in_words(without(next(iter(row.values())).where, "algorithm"))
            if absent := [name for name in names if name not in row]:
                raise InputError(f"{listing(absent)} has no {metric} at {here}. Select what all algorithms have.")
            if len(group) < 2:
                raise InputError(f"{metric!r} has only {here}, so no order can change. Select more of {across}.")
        grid = [aligned([group[value][name] for name in names]) for value in axes[across] if value in group]
        found.append(Ranking(metric, across, [on_equal_terms(result, metric, row) for row in grid], confidence))
    return found


def axis_views(result: Measurements, metric: str) -> list[View]:
    """For a protocol: the metric along each axis that varies, and the ranking there, with the others averaged."""
    varying = {axis: values for axis, values in result.axes(metric).items() if axis != "algorithm" and len(values) > 1}
    views: list[View] = []
    for axis, values in varying.items():
        if all(map(is_number, values)) or len(varying) == 1:
            views.append(Curve(metric, axis))
        try:
            others = [other for other in varying if other != axis]
            views += rank(result.mean(over=others) if others else result, metric, across=axis).views
        except InputError:  # one algorithm, or cells that cannot be compared: there is no ranking to show
            continue
    return views


def _reversals(signs: stats.Whole) -> list[tuple[int, int]]:
    """The neighboring positions with opposite signs, passing over zeros."""
    steps = itertools.pairwise(np.flatnonzero(signs).tolist())
    return [(before, at) for before, at in steps if signs[before] != signs[at]]


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
