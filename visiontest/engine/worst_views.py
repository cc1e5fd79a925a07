"""What the report shows of a worst case."""

from collections.abc import Sequence
from typing import NamedTuple

from visiontest.base.errors import counted
from visiontest.core.tabulate import show
from visiontest.core.views import Evidence, Gallery, Table, View
from visiontest.core.where import Where, in_words, where_key
from visiontest.engine.envelope import Combination, Envelope
from visiontest.engine.evidence import Replay

_MOST_DRAWN, _MOST_LISTED = 4, 12


class ItemSearch(NamedTuple):
    """How one algorithm's search on one item ended. `value` is the metric's at the counterexample, if it was scored."""

    where: Where
    item: str
    worst: Combination
    counterexample: Combination | None
    value: float | None


class _Failure(NamedTuple):
    search: ItemSearch
    combination: Combination


def failures_in_words(searches: Sequence[ItemSearch], envelope: Envelope) -> str:
    groups = _by_degradations(searches, envelope)
    failed, on_clean = sum(map(len, groups.values())), len(groups.pop((), ()))
    if not failed:
        return f"no failure was found in {counted(len(searches), 'item')}, which does not prove that there is none"
    words = f"failures were found for {failed} of {counted(len(searches), 'item')}"
    if on_clean:
        words += f", {on_clean} of them on clean input"
    if groups:
        search, combination = min((own[0] for own in groups.values()), key=lambda f: envelope.harshness(f.combination))
        words += f". The mildest counterexample is {envelope.in_words(combination)}, for {search.item!r}"
    return words


def worst_case_views(searches: Sequence[ItemSearch], envelope: Envelope, metric: str, replay: Replay) -> list[View]:
    cells: dict[object, list[ItemSearch]] = {}
    for search in searches:
        cells.setdefault(where_key(search.where), []).append(search)
    rows, drawn = [], []
    for own in cells.values():
        groups, who = _by_degradations(own, envelope), in_words(own[0].where).removeprefix("algorithm=")
        for names, failures in list(groups.items())[:_MOST_LISTED]:
            search, combination = failures[0]
            counts = [len(failures), len(failures) / len(own)]
            rows.append([who, " + ".join(names) or "none", *counts, envelope.in_words(combination), search.item])
        # The mildest of each group before the second of any, so that the pictures show different faults.
        ranked = [(rank, failure) for names, some in groups.items() if names for rank, failure in enumerate(some)]
        ranked.sort(key=lambda entry: entry[0])
        drawn += [_evidence(failure, envelope, metric, replay) for _, failure in ranked[:_MOST_DRAWN]]
    ranges = Table(
        "Envelope",
        ["degradation", "from", "to", "unit"],
        [[own.name, *own.ends, own.degradation.unit] for own in envelope.ranges],
        caption="Each is off or within its range. They are applied in this order.",
    )
    if not rows:
        return [ranges]
    combinations = Table(
        "Combinations that break most items",
        ["algorithm", "degradations needed", "items", "share of items", "mildest counterexample", "its item"],
        rows,
        caption="Each failed item counts once, under the degradations that its shrunk counterexample needs.",
    )
    return [combinations, *([Gallery("Shrunk counterexamples", drawn)] if drawn else []), ranges]


def _by_degradations(searches: Sequence[ItemSearch], envelope: Envelope) -> dict[tuple[str, ...], list[_Failure]]:
    """The largest group first, and in each the mildest."""
    failures = [_Failure(own, own.counterexample) for own in searches if own.counterexample is not None]
    groups: dict[tuple[str, ...], list[_Failure]] = {}
    for failure in sorted(failures, key=lambda own: envelope.harshness(own.combination)):
        groups.setdefault(tuple(envelope.by_name(failure.combination)), []).append(failure)
    return dict(sorted(groups.items(), key=lambda entry: -len(entry[1])))


def _evidence(failure: _Failure, envelope: Envelope, metric: str, replay: Replay) -> Evidence:
    (where, item, *_, value), words = failure.search, envelope.in_words(failure.combination)
    outcome = "the call fails" if value is None else f"{metric} {show(value)}"
    caption, rebuild = f"{item}: {outcome} under {words} ({in_words(where)})", replay.rebuild(item, where)
    try:
        return Evidence(caption, tuple(replay.pictures(item, where)), rebuild)
    except Exception as error:  # drawing calls the algorithm again, and must not cost the report its tables
        return Evidence(f"{caption}. No picture: {error}", (), rebuild)
