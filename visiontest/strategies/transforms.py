"""Strategies for plane transforms, about the origin. `Transform.centered(shape)` puts one on an image's center."""

import functools
import math
import operator

from hypothesis import strategies as st

from visiontest.base.errors import InputError
from visiontest.core.seeds import stable_hash
from visiontest.core.transform import Transform
from visiontest.strategies.choices import whole

MAX_SHIFT = 2000
SCALES = (0.5, 2.0)
_ROUND_ANGLES = tuple(dict.fromkeys(angle for step in (90, 45, 30, 15, 5) for angle in range(0, 360, step)))
# Thirds and tenths have no exact binary form, so they move a point off a bin's edge.
_FRACTIONS = (0, 0.5, 0.25, 0.1, 1 / 3, 0.7)


def isometries(
    *,
    rotation: bool = True,
    reflection: bool = True,
    translation: bool = True,
    lossless: bool = False,
    max_shift: float = MAX_SHIFT,
) -> st.SearchStrategy[Transform]:
    """A Hypothesis strategy for isometries: a flip, then a rotation, then a translation.

    Angles cover the circle evenly, and shifts every order of magnitude.

    Parameters
    ----------
    rotation, reflection, translation : bool
        Whether a transform may turn, flip and shift.
    lossless : bool
        Give only quarter turns, flips and whole-pixel shifts.
    max_shift : float
        The largest shift along each axis, in pixels.

    Returns
    -------
    SearchStrategy of Transform
        About the origin; `Transform.centered` puts one on an image's center. They shrink toward the identity, by way of
        90° and round shifts.

    Examples
    --------
    >>> from hypothesis import find
    >>> turns = vt.strategies.isometries(reflection=False, translation=False, lossless=True)
    >>> find(turns, lambda transform: transform != vt.Transform.identity())
    vt.Transform.rotation(90)
    """
    return _transforms(rotation, reflection, _reach(translation, max_shift), lossless)


def similarities(
    *,
    scale: tuple[float, float] = SCALES,
    rotation: bool = True,
    reflection: bool = True,
    translation: bool = True,
    max_shift: float = MAX_SHIFT,
) -> st.SearchStrategy[Transform]:
    """A Hypothesis strategy for similarities: a scaling, then one of `isometries`.

    Parameters
    ----------
    scale : (float, float)
        The least and the greatest factor. Factors are spread evenly on a log scale.
    rotation, reflection, translation : bool
        Whether a transform may turn, flip and shift.
    max_shift : float
        The largest shift along each axis, in pixels.

    Returns
    -------
    SearchStrategy of Transform
        About the origin.

    Examples
    --------
    >>> from hypothesis import find
    >>> scalings = vt.strategies.similarities(rotation=False, reflection=False, translation=False)
    >>> find(scalings, lambda transform: transform != vt.Transform.identity())
    vt.Transform.scale(2)
    """
    return _transforms(rotation, reflection, _reach(translation, max_shift), False, _checked_scales(scale))


def affine_transforms(
    *,
    max_condition: float = 4,
    scale: tuple[float, float] = SCALES,
    reflection: bool = True,
    max_shift: float = MAX_SHIFT,
) -> st.SearchStrategy[Transform]:
    """A Hypothesis strategy for affine transforms: a stretch in any direction, then one of `similarities`.

    Parameters
    ----------
    max_condition : float
        No direction grows over this many times another. With 1 there is no stretch.
    scale : (float, float)
        The least and the greatest factor of the scaling that follows the stretch.
    reflection : bool
        Whether a transform may flip.
    max_shift : float
        The largest shift along each axis, in pixels.

    Returns
    -------
    SearchStrategy of Transform
        About the origin.

    Examples
    --------
    >>> from hypothesis import given, settings
    >>> @settings(max_examples=20, deadline=None)
    ... @given(vt.strategies.affine_transforms())
    ... def test_midpoints_stay_midpoints(transform):
    ...     start, middle, end = transform([[0, 0], [5, 1], [10, 2]])
    ...     assert np.allclose(middle, (start + end) / 2)
    >>> test_midpoints_stay_midpoints()
    """
    if not 1 <= max_condition < math.inf:
        raise InputError(f"max_condition={max_condition!r} is no condition number. Give a finite number from 1 up.")
    rest = similarities(scale=scale, reflection=reflection, max_shift=max_shift)
    return st.tuples(rest, _stretches(max_condition)).map(lambda pair: _chain(pair[1], pair[0]))


