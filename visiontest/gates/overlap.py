"""What a baseline and a result share, and what only one of them has."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.cell import Cell
from visiontest.core.fingerprints import still_holds
from visiontest.core.recipe_changes import changes
from visiontest.core.result import Result
from visiontest.core.where import in_words, where_key
from visiontest.engine.summaries import source_of

# These options have an entry for each of the user's degradations and metrics, which concerns only its own cells.
_BY_NAME = ("degradations", "metrics")


@dataclass(frozen=True)
class Match:
    """A cell of the baseline, its counterpart, and the items that both hold unchanged."""

    metric: str
    before: Cell
    now: Cell
    ids: tuple[str, ...]


@dataclass
class Overlap:
    """Besides the matches, each field lists differences in words."""

    matches: list[Match] = field(default_factory=list)
    # They bear on every score, as the seed does.
    conflicts: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    # Parts that both have by name, and that are not the same.
    changed: list[str] = field(default_factory=list)
    # Metrics that sum up cells of which some are new or gone. The cells themselves are matched.
    summaries_left_out: list[str] = field(default_factory=list)

    @property
    def differences(self) -> list[str]:
        return [*self.conflicts, *self.gone, *self.changed, *self.new]


def overlap(baseline: Result, result: Result, metrics: Sequence[str]) -> Overlap:
    found = Overlap(conflicts=_conflicts(baseline, result))
    if baseline.protocol != result.protocol:
        return found
    unshared = _unshared_items(baseline, result, found)
    cells = {name: _keyed_cells(baseline, result, name) for name in metrics}
    lone = {name: _lone_cells(*sides) for name, sides in cells.items() if sides[0]}
    edits = {option: _edits(baseline, result, option) for option in _BY_NAME}
    for side, how, reasons in ((0, "gone", found.gone), (1, "new", found.new)):
        places = (in_words(dict(sorted(cell.where.items()))) for own in lone.values() for cell in own[side])
        reasons += _listed("cell", places, how)
    for name, (before, now) in cells.items():
        if not before:
            found.new.append(f"the metric {name} is new")
        for old, cell in ((before[key], cell) for key, cell in now.items() if key in before):
            if reasons := _redefinitions(name, old, cell, result, edits):
                found.changed += reasons
            elif _sums_up(name, cell, lone):
                found.summaries_left_out.append(name)
            else:
                _add_match(name, old, cell, unshared, found)
    if gone := [name for name in baseline.metrics if name not in metrics]:
        found.gone.append(f"the metrics {listing(gone)} are gone")
    for reasons in (found.gone, found.new, found.changed, found.summaries_left_out):
        reasons[:] = dict.fromkeys(reasons)
    return found


def _conflicts(baseline: Result, result: Result) -> list[str]:
    old, new = baseline._study, result._study
    facts = [
        ("the protocol", old.protocol, new.protocol),
        ("the protocol version", old.version, new.version),
        ("the seed", old.seed, new.seed),
    ]
    by_name = [option for option in _BY_NAME if _is_by_name(baseline, result, option)]
    options = [key for key in {**old.recipe, **new.recipe} if key not in by_name]
    facts += [(f"the option {key}", old.recipe.get(key), new.recipe.get(key)) for key in options]
    found = [change for fact in facts for change in changes(*fact)]
    if not set(baseline.algorithms) & set(result.algorithms) and baseline.algorithms:
        was, now_is = listing(baseline.algorithms), listing(result.algorithms)
        found.append(f"the algorithm was named {was} and is named {now_is}; to compare them, give them one name")
    return found


def _is_by_name(baseline: Result, result: Result, option: str) -> bool:
    """A search has a metric or degradations, but cells of other names, which all depend on them."""
    if not all(isinstance(side._study.recipe.get(option), dict) for side in (baseline, result)):
        return False
    if option == "degradations":
        return "degradation" in result._root.axes() or "degradation" in baseline.axes()
    return "breaking_point" not in result._root.metrics and not result._root.metrics.keys().isdisjoint(
        result._study.recipe[option]
    )


def _edits(baseline: Result, result: Result, option: str) -> dict[str, list[str]]:
    """How each degradation or metric changed. One that only one side ran shows as new or missing cells instead."""
    if not _is_by_name(baseline, result, option):
        return {}
    old, new = baseline._study.recipe[option], result._study.recipe[option]
    ran: list[Collection[Any]] = [
        side.metrics if option == "metrics" else side.axes().get("degradation", ()) for side in (baseline, result._root)
    ]
    return {
        name: found
        for name in {**old, **new}
        if (name in old or name in ran[0]) and (name in new or name in ran[1])
        if (found := changes(f"the {option[:-1]} {name!r}", old.get(name), new.get(name)))
    }


def _unshared_items(baseline: Result, result: Result, found: Overlap) -> set[str]:
    """Items outside a selection count too, since they may have been the references or the distractors."""
    old, new = baseline._study.items, result._study.items
    had, has = set(baseline.ids), set(result.ids)
    gone = [i for i in old if i not in new or (i in had and i not in has)]
    added = [i for i in new if i not in old or (i in has and i not in had)]
    changed = [i for i in new if i in old and not still_holds(old[i].fingerprint, new[i].fingerprint)]
    found.gone += _listed("item", gone, "gone")
    found.new += _listed("item", added, "new")
    if changed:
        some = f"{counted(len(changed), 'item')} ({listing(changed, 4)})"
        found.changed.append(f"the dataset's content or labels changed for {some}")
    return {*gone, *added, *changed}


def _keyed_cells(baseline: Result, result: Result, metric: str) -> tuple[dict[object, Cell], dict[object, Cell]]:
    """Clean input is one cell, whichever degradations' curves start with it."""

    def keyed(side: Result) -> dict[object, Cell]:
        try:
            cells = side.cells(metric)
        except InputError:
            return {}
        found: dict[object, Cell] = {}
        for cell in cells:
            keys = (result._study.clean_key(cell.where), baseline._study.clean_key(cell.where), where_key(cell.where))
            found.setdefault(next(key for key in keys if key is not None), cell)
        return found

    return keyed(baseline), keyed(result)


