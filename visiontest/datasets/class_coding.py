"""What `classes=` and `ignore=` say about the values or colors in the files of class maps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.kinds.class_map import color_code, in_words, is_color_code

_FORMS = (
    "List each class's color, stored value or name in the order of their numbers, as in [(0, 0, 0), (128, 0, 0)], or "
    "give a dict of names or numbers to colors, or of names to numbers."
)


@dataclass(frozen=True)
class ClassCoding:
    """`numbers` has the class for each value that a file may hold; without it, the values are the classes.

    A color is held as its `color_code`. `ignored` holds such values too.
    """

    numbers: Mapping[int, int] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)
    ignored: frozenset[int] = frozenset()
    is_stated: bool = False

    @property
    def by_color(self) -> bool:
        return any(map(is_color_code, self.numbers))

    @property
    def ignored_classes(self) -> list[int]:
        """The numbers that stand in a class map where it is ignored, as far as they are stated."""
        known = self.ignored & self.numbers.keys() if self.numbers else self.ignored
        return sorted(number for value in known if not is_color_code(number := self.numbers.get(value, value)))

    def recipe(self) -> str:
        """What decides the truth, for the fingerprint. Names do not."""
        return f"classes {sorted(self.numbers.items())} ignore {sorted(self.ignored)}"


def class_coding(classes: Any, ignore: Any) -> ClassCoding:
    entries = [] if classes is None else _entries(classes)
    numbers = {stored: number for number, stored, _ in entries}
    if len(numbers) < len(entries):
        twice = next(stored for _, stored, _ in entries if sum(other == stored for _, other, _ in entries) > 1)
        raise InputError(f"classes= lists {in_words(twice)} twice. Give it to one class.")
    if len(set(map(is_color_code, numbers))) > 1:
        raise InputError(f"classes= gives colors for some classes only. {_FORMS}")
    names = {number: name for number, _, name in entries if name is not None}
    coding = ClassCoding(numbers, names)
    ignored = {value for entry in _ignored_entries(ignore) for value in _stored_as(entry, coding)}
    return ClassCoding(numbers, names, frozenset(ignored), classes is not None or ignore is not None)


def _entries(classes: Any) -> list[tuple[int, int, str | None]]:
    """Each class's number, its value in the files, and its name."""
    if isinstance(classes, str | bytes) or not isinstance(classes, Mapping | Sequence | np.ndarray):
        raise InputError(f"classes={classes!r:.60} is no list of classes. {_FORMS}")
    entries: list[tuple[int, int, str | None]] = []
    is_dict = isinstance(classes, Mapping)
    for position, entry in enumerate(classes.items() if isinstance(classes, Mapping) else classes):
        parts: Sequence[Any] = entry if is_dict else [entry]
        names = [part for part in parts if isinstance(part, str)]
        wholes = [int(part) for part in parts if _is_whole(part)]
        colors = [int(color_code(np.array(part))) for part in parts if _is_color(part)]
        if len(names) + len(wholes) + len(colors) < len(parts) or max(len(names), len(wholes), len(colors)) > 1:
            raise InputError(f"The entry {entry!r:.60} of classes= is not understood. {_FORMS}")
        number = wholes[0] if wholes and is_dict else position
        entries.append((number, [*colors, *wholes, position][0], names[0] if names else None))
    if not entries:
        raise InputError(f"classes= is empty. {_FORMS}")
    return entries


def _ignored_entries(ignore: Any) -> list[Any]:
    if ignore is None:
        return []
    is_one = (
        isinstance(ignore, str) or not isinstance(ignore, Iterable) or (type(ignore) is tuple and _is_color(ignore))
    )
    return [ignore] if is_one else list(ignore)


def _stored_as(entry: Any, coding: ClassCoding) -> list[int]:
    if _is_color(entry):
        return [int(color_code(np.array(entry)))]
    if isinstance(entry, str):
        if entry not in coding.names.values():
            raise unknown("class to ignore", entry, coding.names.values())
        return [stored for stored, number in coding.numbers.items() if coding.names.get(number) == entry]
    if not _is_whole(entry):
        raise InputError(f"ignore= holds {entry!r:.60}. Give a whole number such as 255, a color, or a list of them.")
    return [stored for stored, number in coding.numbers.items() if number == entry] if coding.by_color else [int(entry)]


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and not is_color_code(abs(int(value)))


def _is_color(value: Any) -> bool:
    is_triple = isinstance(value, tuple | list | np.ndarray) and len(value) == 3
    return is_triple and all(_is_whole(part) and 0 <= part <= 255 for part in value)
