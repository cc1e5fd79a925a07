"""Groups of items that score worse than the others, or fell further, by more than chance explains."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, counted
from visiontest.core.cell import Cell
from visiontest.core.image_properties import PROPERTIES
from visiontest.core.measurements import Measurements
from visiontest.core.views import Table
from visiontest.core.where import is_number, where_key
from visiontest.core.wording import change_words, side_by_side, spoken
from visiontest.stats.fisher import p_of_at_least
from visiontest.stats.intervals import check_confidence
from visiontest.stats.paired import holm

# A group, and the rest, must have this many items to be tried.
FEWEST_ITEMS = 5
# Numbers with more values than this are grouped by their lowest and highest quarter.
_MOST_VALUES = 8
# The worst half shows a broad weakness, and the worst tenth a few bad failures.
_WORST_SHARES = (0.5, 0.1)


@dataclass(frozen=True)
class WeakGroup:
    """`score`, `others` and `before` are means of the items' own values: in the group, outside it, in the baseline."""

    algorithm: str
    by: str
    name: str
    items: tuple[str, ...] = field(repr=False)
    score: float
    others: float
    before: float | None
    p: float

    def __str__(self) -> str:
        if self.before is not None:
            scores = change_words(self.before, self.score)
        else:
            scores = "{} against {} for the others".format(*side_by_side(self.score, self.others))
        return f"{self.name}: {scores}, in {counted(len(self.items), 'item')}"


class _Group(NamedTuple):
    by: str
    name: str
    # Positions among the scored items: of its members, and of all that could have been members.
    members: Any
    among: Any


def weakest(result: Measurements, metric: str, baseline: Measurements | None, confidence: float) -> list[WeakGroup]:
    check_confidence(confidence)
    cells = result._once(result.cells(metric))
    if cells[0].metric.better is None:
        raise InputError(f"{metric!r} has no better direction, so no group is weak in it. Choose another metric.")
    earlier = None if baseline is None else {where_key(cell.where): cell for cell in baseline.cells(metric)}
    if earlier is not None and not (cells := tuple(cell for cell in cells if where_key(cell.where) in earlier)):
        raise InputError(f"The baseline has {metric!r} under none of these conditions. Pass one of the same test.")
    found = []
    algorithms = list(dict.fromkeys(str(cell.where.get("algorithm", "")) for cell in cells))
    for algorithm in algorithms:
        own = [cell for cell in cells if str(cell.where.get("algorithm", "")) == algorithm]
        for group in _weak_groups(result, algorithm, own, earlier, corrections=len(algorithms)):
            found += [group] if group.p <= 1 - confidence else []
    return sorted(found, key=lambda group: group.p)


def weak_table(result: Measurements, metric: str) -> list[Table]:
    """For the report; nothing where nothing is found."""
    groups = weakest(result, metric, None, 0.95)
    rows = [[g.algorithm, g.name, len(g.items), g.score, g.others, float(f"{g.p:.1g}")] for g in groups]
    caption = (
        "Groups of items that score worse than chance explains, among classes, metadata, brightness, sharpness and "
        "size. Scores are means of the items' own values over all conditions; p is corrected for the groups tried."
    )
    columns = ["algorithm", "group", "items", spoken(metric), "other items", "p"]
    return [Table("Weak groups", columns, rows, caption=caption)] if rows else []