def _lone_cells(before: dict[object, Cell], now: dict[object, Cell]) -> tuple[list[Cell], list[Cell]]:
    return [cell for key, cell in before.items() if key not in now], [c for key, c in now.items() if key not in before]


def _redefinitions(name: str, old: Cell, cell: Cell, result: Result, edits: dict[str, Any]) -> list[str]:
    reasons = []
    for degradation, found in edits["degradations"].items():
        if cell.where.get("degradation", degradation) == degradation and result._study.clean_key(cell.where) is None:
            reasons += found
    for metric, found in edits["metrics"].items():
        if metric in (name, source_of(name), name.removeprefix("clean_"), name.partition("@")[0]):
            reasons += found
    if old.mean_of != cell.mean_of:
        reasons.append(f"{name} was a mean over ({listing(old.mean_of, 4)}), and is over ({listing(cell.mean_of, 4)})")
    if not reasons and _definition(old) != _definition(cell):
        reasons.append(f"the definition of {name} changed")
    return reasons


def _definition(cell: Cell) -> object:
    return cell.metric.better, cell.metric.reduction, json.dumps(cell.metric.options, sort_keys=True)


def _sums_up(name: str, cell: Cell, lone: dict[str, tuple[list[Cell], list[Cell]]]) -> bool:
    """The area under a curve is another number once the curve has other levels."""
    gone, new = lone.get(source_of(name), ((), ())) if source_of(name) != name else ((), ())
    return any(cell.where.items() < other.where.items() for other in (*gone, *new))


def _add_match(name: str, old: Cell, cell: Cell, unshared: set[str], found: Overlap) -> None:
    had, has = set(old.ids) - unshared, set(cell.ids) - unshared
    if had - has:
        found.gone.append(f"{name} no longer covers some items")
    if has - had:
        found.new.append(f"{name} covers more items than it did")
    if ids := tuple(item_id for item_id in cell.ids if item_id in had):
        found.matches.append(Match(name, old, cell, ids))


def _listed(noun: str, names: Iterable[str], how: str) -> Iterator[str]:
    if some := list(dict.fromkeys(names)):
        yield f"{counted(len(some), noun)} {'is' if len(some) == 1 else 'are'} {how} ({listing(some, 3)})"
