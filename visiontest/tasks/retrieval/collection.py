"""The queries or the targets: their ids and labels, and how a run's names and rows refer to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.arrays import Indices
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.fingerprints import fingerprint_of
from visiontest.core.item import Item
from visiontest.core.where import axis_value
from visiontest.formats.files import natural_key
from visiontest.formats.text import read_table
from visiontest.tasks.retrieval.formats.classifications import Classification, Level, is_cla, parse_cla, parse_labels
from visiontest.tasks.retrieval.formats.ranked_lists import Qrels, is_qrels, parse_qrels


@dataclass(frozen=True, eq=False)
class Collection:
    """`has_ids` is false where the ids only number the labels. A file's order may not be that of a run's rows."""

    name: str
    ids: Sequence[str]
    levels: Mapping[Level, Sequence[Hashable]]
    lineages: Sequence[Sequence[str]] | None = None
    dataset: Dataset | None = None
    file: Path | None = None
    has_ids: bool = True

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def origin(self) -> str:
        return str(self.file) if self.file else f"the {self.name}" if self.dataset is None else self.name

    def labels(self, level: Level) -> Sequence[Hashable]:
        if level not in self.levels:
            raise unknown(f"level of {self.origin}", level, self.levels)
        return self.levels[level]

    def classes_of(self, index: int) -> set[str]:
        lineage = self.lineages[index] if self.lineages else ()
        return {*lineage, *(str(labels[index]) for labels in self.levels.values())}

    @cached_property
    def position(self) -> dict[str, int]:
        return {item_id: index for index, item_id in enumerate(self.ids)}

    @cached_property
    def _by_stem(self) -> dict[str, int | None]:
        stems = [_stem(item_id) for item_id in self.ids]
        counts = Counter(stems)
        return {stem: index if counts[stem] == 1 else None for index, stem in enumerate(stems)}

    def find(self, name: str) -> int | None:
        """The item that a run means by `name`: its id, or the id as a file's name, as `db/m12.off` is for `12`."""
        if (exact := self.position.get(name)) is not None:
            return exact
        stem = _stem(name)
        forms = (
            self.position.get(stem),
            self._by_stem.get(name),
            self.position.get(re.sub(r"^(.*/)?m(?=\d)", "", stem)),
        )
        return next((index for index in forms if index is not None), self.position.get(stem.rpartition("/")[2]))

    def indices(self, names: Sequence[str], place: Callable[[int], str]) -> Indices:
        """Each name's item. `place(i)` says where name `i` is written."""
        found: dict[int, str] = {}
        for number, name in enumerate(names):
            if (index := self.find(name)) is None:
                raise InputError(
                    f"{place(number)}: the id {name!r} is not in {self.origin}, whose ids are {listing(self.ids, 3)}. "
                    "Use the same ids in both, with any leading zeros."
                )
            if index in found:
                raise InputError(f"{place(number)}: the id {name!r} repeats {found[index]!r}. Name each item once.")
            found[index] = name
        return np.array(list(found), np.intp)

    def order(self, row_order: str | None, run: str) -> Indices:
        """The item that each row or column without a name stands for."""
        listed = np.arange(len(self))
        if row_order == "position" or not self.has_ids or (row_order is None and self.file is None):
            return listed
        by_id = np.array(sorted(range(len(self)), key=lambda index: natural_key(self.ids[index])))
        if row_order is None and not np.array_equal(by_id, listed):
            raise InputError(
                f"{run} does not name its rows and columns, and {self.origin} does not list its ids in ascending "
                "order, so they could mean either order, and the wrong one gives wrong scores. Pass "
                "row_order='position' if they follow the file from top to bottom, as in the Princeton Shape "
                "Benchmark, or row_order='id' if they follow the ids, as in SHREC 2021 (option --row-order)."
            )
        return by_id

    def as_dataset(self, level: Level | None) -> Dataset:
        labels: Sequence[Any] = [None] * len(self) if level is None else self.labels(level)
        if self.dataset is None:
            bare = lru_cache(None, typed=True)(lambda label: Item("", label=label, sources=()))
            pairs = zip(self.ids, labels, strict=True)
            return Dataset([bare(label)._under_id(item_id) for item_id, label in pairs], name=self.name)
        items = (
            item
            if item.label == label
            else Item(item.id, label=label, metadata=item.metadata, sources=[item.fingerprint])
            for item, label in zip(self.dataset, labels, strict=True)
        )
        return Dataset(items, name=self.name)._labelled_from(self.dataset._label_source)

    def digest(self, levels: Sequence[Level]) -> str:
        """Changes with any item or label, and not with their order."""
        contents = [item.fingerprint for item in self.dataset or ()] or [""] * len(self)
        entries = zip(self.ids, contents, *map(self.labels, levels), strict=True)
        return fingerprint_of(repr(sorted(entries)))


