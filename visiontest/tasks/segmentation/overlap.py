"""The overlap of masks and of class maps. Class 0 is the background, and is not scored."""

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.kinds.checking import array_of

_MOST_LEVELS = 8


class UnusableOutput(InputError):
    """What an algorithm found cannot be scored, whatever the truth."""


def iou(found: ArrayLike, truth: ArrayLike, *, within: ArrayLike | None = None) -> float:
    """Intersection over union, averaged over the classes in either map; 1 where both are empty.

    If either map is boolean, all that is not 0 in the other is one class. Only the pixels `within` count.
    """
    shared, sizes = _areas(found, truth, within)
    return float(np.mean(shared / (sizes - shared))) if len(sizes) else 1.0


def dice(found: ArrayLike, truth: ArrayLike, *, within: ArrayLike | None = None) -> float:
    """Twice the intersection over the sum of the areas, with the conventions of `iou`."""
    shared, sizes = _areas(found, truth, within)
    return float(np.mean(2 * shared / sizes)) if len(sizes) else 1.0


def _areas(found: ArrayLike, truth: ArrayLike, within: ArrayLike | None) -> tuple[Array, Array]:
    """For each class, the area that the maps share and the sum of their areas."""
    first, second = _class_map(found, "output", UnusableOutput), _class_map(truth, "truth", InputError)
    if first.shape != second.shape:
        raise UnusableOutput(f"The output has shape {first.shape}, and the truth {second.shape}. Make them equal.")
    _refuse_soft(first, second, "output", UnusableOutput)
    _refuse_soft(second, first, "truth", InputError)
    if within is not None:
        chosen = np.asarray(within, dtype=bool)
        first, second = first[chosen], second[chosen]
    if first.dtype == bool or second.dtype == bool:
        first, second = first != 0, second != 0
        sizes = np.array([np.count_nonzero(first) + np.count_nonzero(second)])
        return np.array([np.count_nonzero(first & second)])[sizes > 0], sizes[sizes > 0]
    classes, sizes = np.unique(np.concatenate([first[first != 0], second[second != 0]]), return_counts=True)
    agreed = np.searchsorted(classes, first[(first == second) & (first != 0)])
    return np.bincount(agreed, minlength=len(classes)), sizes


def _class_map(values: ArrayLike, role: str, error: type[InputError]) -> Array:
    labels = array_of(values)
    labels = labels[..., 0] if labels.shape[2:] == (1,) else labels
    if labels.ndim != 2 or labels.dtype.kind not in "biuf":
        raise error(f"The {role} is {labels.dtype} of shape {labels.shape}. Give an H×W mask or map of classes.")
    if labels.dtype.kind == "f" and (labels != np.rint(labels)).any():
        raise error(f"The {role} holds fractions. Threshold them, as in output > 0.5.")
    return labels


def _refuse_soft(values: Array, other: Array, role: str, error: type[InputError]) -> None:
    """Labels count up from 0, with at most a 255 for "void"; the grays of a soft mask spread over the range."""
    if values.dtype != np.uint8:
        return
    levels = np.flatnonzero(np.bincount(values.ravel()))
    if len(levels) > _MOST_LEVELS and levels[-2] > 127 and (other.dtype == bool or np.isin(other, (0, 255)).all()):
        raise error(
            f"The {role} holds {len(levels)} gray values, as a soft mask does. Threshold them, as in {role} > 127. "
            "If they are labels, give them as int32."
        )
