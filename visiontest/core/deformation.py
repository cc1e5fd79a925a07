"""Moving ground truth along with its image."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.transform import Transform


class Deformation(ABC):
    """A movement that no matrix describes. It has the methods of `Transform` that truth needs."""

    @abstractmethod
    def __call__(self, points: ArrayLike) -> Array: ...

    @abstractmethod
    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array: ...

    @abstractmethod
    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array: ...

    def valid(self, source_shape: Shape) -> Array:
        return self.warp_labels(np.ones(source_shape[:2], bool))


Warp = Transform | Deformation


@dataclass(frozen=True)
class _Chain(Deformation):
    """Step by step, since what one step pushes out of the frame the next cannot bring back."""

    steps: tuple[Warp, ...]

    def __call__(self, points: ArrayLike) -> Array:
        return reduce(lambda moved, step: step(moved), self.steps, np.asarray(points))

    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array:
        return reduce(lambda moved, step: step.warp(moved, fill=fill), self.steps, np.asarray(image))

    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array:
        # Coordinates go through the steps in the labels' place, so that they are rounded only once.
        sources = self.warp(np.moveaxis(np.indices(np.shape(labels)[:2], dtype=float), 0, -1), fill=np.nan)
        return sampling.nearest(np.asarray(labels), sources[..., 1], sources[..., 0], fill)

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps))


def one_after_another(steps: Sequence[Warp]) -> Warp:
    moving = tuple(step for step in steps if step != Transform.identity())
    return _Chain(moving) if len(moving) > 1 else moving[0] if moving else Transform.identity()


class MovedTruth(Mapping[str, Any]):
    """Truth as it lies in the degraded image. An entry is moved when it is read."""

    def __init__(self, truth: Mapping[str, Any], warp: Warp, before: Shape, after: Shape) -> None:
        self._truth, self._warp, self._before, self._after = truth, warp, before[:2], after[:2]

    def __getitem__(self, key: str) -> Any:
        return move(self._truth[key], key, self._warp, self._before, self._after)

    def __contains__(self, key: object) -> bool:
        return key in self._truth

    def __iter__(self) -> Iterator[str]:
        return iter(self._truth)

    def __len__(self) -> int:
        return len(self._truth)


def move(value: Any, kind: str, warp: Warp, before: Shape, after: Shape) -> Any:
    """`value`, which is truth of this kind in an image of shape `before`, in the warped image.

    Rows of points, lines and boxes keep their order and number, and further columns are kept as they are.
    """
    if warp == Transform.identity() or isinstance(value, str) or np.isscalar(value) or value is None:
        return value
    if kind.endswith("_3d"):
        return value
    if kind == "camera" and isinstance(warp, Transform) and np.shape(value) == (3, 4):
        return warp.matrix @ value
    if kind in ("points", "lines", "boxes"):
        return _move_rows(np.array(value, dtype=float), kind, warp, after)
    if isinstance(value, list | tuple) and all(isinstance(part, np.ndarray | str) for part in value):
        return [move(part, kind, warp, before, after) for part in value]
    values = np.asarray(value)
    if values.ndim == 1 and kind.endswith(("labels", "classes")):
        return value
    if values.shape[:2] != before[:2]:
        raise InputError(
            f"The truth {kind!r} has shape {values.shape}, and the image {before[:2]}, so it cannot be moved with it. "
            "Give a map of the image's size, or name it 'points', 'lines', 'boxes' or 'classes'."
        )
    is_curves = kind == "boundaries" and values.ndim == 2 and len(np.unique(values[values != 0])) == 1
    if is_curves and not (isinstance(warp, Transform) and warp.is_exact):
        return (_redraw(values != 0, warp, after) * values.max()).astype(values.dtype)
    return warp.warp_labels(values)


def _move_rows(rows: Array, kind: str, warp: Warp, shape: Shape) -> Array:
    columns = 2 if kind == "points" else 4
    if not rows.size:
        return rows
    if kind != "boxes" and rows.shape[-1:] == (2,):
        return warp(rows.reshape(-1, 2)).reshape(rows.shape)
    if rows.ndim not in (1, 2) or rows.shape[-1] < columns:
        raise InputError(f"The {kind} have shape {rows.shape}. Give a row of {columns} coordinates for each.")
    table = np.atleast_2d(rows)
    if kind == "boxes":
        table[:, :4] = _move_boxes(table[:, :4], warp, shape)
    else:
        table[:, :columns] = warp(table[:, :columns].reshape(-1, 2)).reshape(-1, columns)
    return rows


def _move_boxes(boxes: Array, warp: Warp, shape: Shape) -> Array:
    """The upright box around each moved outline, cut to the frame; one that has left the frame has no area."""
    steps = np.linspace(0, 1, 17)
    outline = np.array([point for step in steps for point in ((step, 0), (step, 1), (0, step), (1, step))])
    points = boxes[:, None, :2] + outline * (boxes[:, None, 2:] - boxes[:, None, :2])
    moved = np.clip(warp(points.reshape(-1, 2)).reshape(points.shape), -0.5, (shape[1] - 0.5, shape[0] - 0.5))
    return np.hstack([moved.min(axis=1), moved.max(axis=1)])


def _redraw(edges: Array, warp: Warp, shape: Shape) -> Array:
    """Resampling would break or thicken thin curves, so the links between neighbors are moved and drawn again."""
    from skimage.morphology import skeletonize

    y, x = np.nonzero(edges)
    padded, number = np.pad(edges, 1), np.zeros(edges.shape, np.intp)
    number[y, x] = np.arange(len(y))
    moved = np.floor(warp(np.column_stack([x, y])) + sampling.HALF)
    canvas = np.zeros(shape[:2], bool)
    for down, across in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
        linked = padded[y + 1 + down, x + 1 + across]
        start, end = moved[linked], moved[number[y[linked] + down, x[linked] + across]]
        seen = sampling.inside(shape, *start.T) | sampling.inside(shape, *end.T)
        start, end = start[seen], end[seen]
        length = min(np.abs(end - start).max(initial=0), max(shape))
        for share in np.linspace(0, 1, int(length) + 1):
            column, row = np.rint(start + share * (end - start)).astype(np.intp).T
            within = sampling.inside(shape, column, row)
            canvas[row[within], column[within]] = True
    return skeletonize(canvas)
