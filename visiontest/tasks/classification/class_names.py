"""What the classes are called by the dataset, by `classes=` and by the classifier."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing

_SAME_NUMBER = {"True": "1", "False": "0", "1": "True", "0": "False"}


def as_text(label: Any) -> str:
    """Labels are compared as text, since a folder named 3 and a model's 3 mean the same."""
    label = label.item() if isinstance(label, np.generic) else label
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


@dataclass(frozen=True)
class ClassNames:
    """`positions` maps each class to its place among the scores, and `aliases` other spellings to the class."""

    positions: dict[str, int] | None
    aliases: dict[str, str]

    def of(self, answer: Any) -> str:
        return self.aliases.get(text := as_text(answer), text)


def class_names(labels: Collection[Any], classes: Any) -> ClassNames:
    """Every class is spelled as the dataset's `labels` spell it."""
    known = dict.fromkeys(map(as_text, labels))
    as_labels = _number_aliases(known)
    if classes is None:
        return ClassNames(None, as_labels)
    is_list = not isinstance(classes, str | set | frozenset | int)
    sides = _sides(classes) if isinstance(classes, Mapping) else [list(map(as_text, classes)) if is_list else []]
    if len(sides[0]) < 2:
        raise InputError(f"classes={classes!r:.60} is no list of classes. List two or more, in the scores' order.")
    sides = [[name if as_labels.get(name) in side else as_labels.get(name, name) for name in side] for side in sides]
    names = min(sides, key=lambda side: (len(known.keys() - side), len(side) - len(set(side))))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"classes= repeats {listing(repeated, 4)}. Give each score a name of its own.")
    positions = {name: index for index, name in enumerate(names)}
    if strangers := [label for label in labels if as_text(label) not in positions]:
        raise InputError(
            f"The dataset's labels {listing(strangers, 4)} are not in classes= ({listing(names, 4)}). "
            "Spell them alike in both."
        )
    aliases = _number_aliases(positions)
    for side in sides:
        counts = Counter(side)
        others = {other: name for other, name in zip(side, names, strict=True) if counts[other] == 1}
        aliases |= {other: name for other, name in others.items() if other not in positions}
    return ClassNames(positions, aliases)


def _number_aliases(names: Collection[str]) -> dict[str, str]:
    """True is 1, unless each is a class of its own."""
    return {other: name for other, name in _SAME_NUMBER.items() if name in names and other not in names}


def _sides(classes: Mapping[Any, Any]) -> list[list[str]]:
    """A dict's classes in the order of the scores; and their indices, if those cannot be taken for classes."""
    keys, values = list(map(as_text, classes)), list(map(as_text, classes.values()))
    # For each side that holds the indices, the other side in their order.
    readings = [
        [names[place] for place in order]
        for indices, names in ((keys, values), (values, keys))
        if (order := _order(indices))
    ]
    if len(readings) == 2 and readings[0] != readings[1]:
        raise InputError(
            f"classes={classes!r:.60} may give each index a class, or each class an index, and the two differ. "
            "Pass a list of the classes, in the scores' order."
        )
    if readings:
        indices = list(map(str, range(len(keys))))
        return [readings[0], indices] if set(indices).isdisjoint(readings[0]) else readings[:1]
    if all(value.isdecimal() for value in values) and values != sorted(values, key=int):
        raise InputError(
            f"classes={classes!r:.60} does not count from 0 to {len(keys) - 1}, so it does not say which score is "
            "whose. Pass a list of the classes, in the scores' order."
        )
    return [keys]


def _order(side: Sequence[str]) -> list[int] | None:
    """Where 0, 1, 2 and so on stand, if those are all that it holds. JSON writes them as text."""
    places, indices = {text: place for place, text in enumerate(side)}, list(map(str, range(len(side))))
    return [places[index] for index in indices] if places.keys() == set(indices) else None
