"""The policy that finds the strength at which a metric crosses a limit."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.builder import NO_WORST, ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Plot, Series, Table
from visiontest.core.where import Where, agrees, in_words, is_number, without
from visiontest.engine.bisection import Bisection
from visiontest.engine.cells import add_rows, area_name, area_rows, condition_groups, inner_options, with_areas
from visiontest.engine.loop import SECONDS, UNTIMED
from visiontest.engine.search_space import RESULT_METRICS, Probe, SearchSpace
from visiontest.stats.curves import lattice
from visiontest.stats.rows import holds_nan

# Each step of the scan is halved three times.
_FINER = 8


@dataclass(frozen=True)
class _Search:
    """One algorithm under one degradation, on items that share their conditions."""

    algorithm: str
    degradation: str
    items: list[Item]
    bisection: Bisection
    seconds: dict[Item, list[float]] = field(default_factory=dict)

    @property
    def where(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, "degradation": self.degradation, **self.items[0].conditions}


def find_breaking_points(space: SearchSpace, dataset: Dataset, limit: float, steps: int, repeats: int) -> Result:
    _check(space, limit)
    claim = f"{space.name} {'≥' if space.metric.sign > 0 else '≤'} {limit:g}"
    builder = ResultBuilder(
        "breaking_point",
        dataset,
        _metrics(space, float(limit), steps, claim),
        seed=space.runner.seed,
        recipe={**space.recipe, "claim": claim, "limit": float(limit), "steps": steps, "repeats": repeats},
        method=f"The last strength at which {claim} holds before it first fails. A scan in {steps} even steps finds "
        f"the first miss, and halving narrows it to 1/{steps * _FINER} of the range. A miss that lies between two "
        "steps that hold is not seen.",
    )
    searches = [
        _Search(name, degradation, items, Bisection(span, len(items), space.metric, limit, steps, steps * _FINER))
        for items in condition_groups(space.items, ["degradation", space.axis])
        for name in space.runner.algorithms
        for degradation, span in space.spans.items()
    ]
    with space.runner:
        while _try_next(space, searches, builder):
            pass
    for degradation, span in space.spans.items() if space.axis == "strength" else ():
        builder.mark_clean(degradation=degradation, strength=float(span.start))
    found = [_add(builder, space, search, claim) for search in searches]
    evidence = space.evidence(functools.partial(_locate, space, searches))
    builder._study = replace(builder._study, values=evidence.pop("values", None))
    return builder.build(
        views=lambda result: [
            _table(space, found, claim),
            *(_chart(space, searches, name, limit) for name in space.spans),
            worst_gallery(result, "survived", title="Items that break first"),
        ],
        details={"searches": found},
        **evidence,
    )


def _check(space: SearchSpace, limit: float) -> None:
    if space.name in RESULT_METRICS:
        raise InputError(f"The metric name {space.name!r} is kept for the search's result. Rename it.")
    if space.metric.better is None:
        raise InputError(f"{space.name!r} has no better direction, so nothing misses a limit. Give it better=.")
    check_limit(space.name, space.metric, limit)
    for name, span in space.spans.items():
        if span.start == span.end:
            raise InputError(f"{name} changes nothing at {span.end:g}, so there is nothing to search. Set up_to=.")


def check_limit(name: str, metric: Metric, limit: float) -> None:
    low, high = metric.bounds
    if not (is_number(limit) and math.isfinite(limit) and low <= limit <= high) or limit == metric.worst:
        hint = " Write 90% as 0.9." if high == 1 else ""
        raise InputError(
            f"limit={limit!r} cannot be crossed by {name}, which lies in [{low:g}, {high:g}]. "
            f"Give a limit inside.{hint}"
        )


def _metrics(space: SearchSpace, limit: float, steps: int, claim: str) -> dict[str, Metric]:
    ends = [end for span in space.spans.values() for end in lattice(span.start, span.end, span.whole, 1)]
    rising, units = ({span.end > span.start for span in space.spans.values()}, {s.unit for s in space.spans.values()})
    # A lower JPEG quality and a higher σ are both better, so together they have no direction.
    better: Literal["higher", "lower"] | None = None if len(rising) > 1 else "higher" if True in rising else "lower"
    options = {**inner_options(space.metric), "intervals": steps * _FINER, "limit": limit}
    survived = Metric(
        better="higher",
        bounds=(0, 1),
        reduction="robustness.breaking_point",
        columns=space.metric.columns,
        options={**options, "sign": space.metric.sign, "share": True},
        description=f"The share of the searched range, from clean, over which {claim} holds.",
    )
    point = replace(
        survived,
        better=better,
        bounds=(min(ends), max(ends)),
        options={**survived.options, "share": False},
        unit=next(iter(units)) if len(units) == 1 else "",
        separate=("degradation",),
        description=f"The last strength at which {claim} holds before it first fails, in the degradation's unit.",
    )
    metrics = {"survived": survived, "breaking_point": point, **with_areas({space.name: space.metric})}
    return metrics if "seconds" in metrics else {**metrics, "seconds": SECONDS}


def _try_next(space: SearchSpace, searches: Sequence[_Search], builder: ResultBuilder) -> bool:
    """One round of all searches together, so that algorithms share the inputs that they have in common."""
    places = {
        Probe(search.items[row], search.algorithm, search.degradation, search.bisection.strengths[level]): (
            search,
            row,
            level,
        )
        for search in searches
        for row, level in np.argwhere(search.bisection.wanted()).tolist()
    }
    for probe, (values, error, flags, seconds) in space.measure(list(places)) if places else ():
        search, row, level = places[probe]
        search.bisection.record(row, level, values)
        if seconds is not None:
            search.seconds.setdefault(probe.item, []).append(seconds)
        if error is not None:
            builder.add_failure([], probe.item.id, f"at {space.axis} {probe.strength:g}, {error}", **search.where)
            if seconds is not None:
                builder.flag(UNTIMED, metrics=["seconds"], items=[probe.item.id], where=search.where)
        for reason in [*flags, NO_WORST] if holds_nan(values).any() else flags:
            builder.flag(reason, items=[probe.item.id], where=search.where)
    return bool(places)


def _add(builder: ResultBuilder, space: SearchSpace, search: _Search, claim: str) -> dict[str, Any]:
    bisection, items, where = search.bisection, search.items, search.where
    rows = bisection.rows()
    for name in RESULT_METRICS:
        add_rows(builder, name, items, rows, **where)
    scanned, positions = bisection.curves()[:, bisection.scan], [bisection.strengths[level] for level in bisection.scan]
    for index, position in enumerate(positions):
        add_rows(builder, space.name, items, scanned[:, index], **where, **{space.axis: position})
    add_rows(builder, area_name(space.name), items, area_rows(scanned, positions, space.metric), **where)
    if search.seconds:
        add_rows(builder, "seconds", items, np.array([[np.median(search.seconds[item])] for item in items]), **where)
    if search.degradation == next(iter(space.spans)):
        space.finish(builder, items, without(where, "degradation"))
    found = {**where, **bisection.findings()}
    if found["holds_at"] is None:
        # The neutral strength stands in for it, and a gate could take JPEG quality 100 for a good score.
        reason = f"{claim} fails even on clean input, so there is no breaking point. Mend the algorithm, or ease limit="
        builder.flag(reason, metrics=["breaking_point"], where=where)
    for remark in _remarks(found, claim):
        builder.note(f"At {in_words(where)}: {remark}.")
    return found


def _remarks(found: Mapping[str, Any], claim: str) -> list[str]:
    remarks = []
    if found["holds_at"] is None:
        remarks.append(f"{claim} fails even on clean input")
    if found["misses_at"] is None:
        remarks.append(f"the limit is never crossed up to {found['holds_at']:g}, so the breaking point lies beyond it")
    if not found["monotonic"]:
        remarks.append(
            "the curve is not monotonic" + ", and the first crossing counts" * (found["misses_at"] is not None)
        )
    return remarks


def _locate(space: SearchSpace, searches: Sequence[_Search], item: Item, where: Where) -> Probe:
    """A cell that sums up a curve is shown where the item first misses the limit."""
    search = next(search for search in searches if agrees(search.where, where) and item in search.items)
    strength = where[space.axis] if space.axis in where else search.bisection.first_misses()[search.items.index(item)]
    return Probe(item, search.algorithm, search.degradation, float(strength))


def _table(space: SearchSpace, searches: Sequence[Mapping[str, Any]], claim: str) -> Table:
    keys = list(searches[0])
    rows = [[*(found[key] for key in keys), space.spans[found["degradation"]].unit] for found in searches]
    return Table(
        f"Where {claim} stops holding",
        [*(key.replace("_", " ") for key in keys), "unit"],
        [[{True: "yes", False: "no"}[value] if isinstance(value, bool) else value for value in row] for row in rows],
        caption="No strength under 'misses at' means that the limit was never crossed.",
    )


def _chart(space: SearchSpace, searches: Sequence[_Search], degradation: str, limit: float) -> Plot:
    span, label, series = space.spans[degradation], space.name.replace("_", " "), []
    for search in searches:
        if search.degradation == degradation:
            name = ", ".join(filter(None, [search.algorithm, in_words(search.items[0].conditions)]))
            series.append(Series(name, *search.bisection.measured_curve(), mark="line+points"))
    series.append(Series(f"limit {limit:g}", [span.start, span.end], [limit, limit], mark="dashed"))
    x_label = span.unit or space.axis
    return Plot(f"Search: {degradation}", series, x_label=x_label, y_label=label, x_domain=(span.start, span.end))
