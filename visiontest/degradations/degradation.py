"""An image degradation: a function, its scale of strengths, and the laws that it keeps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.base.run import resolve_seed
from visiontest.core.algorithm import name_of
from visiontest.core.arrays import Array
from visiontest.core.deformation import Warp, one_after_another
from visiontest.core.transform import Transform
from visiontest.core.where import is_number
from visiontest.degradations.pixels import Rng
from visiontest.kinds import image as images
from visiontest.kinds.by_name import MovedTruth
from visiontest.kinds.checking import checked

_STILL = Transform.identity()


class Degraded(NamedTuple):
    """`transform` says where points went; it is the identity unless the degradation is geometric."""

    image: Array
    transform: Warp = _STILL
    truth: Mapping[str, Any] = {}


@dataclass(frozen=True, repr=False)
class Degradation:
    """A way to spoil an image, with its scale of strengths.

    Call it as `degradation(image, strength, rng=...)` for a degraded copy. A strength is in the degradation's own unit;
    a severity, such as 1 to 5, is a step on its scale.

    Parameters
    ----------
    fn : callable
        `fn(image, strength, *, rng)` gets a copy of the image and a NumPy generator. It returns the degraded image, of
        the same shape and dtype, or a `vt.Transform` to move the image and its truth by.
    severities : sequence of float
        The strengths at severity 1, 2 and so on.
    name : str
        Its name in results. By default the function's, or `"custom"` for a lambda.
    unit : str
        The strength's unit, for charts and messages.
    neutral : float
        The strength that changes nothing; `fn` is not called for it. Strength 0 always switches a degradation off.
    bounds : (float, float)
        The least and greatest strength that has a meaning. By default any finite one has.
    integer : bool
        Strengths are whole numbers.

    Examples
    --------
    >>> def dead_columns(image, count, *, rng):
    ...     image[:, :count] = 0
    ...     return image
    >>> faulty = vt.degradations.Degradation(dead_columns, severities=[1, 2, 4], unit="columns", integer=True)
    >>> faulty(np.uint8([[9, 9, 9, 9]]), 2).tolist()
    [[0, 0, 9, 9]]
    """

    fn: Callable[..., Any]
    _: KW_ONLY
    severities: Sequence[float] = (1, 2, 3, 4, 5)
    name: str = ""
    unit: str = ""
    neutral: float = 0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    integer: bool = False
    _code: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not callable(self.fn):
            raise InputError(f"{self.fn!r:.80} is not a degradation. Give a function fn(image, strength, *, rng).")
        object.__setattr__(self, "name", self.name or ("custom" if _is_lambda(self.fn) else name_of(self.fn)))
        object.__setattr__(self, "severities", tuple(map(self.checked, self.severities)))
        if not self.severities:
            raise InputError(f"{self.name} has no severities. Give at least one strength.")

    def __call__(self, image: ArrayLike, strength: float, *, rng: Rng | int | None = None) -> Array:
        """A degraded copy. `rng` is a generator or a seed, by default the run's seed."""
        return self.apply(image, strength, rng=rng).image

    def apply(
        self, image: ArrayLike, strength: float, *, rng: Rng | int | None = None, truth: Mapping[str, Any] | None = None
    ) -> Degraded:
        """Degrade an image, and move its truth along.

        Parameters
        ----------
        image : array-like
            Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
        strength : float
            In the degradation's `unit`.
        rng : numpy.random.Generator or int, optional
            A generator or a seed. By default the run's seed.
        truth : dict, optional
            The image's truth by key, such as `"mask"`, `"points"` or `"boxes"`. The key says how an entry moves.

        Returns
        -------
        Degraded
            A named tuple of the degraded `image`, the `transform` that moved it, and the moved `truth`. The transform
            is the identity unless the degradation is geometric.

        Examples
        --------
        >>> image, transform, truth = vt.degradations.rotation.apply(np.zeros((5, 5)), 90, truth={"points": [[4, 2]]})
        >>> str(transform), truth["points"].tolist()
        ('rotation by 90°', [[2.0, 0.0]])
        """
        pixels, strength = checked(f"The input of {self.name}", images.check, image), self.checked(strength)
        generator = rng if isinstance(rng, np.random.Generator) else np.random.default_rng(resolve_seed(rng))
        made = pixels.copy() if strength == self.neutral else self.fn(pixels.copy(), strength, rng=generator)
        if isinstance(made, Warp):
            made = Degraded(images.move(pixels, made, pixels.shape, pixels.shape), made)
        elif not isinstance(made, Degraded):
            made = Degraded(np.asarray(made))
        self._check_output(made, pixels)
        return made._replace(truth=MovedTruth(truth or {}, made.transform, pixels.shape, made.image.shape))

    def strength(self, severity: float) -> float:
        """The strength at a severity.

        Parameters
        ----------
        severity : float
            From 0, which is clean, to the number of `severities`. Fractions lie between the steps.

        Returns
        -------
        float or int
            The strength, rounded for an `integer` degradation.

        Examples
        --------
        >>> [vt.degradations.jpeg.strength(severity) for severity in (0, 0.5, 1, 5)]
        [100, 80, 60, 5]
        """
        steps = (self.neutral, *self.severities)
        if not (is_number(severity) and 0 <= severity < len(steps) - 1 + 1e-9):
            raise InputError(f"{self.name} has no severity {severity!r}. Choose from 0 to {len(steps) - 1}.")
        strength = float(np.interp(severity, range(len(steps)), steps))
        return self.checked(round(strength) if self.integer else strength)

    def with_severities(self, severities: Sequence[float]) -> "Degradation":
        """The same degradation with other strengths as its severities.

        Parameters
        ----------
        severities : sequence of float
            The strengths at severity 1, 2 and so on.

        Returns
        -------
        Degradation
            A new one, with the same name.

        Examples
        --------
        >>> vt.degradations.rotation.with_severities([90, 180]).strength(2)
        180
        """
        strengths = [self.checked(strength) for strength in severities]
        return replace(self, severities=strengths, _code=f"{self!r}.with_severities({strengths})")

    def checked(self, strength: float) -> float:
        """Check a strength, and give it as a plain number.

        Parameters
        ----------
        strength : float
            In the degradation's `unit`.

        Returns
        -------
        float or int
            The strength, or `neutral` for 0.

        Raises
        ------
        InputError
            If the degradation has no such strength. The message says what is allowed.
        """
        if is_number(strength) and strength in (0, self.neutral):
            return self.neutral
        low, high = self.bounds
        if not (is_number(strength) and math.isfinite(strength) and low <= strength <= high) or (
            self.integer and strength % 1
        ):
            raise InputError(
                f"{self.name} has no strength {strength!r}. Give a {'whole' if self.integer else 'finite'} number "
                f"from {low:g} to {high:g}{f' ({self.unit})' if self.unit else ''}."
            )
        return int(strength) if strength % 1 == 0 else float(f"{strength:.12g}")

    def recipe(self) -> dict[str, Any]:
        """What a baseline keeps of the degradation.

        Returns
        -------
        dict
            Its `function` and its `severities`.
        """
        return {"function": self.fn, "severities": self.severities}

    def __repr__(self) -> str:
        if self._code:
            return self._code
        function = getattr(self.fn, "__name__", "")
        function = function if function.isidentifier() else "your_function"
        usual = {"severities": (1, 2, 3, 4, 5), "neutral": 0, "integer": False}
        options = [f"{key}={getattr(self, key)!r}" for key, value in usual.items() if getattr(self, key) != value]
        return f"vt.degradations.Degradation({', '.join([function, *options])})"

    def _check_output(self, made: Degraded, source: Array) -> None:
        image, moved = made.image, made.transform != _STILL
        if image.dtype != source.dtype or image.shape[2 * moved :] != source.shape[2 * moved :]:
            raise InputError(
                f"The degradation {self.name!r} turned {source.dtype} {source.shape} into {image.dtype} {image.shape}. "
                "Return the same dtype and shape, or a vt.Transform that moves the image and its truth."
            )
        checked(f"The output of the degradation {self.name!r}", images.check, image)