def read_truth(truth: Any, role: str) -> Collection | Qrels:
    """A dataset, labels, a mapping from id to label, or a truth file. `role` is what messages call it."""
    if isinstance(truth, str | Path):
        return _read_file(Path(truth).expanduser())
    if isinstance(truth, Mapping):
        return Collection(role, _distinct(truth, role), {"base": _labels(truth.values(), role)})
    if isinstance(truth, Dataset | Item) or (isinstance(truth, list | tuple) and truth and isinstance(truth[0], Item)):
        return _of_dataset(as_dataset(truth))
    if not isinstance(truth, Iterable):
        raise InputError(f"{truth!r} cannot be the {role}. Pass a dataset, a list of labels, or a truth file's path.")
    labels = _labels(truth.tolist() if hasattr(truth, "tolist") else truth, role)
    return Collection(role, list(map(str, range(len(labels)))), {"base": labels}, has_ids=False)


def listed_ids(ids: Any) -> list[str] | None:
    """The `ids=` of a finished run."""
    if ids is None or isinstance(ids, Dataset):
        return None if ids is None else ids.ids
    if not isinstance(ids, str | Path):
        return [str(name) for name in (ids.tolist() if hasattr(ids, "tolist") else ids)]
    listed = _read_file(Path(ids).expanduser())
    if not isinstance(listed, Collection):
        raise InputError(f"{ids} holds qrels, which give no order of ids. Pass a list, or a file with one id a line.")
    return list(listed.ids) if listed.has_ids else [str(name) for name in listed.labels("base")]


def _read_file(path: Path) -> Collection | Qrels:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Pass a truth file, vt.datasets.folder(path) or vt.datasets.psb(path).")
    table = read_table(path)
    if not is_cla(table) and is_qrels(table):
        return parse_qrels(table)
    listed: Classification = parse_cla(table) if is_cla(table) else parse_labels(table)
    ids = listed.ids or list(map(str, range(len(listed.levels["base"]))))
    return Collection(path.name, ids, listed.levels, listed.lineages, file=path, has_ids=listed.ids is not None)


def _of_dataset(dataset: Dataset) -> Collection:
    if len(dataset.ids) < len(dataset):
        raise InputError(f"{dataset.name} holds some ids under several conditions. Pass one item for each id.")
    if unlabelled := [item.id for item in dataset if item.label is None]:
        raise InputError(f"The items {listing(unlabelled, 3)} have no label, so nothing is relevant. Give labels.")
    stated = [item.metadata.get("levels", {}) for item in dataset]
    levels = {name: [own[name] for own in stated] for name in stated[0] if all(name in own for own in stated)}
    labels = [item.label for item in dataset]
    usual = next((name for name in levels if levels[name] == labels), "label" if levels else "base")
    lineages = [item.metadata.get("lineage", ()) for item in dataset]
    return Collection(dataset.name, dataset.ids, {usual: labels, **levels}, lineages, dataset)


def _labels(labels: Iterable[Any], role: str) -> list[Hashable]:
    checked: list[Hashable] = []
    try:
        checked.extend(label if type(label) in (int, str) else axis_value("label", label) for label in labels)
    except InputError:
        raise InputError(
            f"Entry {len(checked)} of the {role} is not a label. Give each item one text or finite number."
        ) from None
    if not checked:
        raise InputError(f"The {role} are empty, so nothing would be tested. Give a label for each item.")
    return checked


def _distinct(ids: Iterable[Any], role: str) -> list[str]:
    counts = Counter(map(str, ids))
    if repeated := [item_id for item_id, count in counts.items() if count > 1]:
        raise InputError(f"The {role} repeat the ids {listing(repeated, 5)}. Give each item its own.")
    return list(counts)


def _stem(name: str) -> str:
    return re.sub(r"\.[A-Za-z][A-Za-z0-9]{1,3}$", "", unicodedata.normalize("NFC", name).replace("\\", "/"))
