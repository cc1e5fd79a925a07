"""Outputs that must move with their image."""

import functools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.arrays import Array, Shape
from visiontest.core.views import Picture
from visiontest.gates.outcome import apart
from visiontest.gates.properties import mismatch
from visiontest.gates.properties.calling import EQUIVARIANT_KINDS, AlgorithmUnderTest, check_kind, check_tolerances
from visiontest.gates.properties.checking import Example, PropertyCheck, Violation, cases_of
from visiontest.gates.properties.inputs import InputSource
from visiontest.gates.properties.moving import BeforeAndAfter, TransformGroup
from visiontest.gates.properties.spelling import output_words
from visiontest.kinds import image as images, label_map, points
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.sheet import FOUND, Sheet

# Without resampling, points may differ by what a refinement in float32 leaves.
_POINT_ROUNDING = 0.01
_RESAMPLED_REACH = 2.0
_NEIGHBORS = 1.5
_NOUNS = {"edges": "an edge map", "mask": "a mask", "labels": "a label map", "map": "a graded map", "points": "points"}
_BLANK = "Its output was blank for every image, so the property says nothing. Pass images in which it finds something."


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
    """Assert that the output for a moved image is the moved output.

    For a transform φ, f(φ(a)) equals φ(f(a)) on the image's own area.

    Parameters
    ----------
    algorithm : callable or Algorithm
        One algorithm, which takes an image.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The images to try. By default they are generated.
    kind : {"edges", "mask", "labels", "map", "points"}, optional
        What the algorithm returns. Labels are compared up to renaming, a map is graded, and points are `(x, y)` in any
        order. By default `(N, 2)` is points, two values a mask, integers wider than a byte labels, and the rest a map.
    rotation, reflection, translation : bool
        Whether φ may turn, flip and shift.
    scale : bool or (float, float)
        Whether φ may also scale: by a factor in this range, or, for True, from 0.5 to 2. It needs `lossless=False`.
    lossless : bool
        Use only quarter turns, flips and whole-pixel shifts.
    max_shift : float, optional
        The largest shift along each axis, in pixels. By default 16.
    transforms : Transform, list of Transform or Hypothesis strategy, optional
        The transforms to try, in place of those that the options above choose.
    tolerance : float
        The mismatch that passes, as a share of the outlines' length or of the points.
    resampled_tolerance : float
        The same, where an image has to be interpolated.
    max_distance : float, optional
        How many pixels away a pixel's or a point's partner may be. By default 0, and 2 for an interpolated image.
    pad : bool
        Put an image on a canvas that holds all of it before and after. Without, it keeps its size and is cut off.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If the outputs disagree or hold NaN, with the smallest case found and a line that reproduces it. Also if the
        output is blank for every image.
    AlgorithmError
        If the algorithm raises, crashes, hangs or returns something unusable.

    Examples
    --------
    >>> vt.assert_equivariant(lambda image: image > 127, kind="mask", max_examples=10)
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
        canvas = BeforeAndAfter(case["a"].data, case["transform"], pad=pad)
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


def _checked(output: Any, *, kind: str | None, shape: Shape) -> Array:
    if kind == "points":
        return points.check([] if output is None else output)  # OpenCV gives None for no points
    if kind is None and getattr(output, "shape", ())[:2] != shape:
        with suppress(WrongForm):
            return points.check(output)
    try:
        array = pixel_map(output, shape, _NOUNS[kind or "map"], channels=kind != "labels")
    except WrongForm as problem:
        raise WrongForm(
            f"{problem} Images are padded to hold their moved selves; pad=False keeps their size."
        ) from None
    if not np.isfinite(array).all():
        raise WrongForm(f"{output_words(output)}. Return an array of finite numbers.")
    return array


def _kind_of(output: Array, shape: tuple[int, ...]) -> str:
    if output.shape[:2] != shape:
        return "points"
    if output.dtype.kind in "iu" and output.dtype.itemsize > 1 and output.ndim == 2:
        return "labels"
    return "mask" if np.isin(output, (0, output.max())).all() else "map"


def _compared(before: Array, after: Array, canvas: BeforeAndAfter, kind: str, reach: float) -> mismatch.Mismatch:
    back = canvas.transform.inverse()
    if kind == "points":
        return mismatch.of_points(before, back(after), canvas.area, reach or _POINT_ROUNDING)
    returned = label_map.move(after, back, after.shape, after.shape)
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


def _panels(case: Example, pad: bool, kind: str, before: Any, after: Any, where: Array) -> list[Picture]:
    canvas = BeforeAndAfter(case["a"].data, case["transform"], pad=pad)
    marked = Sheet(canvas.before, tone="dim")
    marked = marked.dots(where, FOUND) if kind == "points" else marked.fill(where, FOUND)
    draw = {"points": points.draw, "labels": label_map.draw}.get(kind, images.draw)
    return [
        Sheet(canvas.before).picture("a: before"),
        Sheet(canvas.after).picture(f"φ(a): after {case['transform']}"),
        replace(draw(canvas.before, before, None, "")[-1], caption="f(a)"),
        replace(draw(canvas.after, after, None, "")[-1], caption="f(φ(a))"),
        marked.picture("the mismatch, on a", "wrong"),
    ]
