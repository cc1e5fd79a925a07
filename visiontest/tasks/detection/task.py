"""Object detection as a task of the engine."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Floats, Shape
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.transform import STILL
from visiontest.core.views import Picture
from visiontest.degradations import geometric
from visiontest.degradations.condition import CLEAN
from visiontest.degradations.registry import image_degradations
from visiontest.engine.case import Case
from visiontest.engine.task import Task
from visiontest.kinds import instances, label_map
from visiontest.kinds.checking import checked
from visiontest.kinds.class_map import CLASS_NAMES
from visiontest.kinds.instances import Instances
from visiontest.kinds.object_masks import ObjectMasks
from visiontest.runner.caller import Check
from visiontest.tasks.detection.classes import Classes
from visiontest.tasks.detection.match_kernels import COLUMNS
from visiontest.tasks.detection.misreadings import objects_found
from visiontest.tasks.detection.outputs import read_detections
from visiontest.tasks.detection.pictures import verdict_picture
from visiontest.tasks.detection.pooling import FIGURES
from visiontest.tasks.detection.reductions import RATES
from visiontest.tasks.detection.tables import Rules, match_image

CONTROL = "whole image"
READINGS, CEILING = "readings", "ceiling"
_CIRCLE = np.column_stack([part(np.linspace(0, 2 * np.pi, 64, endpoint=False)) for part in (np.cos, np.sin)])


class Detection(Task):
    """`truths` are the dataset's, from `read_truths`."""

    def __init__(self, dataset: Dataset, truths: list[Instances], rules: Rules, classes: Any = None) -> None:
        self.rules, self.classes = rules, Classes(truths, classes, dataset[0].metadata.get(CLASS_NAMES))
        lacking = [item.id for item, truth in zip(dataset, truths, strict=True) if not _all_outlined(truth)]
        if rules.masks and lacking:
            raise InputError(
                f"masks=True needs a mask or polygon for every object, and {listing(lacking, 3)} of {dataset.name} "
                "have boxes without. Leave it out, to score the boxes."
            )
        # A turned box is larger than the box of the turned object.
        usual = [name for name in image_degradations() if not (lacking and hasattr(geometric, name))]
        # Equal functions are called once, and a bound method is a new one each time.
        table = partial(Detection._table, self)
        shared = {"better": "higher", "bounds": (0, 1), "columns": COLUMNS, "categories": self.classes.numbers}
        metrics = {
            name: Metric(
                table,
                reduction=f"detection.{rules.convention}",
                options={"figure": name},
                description=words,
                **shared,  # type: ignore[arg-type]
            )
            for name, words in _descriptions(rules)
        }
        super().__init__("object_detection", metrics=metrics, degradations=usual, method=_method(rules))
        # Only by AP, since a good detector may well find none of the small objects.
        self._controls = {CONTROL: {"ap": self._control}}

    def read(self, output: Any, shape: Shape | None) -> Instances:
        found = read_detections(output, shape, masks=self.rules.masks, names=self.classes.wants_names)
        return self.classes.of_detections(found)

    def whole_image(self, shape: Shape) -> Instances:
        """The trivial detector: one object of the commonest class, which fills the frame."""
        box, label = np.array([[0, 0, shape[1], shape[0]]], float), np.array([self.classes.commonest])
        found = Instances(boxes=box, scores=np.ones(1), labels=label)
        if self.rules.masks:
            found["masks"] = ObjectMasks([np.array([0, shape[0] * shape[1]], np.int32)], shape)
        return found

    def if_failed(self, case: Case) -> Instances:
        return self.read(None, case.image.shape)

    def draw(self, output: Instances, case: Case) -> list[Picture]:
        return [verdict_picture(case.image, output, self._truth(case), self.rules, self.classes, str(case._condition))]

    def _check(self, case: Case) -> Check:
        return partial(self.read, shape=case.image.shape)

    def _control(self, case: Case) -> Instances:
        return self.whole_image(case.image.shape)

    def _truth(self, case: Case) -> Instances:
        return self.classes.of_truth(_checked_truth(case.item, case.truth["instances"], case.image.shape))

    def _table(self, output: Instances, case: Case) -> Floats:
        truth = self._truth(case)
        if case.degradation == CLEAN.name:
            case.facts[READINGS] = objects_found(output, truth, case.image.shape, self.classes)
        elif case.transform != STILL and not _all_outlined(truth):
            case.facts[CEILING] = _ceiling(case, truth)
        return match_image(output, truth, self.rules).table

    def _recipe(self) -> dict[str, Any]:
        """`classes=` is left out: it belongs to the detector, which a baseline must be free to change."""
        return asdict(self.rules)


