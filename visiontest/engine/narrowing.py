"""The part of a protocol's items and conditions that `--vision-sample` and `--vision-only` leave."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from visiontest.base.errors import counted, listing, unknown
from visiontest.base.run import PARTIAL, Caution, NotRun, current_run
from visiontest.core.builder import ResultBuilder, selectable
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.study import ItemRecord, Part
from visiontest.core.where import Where, is_number, matches
from visiontest.engine.grouping import turn_of


class Narrowing:
    """`dataset` and `places` are what is to be run, of those that were given. In a full run, that is all.

    Only a protocol whose values for an item do not depend on the other items may use it. With `whole`, nothing is
    left out.
    """

    def __init__(self, dataset: Dataset, seed: int, places: Sequence[Where] = (), *, whole: bool = False) -> None:
        self.whole_dataset, self._whole_places = dataset, places
        self.dataset = dataset
        self.places: list[Mapping[str, Any]] = list(places)
        self._axes = {} if whole else _values_by_axis([*places, *(item.conditions for item in dataset)])
        self._keys = () if whole else (*self._axes, "item")
        settings = current_run().settings
        self._case = settings.case
        if whole or not settings.is_partial:
            return
        offered = {**self._axes, "item": dataset.ids}
        wanted = {key: _named(key, texts, offered[key]) for key, texts in self._case.items() if key in offered}
        self.places = [place for place in places if _lies_in(place, wanted)]
        items = [item for item in dataset if _lies_in({**item.conditions, "item": item.id}, wanted)]
        if not items or (places and not self.places):
            raise NotRun(f"Nothing here has all of {settings.only!r} together.")
        drawn = set(sorted({item.id for item in items}, key=lambda i: turn_of(i, seed))[: settings.sample])
        self.keep(item for item in items if item.id in drawn)

    def keep(self, items: Iterable[Item]) -> None:
        kept = set(items)
        self.dataset = self.whole_dataset._with(item for item in self.whole_dataset if item in kept)

    def mark(self, builder: ResultBuilder, algorithms: Iterable[str]) -> None:
        """Tell the result what it lacks, and every verdict on it too."""
        builder._study = replace(builder._study, narrowable=self._keys)
        run = current_run()
        if not self._keys or run.settings.is_whole:
            return
        records = {item.id: ItemRecord(item.label, "", selectable(item.metadata)) for item in self.whole_dataset}
        is_case = run.settings.dry_run or not self._case.keys().isdisjoint(self._keys)
        builder._study = replace(builder._study, part=Part(self._axes, records, tuple(builder._metrics), is_case))
        run.cautions.extend((run.test, Caution(name, self._in_words())) for name in algorithms)

    def _in_words(self) -> str:
        parts = [f"{len(self.dataset.ids):,} of {counted(len(self.whole_dataset.ids), 'item')}"]
        if len(self.places) < len(self._whole_places):
            parts.append(f"{len(self.places):,} of {counted(len(self._whole_places), 'condition')}")
        elif len(self.dataset) * len(self.whole_dataset.ids) < len(self.whole_dataset) * len(self.dataset.ids):
            parts.append("some of their conditions")
        unused = [key for key in self._case if key not in self._keys]
        return f"{PARTIAL}: {' and '.join(parts)}" + (f", not narrowed by {listing(unused)}" if unused else "")


def _values_by_axis(places: Iterable[Where]) -> dict[str, list[Any]]:
    found: dict[str, dict[Any, None]] = {}
    for place in places:
        for axis, value in place.items():
            found.setdefault(axis, {})[value] = None
    return {axis: list(values) for axis, values in found.items()}


def _named(key: str, texts: Sequence[str], values: Sequence[Any]) -> set[Any]:
    """The values that these texts stand for. Each must stand for one."""
    found = set()
    for text in texts:
        if not (own := {value for value in values if _spells(text, value)}):
            raise NotRun(f"--vision-only names a case that is not here. {unknown(key, text, values)}")
        found |= own
    return found


def _spells(text: str, value: Any) -> bool:
    if not is_number(value):
        return text == str(value)
    with suppress(ValueError):
        # Messages give six digits.
        return matches(value, float(text)) or text == f"{value:g}"
    return False


def _lies_in(place: Where, wanted: Mapping[str, set[Any]]) -> bool:
    return all(place[key] in values for key, values in wanted.items() if key in place)
