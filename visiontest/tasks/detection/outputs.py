"""Detections as libraries give them, which are known by their interfaces and never imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from visiontest.core.arrays import Shape
from visiontest.core.outputs import as_array
from visiontest.kinds import instances
from visiontest.kinds.checking import WrongForm, coordinate_rows
from visiontest.kinds.instances import Instances
from visiontest.kinds.object_masks import Polygons

_FORMS = (
    "Return a dict with 'boxes', 'scores' and 'labels', or rows (x0, y0, x1, y1, score, label), or the result of "
    "torchvision, a transformers pipeline, Ultralytics or supervision."
)
_NOTHING: dict[str, Any] = {"boxes": [], "scores": [], "labels": [], "masks": []}
_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read_detections(output: Any, shape: Shape | None, *, masks: bool, names: bool) -> Instances:
    """With `names`, labels are the names that come with the output, where it has both names and numbers."""
    own = _as_dict(output, shape, names)
    if not masks and own.get("boxes") is not None:
        own.pop("masks", None)
    found = instances.check({key: own[key] for key in _NOTHING if key in own}, shape)
    if not len(found["boxes"]):
        return instances.check(_NOTHING, shape)
    if "scores" not in found:
        raise WrongForm("boxes without 'scores'. Give each its confidence; where there is none, give all 1.")
    if masks and "masks" not in found:
        raise WrongForm("boxes without 'masks'. Give an H×W mask for each, or leave out masks=True.")
    return found


def _as_dict(output: Any, shape: Shape | None, names: bool) -> dict[str, Any]:
    if output is None or (isinstance(output, list | tuple | dict) and not output):
        return dict(_NOTHING)
    if isinstance(output, list | tuple):
        if all(isinstance(entry, Mapping) and "box" in entry for entry in output):
            return _from_pipeline(output)
        # Models answer a batch of one image with a list of one result.
        if len(output) == 1 and not np.isscalar(output[0]):
            is_row = isinstance(output[0], list | tuple) and len(output[0]) and np.isscalar(output[0][0])
            return _from_rows(output) if is_row else _as_dict(output[0], shape, names)
    if isinstance(output, Mapping):
        return dict(output) if {"boxes", "masks"} & output.keys() else _refuse(f"a dict of {list(output)}")
    if hasattr(output, "boxes") and hasattr(output, "orig_shape"):
        return _from_ultralytics(output, shape, names)
    if hasattr(output, "xyxy") and hasattr(output, "class_id"):
        labels = output.data.get("class_name", output.class_id) if names else output.class_id
        return {"boxes": output.xyxy, "scores": output.confidence, "labels": labels, "masks": output.mask}
    return _from_rows(output)


def _from_pipeline(entries: Any) -> dict[str, Any]:
    try:
        boxes = [[entry["box"][side] for side in _SIDES] for entry in entries]
        return {"boxes": boxes, "scores": [e["score"] for e in entries], "labels": [e["label"] for e in entries]}
    except (KeyError, TypeError, IndexError):
        return _refuse(f"a list of {entries[0]!r:.80}")


def _from_ultralytics(result: Any, shape: Shape | None, names: bool) -> dict[str, Any]:
    if result.boxes is None:
        return _refuse("an Ultralytics result without boxes")
    numbers = np.asarray(as_array(result.boxes.cls)).astype(int).tolist()
    labels = [result.names[number] for number in numbers] if names else numbers
    own = {"boxes": result.boxes.xyxy, "scores": result.boxes.conf, "labels": labels}
    if (masks := result.masks) is not None:
        # Without retina_masks=True they have the network's size, and only their polygons are the image's.
        pixels = as_array(masks.data)
        is_full = shape is None or pixels.shape[1:] == shape[:2]
        own["masks"] = pixels if is_full else [Polygons([part]) for part in masks.xy]
    return own


def _from_rows(output: Any) -> dict[str, Any]:
    if isinstance(output, tuple) and len({np.ndim(part) for part in output}) > 1:
        return _refuse(f"a tuple of {len(output)} arrays")
    rows = coordinate_rows(output, "detections", _FORMS)
    if not rows.size:
        return dict(_NOTHING)
    rows = np.atleast_2d(rows[0] if rows.ndim == 3 and len(rows) == 1 else rows)
    if rows.shape[1:] != (6,):
        return _refuse(f"an array of shape {rows.shape}")
    if (rows[:, 5] % 1).any():
        raise WrongForm("rows whose last column is no class. Give (x0, y0, x1, y1, score, label), in this order.")
    return {"boxes": rows[:, :4], "scores": rows[:, 4], "labels": rows[:, 5]}


def _refuse(what: str) -> dict[str, Any]:
    raise WrongForm(f"{what}, not detections. {_FORMS}")
