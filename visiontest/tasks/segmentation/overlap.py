"""The overlap of masks and of class maps. Class 0 is the background, and is not scored."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.engine.case import Case
from visiontest.kinds import class_map
from visiontest.kinds.checking import UnusableOutput, checked, checked_output, pixel_map
from visiontest.tasks.segmentation.reading import reading_of

_MOST_LEVELS = 8


def iou(found: ArrayLike, truth: ArrayLike, *, within: ArrayLike | None = None) -> float:
    """Intersection over union, averaged over the classes in either map.

    Parameters
    ----------
    found, truth : array-like
        Two H×W masks or class maps. Class 0 is the background, and is not scored. If either map is Boolean, all that
        is not 0 in the other is one class. A mask of 0 and 255 is the same as one of 0 and 1.
    within : array-like of bool, optional
        An H×W map of the pixels that count. By default all do.

    Returns
    -------
    float
        From 0 to 1. It is 1 where both maps are empty.

    Examples
    --------
    >>> vt.metrics.iou([[1, 1, 1, 0]], [[0, 1, 1, 1]])
    0.5

    Class 1 scores 1/2, and class 2 scores 1:

    >>> vt.metrics.iou([[1, 0, 2, 2]], [[1, 1, 2, 2]])
    0.75
    """
    shared, sizes = _areas(found, truth, within)
    return float(np.mean(shared / (sizes - shared))) if len(sizes) else 1.0


def dice(found: ArrayLike, truth: ArrayLike, *, within: ArrayLike | None = None) -> float:
    """Twice the intersection over the sum of the areas, averaged over the classes in either map.

    Parameters
    ----------
    found, truth : array-like
        Two H×W masks or class maps. Class 0 is the background, and is not scored. If either map is Boolean, all that
        is not 0 in the other is one class. A mask of 0 and 255 is the same as one of 0 and 1.
    within : array-like of bool, optional
        An H×W map of the pixels that count. By default all do.

    Returns
    -------
    float
        From 0 to 1. It is 1 where both maps are empty.

    Examples
    --------
    Areas of 3 and 2 pixels that share 2:

    >>> vt.metrics.dice([[1, 1, 1, 0]], [[0, 1, 1, 0]])
    0.8
    """
    shared, sizes = _areas(found, truth, within)
    return float(np.mean(2 * shared / sizes)) if len(sizes) else 1.0


def _areas(found: ArrayLike, truth: ArrayLike, within: ArrayLike | None) -> tuple[Array, Array]:
    """For each class, the area that the maps share and the sum of their areas."""
    first, second = checked_output(class_map.check, found), checked("The truth", class_map.check, truth)
    if first.shape != second.shape:
        raise UnusableOutput(f"The output has shape {first.shape}, and the truth {second.shape}. Make them equal.")
    _refuse_soft(first, second, "output", UnusableOutput)
    _refuse_soft(second, first, "truth", InputError)
    if within is not None:
        chosen = checked("within=", pixel_map, within, first.shape, "a mask").astype(bool, copy=False)
        first, second = first[chosen], second[chosen]
    first, second = class_map.comparable(first, second)
    if first.dtype == bool:
        sizes = np.array([np.count_nonzero(first) + np.count_nonzero(second)])
        return np.array([np.count_nonzero(first & second)])[sizes > 0], sizes[sizes > 0]
    classes, sizes = np.unique(np.concatenate([first[first != 0], second[second != 0]]), return_counts=True)
    agreed = np.searchsorted(classes, first[(first == second) & (first != 0)])
    return np.bincount(agreed, minlength=len(classes)), sizes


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


def _overlap(measure: Callable[..., float], output: Any, case: Case, *, with_clean: bool = False) -> float:
    """Baselines hold this function's name and arguments, where the metric was given another name."""
    if not case.valid.any():
        is_ignored = case._framed.any()
        case.flag("every pixel is ignored" if is_ignored else "the degradation left nothing of the image in the frame")
    found = checked_output(class_map.check, output, case.image.shape)
    if not with_clean:
        reading = reading_of(case)
        for reason in reading.doubts(case):
            case.flag(reason)
        return measure(found, reading.truth(case), within=case.valid)
    clean = checked_output(class_map.check, case.clean_output, case.clean_image.shape)
    return measure(found, case.moved(clean), within=case.valid)


def _metric(fn: Callable[..., float], what: str) -> Metric:
    description = (
        f"{what}, averaged over the classes other than 0, within the image's own area, without ignored pixels."
    )
    return Metric(fn, better="higher", bounds=(0, 1), description=description)


METRICS = {
    "iou": _metric(partial(_overlap, iou), "Intersection over union with the true mask"),
    "dice": _metric(partial(_overlap, dice), "Dice's coefficient with the true mask"),
    "iou_with_clean": _metric(
        partial(_overlap, iou, with_clean=True),
        "Intersection over union with the algorithm's own mask of the clean image",
    ),
}


def _blank(case: Case) -> Array:
    return np.zeros(case.image.shape[:2], bool)


def _everything(case: Case) -> Array:
    """The image's commonest class other than 0, everywhere; or a full mask, where classes are not scored."""
    reading = reading_of(case)
    truth = np.reshape(reading.truth(case), case.valid.shape)[case.valid]
    if not reading.by_class or not truth.any():
        return ~_blank(case)
    classes, counts = np.unique(truth[truth != 0], return_counts=True)
    return np.full(case.image.shape[:2], classes[counts.argmax()])


CONTROLS = {name: {"blank": _blank, "everything": _everything} for name in ("iou", "dice")}
