"""The strength at which a metric crosses a limit."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Plot, Series, Table
from visiontest.core.where import Where, in_words, is_number
from visiontest.degradations.contour import check_count
from visiontest.engine import levels, tallies
from visiontest.engine.arenas import ContourArena, ImageArena
from visiontest.engine.bisection import Bisection
from visiontest.engine.levels import Probe
from visiontest.runner.runner import Runner
from visiontest.stats.curves import lattice

Arena = ImageArena | ContourArena
_OWN_METRICS = ("breaking_point", "survived")
# Each step of the scan is halved three times.
_FINER = 8


def breaking_point(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    limit: float,
    metric: str | Metric | Mapping[str, str | Metric] = "recognition_rate",
    degradations: Any = None,
    up_to: float | Mapping[str, float] | None = None,
    steps: int = 8,
    classes: Iterable[Any] | None = None,
    contours: Mapping[str, Any] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Search for the last strength at which `metric` still meets `limit`, for the dataset and for each item.

    metric: `"recognition_rate"`, `"agreement"`, or one metric as `sweep` takes it.
    degradations: image degradations as for `sweep`, or contour degradations as for `contour_recognition`.
    up_to: the strongest strength, or a dict of them; by default that of the highest severity, or 0.04 retained.
    steps: the scan has this many even steps; the answer is found to an eighth of one.
    classes: as for `image_recognition`.
    contours: options of `contour_recognition`, such as `{"aligned": True}`. Giving it, even empty, says that
        your own degradation functions act on contours.

    The metrics are `breaking_point`, in the degradation's unit; `survived`, the same as a share of the range
    searched; the metric along the scan; and `<metric>_area`. Notes and `details["searches"]` say where the limit
    is never crossed, is missed on clean input, or the curve is not monotonic.
    """
    dataset, runner = as_dataset(dataset), Runner(algorithms, seed=seed, jobs=jobs)
    check_count("steps", steps)
    check_count("repeats", repeats)
    if isinstance(degradations, Iterator):
        degradations = list(degradations)
    if degradations is None and isinstance(up_to, Mapping):
        degradations = list(up_to)
    if degradations is None and up_to is not None and contours is None:
        raise InputError("up_to= has no unit without degradations=. Name them, or pass {name: strength}.")
    arena: Arena
    named = [] if degradations is None else [entry for _, entry in levels.entries(degradations)]
    if contours is not None or (named and all(map(levels.is_contour_degradation, named))):
        if metric != "recognition_rate" or classes is not None:
            raise InputError("Contours are scored by recognition_rate alone. Leave out metric= and classes=.")
        arena = ContourArena(runner, dataset, contours or {}, degradations, up_to, repeats, jobs)
    else:
        arena = ImageArena(runner, dataset, metric, degradations, up_to, classes, repeats)
    _check(arena, limit)
    claim = f"{arena.name} {'≥' if arena.metric.sign > 0 else '≤'} {limit:g}"
    builder = ResultBuilder(
        "breaking_point",
        dataset,
        _metrics(arena, float(limit), steps, claim),
        seed=runner.seed,
        recipe={**arena.recipe, "claim": claim, "limit": float(limit), "steps": steps, "repeats": repeats},
        method=f"The last strength at which {claim} holds before it first fails. A scan in {steps} even steps finds "
        f"the first miss, and halving narrows it to 1/{steps * _FINER} of the range. A miss that lies between two "
        "steps that hold is not seen.",
    )
    curves = [
        _Curve(name, degradation, group, Bisection(span, len(group), arena.metric, limit, steps, steps * _FINER))
        for group in tallies.condition_groups(arena.items)
        for name in runner.algorithms
        for degradation, span in arena.spans.items()
    ]
    with arena.runner:
        while _try_next(arena, curves, builder):
            pass
    searches = [_add(builder, arena, curve, claim) for curve in curves]
    return builder.build(
        views=lambda result: [
            _table(arena, searches, claim),
            *(_chart(arena, curves, name, limit) for name in arena.spans),
            worst_gallery(result, "survived", title="Items that break first"),
        ],
        details={"searches": searches},
        **arena.evidence(functools.partial(_locate, arena, curves)),
    )


@dataclass(frozen=True)
class _Curve:
    """`group` holds the positions of the items, which share their conditions."""

    algorithm: str
    degradation: str
    group: list[int]
    search: Bisection

    def where(self, arena: Arena) -> dict[str, Any]:
        return {"algorithm": self.algorithm, "degradation": self.degradation, **arena.items[self.group[0]].conditions}


def _check(arena: Arena, limit: float) -> None:
    low, high = arena.metric.bounds
    if arena.name in _OWN_METRICS:
        raise InputError(f"The metric name {arena.name!r} is kept for the search's result. Rename it.")
    if arena.metric.better is None:
        raise InputError(f"{arena.name!r} has no better direction, so nothing misses a limit. Give it better=.")
    if not (is_number(limit) and math.isfinite(limit) and low <= limit <= high) or limit == arena.metric.worst:
        hint = " Write 90% as 0.9." if high == 1 else ""
        raise InputError(
            f"limit={limit!r} cannot be crossed by {arena.name}, which lies in [{low:g}, {high:g}]. "
            f"Give a limit inside.{hint}"
        )
    for name, span in arena.spans.items():
        if span.start == span.end:
            raise InputError(f"{name} changes nothing at {span.end:g}, so there is nothing to search. Set up_to=.")


