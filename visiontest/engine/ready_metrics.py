"""The metrics that `sweep` and `breaking_point` know by name."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from visiontest.base.errors import InputError, unknown
from visiontest.core import sampling
from visiontest.core.metric import Metric
from visiontest.core.where import choices
from visiontest.degradations.pixels import black_and_white
from visiontest.engine.case import Case
from visiontest.kinds.checking import TUPLE_REMEDY, array_of
from visiontest.tasks.detection import matching as detections
from visiontest.tasks.restoration import fidelity
from visiontest.tasks.segmentation import overlap

# Keypoints so dense that random ones would be matched this often say nothing.
_HIGHEST_CHANCE = 0.5


def _overlap(measure: Callable[..., float], output: Any, case: Case, *, with_clean: bool = False) -> float:
    if not case.valid.any():
        case.flag("the degradation left nothing of the image in the frame")
    if isinstance(output, tuple):
        raise overlap.UnusableOutput(f"The output is a tuple, not a mask. {TUPLE_REMEDY}")
    if (shape := array_of(output).shape)[:2] != case.image.shape[:2]:
        shapes = f"{shape}, and the image {case.image.shape[:2]}"
        raise overlap.UnusableOutput(f"The output has shape {shapes}. Return a mask of the image's size.")
    return measure(output, case.moved(case.clean_output) if with_clean else case.truth["mask"], within=case.valid)


def _fidelity(measure: Callable[..., float], output: Any, case: Case) -> float:
    return measure(output, case.transform.warp(case.clean_image, fill=black_and_white(case.clean_image.dtype)[0]))


def _repeatability(output: Any, case: Case) -> float:
    found, expected = detections.as_keypoints(output), case.transform(detections.as_keypoints(case.clean_output))
    # Only the part of the scene that both images show counts.
    found, expected = (points[sampling.nearest(case.valid, points[:, 0], points[:, 1])] for points in (found, expected))
    density = min(len(found), len(expected)) / max(int(case.valid.sum()), 1)
    if -math.expm1(-density * math.pi * detections.KEYPOINT_TOLERANCE**2) > _HIGHEST_CHANCE:
        case.flag("the keypoints are so dense that most would be matched by chance. Keep fewer")
    return detections.repeatability(found, expected)


def _boxes(part: str, output: Any, case: Case) -> tuple[int, int]:
    matched, found, true = detections.match_boxes(output, case.truth["boxes"])
    return {"precision": (matched, found), "recall": (matched, true), "f1": (2 * matched, found + true)}[part]


def _share(fn: Callable[..., Any], description: str, **options: Any) -> Metric:
    return Metric(fn, better="higher", bounds=(0, 1), description=description, **options)


_MASKS = "averaged over the classes other than 0, within the image's own area"
READY = {
    "iou": _share(partial(_overlap, overlap.iou), f"Intersection over union with the true mask, {_MASKS}."),
    "dice": _share(partial(_overlap, overlap.dice), f"Dice's coefficient with the true mask, {_MASKS}."),
    "iou_with_clean": _share(
        partial(_overlap, overlap.iou, with_clean=True),
        f"Intersection over union with the algorithm's own mask of the clean image, {_MASKS}.",
    ),
    "psnr": Metric(
        partial(_fidelity, fidelity.psnr),
        better="higher",
        bounds=(-10, fidelity.HIGHEST_PSNR),
        unit="dB",
        description="Peak signal-to-noise ratio against the clean image, as scikit-image's, and 100 at most.",
    ),
    "ssim": Metric(
        partial(_fidelity, fidelity.ssim),
        better="higher",
        bounds=(-1, 1),
        description="Structural similarity to the clean image, as scikit-image's, in a uniform 7 × 7 window.",
    ),
    "repeatability": _share(
        _repeatability,
        "Keypoints matched one to one within 2 px with those of the clean image, divided by the larger of the two "
        "counts, in the part of the scene that both images show.",
    ),
    **{
        f"box_{part}": _share(
            partial(_boxes, part),
            f"The {words} of boxes matched one to one at an IoU of 0.5 or more, pooled over images.",
            reduction="robustness.share",
        )
        for part, words in (("precision", "precision"), ("recall", "recall"), ("f1", "F-measure"))
    },
}


def named_metrics(metrics: Any, *, also_known: Iterable[str] = ()) -> dict[str, Metric]:
    """A name, a list of names, or a dict whose values are `Metric`s or names."""
    if isinstance(metrics, Mapping):
        given = dict(metrics)
    else:
        given = {entry if isinstance(entry, str) else _function_name(entry): entry for entry in choices(metrics)}
        if len(given) < len(choices(metrics)):
            raise InputError("Two of the metrics have one name. Pass a dict that gives each its own.")
    if not given:
        raise InputError("metrics= is empty, so nothing would be measured. Name at least one.")
    return {name: _as_metric(name, entry, also_known) for name, entry in given.items()}


def metric_recipe(named: Mapping[str, Metric]) -> dict[str, Any]:
    """What decides the numbers of the user's own metrics; the protocol's version stands for the ready ones."""
    own = {name: metric for name, metric in named.items() if metric is not READY.get(name)}
    return {name: [metric.fn, metric.better, metric.reduction, metric.options] for name, metric in own.items()}


def _function_name(entry: Any) -> str:
    name = getattr(getattr(entry, "fn", entry), "__name__", "")
    return name if name.isidentifier() else "score"


def _as_metric(name: Any, entry: Any, also_known: Iterable[str]) -> Metric:
    if not isinstance(name, str) or not name or "@" in name:
        raise InputError(f"{name!r} cannot name a metric. Use text without '@'.")
    if isinstance(entry, str):
        if entry not in READY:
            raise unknown("metric", entry, [*also_known, *READY])
        return READY[entry]
    if not isinstance(entry, Metric) or not callable(entry.fn) or entry.cutoff:
        raise InputError(
            f"The metric {name!r} needs a function and a direction. "
            "Give vt.Metric(fn, better='higher'), with fn(output, case), or the name of a ready metric."
        )
    return entry
