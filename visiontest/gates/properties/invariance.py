"""Outputs that must not change: when a shape is moved, thinned out, or listed in another order."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from visiontest.base.errors import InputError
from visiontest.core.transform import Transform
from visiontest.gates.properties.calling import INVARIANT_KINDS, AlgorithmUnderTest, check_kind, check_tolerances
from visiontest.gates.properties.checking import Example, PropertyCheck, Violation, cases_of
from visiontest.gates.properties.drawing import Panel
from visiontest.gates.properties.inputs import Input, InputSource
from visiontest.gates.properties.moving import BeforeAndAfter, TransformGroup
from visiontest.gates.properties.values import FlatOutput
from visiontest.strategies.choices import orders
from visiontest.strategies.points import kept_indices

# Wide enough for float32 arithmetic at the largest shift, and a hundredth of a 1% fault.
_TOLERANCE = 1e-4


def assert_isometry_invariant(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    kind: str = "distance",
    input: str = "points",
    rotation: bool = True,
    reflection: bool = True,
    translation: bool = True,
    scale: bool | tuple[float, float] = False,
    lossless: bool = False,
    max_shift: float | None = None,
    transforms: Any = None,
    tolerance: float = _TOLERANCE,
    resampled_tolerance: float = 0.05,
    pad: bool = True,
    allow_constant: bool = False,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """Assert that moving an input by a transform φ leaves the output as it was.

    For a distance, d(φ(a), b) and d(a, φ(b)) equal d(a, b). For a descriptor or a classifier, f(φ(a)) equals f(a).

    Parameters
    ----------
    algorithm : callable or Algorithm
        One algorithm, not a dict. For several, see `vt.checks`.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    kind : {"distance", "descriptor", "classifier"}
        A distance is called as d(a, b), and the others as f(a). A classifier's labels must be equal exactly.
    input : {"points", "contours", "images"}
        What the algorithm takes: N×2 points, N×2 closed curves in order, or images. For points and contours, a
        dataset's images are turned into their contours.
    rotation, reflection, translation : bool
        Whether φ may turn, flip and shift.
    scale : bool or (float, float)
        Whether φ may also scale: by a factor in this range, or, for True, from 0.5 to 2. It needs `lossless=False`.
    lossless : bool
        Use only quarter turns, flips and whole-pixel shifts.
    max_shift : float, optional
        The largest shift along each axis, in pixels. By default 2000 for points, and 16 for images.
    transforms : Transform, list of Transform or Hypothesis strategy, optional
        The transforms to try, in place of those that the options above choose.
    tolerance : float
        The change that passes, as a share of the output's size, or of its usual size where that is larger.
    resampled_tolerance : float
        The same, where an image has to be interpolated.
    pad : bool
        Put an image on a canvas that holds all of it before and after. Without, it keeps its size and is cut off.
    allow_constant : bool
        Pass an algorithm that gave one output for everything, which proves nothing.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If the output changes or is NaN, with the smallest case found and a line that reproduces it. Also if the output
        never varies, unless `allow_constant` is set.
    AlgorithmError
        If the algorithm raises, crashes, hangs or returns something unusable.

    Examples
    --------
    >>> def spread(points):
    ...     return points.var(axis=0).sum()
    >>> vt.assert_isometry_invariant(spread, kind="descriptor", max_examples=20)

    A width changes when the shape turns:

    >>> def width(points):
    ...     return np.ptp(points[:, 0])
    >>> case = {"a": [[0, 0], [10, 0], [0, 20]], "transform": vt.Transform.rotation(90)}
    >>> vt.assert_isometry_invariant(width, kind="descriptor", example=case)
    Traceback (most recent call last):
    AssertionError: ... Disproved by rotation by 90°. f(a) = 10, but f(φ(a)) = 20...
    """
    __tracebackhide__ = True
    check_kind(kind, INVARIANT_KINDS)
    check_tolerances(tolerance=tolerance, resampled_tolerance=resampled_tolerance)
    source = InputSource(dataset, input)
    subject = AlgorithmUnderTest(algorithm, source, kind, seed)
    group = TransformGroup(
        rotation=rotation,
        reflection=reflection,
        translation=translation,
        scale=scale,
        lossless=lossless,
        max_shift=max_shift,
        transforms=transforms,
        is_image=source.is_image,
    )

    def judge(case: Example) -> Violation | None:
        inputs, transform = [case[name].data for name in subject.names], case["transform"]
        if not source.is_image:
            return _changed(subject, inputs, list(map(transform, inputs)), "φ({})", str(transform), tolerance)
        canvases = [BeforeAndAfter(image, transform, pad=pad) for image in inputs]
        resampled = any(canvas.resampled for canvas in canvases)
        before, after = [canvas.before for canvas in canvases], [canvas.after for canvas in canvases]
        limit = resampled_tolerance if resampled else tolerance
        return _changed(subject, before, after, "φ({})", str(transform), limit, by_element=not resampled)

    parts = {"transform": group.strategy(), **dict.fromkeys(subject.names, source.strategy)}
    options = {"tolerance": tolerance, "resampled_tolerance": resampled_tolerance, "pad": pad}
    PropertyCheck(
        gate=assert_isometry_invariant,
        claim=f"{subject.name} is unchanged by {group}",
        subject=subject,
        cases=cases_of(parts),
        keys=list(parts),
        group=group,
        judge=judge,
        options={"kind": kind, "input": source.form, **options},
        vacuous=_never_varies(subject, allow_constant),
    ).run(example, max_examples)


def assert_subset_invariant(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    input: str = "points",
    rotation: bool = True,
    reflection: bool = True,
    translation: bool = True,
    scale: bool | tuple[float, float] = False,
    lossless: bool = False,
    max_shift: float | None = None,
    transforms: Any = None,
    min_points: int = 3,
    tolerance: float = _TOLERANCE,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """Assert that a part of a shape is at distance zero from the whole, wherever either is moved.

    For a subset c of a and a transform φ, d(c, φ(a)) and d(φ(c), a) are zero: cases 1 and 2 of the proposition in Ghosh
    and Petkov, "A cognitive evaluation procedure for contour based shape descriptors". A subset keeps its order. With
    every transform off, it stays in place.

    Parameters
    ----------
    algorithm : callable or Algorithm
        One distance, called as d(part, whole).
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    input : {"points", "contours"}
        Whether the shapes are N×2 points, or N×2 closed curves in order. A dataset's images are turned into their
        contours.
    rotation, reflection, translation : bool
        Whether φ may turn, flip and shift.
    scale : bool or (float, float)
        Whether φ may also scale: by a factor in this range, or, for True, from 0.5 to 2. It needs `lossless=False`.
    lossless : bool
        Use only quarter turns, flips and whole-pixel shifts.
    max_shift : float, optional
        The largest shift along each axis, in pixels. By default 2000.
    transforms : Transform, list of Transform or Hypothesis strategy, optional
        The transforms to try, in place of those that the options above choose.
    min_points : int
        The fewest points in a subset.
    tolerance : float
        The distance that counts as zero, as a share of the usual distance between shapes.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If a distance is not zero, with the smallest case found and a line that reproduces it. Also if the distance
        never varies.
    AlgorithmError
        If the algorithm raises, crashes, hangs or returns something unusable.

    Examples
    --------
    >>> def farthest(part, whole):  # the directed Hausdorff distance
    ...     return np.linalg.norm(part[:, None] - whole, axis=2).min(axis=1).max()
    >>> vt.assert_subset_invariant(farthest, rotation=False, reflection=False, translation=False, max_examples=20)
    """
    __tracebackhide__ = True
    check_tolerances(tolerance=tolerance)
    if not (isinstance(min_points, int) and min_points >= 1):
        raise InputError(f"min_points={min_points!r} is no number of points. Give a whole number from 1 up.")
    source = _points_only(InputSource(dataset, input), "subsets")
    subject = AlgorithmUnderTest(algorithm, source, "distance", seed)
    stays = transforms is None and not (rotation or reflection or translation or scale)
    group = TransformGroup(
        rotation=rotation,
        reflection=reflection,
        translation=translation,
        scale=scale,
        lossless=lossless,
        max_shift=max_shift,
        transforms=Transform.identity() if stays else transforms,
        is_image=False,
    )
    moves = group.strategy()

    @st.composite
    def cases(draw: st.DrawFn) -> Example:
        transform, shape = draw(moves), draw(source.strategy)
        count = len(shape.data)
        return {"transform": transform, "a": shape, "kept": draw(kept_indices(count, min(min_points, count)))}

    def judge(case: Example) -> Violation | None:
        whole, transform = case["a"].data, case["transform"]
        part = whole[_indices(case, "kept", len(whole))]
        moved = transform != Transform.identity()
        for number, names, inputs, behind in (
            (1, ("c", "φ(a)" if moved else "a"), (part, transform(whole)), whole),
            (2, ("φ(c)", "a"), (transform(part), whole), transform(whole)),
        )[: 1 + moved]:
            formula = subject.formula(*names)
            if found := subject.compare(FlatOutput(0.0), subject.value(inputs, formula), tolerance):
                allowed = found.limit.replace("they may differ by", "it may be up to")
                panels = [
                    Panel(inputs[0], f"{names[0]}: the part", is_image=False, behind=behind, wrong=True),
                    Panel(inputs[1], f"{names[1]}: the whole", is_image=False),
                ]
                kept = f"keeping {len(part)} of a's {len(whole)} points as c"
                finding = f"{formula} = {found.found}, not 0{allowed}."
                return Violation(f"{kept}, with {transform} (case {number})" if moved else kept, finding, panels.copy)
        return None

    PropertyCheck(
        gate=assert_subset_invariant,
        claim=f"{subject.name} puts a subset at distance 0 from its shape" + ("" if stays else f", under {group}"),
        subject=subject,
        cases=cases(),
        keys=["transform", "a", "kept"],
        group=group,
        judge=judge,
        options={"input": source.form, "tolerance": tolerance},
        vacuous=_never_varies(subject, allowed=False, way_out=""),
    ).run(example, max_examples)


def assert_order_invariant(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    kind: str = "distance",
    input: str = "points",
    tolerance: float = _TOLERANCE,
    allow_constant: bool = False,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """Assert that listing a shape's points in another order leaves the output as it was.

    Parameters
    ----------
    algorithm : callable or Algorithm
        One algorithm, not a dict. For several, see `vt.checks`.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    kind : {"distance", "descriptor", "classifier"}
        A distance is called as d(a, b), and the others as f(a). A classifier's labels must be equal exactly.
    input : {"points", "contours"}
        Points are put in any order. Of contours, only the starting point and the direction change. A dataset's images
        are turned into their contours.
    tolerance : float
        The change that passes, as a share of the output's size, or of its usual size where that is larger.
    allow_constant : bool
        Pass an algorithm that gave one output for everything, which proves nothing.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If the output changes or is NaN, with the smallest case found and a line that reproduces it. Also if the output
        never varies, unless `allow_constant` is set.
    AlgorithmError
        If the algorithm raises, crashes, hangs or returns something unusable.

    Examples
    --------
    >>> def perimeter(points):
    ...     return np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).sum()
    >>> vt.assert_order_invariant(perimeter, kind="descriptor", input="contours", max_examples=20)
    """
    __tracebackhide__ = True
    check_kind(kind, INVARIANT_KINDS)
    check_tolerances(tolerance=tolerance)
    source = _points_only(InputSource(dataset, input), "orders")
    subject = AlgorithmUnderTest(algorithm, source, kind, seed)
    cyclic = source.form == "contours"

    @st.composite
    def cases(draw: st.DrawFn) -> Example:
        shapes: dict[str, Input] = {name: draw(source.strategy) for name in subject.names}
        return {**shapes, "order": draw(orders(len(shapes["a"].data), cyclic=cyclic))}

    def judge(case: Example) -> Violation | None:
        points = case["a"].data
        order = _indices(case, "order", len(points))
        if len(order) != len(points):
            raise InputError(f"The example's order has {len(order)} indices. Give one for each point of a.")
        others = [case[name].data for name in subject.names[1:]]
        cause = _order_words(order)
        # Only a is reordered, and it takes each place in turn.
        return _changed(subject, [points, *others], [points[order]], "π({})", cause, tolerance) or (
            _changed(subject, [*others, points], [None, points[order]], "π({})", cause, tolerance, names=("b", "a"))
            if others
            else None
        )

    changes = "a contour's starting point and direction" if cyclic else "the order of points"
    PropertyCheck(
        gate=assert_order_invariant,
        claim=f"{subject.name} is unchanged by {changes}",
        subject=subject,
        cases=cases(),
        keys=[*subject.names, "order"],
        judge=judge,
        options={"kind": kind, "input": source.form, "tolerance": tolerance},
        vacuous=_never_varies(subject, allow_constant),
    ).run(example, max_examples)


def _changed(
    subject: AlgorithmUnderTest,
    before: list[Any],
    after: list[Any],
    pattern: str,
    cause: str,
    tolerance: float,
    *,
    names: tuple[str, ...] | None = None,
    by_element: bool = True,
) -> Violation | None:
    """Replace one input at a time by its entry in `after`, where it has one, and compare the outputs."""
    names = names or subject.names
    plain = subject.formula(*names)
    expected = subject.value(before, plain)
    for index, replacement in enumerate(after):
        if replacement is None:
            continue
        new_name = pattern.format(names[index])
        formula = subject.formula(*names[:index], new_name, *names[index + 1 :])
        found = subject.value([*before[:index], replacement, *before[index + 1 :]], formula)
        if gap := subject.compare(expected, found, tolerance, by_element=by_element):
            style: dict[str, Any] = {"is_image": subject.source.is_image, "numbered": "π" in pattern}
            panels = [
                Panel(before[index], f"{names[index]}: before", **style),
                Panel(replacement, f"{new_name}: after {cause}", wrong=True, **style),
                *(Panel(before[other], names[other], **style) for other in range(len(names)) if other != index),
            ]
            return Violation(cause, gap.between(plain, formula), panels.copy)
    return None


def _never_varies(
    subject: AlgorithmUnderTest, allowed: bool, way_out: str = ", or allow_constant=True"
) -> Callable[[], str | None]:
    def reason() -> str | None:
        if allowed or (output := subject.constant_output()) is None:
            return None
        return (
            f"It returned {output} for every input, so the property says nothing. "
            f"Pass a dataset whose items it tells apart{way_out}."
        )

    return reason


def _points_only(source: InputSource, what: str) -> InputSource:
    if source.is_image:
        raise InputError(f"Images have no {what} of points. Pass input='points' to use their contours.")
    return source


def _indices(case: Example, key: str, count: int) -> list[int]:
    chosen = case[key]
    in_range = isinstance(chosen, list) and all(isinstance(index, int) and 0 <= index < count for index in chosen)
    if not (in_range and 0 < len(set(chosen)) == len(chosen)):
        raise InputError(f"The example's {key!r} is {chosen!r:.60}. Give different indices from 0 to {count - 1}.")
    return chosen


def _order_words(order: list[int]) -> str:
    count = len(order)
    displaced = np.flatnonzero(np.array(order) != np.arange(count))
    steps = set((np.diff(order) % count).tolist())
    if len(displaced) == 2:
        return f"swapping points {displaced[0]} and {displaced[1]}"
    if steps <= {1}:
        return f"starting at point {order[0]}"
    if steps == {count - 1}:
        return "reversing the points" if order[0] == count - 1 else f"going backwards from point {order[0]}"
    return f"the order {order}" if count <= 12 else "shuffling the points"