def built_in(
    unit: str, severities: Sequence[float], *, suite: str = "", **options: Any
) -> Callable[[Callable[..., Any]], Degradation]:
    """Make a function one of `vt.degradations`, or of the dict that its function `suite` returns."""

    def make(fn: Callable[..., Any]) -> Degradation:
        code = f"vt.degradations.{suite}()[{fn.__name__!r}]" if suite else f"vt.degradations.{fn.__name__}"
        settings = {"bounds": (0, math.inf), **options}
        degradation = Degradation(fn, unit=unit, severities=severities, _code=code, **settings)
        object.__setattr__(degradation, "__doc__", fn.__doc__)
        fn.__qualname__ += ".fn"  # where pickle will now find it
        return degradation

    return make


@dataclass(frozen=True)
class _InTurn:
    """Baselines hold this name."""

    parts: tuple[Degradation, ...]

    def __call__(self, image: Array, severity: float, *, rng: Rng) -> Degraded:
        steps = []
        # Each part has its own stream, so that its draws do not depend on how many the others made.
        for part, seed in zip(self.parts, rng.integers(2**63, size=len(self.parts)), strict=True):
            made = part.apply(image, part.strength(severity), rng=np.random.default_rng(seed))
            steps.append(made.transform)
            image = made.image
        return Degraded(image, one_after_another(steps))


def compose(*parts: Degradation | Callable[..., Any], name: str = "") -> Degradation:
    """Make one degradation of several, applied from left to right.

    Parameters
    ----------
    *parts : Degradation or callable
        At least one. A function `fn(image, strength, *, rng)` has the strengths 1 to 5.
    name : str
        Its name in results. By default the parts' names, joined by `+`.

    Returns
    -------
    Degradation
        Its strength is the severity that each part is given. It has as many severities as the part with the fewest.

    Examples
    --------
    At severity 2, contrast falls by half and then a fifth of the range is added:

    >>> glare = vt.degradations.compose(vt.degradations.contrast, vt.degradations.brightness)
    >>> glare.name, glare(np.uint8([[0, 200]]), 2).tolist()
    ('contrast+brightness', [[101, 201]])
    """
    if not parts:
        raise InputError("compose() got no degradations. Give at least one.")
    steps = tuple(part if isinstance(part, Degradation) else Degradation(part) for part in parts)
    top = min(len(step.severities) for step in steps)
    return Degradation(
        _InTurn(steps),
        name=name or "+".join(step.name for step in steps),
        severities=range(1, top + 1),
        unit="severity of each part",
        bounds=(0, top),
        _code=f"vt.degradations.compose({', '.join(map(repr, steps))})",
    )


@dataclass(frozen=True)
class _AboutCenter:
    transform: Transform

    def __call__(self, image: Array, strength: float, *, rng: Rng) -> Transform:
        return self.transform.centered(image.shape)


def from_transform(transform: Transform) -> Degradation:
    """With the one severity 1, about the image's center."""
    code = f"vt.degradations.Degradation(lambda image, _, rng: ({transform!r}).centered(image.shape))"
    return Degradation(
        _AboutCenter(transform), name=str(transform), severities=(1,), bounds=(0, 1), integer=True, _code=code
    )


def _is_lambda(fn: object) -> bool:
    return getattr(fn, "__name__", "") == "<lambda>"