def _metrics(arena: Arena, limit: float, steps: int, claim: str) -> dict[str, Metric]:
    ends = [end for span in arena.spans.values() for end in lattice(span.start, span.end, span.whole, 1)]
    rising, units = ({span.end > span.start for span in arena.spans.values()}, {s.unit for s in arena.spans.values()})
    # A lower JPEG quality and a higher σ are both better, so together they have no direction.
    better: Literal["higher", "lower"] | None = None if len(rising) > 1 else "higher" if True in rising else "lower"
    options = {**tallies.inner_options(arena.metric), "intervals": steps * _FINER, "limit": limit}
    survived = Metric(
        better="higher",
        bounds=(0, 1),
        reduction="robustness.breaking_point",
        options={**options, "sign": arena.metric.sign, "share": True},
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
    return {"survived": survived, "breaking_point": point, **tallies.with_areas({arena.name: arena.metric})}


def _try_next(arena: Arena, curves: Sequence[_Curve], builder: ResultBuilder) -> bool:
    """One round of all searches together, so that algorithms share the inputs that they have in common."""
    wanted: dict[int, dict[Probe, list[str]]] = {}
    places = {}
    for curve in curves:
        for row, level in np.argwhere(curve.search.wanted()).tolist():
            index, probe = curve.group[row], Probe(curve.degradation, curve.search.strengths[level])
            wanted.setdefault(index, {}).setdefault(probe, []).append(curve.algorithm)
            places[index, probe, curve.algorithm] = curve, row, level
    for index, probe, algorithm, values, error, flags in arena.measure(wanted) if wanted else ():
        curve, row, level = places[index, probe, algorithm]
        curve.search.record(row, level, values)
        item_id = arena.items[index].id
        if error is not None:
            builder.add_failure([], item_id, f"at {arena.axis} {probe.strength:g}, {error}", **curve.where(arena))
        for reason in [*flags, *[tallies.NO_WORST] * bool(np.isnan(values).any())]:
            builder.flag(reason, items=[item_id], where=curve.where(arena))
    return bool(wanted)


def _add(builder: ResultBuilder, arena: Arena, curve: _Curve, claim: str) -> dict[str, Any]:
    search, items = curve.search, [arena.items[index] for index in curve.group]
    where: dict[str, Any] = {"algorithm": curve.algorithm, "degradation": curve.degradation}
    rows = search.rows()
    for name in _OWN_METRICS:
        builder.add_cell(name, [item.id for item in items], rows, **curve.where(arena))
    scanned, positions = search.curves()[:, search.scan], [search.strengths[level] for level in search.scan]
    for index, position in enumerate(positions):
        tallies.add_rows(builder, arena.name, items, scanned[:, index], **where, **{arena.axis: position})
    areas = tallies.area_rows(scanned, positions, arena.metric)
    tallies.add_rows(builder, tallies.area_name(arena.name), items, areas, **where)
    if curve.degradation == next(iter(arena.spans)):
        arena.flag_degenerate(builder, curve.group, {"algorithm": curve.algorithm, **items[0].conditions})
    found = {**curve.where(arena), **search.findings()}
    if found["holds_at"] is None:
        # The neutral strength stands in for it, and a gate could take JPEG quality 100 for a good score.
        reason = f"{claim} fails even on clean input, so there is no breaking point. Mend the algorithm, or ease limit="
        builder.flag(reason, metrics=["breaking_point"], where=curve.where(arena))
    for remark in _remarks(found, claim):
        builder.note(f"At {in_words(curve.where(arena))}: {remark}.")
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


def _locate(arena: Arena, curves: Sequence[_Curve], item: Item, where: Where) -> Probe:
    """A cell that sums up a curve is shown where the item first misses the limit."""
    index, name = arena.items.index(item), str(where["degradation"])
    if arena.axis in where:
        return Probe(name, float(where[arena.axis]))
    curve = next(c for c in curves if (c.algorithm, c.degradation) == (where["algorithm"], name) and index in c.group)
    return Probe(name, curve.search.first_misses()[curve.group.index(index)])


def _table(arena: Arena, searches: Sequence[Mapping[str, Any]], claim: str) -> Table:
    keys = list(searches[0])
    rows = [[*(found[key] for key in keys), arena.spans[found["degradation"]].unit] for found in searches]
    return Table(
        f"Where {claim} stops holding",
        [*(key.replace("_", " ") for key in keys), "unit"],
        [[{True: "yes", False: "no"}[value] if isinstance(value, bool) else value for value in row] for row in rows],
        caption="No strength under 'misses at' means that the limit was never crossed.",
    )


def _chart(arena: Arena, curves: Sequence[_Curve], degradation: str, limit: float) -> Plot:
    span, label, series = arena.spans[degradation], arena.name.replace("_", " "), []
    for curve in curves:
        if curve.degradation == degradation:
            name = ", ".join(filter(None, [curve.algorithm, in_words(arena.items[curve.group[0]].conditions)]))
            series.append(Series(name, *curve.search.measured_curve(), mark="line+points"))
    series.append(Series(f"limit {limit:g}", [span.start, span.end], [limit, limit], mark="dashed"))
    x_label = span.unit or arena.axis
    return Plot(f"Search: {degradation}", series, x_label=x_label, y_label=label, x_domain=(span.start, span.end))