def read_truths(dataset: Dataset) -> list[Instances]:
    truths = [_checked_truth(item, item.truth["instances"], None) for item in dataset]
    if not any(map(_has_object_to_find, truths)):
        raise InputError(f"{dataset.name} has no object to find, so it has no AP. Use images with objects too.")
    return truths


def _has_object_to_find(truth: Instances) -> bool:
    return len(truth["boxes"]) > int(np.count_nonzero(truth.get("crowd", False) | truth.get("difficult", False)))


def _checked_truth(item: Item, truth: Any, shape: Shape | None) -> Instances:
    if isinstance(truth, np.ndarray):
        labels = checked(f"The truth 'instances' of item {item.id!r}", label_map.check, truth, shape)
        truth = {"masks": labels == np.unique(labels[labels != 0])[:, None, None]}
    if type(truth) is not Instances:
        if shape is None and isinstance(truth, dict) and isinstance(truth.get("masks"), list):
            shape = item.image.shape
        truth = checked(f"The truth 'instances' of item {item.id!r}", instances.check, truth, shape)
    if "labels" not in truth:
        truth = Instances(truth, labels=np.zeros(len(truth["boxes"]), np.int64))
    return truth


def _all_outlined(truth: Instances) -> bool:
    if "masks" not in truth:
        return not len(truth["boxes"])
    return type(None) not in map(type, truth["masks"].entries)


def _ceiling(case: Case, truth: Instances) -> Floats:
    """For each object that counts, the IoU of its moved box with the box of an ellipse that was moved in its place."""
    boxes = _checked_truth(case.item, case.item.truth["instances"], case.clean_image.shape)["boxes"]
    ellipses = (boxes[:, None, :2] + boxes[:, None, 2:] + _CIRCLE * (boxes[:, None, 2:] - boxes[:, None, :2])) / 2
    moved = instances.moved_points(ellipses.reshape(-1, 2), case.transform).reshape(ellipses.shape)
    areas = np.ptp(moved.clip(0, case.image.shape[1::-1]), axis=1).prod(axis=1)
    ious = areas / np.maximum((truth["boxes"][:, 2:] - truth["boxes"][:, :2]).prod(axis=1), 1e-9)
    return np.where(instances.has_outline(truth), 1, ious)[~(truth["difficult"] | truth.get("crowd", False))]


def _descriptions(rules: Rules) -> Iterator[tuple[str, str]]:
    of = "masks" if rules.masks else "boxes"
    sizes = ["", ", of objects up to 32² px", ", of objects from 32² to 96² px", ", of objects from 96² px"]
    for name, figure in FIGURES[rules.convention].items():
        ious = "IoU 0.5 to 0.95" if len(figure.levels) > 1 else f"IoU {0.5 + figure.levels[0] / 20:g}"
        if rules.convention == "voc":
            yield name, f"VOC's average precision of {of} at {ious}: the area under each class's curve."
        elif figure.most is None:
            yield name, f"COCO's average precision of {of} at {ious}{sizes[figure.size]}."
        else:
            limit = f"with up to {figure.most} of a class in each image"
            yield name, f"COCO's average recall of {of} at {ious}{sizes[figure.size]}, {limit}."
    for name, words in zip(RATES, ("precision", "recall", "F-measure"), strict=True):
        yield name, f"The {words} at IoU 0.5 of all detections that score {rules.score_threshold:g} or more."


def _method(rules: Rules) -> str:
    if rules.convention == "voc":
        match = "each is tried on the object that it overlaps most. Difficult objects need not be found"
    else:
        match = "each takes the free object that it overlaps most, up to 100 for each image. Crowds need not be found"
    return (
        f"A class's detections are taken by falling score, and {match}. Scores are means over the classes that have "
        "objects. Under a geometric degradation a box is rebuilt from its object's moved outline, and an object that "
        "is mostly out of the frame need not be found."
    )
