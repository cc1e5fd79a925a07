"""Finding a kind by its name or by a key of the truth, and moving any truth."""

from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import STILL, Transform
from visiontest.kinds import (
    boundaries,
    boxes,
    class_map,
    disparity,
    flow,
    homography,
    image,
    instances,
    label_map,
    lines,
    mask,
    points,
)
from visiontest.kinds.checking import WrongForm

_OF_ONE_IMAGE = (image, mask, class_map, label_map, boundaries, points, lines, boxes, instances)
KINDS: dict[str, ModuleType] = {
    kind.__name__.rpartition(".")[2]: kind for kind in (*_OF_ONE_IMAGE, flow, disparity, homography)
}
# The key of the truth that each kind of output is drawn against, where that is not the kind's name.
TRUTH_KEYS = {"label_map": "segmentations"}
# Any other truth is taken for a map whose values must not be blended.
_MOVED_AS = {key: kind for key, kind in KINDS.items() if kind is not image}


def move_truth(value: Any, key: str, warp: Warp, before: Shape, after: Shape) -> Any:
    """The truth `key` of an image of shape `before`, in the warped image. A list of maps gives a list."""
    if (warp == STILL and before[:2] == after[:2]) or np.isscalar(value) or value is None or key.endswith("_3d"):
        return value
    if key == "camera" and isinstance(warp, Transform) and np.shape(value) == (3, 4):
        return warp.matrix @ value
    kind = _MOVED_AS.get(key, label_map)
    if kind is instances and not isinstance(value, Mapping):  # a map with a number for each object
        kind = label_map
    if kind not in (points, lines, boxes, instances):
        if isinstance(value, list | tuple) and all(isinstance(part, np.ndarray | str) for part in value):
            return [move_truth(part, key, warp, before, after) for part in value]
        if np.ndim(value) == 1 and key.endswith(("labels", "classes")):
            return value
    try:
        return kind.move(value, warp, before, after)
    except WrongForm as problem:
        raise InputError(f"The truth {key!r} is {problem}") from None


class MovedTruth(Mapping[str, Any]):
    """Truth as it lies in the degraded image. An entry is moved when it is read."""

    def __init__(self, truth: Mapping[str, Any], warp: Warp, before: Shape, after: Shape) -> None:
        self._truth, self._movement = truth, (warp, before[:2], after[:2])

    def __getitem__(self, key: str) -> Any:
        return move_truth(self._truth[key], key, *self._movement)

    def __contains__(self, key: object) -> bool:
        return key in self._truth

    def __iter__(self) -> Iterator[str]:
        return iter(self._truth)

    def __len__(self) -> int:
        return len(self._truth)
