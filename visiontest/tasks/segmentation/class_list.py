"""The classes of a dataset, and which of them each number in an output stands for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.dataset import Dataset
from visiontest.kinds.checking import WrongForm
from visiontest.kinds.class_map import CLASS_NAMES, IGNORED_VALUES, VOID
from visiontest.tasks.segmentation.counting import Coded
from visiontest.tasks.segmentation.ignoring import ignored_values

# What an output holds where it names no class.
NO_CLASS = -(2**15)
UNNAMED = "(no class)"
# Keys of the metadata: other numbers that a dataset's classes go by, the group of each class, and the classes
# whose pixels the truth `INSTANCE_WEIGHTS` weighs.
LABEL_IDS, CLASS_GROUPS, INSTANCE_CLASSES = "label_ids", "class_groups", "instance_classes"
INSTANCE_WEIGHTS = "instance_weights"
_FORMS = "List the dataset's number or name for each number of the output, from 0, or give a dict of them."


@dataclass(frozen=True)
class ClassList:
    """`numbers` is None where nothing lists the classes; `meanings` is None where outputs use the same numbers.

    `ignored` are the truth's values that the protocol leaves out, and `void` all the values that are no class.
    """

    numbers: frozenset[int] | None
    names: Mapping[int, str]
    ignored: tuple[int, ...]
    void: frozenset[int]
    meanings: Mapping[int, int] | None
    has_label_ids: bool

    def name(self, number: int) -> str:
        return UNNAMED if number in self.void else self.names.get(number, str(number))

    @cached_property
    def channels(self) -> tuple[int, ...]:
        """How many scores a pixel may have; empty if that is not known. The last may be for an ignored value."""
        if self.meanings is not None:
            return (max(self.meanings) + 1,)
        if not self.numbers:
            return ()
        counts = [max(self.numbers) + 1]
        while counts[-1] in self.void:
            counts.append(counts[-1] + 1)
        return tuple(counts)

    def read(self, labels: Any) -> Coded:
        """An output's map in the dataset's numbers."""
        found = Coded.of(labels)
        if self.numbers is None:
            return found
        allowed = self.numbers | self.void if self.meanings is None else self.meanings.keys()
        # Finding the largest value is quicker than finding them all, and mostly enough.
        if not all(value in allowed for value in found.values[: int(found.codes.max()) + 1].tolist()):
            self._refuse([value for value in found.used_values().tolist() if value not in allowed])
        if self.meanings is None:
            return found
        # Numbers that mean one class must get one code, or there would be a boundary between them.
        meant = [self.meanings.get(value, NO_CLASS) for value in found.values.tolist()]
        values, codes = np.unique(meant, return_inverse=True)
        return Coded.from_codes(codes.astype(found.codes.dtype).take(found.codes), values)

    def _refuse(self, strangers: list[int]) -> None:
        if not strangers:
            return
        start = f"a map with {listing(strangers, 5)}"
        if self.meanings is not None:
            raise WrongForm(f"{start}, which classes= does not list. Add each to it, with None for no class.")
        hint = f" For label ids, pass classes=dataset[0].metadata[{LABEL_IDS!r}]." if self.has_label_ids else ""
        raise WrongForm(
            f"{start}, and the dataset's classes are {in_short(self.numbers or ())}. "
            f"Say which class each number stands for, with classes=.{hint}"
        )


def in_short(numbers: Iterable[int]) -> str:
    ordered = sorted(numbers)
    is_range = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    return f"{ordered[0]} to {ordered[-1]}" if is_range else listing(ordered, 8)


def class_list(dataset: Dataset, classes: Any, ignore: Any) -> ClassList:
    ignored = () if ignore is None else tuple(ignored_values(ignore))
    names = _names_in(dataset)
    numbers, meanings = set(names), None
    if classes is not None:
        entries = _entries(classes)
        if not names:
            # Where the dataset has no names, a name is that of the same number in the truth.
            names = _told_apart({key: entry for key, entry in entries.items() if isinstance(entry, str)})
            entries |= {number: number for number in names}
        meanings = {key: _number_of(entry, names) for key, entry in entries.items()}
        numbers = numbers or set(meanings.values()) - {NO_CLASS}
    void = {NO_CLASS, *ignored, *stated_by(dataset, IGNORED_VALUES, ())}
    void |= {VOID} - numbers if numbers else set()
    if strangers := set((meanings or {}).values()) - numbers - void:
        raise InputError(
            f"classes= has {listing(sorted(strangers), 5)}, and the classes of {dataset.name} are "
            f"{in_short(numbers)}. Put None for a class that the dataset does not have."
        )
    if (numbers or meanings) and not numbers - void:
        raise InputError("No class is left, so nothing would be scored. Correct classes= or ignore=.")
    if meanings is not None and meanings == {number: number for number in numbers}:
        meanings = None
    return ClassList(
        numbers=frozenset(numbers - void) or None,
        names={number: name for number, name in names.items() if number not in void},
        ignored=ignored,
        void=frozenset(void),
        meanings=meanings,
        has_label_ids=LABEL_IDS in dataset[0].metadata,
    )


def stated_by(dataset: Dataset, key: str, otherwise: Any) -> Any:
    """What the metadata of all items says alike."""
    first = dataset[0].metadata.get(key, otherwise)
    for item in dataset:
        if (own := item.metadata.get(key, otherwise)) is not first and own != first:
            raise InputError(
                f"The items {dataset[0].id!r} and {item.id!r} differ in metadata[{key!r}], so one number may stand "
                "for two classes. Give all items the same, or score them apart."
            )
    return first


def _names_in(dataset: Dataset) -> dict[int, str]:
    stated = stated_by(dataset, CLASS_NAMES, {})
    names = dict(enumerate(stated)) if isinstance(stated, list | tuple) else stated
    if not (isinstance(names, Mapping) and all(isinstance(number, Integral) for number in names)):
        raise InputError(f"metadata[{CLASS_NAMES!r}] is {stated!r:.60}. Give each item a dict of numbers to names.")
    return _told_apart(names)


def _told_apart(names: Mapping[Any, Any]) -> dict[int, str]:
    """A name that several classes have gets their numbers after it."""
    texts = list(map(str, names.values()))
    return {int(n): text if texts.count(text) == 1 else f"{text} {n}" for n, text in zip(names, texts, strict=True)}


def _entries(classes: Any) -> dict[int, int | str | None]:
    if isinstance(classes, str | bytes | set | frozenset) or not isinstance(classes, Iterable):
        raise InputError(f"classes={classes!r:.60} is no list of classes. {_FORMS}")
    entries = dict(classes) if isinstance(classes, Mapping) else dict(enumerate(classes))
    for key, entry in entries.items():
        if not (isinstance(key, Integral) and isinstance(entry, Integral | str | None)):
            colors = " The colors of the truth go to vt.datasets.folder(..., classes=)."
            is_color = isinstance(key, tuple) or isinstance(entry, tuple | list)
            raise InputError(
                f"The entry {key!r}: {entry!r:.60} of classes= is not understood. {_FORMS}{colors * is_color}"
            )
    if not entries:
        raise InputError(f"classes= is empty. {_FORMS}")
    return {int(key): int(entry) if isinstance(entry, Integral) else entry for key, entry in entries.items()}


def _number_of(entry: int | str | None, names: Mapping[int, str]) -> int:
    if not isinstance(entry, str):
        return NO_CLASS if entry is None else entry
    for number, name in names.items():
        if name == entry:
            return number
    raise InputError(f"{unknown('class', entry, names.values())} Put None in classes= for one that the dataset lacks.")
