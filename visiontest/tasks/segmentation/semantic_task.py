"""Semantic segmentation as a task of the engine: its outputs, metrics, controls and pictures."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array, Floats, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.views import Picture
from visiontest.engine.case import Case
from visiontest.engine.sweep import METHOD
from visiontest.engine.task import Task
from visiontest.kinds import class_map, class_overlay
from visiontest.kinds.checking import checked, pixel_map
from visiontest.kinds.class_map import IGNORED_PIXELS, VOID, is_color_code
from visiontest.kinds.class_scores import as_class_map
from visiontest.runner.caller import Check
from visiontest.tasks.segmentation.class_list import (
    CLASS_GROUPS,
    INSTANCE_CLASSES,
    INSTANCE_WEIGHTS,
    NO_CLASS,
    ClassList,
    class_list,
    in_short,
    stated_by,
)
from visiontest.tasks.segmentation.counting import BAND_WIDTH, Coded, Confusion, band_of, boundary_table, weighted_table
from visiontest.tasks.segmentation.ignoring import has_regions
from visiontest.tasks.segmentation.reductions import COLUMNS

# The key of `case.facts` that holds the case's `Confusion`.
CONFUSION = "confusion"
_METHOD = (
    "Pixels are counted in one confusion matrix over all images. Class 0 is a class. Ignored pixels, and the fill "
    f"around a moved image, are left out. {METHOD}"
)
_DESCRIPTIONS = {
    "miou": "Each class's intersection over union, averaged over the classes in the truth or the output.",
    "pixel_accuracy": "The share of the pixels that get their true class.",
    "class_accuracy": "The share of each true class's pixels that get it, averaged over those classes.",
    "boundary_iou": f"As miou, of each class's pixels within {BAND_WIDTH:.0%} of the diagonal from its outline.",
    "miou_classes_in_truth": "As miou, but averaged over the classes in the truth.",
    "frequency_weighted_iou": "As miou, with each class weighed by its true pixels.",
    "miou_absent_as_zero": "As miou, but averaged over all listed classes, with 0 for those that do not occur.",
    "category_miou": "As miou, with the classes joined into the dataset's groups.",
    "instance_weighted_miou": "Cityscapes' iIoU: as miou, of classes with instances, which weigh alike at any size.",
}
# The others follow from the same pixels, and would double a baseline's size.
_IN_BASELINE = ("miou", "pixel_accuracy", "class_accuracy", "boundary_iou")


class SemanticSegmentation(Task):
    """`classes`, `ignore` and `resize` are those of `semantic_segmentation`. A failed call gives no pixel a class."""

    def __init__(self, dataset: Dataset, classes: Any = None, ignore: Any = None, *, resize: bool = False) -> None:
        if lacking := [item.id for item in dataset if not has_regions(item)]:
            raise InputError(
                f"The items {listing(lacking, 3)} of {dataset.name} have no truth 'class_map' or 'mask'. "
                "Give it, as in vt.datasets.folder(..., truth={'class_map': ...})."
            )
        self.classes = class_list(dataset, classes, ignore)
        self._resize, self._states_ignore = resize, ignore is not None
        groups = stated_by(dataset, CLASS_GROUPS, {})
        self._groups = {number: list(groups.values()).index(group) for number, group in groups.items()}
        self._instance_classes = set(stated_by(dataset, INSTANCE_CLASSES, ())) - self.classes.void
        has_weights = self._instance_classes and all(INSTANCE_WEIGHTS in item.truth for item in dataset)
        by_class = self._by_class  # metrics share a call only where they hold the same object
        metrics = {name: self._metric(name, by_class) for name in ("miou", "pixel_accuracy", "class_accuracy")}
        metrics["boundary_iou"] = self._metric("boundary_iou", self._boundaries, "miou")
        metrics |= {name: self._metric(name, by_class) for name in ("miou_classes_in_truth", "frequency_weighted_iou")}
        if self.classes.numbers:
            options = {"classes": len(self.classes.numbers)}
            metrics["miou_absent_as_zero"] = self._metric("miou_absent_as_zero", by_class, options=options, whole=True)
        if groups:
            metrics["category_miou"] = self._metric("category_miou", self._by_group, "miou", whole=True)
        if has_weights:
            metrics["instance_weighted_miou"] = self._metric("instance_weighted_miou", self._by_instance, "miou")
        super().__init__("semantic_segmentation", metrics=metrics, method=_METHOD)
        counted = [name for name, metric in metrics.items() if metric.fn in (by_class, self._by_group)]
        self._controls = {
            "commonest class": dict.fromkeys(metrics, self._commonest_map) | dict.fromkeys(counted, self._commonest),
            "shuffled": dict.fromkeys(counted, self._shuffled),
        }

    def if_failed(self, case: Case) -> Coded:
        return _uniform(NO_CLASS, self._truth(case))

    def draw(self, output: Coded, case: Case) -> list[Picture]:
        truth, classes = self._truth(case), self.classes
        maps = output.plain(), truth.labels.plain(), truth.valid
        return class_overlay.draw(case.image, *maps, str(case._condition), name=classes.name, no_class=classes.void)

    def _metric(
        self, name: str, fn: Callable[..., Floats], reduction: str = "", *, whole: bool = False, **more: Any
    ) -> Metric:
        """`whole` is for a figure that no single class has."""
        return Metric(
            fn,
            better="higher",
            bounds=(0, 1),
            reduction=f"segmentation.{reduction or name}",
            columns=COLUMNS,
            categories=None if whole else {text: number for number, text in self.classes.names.items()},
            in_baseline=name in _IN_BASELINE,
            description=_DESCRIPTIONS[name],
            **more,
        )

    def _recipe(self) -> dict[str, Any]:
        """How outputs are numbered and sized is the algorithm's affair, so another algorithm stays comparable."""
        return {"ignore": list(self.classes.ignored)} if self.classes.ignored else {}

    def _check(self, case: Case) -> Check:
        return partial(self._read, shape=self._truth(case).valid.shape)

    def _read(self, output: Any, shape: tuple[int, ...]) -> Coded:
        return self.classes.read(as_class_map(output, shape, channels=self.classes.channels, resize=self._resize))

    def _truth(self, case: Case) -> "_Truth":
        """All algorithms and metrics share it, until the item's next condition."""
        if _Truth not in case.shared or case.shared[_Truth].source is not case.truth:
            case.shared[_Truth] = _Truth(case, self.classes, self._states_ignore)
        return case.shared[_Truth]

    def _confusion(self, output: Coded | Confusion, case: Case) -> Confusion:
        """A control may give its counts without making a map."""
        if isinstance(output, Confusion):
            return output
        if CONFUSION not in case.facts:
            truth = self._truth(case)
            case.facts[CONFUSION] = Confusion.of(output, truth.labels, truth.valid)
        return case.facts[CONFUSION]

    def _by_class(self, output: Coded | Confusion, case: Case) -> Floats:
        return self._confusion(output, case).by_class(self.classes.void)

    def _by_group(self, output: Coded | Confusion, case: Case) -> Floats:
        groups = {number: group for number, group in self._groups.items() if number not in self.classes.void}
        return self._confusion(output, case).grouped(groups, NO_CLASS).by_class([NO_CLASS])

    def _boundaries(self, output: Coded, case: Case) -> Floats:
        truth = self._truth(case)
        return boundary_table(output, truth.framed, truth.band, truth.labels, self.classes.void)

    def _by_instance(self, output: Coded, case: Case) -> Floats:
        truth = self._truth(case)
        return weighted_table(
            output, truth.labels, truth.weights, self._confusion(output, case), self._instance_classes
        )

    def _commonest(self, case: Case) -> Confusion:
        areas = self._truth(case).areas
        return areas._replace(found=np.full(len(areas.true), _commonest_class(areas)))

    def _commonest_map(self, case: Case) -> Coded:
        return _uniform(_commonest_class(self._truth(case).areas), self._truth(case))

    def _shuffled(self, case: Case) -> Confusion:
        """The expected counts, were the image's true classes dealt out to its pixels at random."""
        classes, _, pixels = self._truth(case).areas
        expected = np.outer(pixels / max(pixels.sum(), 1), pixels).ravel()
        return Confusion(np.repeat(classes, len(classes)), np.tile(classes, len(classes)), expected)


