"""Instances: the objects in an image, as a dict with an entry for each object under each key.

`boxes` are rows (x0, y0, x1, y1) from the image's top-left corner, and `labels` are whole numbers or names. There may
be `masks`. Detections have `scores`. Truth may have `crowd` and `difficult`, for objects that need not be found;
`areas`, which decide an object's size class; and `names`, a dict of the name of each label.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.core.deformation import Warp
from visiontest.core.outputs import as_array
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.kinds import boxes as box_kind, label_map, object_masks
from visiontest.kinds.checking import WrongForm
from visiontest.kinds.object_masks import ObjectMasks
from visiontest.kinds.sheet import FOUND, TRUE, Color, Sheet

_PER_OBJECT = {"scores": float, "areas": float, "crowd": bool, "difficult": bool}
# An object of which less than this share stays in the frame need not be found.
_LEAST_VISIBLE = 0.5
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]
_GRID = np.stack(np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2), axis=-1).reshape(-1, 2)
_SIDE = 400
# About the width and height of a letter in a picture of that side.
_LETTER = (6, 15)


class Instances(dict[str, Any]):
    """A dict that has been checked."""


def check(value: Any, shape: Shape | None = None) -> Instances:
    """Where there are masks, the boxes may be left out. Other keys are kept as they are."""
    if not isinstance(value, Mapping) or all(value.get(key) is None for key in ("boxes", "masks")):
        what = f"a dict of {list(value)}" if isinstance(value, Mapping) else " ".join(repr(value).split())[:60]
        raise WrongForm(f"{what}, not instances. Give a dict with 'boxes' and 'labels', and 'scores' for detections.")
    own = Instances({key: part for key, part in value.items() if part is not None})
    if "masks" in own and not len(own["masks"]) and shape is None:
        own.setdefault("boxes", [])
        del own["masks"]
    if "masks" in own:
        size = shape or getattr(own["masks"], "size", None)
        own["masks"] = object_masks.check(own["masks"], size if isinstance(size, tuple) else _size_of(own["masks"]))
    if "boxes" not in own:
        sizes = np.tile(own["masks"].size, (len(own["masks"]), 1))
        own["boxes"] = object_masks.measured(*object_masks.run_lengths([own["masks"]]), sizes)[:, :4]
    boxes = as_array(own["boxes"])
    own["boxes"] = box_kind.check(boxes[0] if np.ndim(boxes) == 3 and len(boxes) == 1 else boxes)
    if own["boxes"].shape[1] != 4:
        raise WrongForm(f"boxes with {own['boxes'].shape[1]} columns. Give a row (x0, y0, x1, y1) for each.")
    for key, dtype in _PER_OBJECT.items():
        if key in own:
            own[key] = _numbers(key, own[key], dtype)
    if "labels" in own:
        own["labels"] = _labels(own["labels"])
    for key in (*_PER_OBJECT, "labels", "masks"):
        if key in own and len(own[key]) != len(own["boxes"]):
            raise WrongForm(f"{len(own['boxes'])} boxes with {len(own[key])} {key}. Give one of each for each object.")
    return own


def _size_of(masks: Any) -> Shape:
    if isinstance(masks[0], Mapping):
        return tuple(masks[0].get("size", (0, 0)))
    if isinstance(masks[0], list) or np.ndim(masks[0]) < 2:
        raise WrongForm("masks whose size is not known. Give each as an H×W array, or as COCO's run lengths.")
    return np.shape(masks[0])[-2:]


def _numbers(key: str, value: Any, dtype: type) -> Array:
    try:
        if np.isfinite(numbers := np.asarray(as_array(value), float).ravel()).all():
            return numbers.astype(dtype)
    except (ValueError, TypeError):
        pass
    raise WrongForm(f"the {key} {' '.join(repr(value).split()):.60}. Give a finite number for each object.")


def _labels(value: Any) -> Array:
    labels = np.asarray(as_array(value)).ravel()
    labels = np.array(labels.tolist()) if labels.dtype == object else labels
    if labels.dtype.kind == "U" and len(labels):
        return labels
    if len(labels) and (labels.dtype.kind not in "biuf" or not np.isfinite(labels).all() or (labels % 1).any()):
        raise WrongForm(f"the labels {labels[:3].tolist()}, which are no classes. Give whole numbers, or names.")
    return labels.astype(np.int64)


def areas_of(instances: Instances) -> Floats:
    """As stated; else of each mask, or of the box where an object has none."""
    if "areas" in instances:
        return instances["areas"]
    areas = np.prod(instances["boxes"][:, 2:] - instances["boxes"][:, :2], axis=1)
    if masks := instances.get("masks"):
        filled = object_masks.measured(*object_masks.run_lengths([masks]), np.tile(masks.size, (len(masks), 1)))[:, 4]
        areas = np.where(has_outline(instances), filled, areas)
    return areas


def has_outline(instances: Instances) -> Mask:
    if "masks" not in instances:
        return np.zeros(len(instances["boxes"]), bool)
    return np.array([entry is not None for entry in instances["masks"].entries], bool)


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Instances:
    """Each box is rebuilt around what stays in the frame of its object's outline, or of itself where there is none."""
    own = check(value, before)
    outlined, moved = has_outline(own), []
    for index, box in enumerate(own["boxes"]):
        moved.append(_moved_object(box, own["masks"] if outlined[index] else None, index, warp, after))
    rows = np.array(moved).reshape(-1, 6)
    made = Instances(own, boxes=rows[:, :4], areas=areas_of(own) * rows[:, 4] * rows[:, 5])
    made["difficult"] = own.get("difficult", False) | (rows[:, 4] < _LEAST_VISIBLE)
    if "masks" in own:
        step = partial(_moved_mask, own["masks"], warp, before, after)
        made["masks"] = ObjectMasks([partial(step, at) if has else None for at, has in enumerate(outlined)], after)
    return made


