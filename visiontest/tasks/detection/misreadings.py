"""Telling a detector that finds nothing from one whose boxes or labels are only written another way."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from visiontest.core.arrays import Array, Floats, Shape
from visiontest.kinds.instances import Instances
from visiontest.tasks.detection.classes import COCO_IDS, LIST_OF_NAMES, Classes

_AS_GIVEN, _OBJECTS = "as given", "objects"
_IN_PIXELS = "Return (x0, y0, x1, y1) in the pixels of the image that it was given"
_FEWEST_OBJECTS = 2


def objects_found(found: Instances, truth: Instances, shape: Shape | None, classes: Classes) -> dict[str, int]:
    """How many objects the most confident detections find: as they are given, and under each other reading."""
    best = np.argsort(-found["scores"], kind="stable")[: 3 * len(truth["boxes"])]
    boxes, labels = found["boxes"][best], found["labels"][best]
    near, alike = _near(boxes, truth["boxes"]), labels[:, None] == truth["labels"]
    counts = {_OBJECTS: len(truth["boxes"]), _AS_GIVEN: int((near & alike).any(axis=0).sum())}
    for words, other in _other_boxes(boxes, shape):
        counts[words] = int((_near(other, truth["boxes"]) & alike).any(axis=0).sum())
    for words, other in _other_labels(labels, classes):
        counts[words] = int((near & (other[:, None] == truth["labels"])).any(axis=0).sum())
    counts[f"its boxes are for an image of another size. {_IN_PIXELS}"] = _found_at_scale(boxes, truth["boxes"], alike)
    counts["its boxes are right and its labels are not. Give the class of each label with classes="] = int(
        0.8 * near.any(axis=0).sum() * (counts[_AS_GIVEN] == 0)
    )
    return counts


def likely_cause(images: Iterable[dict[str, int]]) -> str | None:
    """The reading under which the detector would do far better, if there is one."""
    totals: Counter[str] = Counter()
    for counts in images:
        totals.update(counts)
    objects, given = totals.pop(_OBJECTS, 0), totals.pop(_AS_GIVEN, 0)
    for words, found in totals.most_common(1):
        if found >= max(3 * given, objects / 5, _FEWEST_OBJECTS):
            return f"it finds {given} of {objects} objects, most likely because {words}"
    return None


def _found_at_scale(boxes: Floats, true_boxes: Floats, alike: Array) -> int:
    """At the best of the scales that put the surest box's far corner on an object's. One object shows nothing."""
    corners = true_boxes[alike[0], 2:][:10] if len(boxes) and (boxes[0, 2:] > 1).all() else ()
    scaled = (boxes * np.tile(corner / boxes[0, 2:], 2) for corner in corners)
    return max([0, *(int((_near(own, true_boxes) & alike).any(axis=0).sum()) - 1 for own in scaled)])


def _near(first: Floats, second: Floats) -> Array:
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    shared = sides.clip(min=0).prod(axis=2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return (3 * shared >= areas[0][:, None] + areas[1]) & (shared > 0)


def _other_boxes(boxes: Floats, shape: Shape | None) -> Iterator[tuple[str, Floats]]:
    first, second = boxes[:, :2], boxes[:, 2:]
    layouts = {
        "": boxes,
        "(x, y, width, height), or xywh,": np.hstack([first, first + second]),
        "(center x, center y, width, height)": np.hstack([first - second / 2, first + second / 2]),
        "(y0, x0, y1, x1), with x and y swapped,": boxes[:, [1, 0, 3, 2]],
        "(x0, y0, x1, y1) that were taken for (x, y, width, height)": np.hstack([first, second - first]),
    }
    for layout, other in layouts.items():
        if layout:
            yield f"its boxes are {layout.rstrip(',')}. {_IN_PIXELS}", other
        if shape is not None:
            words = " ".join(filter(None, ["its boxes are", layout, "normalized to [0, 1]"]))
            yield f"{words}. {_IN_PIXELS}", other * [shape[1], shape[0], shape[1], shape[0]]


def _other_labels(labels: Array, classes: Classes) -> Iterator[tuple[str, Array]]:
    numbers = sorted(classes.names)
    if len(numbers) == len(COCO_IDS) and numbers != COCO_IDS:
        words = "it gives COCO's 91 ids, and the dataset numbers the 80 classes without gaps"
        yield f"{words}. Give each id's name with classes=", _renumbered(labels, COCO_IDS, numbers)
    if numbers == COCO_IDS:
        words = "it numbers COCO's 80 classes without gaps, and the dataset has the 91 ids"
        yield f"{words}. Pass {LIST_OF_NAMES}", _renumbered(labels, range(80), numbers)
        yield f"{words}, from 1. Give each label's name with classes=", _renumbered(labels, range(1, 81), numbers)
    for step, words in ((1, "too low"), (-1, "too high")):
        yield f"its labels are one {words}, as with a background class. Give their names with classes=", labels + step


def _renumbered(labels: Array, old: Iterable[int], new: Iterable[int]) -> Array:
    pairs = dict(zip(old, new, strict=True))
    return np.array([pairs.get(label, -1) for label in labels.tolist()], np.int64)
