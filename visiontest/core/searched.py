"""Results whose scores are the worst that a search found, and the combinations that their baselines keep."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from visiontest.base.errors import InputError
from visiontest.base.run import current_run
from visiontest.core.baseline_paths import default_path
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.recipe_changes import changes
from visiontest.core.result import Result, load_result
from visiontest.core.where import agrees, in_words, where_key, without

# The key of `details` that has a record for each algorithm and item.
SEARCHES = "item_searches"
# `where` and `item`; `worst` and `counterexample`, each `{degradation: strength}`, the second None if nothing failed.
Record = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SearchResult(Result):
    """`_try_also(records)` gives the whole result once their combinations were tried too; None if all had been."""

    _try_also: Callable[[Sequence[Record]], "SearchResult | None"]


def records_of(result: Result) -> list[Record]:
    """Of the selected algorithms and items, where anything was worse than clean input or failed."""
    if SEARCHES not in result.details:
        return []
    ids, cells = set(result.ids), [cell for own in (result._before_mean or result)._cells.values() for cell in own]
    records = result.details[SEARCHES]
    if not (isinstance(records, list) and all(map(_is_record, records))):
        raise InputError(
            f"The {SEARCHES!r} in a file of {result.protocol} are damaged. Restore it, or delete it and write it again."
        )
    kept = [
        record
        for record in records
        if (record["worst"] or record["counterexample"] is not None)
        and record["item"] in ids
        and any(agrees(record["where"], cell.where) for cell in cells)
    ]
    return sorted(kept, key=lambda record: (where_key(record["where"]), record["item"]))


def _is_record(record: Any) -> bool:
    forms = {"where": dict, "item": str, "worst": dict, "counterexample": dict | None}
    return isinstance(record, dict) and all(isinstance(record.get(key, ...), form) for key, form in forms.items())  # type: ignore[arg-type]


def kept_details(result: Result) -> dict[str, Any]:
    """What a baseline keeps of `details`."""
    return {SEARCHES: records} if (records := records_of(result)) else {}


def known_to_this_test(protocol: str, seed: int, recipe: Mapping[str, Any]) -> list[Record]:
    """From the test's own baseline, if it is of this very search. The gate sees to a baseline anywhere else."""
    test = current_run().test
    if test is None or not test.in_body or not (file := default_path(test, None)).exists():
        return []
    with suppress(InputError):  # the gate says what is wrong with the file
        baseline = load_result(file)
        study = baseline._study
        if (study.protocol, study.seed) == (protocol, seed) and not changes("recipe", study.recipe, recipe):
            return records_of(baseline)
    return []


def tried_with(result: Result, baseline: Result) -> Result:
    """The same selection of the result, once the baseline's combinations have been tried."""
    if isinstance(result, SearchResult) and (whole := result._try_also(records_of(baseline))) is not None:
        return _selected_alike(whole, result)
    return result


def untried(result: Result, baseline: Result) -> list[str]:
    """The items whose combinations in the baseline a loaded result is not known to have tried."""
    if isinstance(result, SearchResult):
        return []
    own = {(where_key(record["where"]), record["item"]): record["worst"] for record in records_of(result)}
    lacking = (r for r in records_of(baseline) if r["worst"] not in ({}, own.get((where_key(r["where"]), r["item"]))))
    return list(dict.fromkeys(record["item"] for record in lacking))


def _selected_alike(whole: SearchResult, old: SearchResult) -> SearchResult:
    if old._whole is None:
        return whole
    before_mean = None if old._before_mean is None else _selected_alike(whole, old._before_mean)
    source = before_mean or whole
    cells = {name: tuple(_cell_alike(source._cells[name], cell) for cell in own) for name, own in old._cells.items()}
    ids, places = set(old.ids), [cell.where for own in old._cells.values() for cell in own]

    def concerns(where: Any, items: Iterable[str]) -> bool:
        return any(agrees(where, place) for place in places) and not (items and ids.isdisjoint(items))

    return replace(
        whole,
        _cells=cells,
        flags=tuple(flag for flag in whole.flags if concerns(flag.where, flag.items)),
        failures=tuple(call for call in whole.failures if concerns(call.where, [call.item])),
        _every_failure=(),
        _whole=whole,
        _before_mean=before_mean,
        _steps=old._steps,
        _controls_off=old._controls_off,
    )


def _cell_alike(sources: Sequence[Cell], old: Cell) -> Cell:
    averaged, parts = [set(words.split(", ")) for words in old.mean_of], []
    for cell in sources:
        own = set(in_words(without(cell.where, *old.where)).split(", "))
        if agrees(cell.where, old.where) and (not averaged or any(own <= words for words in averaged)):
            narrowed = cell.of_category(old.where["category"]) if "category" in old.where.keys() - cell.where else cell
            parts.append((narrowed or old).ordered(old.ids))
    return replace(parts[0] if len(parts) == 1 else mean_cell(parts, old.where), where=old.where, mean_of=old.mean_of)
