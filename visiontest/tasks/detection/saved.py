"""Detections that were saved earlier: a COCO results file, or a folder with an N×6 array for each image.

They need no loop over images and conditions, so all are matched at once.
"""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Shape
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.precomputed import Precomputed
from visiontest.kinds.checking import checked
from visiontest.kinds.instances import Instances
from visiontest.tasks.detection.annotated import AnnotatedItem, file_ids
from visiontest.tasks.detection.classes import UnknownClass
from visiontest.tasks.detection.coco_entries import Entries, grouped, read_json
from visiontest.tasks.detection.task import Detection

_read: WeakKeyDictionary[Precomputed, "ResultsFile"] = WeakKeyDictionary()


def saved_detections(saved: Precomputed, dataset: Dataset, task: Detection) -> list[Instances]:
    """For each item."""
    if saved.file is None:
        subject = f"The saved output of {saved.name!r} for item"
        return [checked(f"{subject} {i.id!r}", task.read, saved.read(i.id), shape_of(i)) for i in dataset]
    if saved not in _read or _read[saved].state != _state(saved.file):
        _read[saved] = ResultsFile(saved.file)
    return _read[saved].detections(dataset, task)


def shape_of(item: Item) -> Shape:
    return item.shape if isinstance(item, AnnotatedItem) else item.image.shape[:2]


class ResultsFile:
    """A list of `image_id`, `category_id`, `score`, and `bbox` or `segmentation`."""

    def __init__(self, path: Path) -> None:
        self.state, content = _state(path), read_json(path)
        self._entries = entries = Entries(
            path, "results", content.get("annotations") if isinstance(content, dict) else content
        )
        ids = entries.ids("image_id")
        distinct = {own: at for at, own in enumerate(dict.fromkeys(ids))}
        groups = grouped(np.array([distinct[own] for own in ids], np.int64), len(distinct))
        self._groups = dict(zip(distinct, groups, strict=False))
        labels = entries.ids("category_id")
        is_named = any(isinstance(label, str) and not label.isdigit() for label in set(labels))
        self._labels = (
            np.array(labels, str) if is_named else entries.numbers("category_id", whole=True).astype(np.int64)
        )
        self._scores = entries.numbers("score")
        has_boxes = not len(entries) or any(entry.get("bbox") for entry in entries.entries)
        self._boxes = entries.boxes() if has_boxes else None
        if not any("segmentation" in entry for entry in entries.entries):
            if not has_boxes:
                raise entries.error(0, "has neither 'bbox' nor 'segmentation'. Add one.")
            entries.entries = []  # all is in the arrays, and the entries take ten times their memory

    def detections(self, dataset: Dataset, task: Detection) -> list[Instances]:
        groups = self._groups_of(dataset)
        indices = np.concatenate(groups)
        everything = Instances(scores=self._scores[indices], labels=self._translated(task, indices))
        masks = None
        if task.rules.masks or self._boxes is None:
            if not self._entries.column("segmentation") and len(self._scores):
                raise InputError(f"{self._entries.path} has no 'segmentation'. Leave out masks=True, to score boxes.")
            masks, _ = self._entries.masks(groups, list(map(shape_of, dataset)))
            steps = range(0, len(groups), 250)
            measured = [
                self._entries.measured(masks[at : at + 250], np.concatenate(groups[at : at + 250])) for at in steps
            ]
            everything["boxes"] = np.concatenate(measured)[:, :4]
        else:
            everything["boxes"] = self._boxes.take(indices, axis=0)
        ends = np.cumsum([0, *map(len, groups)]).tolist()
        boxes, scores, labels = (everything[key] for key in ("boxes", "scores", "labels"))
        images = [Instances(boxes=boxes[s], scores=scores[s], labels=labels[s]) for s in map(slice, ends, ends[1:])]
        for found, own in zip(images, masks or (), strict=False):
            found["masks"] = own
        return list(map(task.classes.without_dropped, images)) if task.classes.stated else images

    def _translated(self, task: Detection, indices: Array) -> Array:
        try:
            return task.classes.translated(self._labels[indices])
        except UnknownClass as problem:
            raise self._entries.error(int(np.argmax(self._labels == problem.label)), f"has {problem}") from None

    def _groups_of(self, dataset: Dataset) -> list[Array]:
        """The entries of each item. Those of images that a subset has left out are passed over."""
        spellings = [_spellings(item) for item in dataset]
        left_out = {id(item.file_ids): item.file_ids for item in dataset if isinstance(item, AnnotatedItem)}.values()
        known = {own for some in spellings for own in some}.union(*left_out)
        if strangers := [own for own in self._groups if own not in known]:
            raise self._entries.error(
                int(self._groups[strangers[0]][0]),
                f"has the image_id {strangers[0]!r}, which {dataset.name} lacks; its ids are like "
                f"{spellings[0][0]!r}. Score the results against the annotations that they were made for.",
            )
        nothing = np.zeros(0, np.int64)
        found = [[self._groups[own] for own in some if own in self._groups] for some in spellings]
        if self._groups and not any(found):
            raise InputError(f"{self._entries.path} has no detection for any of these images. Use the right subset.")
        return [own[0] if len(own) == 1 else np.sort(np.concatenate([nothing, *own])) for own in found]


def _spellings(item: Item) -> list[int | str]:
    """A file's name will do in place of its id, but not as a number, which could be another image's id."""
    if "image_id" in item.metadata:
        return list(dict.fromkeys([item.metadata["image_id"], item.id]))
    return sorted(file_ids([item.id]), key=str)


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
