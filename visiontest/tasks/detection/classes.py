"""A dataset's classes, and which of them each label of a detector stands for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.kinds.checking import WrongForm
from visiontest.kinds.instances import Instances

# The numbers of COCO's 80 classes, which lie between 1 and 90.
COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
LIST_OF_NAMES = 'classes=list(dataset[0].truth["instances"]["names"].values())'
_DROPPED = np.iinfo(np.int64).min


class Classes:
    """`names` gives each number's name, and is empty for a dataset that only numbers its classes.

    `stated` is the option `classes=`: a list or dict from the detector's labels to the dataset's names or numbers.
    `usual` are the names for truth that has none of its own.
    """

    def __init__(self, truths: Sequence[Instances], stated: Any = None, usual: Any = None) -> None:
        labels = [truth["labels"] for truth in truths if len(truth["labels"])]
        if len({own.dtype.kind == "U" for own in labels}) > 1:
            raise InputError("Some of the truth's labels are names and others are numbers. Use one kind throughout.")
        present, counts = np.unique(np.concatenate(labels), return_counts=True)
        self.names: dict[int, str] = {}
        for names in {id(names): names for truth in truths if (names := truth.get("names", usual))}.values():
            for number, name in names.items() if isinstance(names, Mapping) else enumerate(names):
                if self.names.setdefault(int(number), str(name)) != str(name):
                    both = f"both {self.names[int(number)]!r} and {name!r}"
                    raise InputError(f"The truth names class {number} {both}. Give all items the same classes.")
        if present.dtype.kind == "U":
            unlisted = [name for name in present.tolist() if name not in self.names.values()]
            self.names |= dict(enumerate(unlisted, max(self.names, default=-1) + 1))
        # Roboflow's exports repeat a class's name for the parent of all classes, which has no objects.
        with_objects = set(present.tolist())
        self.numbers = {self.names[n]: n for n in sorted(self.names, key=with_objects.__contains__)}
        self.present: list[int] = [self.numbers.get(label, label) for label in present.tolist()]
        self.commonest = self.present[int(np.argmax(counts))]
        self._known = np.array(sorted({*self.names, *self.present}))
        # What `classes=` names and the dataset lacks is left out, whether a detector gives its number or its name.
        self._strangers: set[Any] = set()
        self.stated = {} if stated is None else self._translation(stated)
        self._lists_all = stated is not None and not isinstance(stated, Mapping)

    @property
    def wants_names(self) -> bool:
        """Whether to read an output's names, where it has numbers too."""
        return all(isinstance(key, str) for key in self.stated) and bool(self.names or self.stated)

    def name(self, number: float) -> str:
        return self.names.get(int(number), str(int(number)))

    def of_truth(self, truth: Instances) -> Instances:
        """With numbers for its labels."""
        if truth["labels"].dtype.kind != "U":
            return truth
        return Instances(truth, labels=np.array([self.numbers[name] for name in truth["labels"].tolist()], np.int64))

    def of_detections(self, found: Instances) -> Instances:
        """With the dataset's numbers for its labels, and without the detections that `classes=` leaves out."""
        if "labels" not in found and len(self.present) > 1:
            raise WrongForm(
                f"boxes without 'labels', for {len(self.present)} classes. Give each box its class, under that key."
            )
        if "labels" not in found:
            return Instances(found, labels=np.full(len(found["boxes"]), self.present[0]))
        return self.without_dropped(Instances(found, labels=self.translated(found["labels"])))

    def without_dropped(self, found: Instances) -> Instances:
        kept = found["labels"] != _DROPPED
        return found if kept.all() else Instances({key: part[kept] for key, part in found.items()})

    def translated(self, labels: Array) -> Array:
        if not self.stated and labels.dtype.kind != "U" and (not self.names or np.isin(labels, self._known).all()):
            return labels
        distinct, places = np.unique(labels, return_inverse=True)
        return np.array([self._number(label) for label in distinct.tolist()], np.int64)[places]

    def _number(self, label: int | str) -> int:
        if label in self.stated:
            return self.stated[label]
        if self._lists_all and isinstance(label, int):
            raise UnknownClass(label, f"but classes= lists only {len(self.stated)}. List one for each of its numbers")
        if (number := self._in_dataset(label)) is not None:
            return number
        if isinstance(label, str) and label in self._strangers:
            return _DROPPED
        if not self.names:
            raise UnknownClass(label, f"but the dataset numbers its classes. Give classes={{{label!r}: its number}}")
        cause = ""
        if isinstance(label, int) and 0 <= label < len(self.names):
            like = ", as models with COCO's 80 classes do against its 91 ids" if list(self.names) == COCO_IDS else ""
            cause = f" If it numbers the classes from 0 without gaps{like}, pass {LIST_OF_NAMES}."
        elif isinstance(label, int) and len(self.names) == len(COCO_IDS) and label in COCO_IDS:
            cause = " It may give COCO's 91 ids, where the dataset numbers the 80 classes from 0."
        offered = listing((f"{n} {name}" for n, name in self.names.items()), 6)
        raise UnknownClass(
            label,
            f"which is no class of the dataset ({offered}).{cause} classes= gives the name of each label, and "
            f"classes={{{label!r}: None}} leaves this one out",
        )

    def _in_dataset(self, label: Any) -> int | None:
        if isinstance(label, str):
            return self.numbers.get(label)
        return int(label) if not self.names or label in self._known else None

    def _translation(self, stated: Any) -> dict[int | str, int]:
        if isinstance(stated, str) or not hasattr(stated, "__iter__"):
            raise InputError(
                f"classes={stated!r:.60} is no list or dict. Give the class of each of the model's labels."
            )
        pairs = dict(stated if isinstance(stated, Mapping) else enumerate(stated))
        pairs = {_plain(label): _plain(target) for label, target in pairs.items()}
        # A label2id dict, for a model that gives numbers.
        if self.numbers.keys() & pairs.keys() and all(type(k) is str and type(v) is int for k, v in pairs.items()):
            pairs = {number: name for name, number in pairs.items()} | {name: name for name in pairs}
        numbers = {label: None if own is None else self._in_dataset(own) for label, own in pairs.items()}
        strangers = [pairs[label] for label, number in numbers.items() if number is None and pairs[label] is not None]
        self._strangers = set(strangers)
        unreached = [self.name(number) for number in self.present if number not in numbers.values()]
        if strangers and unreached:
            raise InputError(
                f"classes= has {listing(dict.fromkeys(strangers), 6)}, which the dataset lacks, and the dataset has "
                f"{listing(unreached, 6)}, which classes= lacks. Spell them as the dataset does, or put None for those "
                "that are none of its classes."
            )
        return {label: _DROPPED if number is None else number for label, number in numbers.items()}


class UnknownClass(WrongForm):
    def __init__(self, label: int | str, problem: str) -> None:
        super().__init__(f"the label {label!r}, {problem}.")
        self.label = label


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not (value is None or isinstance(value, int | str)):
        raise InputError(f"classes= holds {value!r:.40}, which is no class. Give names, whole numbers or None.")
    return value
