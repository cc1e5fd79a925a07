"""Outputs that must move with their image."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from visiontest.base.errors import counted
from visiontest.core.arrays import Array, Mask
from visiontest.formats.images import to_uint8
from visiontest.gates.outcome import apart
from visiontest.gates.properties import mismatch
from visiontest.gates.properties.calling import EQUIVARIANT_KINDS, AlgorithmUnderTest, check_kind, check_tolerances
from visiontest.gates.properties.checking import Example, PropertyCheck, Violation, cases_of
from visiontest.gates.properties.drawing import Panel
from visiontest.gates.properties.inputs import InputSource
from visiontest.gates.properties.moving import Canvas, TransformGroup
from visiontest.gates.properties.spelling import output_words

# Without resampling, points may differ by what a refinement in float32 leaves.
_POINT_ROUNDING = 0.01
_RESAMPLED_REACH = 2.0
_NEIGHBORS = 1.5
_NOUNS = {"edges": "an edge map", "mask": "a mask", "labels": "a label map", "map": "a graded map", "points": "points"}
_BLANK = "Its output was blank for every image, so the property says nothing. Pass images in which it finds something."
_MARK = (230, 30, 30)


def assert_equivariant(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    kind: str | None = None,
    rotation: bool = True,
    reflection: bool = True,
    translation: bool = True,
    scale: bool | tuple[float, float] = False,
    lossless: bool = True,
    max_shift: float | None = None,
    transforms: Any = None,
    tolerance: float = 0.05,
    resampled_tolerance: float = 0.4,
    max_distance: float | None = None,
    pad: bool = True,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """The output for a moved image is the moved output: f(φ(a)) equals φ(f(a)), on the image's own area.

    kind: `"edges"`, `"mask"`, `"labels"` (up to renaming), `"map"` (graded) or `"points"` (`(x, y)`, in any order).
        By default `(N, 2)` is points, two values a mask, integers wider than a byte labels, and the rest a map.
    lossless: only quarter turns, flips and whole-pixel shifts. The other group options, and `pad`, are those of
        `assert_isometry_invariant`.
    tolerance: the mismatch that passes, as a share of the outlines' length or of the points.
    resampled_tolerance: the same for an image that has to be interpolated.
    max_distance: how many pixels away a partner may be; by default none, and 2 for an interpolated image.
    """
    __tracebackhide__ = True
    if kind is not None:
        check_kind(kind, EQUIVARIANT_KINDS)
    check_tolerances(tolerance=tolerance, resampled_tolerance=resampled_tolerance, max_distance=max_distance or 0)
    source = InputSource(dataset, "images")
    subject = AlgorithmUnderTest(algorithm, source, kind, seed)
    group = TransformGroup(
        rotation=rotation,
        reflection=reflection,
        translation=translation,
        scale=scale,
        lossless=lossless,
        max_shift=max_shift,
        transforms=transforms,
        is_image=True,
    )
    found_something = False

    def judge(case: Example) -> Violation | None:
        nonlocal found_something
        canvas = Canvas(case["a"].data, case["transform"], pad=pad)
        check = functools.partial(_checked, kind=kind, shape=canvas.area.shape)
        before = subject.call([canvas.before], "f(a)", check)
        taken_for = kind or _kind_of(before, canvas.area.shape)
        after = subject.call([canvas.after], "f(φ(a))", functools.partial(check, kind=taken_for))
        limit, reach = (resampled_tolerance, _RESAMPLED_REACH) if canvas.resampled else (tolerance, 0)
        reach = reach if max_distance is None else max_distance
        gap = _compared(before, after, canvas, taken_for, reach)
        found_something |= gap.total > 0
        if gap.share <= limit:
            return None
        finding = _finding(gap, taken_for, limit, reach)
        if taken_for == "points" and _compared(before[:, ::-1], after[:, ::-1], canvas, "points", reach).share <= limit:
            finding += " They agree when read as (row, column). Return (x, y)."
        elif not reach and _compared(before, after, canvas, taken_for, _NEIGHBORS).share <= limit:
            finding += f" They are one pixel apart, from an offset or a tie; max_distance={_NEIGHBORS} allows that."
        elif kind is None:
            finding += f" The output was taken for {_NOUNS[taken_for]}; kind= says otherwise."
        panels = functools.partial(_panels, case, pad, taken_for, before, after, gap.where)
        return Violation(str(case["transform"]), finding, panels)

    options = {"tolerance": tolerance, "resampled_tolerance": resampled_tolerance, "max_distance": max_distance}
    PropertyCheck(
        gate=assert_equivariant,
        claim=f"The output of {subject.name} moves with its image, under {group}",
        subject=subject,
        cases=cases_of({"transform": group.strategy(), "a": source.strategy}),
        keys=["transform", "a"],
        group=group,
        judge=judge,
        options={"kind": kind, **options, "pad": pad},
        vacuous=lambda: None if found_something else _BLANK,
    ).run(example, max_examples)


def _checked(output: Any, *, kind: str | None, shape: tuple[int, ...]) -> Array:
    # OpenCV gives None for no points, and (N, 1, 2) or a tuple of keypoints for some.
    if isinstance(output, list | tuple):
        output = [getattr(point, "pt", point) for point in output]
    array = np.asarray([] if output is None and kind == "points" else output)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError(f"{output_words(output)}. Return an array of finite numbers.")
    is_list = not array.size or array.shape[1:] in ((2,), (1, 2))
    if kind == "points" or (kind is None and is_list and array.shape[:2] != shape):
        if not is_list:
            raise ValueError(f"an array of shape {array.shape} as points. Return (N, 2), with x first.")
        return array.astype(float).reshape(-1, 2)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.shape[:2] != shape or array.ndim > (2 if kind == "labels" else 3):
        raise ValueError(
            f"an array of shape {array.shape} for a {shape[0]}×{shape[1]} image. Return one value for each pixel. "
            "Images are padded to hold their moved selves; pad=False keeps their size."
        )
    return array


def _kind_of(output: Array, shape: tuple[int, ...]) -> str:
    if output.shape[:2] != shape:
        return "points"
    if output.dtype.kind in "iu" and output.dtype.itemsize > 1 and output.ndim == 2:
        return "labels"
    return "mask" if np.isin(output, (0, output.max())).all() else "map"


def _compared(before: Array, after: Array, canvas: Canvas, kind: str, reach: float) -> mismatch.Mismatch:
    back = canvas.transform.inverse()
    if kind == "points":
        return mismatch.of_points(before, back(after), canvas.area, reach or _POINT_ROUNDING)
    returned = back.warp_labels(after)
    if kind == "labels":
        return mismatch.of_labels(before, returned, canvas.area, reach)
    if kind != "map" and all(np.isin(output, (0, output.max())).all() for output in (before, after)):
        before, returned = before != 0, returned != 0
    return mismatch.of_maps(before, returned, canvas.area, reach)


def _finding(gap: mismatch.Mismatch, kind: str, limit: float, reach: float) -> str:
    share, allowed = apart(gap.share, limit)
    if kind == "points":
        within = reach or _POINT_ROUNDING
        what = f"{gap.wrong:g} of the {gap.total:g} points of f(φ(a)) and φ(f(a)) have no partner within {within:g} px"
    else:
        excused = f", even with a leeway of {reach:g} px" if reach else ""
        what = f"f(φ(a)) and φ(f(a)) differ at {counted(int(gap.where.sum()), 'pixel')}{excused}"
    return f"{what}: a mismatch of {share}, where {allowed} is allowed."


def _panels(case: Example, pad: bool, kind: str, before: Any, after: Any, where: Array) -> list[Panel]:
    canvas = Canvas(case["a"].data, case["transform"], pad=pad)
    pictures = {
        "a: before": canvas.before,
        f"φ(a): after {case['transform']}": canvas.after,
        "f(a)": _shown(before, kind, canvas.before),
        "f(φ(a))": _shown(after, kind, canvas.after),
    }
    marked = _marked(canvas.before, _dots(where, canvas.area.shape) if kind == "points" else where)
    return [
        *(Panel(picture, caption, is_image=True) for caption, picture in pictures.items()),
        Panel(marked, "the mismatch, on a", is_image=True, wrong=True),
    ]


def _shown(output: Array, kind: str, image: Array) -> Array:
    if kind in ("points", "labels"):
        marks = _dots(output, image.shape[:2]) if kind == "points" else mismatch.boundaries(output)
        return _marked(image, marks, (40, 200, 255))
    values = output.astype(float)
    values = values if values.shape[2:] in ((), (3,)) else values.max(axis=2)
    return (values - values.min()) / (np.ptp(values) or 1)


def _dots(points: Array, shape: tuple[int, ...]) -> Mask:
    dots, radius = np.zeros(shape, bool), max(shape) // 130
    for x, y in np.rint(points).clip(-radius - 1, max(shape) + radius).astype(int):
        dots[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1] = True
    return dots


def _marked(image: Array, marks: Mask, color: tuple[int, int, int] = _MARK) -> NDArray[np.uint8]:
    gray = to_uint8(image).reshape(*marks.shape, -1)[..., :3].mean(axis=2)
    picture = np.repeat((gray * 0.6).astype(np.uint8)[..., None], 3, axis=2)
    # The report shrinks large pictures, and a single pixel would vanish.
    picture[ndimage.maximum_filter(marks, 1 + max(marks.shape) // 320)] = color
    return picture
