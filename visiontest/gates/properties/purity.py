"""An algorithm as a pure function: the same answer each time, and its input left alone."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from visiontest.gates.outcome import apart
from visiontest.gates.properties.calling import (
    EQUIVARIANT_KINDS,
    INVARIANT_KINDS,
    AlgorithmUnderTest,
    check_kind,
    check_tolerances,
)
from visiontest.gates.properties.checking import Example, PropertyCheck, Violation, cases_of
from visiontest.gates.properties.drawing import Panel
from visiontest.gates.properties.inputs import InputSource


def assert_deterministic(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    kind: str = "distance",
    input: str | None = None,
    tolerance: float = 0,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """Assert that the same input gives the same output, with a call on another input in between.

    The global generators of Python, NumPy, OpenCV and PyTorch are seeded differently for the two calls, so drawing from
    one of them fails.

    Parameters
    ----------
    algorithm : callable or Algorithm
        One algorithm, not a dict. For several, see `vt.checks`.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    kind : str
        `"distance"` is called as d(a, b). The other kinds of `assert_isometry_invariant` and `assert_equivariant`, such
        as `"descriptor"` or `"mask"`, are called as f(a).
    input : {"points", "contours", "images"}, optional
        What the algorithm takes. By default points, or images for the kinds of `assert_equivariant`.
    tolerance : float
        The difference that passes, as a share of the output's size. By default the outputs must be equal.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If the outputs differ or hold NaN, with the smallest case found and a line that reproduces it.
    AlgorithmError
        If the algorithm raises, crashes, hangs or returns something unusable.

    Examples
    --------
    >>> vt.assert_deterministic(lambda points: points.mean(axis=0), kind="descriptor", max_examples=10)
    >>> vt.assert_deterministic(lambda points: points + np.random.random(), kind="descriptor", max_examples=10)
    Traceback (most recent call last):
    AssertionError: lambda is deterministic: Disproved by a second call. ...
    """
    __tracebackhide__ = True
    check_tolerances(tolerance=tolerance)
    source = _source(dataset, kind, input)
    subject = AlgorithmUnderTest(algorithm, source, kind, seed)

    def judge(case: Example) -> Violation | None:
        inputs, formula = [case[name].data for name in subject.names], subject.formula()
        first = subject.value(inputs, formula)
        subject.value([case["between"].data] * len(inputs), subject.formula(*["between"] * len(inputs)))
        if not (gap := subject.compare(first, subject.value(inputs, formula, repeat=1), tolerance)):
            return None
        panels = [Panel(case[name].data, name, is_image=source.is_image) for name in (*subject.names, "between")]
        return Violation("a second call", gap.between(f"First {formula}", f"then {formula}"), panels.copy)

    keys = [*subject.names, "between"]
    PropertyCheck(
        gate=assert_deterministic,
        claim=f"{subject.name} is deterministic",
        subject=subject,
        cases=cases_of(dict.fromkeys(keys, source.strategy)),
        keys=keys,
        judge=judge,
        options={"kind": kind, "input": input, "tolerance": tolerance},
    ).run(example, max_examples)


def assert_input_unchanged(
    algorithm: Any,
    /,
    dataset: Any = None,
    *,
    kind: str = "distance",
    input: str | None = None,
    max_examples: int | None = None,
    seed: int | None = None,
    example: Mapping[str, Any] | None = None,
) -> None:
    """Assert that the arrays that an algorithm is given hold the same values after the call.

    Parameters
    ----------
    algorithm : callable or Algorithm
        One algorithm, not a dict. For several, see `vt.checks`.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    kind : str
        `"distance"` is called as d(a, b). The other kinds of `assert_isometry_invariant` and `assert_equivariant`, such
        as `"descriptor"` or `"mask"`, are called as f(a).
    input : {"points", "contours", "images"}, optional
        What the algorithm takes. By default points, or images for the kinds of `assert_equivariant`.
    max_examples : int, optional
        How many cases to try. By default, as many as the Hypothesis profile says.
    seed : int, optional
        Decides the cases. By default `--hypothesis-seed` if it is given, and else the run's seed.
    example : dict, optional
        Try this one case and no other. A failure prints its own.

    Raises
    ------
    AssertionError
        If an input has changed, with the smallest case found and a line that reproduces it.
    AlgorithmError
        If the algorithm raises, crashes or hangs.

    Examples
    --------
    >>> def center(points):
    ...     points -= points.mean(axis=0)
    ...     return points
    >>> vt.assert_input_unchanged(center, kind="descriptor", example={"a": [[0, 0], [6, 0], [0, 3]]})
    Traceback (most recent call last):
    AssertionError: ... a[0, 0] was 0, and is now -2. Work on a copy, such as a.copy(). ...
    """
    __tracebackhide__ = True
    source = _source(dataset, kind, input)
    subject = AlgorithmUnderTest(algorithm, source, kind, seed, adapter=_watched)

    def judge(case: Example) -> Violation | None:
        changes = subject.call([case[name].data for name in subject.names], subject.formula())
        # For a batch, the one entry is taken out of the list.
        changes = changes if isinstance(changes, list) else [changes]
        for name, change in zip(subject.names, changes, strict=True):
            if change is not None:
                return _violation(name, case[name].data, change, source.is_image, subject.formula())
        return None

    PropertyCheck(
        gate=assert_input_unchanged,
        claim=f"{subject.name} leaves its input unchanged",
        subject=subject,
        cases=cases_of(dict.fromkeys(subject.names, source.strategy)),
        keys=subject.names,
        judge=judge,
        options={"kind": kind, "input": input},
    ).run(example, max_examples)


def _source(dataset: Any, kind: str, form: str | None) -> InputSource:
    check_kind(kind, (*INVARIANT_KINDS, *EQUIVARIANT_KINDS))
    return InputSource(dataset, form or ("points" if kind in INVARIANT_KINDS else "images"))


class _Change:
    """An input as it was handed over and as it was left. In an object, NaN is not taken for the output's."""

    def __init__(self, before: Any, after: Any) -> None:
        self.before, self.after = before, after


def _watched(algorithm: Any) -> Any:
    return functools.partial(_changes, algorithm)


def _changes(algorithm: Any, *inputs: Any) -> list[Any]:
    """For each input, its change or `None`."""
    handed = [data.copy() for data in inputs]
    algorithm(*handed)
    return [None if np.array_equal(*pair) else _Change(*pair) for pair in zip(inputs, handed, strict=True)]


def _violation(name: str, original: Any, change: _Change, is_image: bool, formula: str) -> Violation:
    before, after = change.before, change.after
    panels = [Panel(original, f"{name}: before the call", is_image=is_image)]
    if before.shape != after.shape:
        finding = f"{name}.shape was {before.shape}, and is now {after.shape}."
    else:
        # A batch of one has an axis more.
        before, after = before.reshape(original.shape), after.reshape(original.shape)
        place = np.argwhere(before != after)[0].tolist()
        was, now = apart(float(before[tuple(place)]), float(after[tuple(place)]))
        finding = f"{name}{place} was {was}, and is now {now}."
        panels.append(Panel(np.nan_to_num(after, posinf=0, neginf=0), "after the call", is_image=is_image, wrong=True))
    return Violation(f"the call {formula}", f"{finding} Work on a copy, such as {name}.copy().", panels.copy)