def _weak_groups(
    result: Measurements, algorithm: str, cells: Sequence[Cell], earlier: Mapping[Any, Cell] | None, corrections: int
) -> Iterator[WeakGroup]:
    """Each group that is worse at all, with its p."""
    now = _item_means(cells)
    before = None if earlier is None else _item_means([earlier[where_key(cell.where)] for cell in cells])
    ids = [item_id for item_id in now if before is None or item_id in before]
    values = np.array([now[item_id] for item_id in ids])
    old = np.array([0.0 if before is None else before[item_id] for item_id in ids])
    # A baseline holds ten digits, and what it rounded away is no change.
    merit = cells[0].metric.sign * np.where(np.isclose(values, old, rtol=1e-6, atol=0), 0, values - old)
    if len(ids) < 2 * FEWEST_ITEMS or not (cuts := _worst_items(merit)):
        return
    groups = [g for g in _groups(result, ids) if FEWEST_ITEMS <= len(g.members) <= len(g.among) - FEWEST_ITEMS]
    if not groups:
        return
    # Fisher's exact test: does the group hold more of the worst items than a random one of its size would?
    tables = [
        [(bad[g.members].sum(), len(g.among), bad[g.among].sum(), len(g.members)) for g in groups] for bad in cuts
    ]
    p_values = (
        np.min([[p_of_at_least(*counts) for counts in table] for table in tables], axis=0) * len(cuts) * corrections
    )
    for group, p in zip(groups, holm(p_values.tolist()), strict=True):
        if p == 1:
            continue
        others = np.setdiff1d(group.among, group.members)
        if merit[group.members].mean() < min(merit[others].mean(), np.inf if before is None else 0):
            scores = float(values[group.members].mean()), float(values[others].mean())
            was = None if before is None else float(old[group.members].mean())
            yield WeakGroup(algorithm, group.by, group.name, tuple(ids[i] for i in group.members), *scores, was, p)


def _item_means(cells: Sequence[Cell]) -> dict[str, float]:
    """Over the cells in which the item has a finite value of its own."""
    position = {item_id: at for at, item_id in enumerate(dict.fromkeys(i for cell in cells for i in cell.ids))}
    sums, counts = np.zeros((2, len(position)))
    for cell in cells:
        known = np.isfinite(cell.sample.values)
        places = np.array([position[item_id] for item_id in cell.ids])[known]
        sums[places] += cell.sample.values[known]
        counts[places] += 1
    return {item_id: sums[at] / counts[at] for item_id, at in position.items() if counts[at]}


def _worst_items(merit: Any) -> list[Any]:
    """A mask for each share, as near to it as ties allow."""
    levels, counts = np.unique(merit, return_counts=True)
    shares = np.cumsum(counts)[:-1] / len(merit)
    cuts = {int(np.abs(shares - wanted).argmin()) for wanted in _WORST_SHARES if len(shares)}
    return [merit <= levels[cut] for cut in sorted(cuts)]


def _groups(result: Measurements, ids: Sequence[str]) -> Iterator[_Group]:
    records = [result._study.items[item_id] for item_id in ids]
    yield from _by_value("label", "class {}".format, [record.label for record in records])
    for key in dict.fromkeys(key for record in records for key in record.metadata):
        values = [record.metadata.get(key) for record in records]
        if len(set(values)) > _MOST_VALUES and all(value is None or is_number(value) for value in values):
            yield from _by_quarter(key, (f"low {key}", f"high {key}"), values)
        else:
            yield from _by_value(key, lambda value, key=key: f"{key} {value}", values)
    for name, measured in result._root._image_properties.items():
        yield from _by_quarter(name, PROPERTIES[name], [measured.get(item_id) for item_id in ids])


def _by_value(by: str, name: Any, values: Sequence[Any]) -> Iterator[_Group]:
    members: dict[Any, list[int]] = {}
    for position, value in enumerate(values):
        members.setdefault(value, []).append(position)
    everything = np.arange(len(values))
    return (_Group(by, name(value), np.array(own), everything) for value, own in members.items() if value is not None)


def _by_quarter(by: str, names: tuple[str, str], values: Sequence[Any]) -> Iterator[_Group]:
    numbers = np.array(values, float)
    among = np.flatnonzero(~np.isnan(numbers))
    if not len(among) or not np.ptp(own := numbers[among]):
        return
    for name, sign, relation in zip(names, (1, -1), "≤≥", strict=True):
        # Where most items tie at the other end, those that differ from them are the group.
        edge = min(np.quantile(sign * own, 0.25, method="lower"), np.unique(sign * own)[-2])
        yield _Group(by, f"{name} ({by} {relation} {sign * edge:.3g})", among[sign * own <= edge], among)
