"""Whether an algorithm's maps are scored by class, and what makes their scores doubtful.

One image cannot tell: a map of 0 and 1 may be a mask, or a class map in which only class 1 occurs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.base.run import Caution, current_run
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.degradations.condition import CLEAN
from visiontest.engine.case import Case
from visiontest.engine.findings import Entrant, Request
from visiontest.engine.loop import Loop
from visiontest.engine.task import Task
from visiontest.kinds import class_map
from visiontest.kinds.checking import checked_output
from visiontest.kinds.class_map import IGNORED_PIXELS, OVERLAP_TRUTH, VOID, is_binary, is_color_code, values_in
from visiontest.runner.runner import Runner
from visiontest.tasks.segmentation.ignoring import has_regions, stored_map

# The key of `case.facts` that holds the case's `Reading`.
READING = "reading"


@dataclass(frozen=True)
class Reading:
    """Of one algorithm on one dataset. `flaw` is a reason to flag every item."""

    by_class: bool = False
    truth_has_classes: bool = False
    gives_void: bool = False
    flaw: str | None = None

    def truth(self, case: Case) -> Any:
        is_classes = "class_map" in case.truth and (self.by_class or "mask" not in case.truth)
        return case.truth["class_map" if is_classes else "mask"]

    def doubts(self, case: Case) -> Iterator[str]:
        if self.flaw:
            yield self.flaw
        if not self.truth_has_classes:
            return
        if _TrueValues not in case.shared:
            case.shared[_TrueValues] = _TrueValues.of(case.item)
        values = case.shared[_TrueValues]
        if values.may_have_void and not self.gives_void:
            yield (
                "the truth has 255 beside other classes, and the algorithm gives no such class. If it marks pixels "
                "that are not to be scored, pass ignore=255; if it is a class, pass ignore=[]"
            )
        if not self.by_class and len(values.stored) > 1 and values.counted and 0 not in values.counted:
            yield (
                "no scored pixel of the truth is 0, as in a trimap, so all of it counts as the object. List its values "
                "with the background first, as in vt.datasets.folder(..., classes=[2, 1], ignore=3)"
            )


def reading_of(case: Case) -> Reading:
    return case.facts.get(READING, Reading())


@dataclass(frozen=True)
class _TrueValues:
    """Those of one item's truth, and of its pixels that count."""

    stored: frozenset[float]
    counted: frozenset[float]
    may_have_void: bool
    is_boolean: bool

    @classmethod
    def of(cls, item: Item) -> "_TrueValues":
        pixels = stored_map(item, item.metadata.get(OVERLAP_TRUTH, ("class_map", "mask")))
        stored = counted = frozenset(values_in(pixels))
        if is_stated := IGNORED_PIXELS in item.truth:
            ignored = np.asarray(item.truth[IGNORED_PIXELS], bool)
            counted = frozenset(values_in(pixels[~ignored])) if ignored.shape == pixels.shape else stored
        return cls(stored, counted, not is_stated and VOID in stored and not is_binary(stored), pixels.dtype == bool)


@dataclass
class _Truths:
    """What a dataset's truths hold together."""

    classes: set[float]
    has_classes: bool = False
    has_background: bool = False
    has_ignored: bool = False
    may_have_void: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> "_Truths":
        found = cls(set())
        for item in dataset:
            values = _TrueValues.of(item)
            found.classes |= values.counted - {0}
            found.has_classes |= not is_binary(values.stored)
            found.has_background |= 0 in values.counted
            found.has_ignored |= values.stored != values.counted
            found.may_have_void |= values.may_have_void
            if values.is_boolean and len(values.counted) == 2:
                break
        if len(found.classes) == 1 and is_color_code(min(found.classes)) and found.has_background:
            found.has_classes = False  # one color on black is a plain mask
        return found

    @property
    def flaw(self) -> str | None:
        if self.has_ignored and not self.classes:
            return "every object of the truth is ignored, so there is nothing to find. Correct ignore="
        if self.classes and not self.has_classes and not self.has_background:
            return "the truth covers every pixel of every image, so marking everything is perfect. Check the masks"
        return None


def find_readings(runner: Runner, dataset: Dataset, metric: str) -> dict[str, Reading]:
    """For each algorithm. Where the truth has classes, it is called on clean images until its outputs tell."""
    if not all(map(has_regions, dataset)):
        return {}
    truths = _Truths.of(dataset)
    if not truths.has_classes:
        return dict.fromkeys(runner.algorithms, Reading(flaw=truths.flaw)) if truths.flaw else {}
    has_both = "mask" in dataset[0].truth and "class_map" in dataset[0].truth
    decisive, readings = _Given.CLASSES if has_both else _Given.NUMBERS, {}
    void_class = _Given.CLASSES | _Given.VOID
    sought = decisive | void_class if truths.may_have_void else decisive
    for name, given in _forms(runner, dataset, metric, sought).items():
        by_class = decisive in given
        if by_class and is_color_code(max(truths.classes, default=0)):
            raise InputError(
                f"{name!r} gives classes, and the truth of {dataset.name} has colors, which do not say what number "
                "each class has. List them in the classes' order, as in folder(..., classes=[(0, 0, 0), (128, 0, 0)])."
            )
        if _Given.ONES in given and not by_class and truths.classes - {1, VOID}:
            _caution_on_ones(name, sorted(truths.classes))
        readings[name] = Reading(by_class, True, void_class in given, truths.flaw)
    return readings


class _Given(Flag):
    """What an output has, or any of an algorithm's outputs."""

    BOOLEANS = auto()
    NUMBERS = auto()
    ONES = auto()
    CLASSES = auto()
    VOID = auto()


def _form(output: Any, case: Case) -> int:
    found = checked_output(class_map.check, output, case.image.shape)
    if found.dtype == bool:
        return _Given.BOOLEANS.value
    values = values_in(found)
    traits = {_Given.NUMBERS: True, _Given.ONES: 1 in values, _Given.CLASSES: not is_binary(values)}
    return sum(trait.value for trait, holds in (traits | {_Given.VOID: VOID in values}).items() if holds)


def _forms(runner: Runner, dataset: Dataset, metric: str, sought: _Given) -> dict[str, _Given]:
    """An algorithm is called no more once it has given Booleans, or all that is `sought`. Errors name the `metric`."""
    metrics = {metric: Metric(_form, better=None)}
    loop = Loop(Task("sweep", metrics=metrics), metrics, runner.seed)
    given, items = dict.fromkeys(runner.algorithms, _Given(0)), list(dataset)
    for some in (items[:1], items[1:8], items[8:]):
        unsure = [Entrant(name) for name, own in given.items() if _Given.BOOLEANS not in own and sought not in own]
        if not (some and unsure):
            break
        for answer in loop.run(runner, [Request(item, {CLEAN: unsure}) for item in some], "reading", controls=False):
            for entrant, found in answer.items():
                if metric in found.values:
                    given[entrant.algorithm] |= _Given(int(found.values[metric].item()))
    return given


def _caution_on_ones(algorithm: str, classes: list[float]) -> None:
    text = (
        f"{algorithm!r} gives only 0 and 1, so it was scored as a mask, with the truth's classes {listing(classes, 4)} "
        "as one. If that is meant, return Booleans. If its 1 is a class, read the truth as truth={'class_map': ...}"
    )
    run = current_run()
    run.cautions.append((run.test, Caution(algorithm, text, doubtful=True)))