def moved_points(points: Array, warp: Warp) -> Floats:
    """A warp counts from the first pixel's center."""
    return warp(points - 0.5) + 0.5


def _moved_mask(masks: ObjectMasks, warp: Warp, before: Shape, after: Shape, index: int) -> Mask:
    return label_map.move(masks[index], warp, before, after)


def _moved_object(box: Floats, masks: ObjectMasks | None, index: int, warp: Warp, after: Shape) -> list[float]:
    """Its box, the share of it that is in the frame, and the factor by which areas grow there."""
    frame = np.array([after[1], after[0]], float)
    center, right, below = moved_points((box[:2] + box[2:]) / 2 + [[0, 0], [1, 0], [0, 1]], warp)
    growth = abs(float(np.linalg.det([right - center, below - center])))
    outline = moved_points(object_masks.along_sides(box[_CORNERS[:4],]), warp)
    # A shift or a scaling carries the stated box along, which need not be the outline's to the pixel.
    is_upright = isinstance(warp, Transform) and not warp.matrix[[0, 1, 2, 2], [1, 0, 0, 1]].any()
    if masks is not None and not (is_upright and _within(outline, frame).all()):
        outline = moved_points(own, warp) if len(own := masks.outline(index)) else outline
    share = 1.0
    if not _within(outline, frame).all():
        rows, columns = ((), ()) if masks is None else np.nonzero(masks[index])
        inside = np.column_stack([columns, rows])[:: len(rows) // 2000 + 1] + 0.5
        inside = moved_points(inside if len(inside) else box[:2] + _GRID * (box[2:] - box[:2]), warp)
        share = float(_within(inside, frame).mean())
        outline = np.vstack([outline[_within(outline, frame, margin=1.5)], inside[_within(inside, frame)]])
    outline = np.clip(outline if len(outline) else center[None], 0, frame)
    return [*outline.min(axis=0), *outline.max(axis=0), share, growth]


def _within(points: Floats, frame: Floats, margin: float = 1e-6) -> Array:
    return np.asarray(((points >= -margin) & (points <= frame + margin)).all(axis=1))


class Mark(NamedTuple):
    """One object in a picture."""

    box: Floats
    text: str
    color: Color
    mask: Mask | None = None


def marked(image: Array, marks: Iterable[Mark], caption: str) -> Picture:
    """Later marks lie on top. Words that would cover those of a later mark are left out."""
    sheet, marks = Sheet(image, side=_SIDE), list(marks)
    for mark in marks:
        if mark.mask is None:
            sheet.strokes(mark.box[None, _CORNERS] - 0.5, mark.color)
        else:
            sheet.fill(label_map.boundary_of(mark.mask, thick=True), mark.color)
    pixel, taken = max(image.shape[:2]) / _SIDE, np.empty((0, 4))
    for mark in (own for own in reversed(marks) if own.text):
        extent = np.array([len(mark.text), 1]) * _LETTER * pixel
        corner = np.minimum(mark.box[:2], [image.shape[1] - extent[0], np.inf])
        if not ((corner < taken[:, 2:]) & (corner + extent > taken[:, :2])).all(axis=1).any():
            taken = np.vstack([taken, [*corner, *(corner + extent)]])
            sheet.tag(mark.box[:2] - 0.5, mark.text, mark.color)
    return sheet.picture(caption)


def draw(image: Array, found: Instances, truth: Any, caption: str) -> list[Picture]:
    marks = [] if truth is None else [Mark(box, "", TRUE) for box in check(truth, image.shape)["boxes"]]
    labels = found.get("labels", [""] * len(found["boxes"]))
    marks += [Mark(box, str(label), FOUND) for box, label in zip(found["boxes"], labels, strict=True)]
    return [marked(image, marks, f"{caption}: true objects in cyan, found in pink")]
