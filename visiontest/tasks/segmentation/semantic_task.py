"""Semantic segmentation as a task of the engine: its outputs, metrics, controls and pictures."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Floats
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.views import Picture
from visiontest.engine.case import Case
from visiontest.engine.sweep import METHOD
from visiontest.engine.task import Task
from visiontest.kinds import class_overlay
from visiontest.kinds.class_scores import as_class_map
from visiontest.runner.caller import Check
from visiontest.tasks.segmentation.class_list import (
    CLASS_GROUPS,
    INSTANCE_CLASSES,
    INSTANCE_WEIGHTS,
    NO_CLASS,
    class_list,
    stated_by,
)
from visiontest.tasks.segmentation.counting import BAND_WIDTH, Coded, Confusion, boundary_table, weighted_table
from visiontest.tasks.segmentation.ignoring import has_regions
from visiontest.tasks.segmentation.reductions import COLUMNS
from visiontest.tasks.segmentation.true_map import TrueMap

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
    "boundary_iou": f"As miou, of each class's pixels within {BAND_WIDTH:.0%} of the diagonal from its outline. "
    "Ignored pixels lie outside every true class.",
    "miou_classes_in_truth": "As miou, but averaged over the classes in the truth.",
    "frequency_weighted_iou": "As miou, with each class weighed by its true pixels.",
    "miou_absent_as_zero": "As miou, but averaged over all listed classes, with 0 for those that do not occur.",
    "category_miou": "As miou, with the classes joined into the dataset's groups.",
    "instance_weighted_miou": "Cityscapes' iIoU: as miou, of classes with instances, which weigh alike at any size.",
}
# The others follow from the same pixels, and would double a baseline's size.
_IN_BASELINE = ("miou", "pixel_accuracy", "class_accuracy", "boundary_iou")
# Each control as a table of counts, which is quicker, and as a map for the metrics that need one.
_CONTROLS = {
    "commonest class": (attrgetter("commonest_table"), TrueMap.commonest_map),
    "shuffled": (attrgetter("shuffled_table"), TrueMap.shuffled_map),
}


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
        self._controls = {
            control: {name: partial(self._of_truth, table if m.fn is by_class else made) for name, m in metrics.items()}
            for control, (table, made) in _CONTROLS.items()
        }

    def if_failed(self, case: Case) -> Coded:
        return self._truth(case).uniform(NO_CLASS)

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

    def _truth(self, case: Case) -> TrueMap:
        """All algorithms and metrics share it, until the item's next condition."""
        if TrueMap not in case.shared or case.shared[TrueMap].source is not case.truth:
            case.shared[TrueMap] = TrueMap(case, self.classes, self._states_ignore)
        return case.shared[TrueMap]

    def _confusion(self, output: Coded, case: Case) -> Confusion:
        if CONFUSION not in case.facts:
            truth = self._truth(case)
            case.facts[CONFUSION] = Confusion.of(output, truth.labels, truth.valid)
        return case.facts[CONFUSION]

    def _by_class(self, output: Coded | Floats, case: Case) -> Floats:
        """A control may give its table without making a map."""
        return self._confusion(output, case).by_class(self.classes.void) if isinstance(output, Coded) else output

    def _by_group(self, output: Coded, case: Case) -> Floats:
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

    def _of_truth(self, make: Callable[[TrueMap], Any], case: Case) -> Any:
        return make(self._truth(case))