@st.composite
def _transforms(
    draw: st.DrawFn,
    rotation: bool,
    reflection: bool,
    reach: float,
    lossless: bool,
    scales: tuple[float, float] | None = None,
) -> Transform:
    steps = []
    if scales and (factor := _factor(draw, *scales)) != 1:
        steps.append(Transform.scale(factor))
    if reflection and (flip := (None, 90, 0, None)[draw(st.integers(0, 3))]) is not None:
        steps.append(Transform.reflection(flip))
    if rotation and (angle := 90 * draw(st.integers(0, 3)) if lossless else _angle(draw)):
        steps.append(Transform.rotation(angle))
    if reach and any(shift := _shift(draw, reach, lossless)):
        steps.append(Transform.translation(*shift))
    return _chain(*steps)


@st.composite
def _stretches(draw: st.DrawFn, most: float) -> Transform:
    factor, direction = _factor(draw, 1, most), _angle(draw)
    if factor == 1:
        return Transform.identity()
    return _chain(Transform.rotation(direction), Transform.scale(factor, 1))


def _chain(*steps: Transform) -> Transform:
    """The steps in the order given, without those that do nothing."""
    moving = [step for step in reversed(steps) if step != Transform.identity()]
    return functools.reduce(operator.matmul, moving) if moving else Transform.identity()


def _angle(draw: st.DrawFn) -> float:
    """Hashed, since Hypothesis copies values between draws, and would crowd plain digits toward zero."""
    digits = [draw(st.integers(0, 71)) for _ in range(4)]
    if not any(digits[:-1]):
        return _ROUND_ANGLES[digits[-1]]
    hundredths = stable_hash(*digits) % 36000
    return hundredths / 100 if digits[0] >= 36 else hundredths // 100


def _shift(draw: st.DrawFn, reach: float, lossless: bool) -> list[float]:
    unit = 10 ** whole(draw, 0, max(0, int(math.log10(reach))))
    most = min(9, math.ceil(reach / unit))
    fine = draw(st.booleans())
    shift = []
    for _ in "xy":
        value: float = unit * draw(st.integers(-most, most))
        rest, fraction = draw(st.integers(0, 99)), _FRACTIONS[draw(st.integers(0, len(_FRACTIONS) - 1))]
        if fine:
            value += unit * rest // 100 + (0 if lossless else fraction)
        limit = math.floor(reach) if lossless else reach
        shift.append(max(-limit, min(limit, value)))
    return shift[::-1]  # Shrinking zeroes the earlier draw first, which leaves a move to the right.


def _factor(draw: st.DrawFn, low: float, high: float) -> float:
    plain = [factor for factor in (1, 2, 0.5) if low <= factor <= high]
    plain += [end for end in (high, low) if end not in plain]
    style, position = draw(st.integers(0, 3 * len(plain))), draw(st.integers(0, 99))
    if style < len(plain):
        return plain[style]
    return max(low, min(high, float(f"{low * (high / low) ** (position / 99):.3g}")))


def _reach(translation: bool, max_shift: float) -> float:
    if not 0 <= max_shift < math.inf:
        raise InputError(f"max_shift={max_shift!r} is no distance. Give a finite number from 0 up.")
    return max_shift if translation else 0


def _checked_scales(scale: tuple[float, float]) -> tuple[float, float]:
    if not (isinstance(scale, tuple | list) and len(scale) == 2 and 0 < scale[0] <= scale[1] < math.inf):
        raise InputError(f"scale={scale!r} is not a range of factors. Give two positive ends, such as (0.5, 2).")
    return scale[0], scale[1]