class _Truth:
    """One item's, under one condition. `framed` leaves out the fill, and `valid` the ignored pixels too."""

    def __init__(self, case: Case, classes: ClassList, states_ignore: bool) -> None:
        self.source: Mapping[str, Any] = case.truth
        self._subject = f"The truth of item {case.item.id!r}"
        stored = case.truth["class_map" if "class_map" in case.truth else "mask"]
        labels = checked(self._subject, class_map.check, stored, None if case.image is None else case.image.shape)
        self.labels = checked(self._subject, Coded.of, labels)
        self.framed: Mask = np.ones(labels.shape, bool) if case.image is None else case._framed
        self.valid = self.framed & (self._map(IGNORED_PIXELS) == 0) if IGNORED_PIXELS in case.truth else self.framed
        for value in classes.ignored:
            self.valid = self.valid & (labels != value)
        self.areas = Confusion.of(self.labels, self.labels, self.valid)
        self._check_classes(classes, states_ignore or IGNORED_PIXELS in case.truth)

    @cached_property
    def band(self) -> Mask:
        return band_of(self.labels, self.valid)

    @cached_property
    def weights(self) -> Floats:
        return self._map(INSTANCE_WEIGHTS) * self.valid

    def _map(self, key: str) -> Array:
        return checked(f"{self._subject}, {key!r},", pixel_map, self.source[key], self.framed.shape, "a map")

    def _check_classes(self, classes: ClassList, states_ignore: bool) -> None:
        present = self.areas.true.tolist()
        if any(map(is_color_code, present)):
            raise InputError(
                f"{self._subject} is in color, which does not say what number each class has. List the colors in the "
                "order of the classes, as in vt.datasets.folder(..., classes=[(0, 0, 0), (128, 0, 0)])."
            )
        if classes.numbers is not None and (strangers := sorted(set(present) - classes.numbers)):
            raise InputError(
                f"{self._subject} has {listing(strangers, 5)}, and the classes are {in_short(classes.numbers)}. "
                f"List every class, or leave such pixels out, as with ignore={strangers[-1]}."
            )
        if classes.numbers is None and VOID in present and not states_ignore:
            raise InputError(
                f"{self._subject} has 255. If that marks pixels that are not to be scored, pass ignore=255; if it is "
                "the object of a mask, which outputs give as 1 or True, classes=[0, 255]; if it is a class, ignore=[]."
            )


def _commonest_class(areas: Confusion) -> int:
    return int(areas.true[areas.pixels.argmax()]) if len(areas.true) else NO_CLASS


def _uniform(number: int, truth: _Truth) -> Coded:
    return Coded.of(np.zeros(truth.valid.shape, np.uint8))._replace(values=np.array([number]))
