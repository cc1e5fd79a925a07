"""What a number means: its direction, its range, and how items add up to it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from visiontest.base.errors import InputError, unknown
from visiontest.stats.reductions import find_reduction


@dataclass(frozen=True)
class Metric:
    """A measurement: its direction, its range, and how the items' values add up to a score.

    Parameters
    ----------
    fn : callable, optional
        For `vt.Task` and `vt.evaluate.sweep`, `fn(output, case)` gives one item's value. `vt.ResultBuilder` needs none.
    better : {"higher", "lower", None}
        The good direction. None is for a figure that only describes, such as a count.
    bounds : (float, float)
        The least and greatest possible value; by default there are none. The worse end is what a failed call scores.
    rate : bool
        Each value is a right/wrong outcome, or a mean of repeats of one. This gives exact statistics, and sets the
        bounds to (0, 1).
    reduction : str
        The way from per-item statistics to a score: `"mean"`, `"median"`, `"minimum"`, `"maximum"`, `"ratio"` (the sum
        of the first column over that of the second), `"class_mean"` (of rows of a value and a class number, where every
        class weighs the same), or a name given to `vt.register_reduction`.
    options : dict, optional
        Keywords for the reduction.
    columns : int, optional
        An item's statistics are a table of this many columns and any number of rows, such as one for each detection.
        The reduction finds the items' tables in `rows[:, 0]`. By default they are one number or one row.
    categories : dict of str to int, optional
        The first column of its tables is a class's number, so that `select(category=...)` can keep one class's rows.
        The dict gives the numbers of those classes that have names, and may be empty.
    timing : bool
        The value depends on the machine, so baselines leave it out unless asked.
    in_baseline : bool
        If False, baselines leave it out unless it is named in their `metrics=`.
    cutoff : bool
        The metric is asked for as `"name@10"`, and the reduction gets `at=10`.
    separate : tuple of str
        Axes along which its values are not alike, such as in unit. The leaderboard does not average over them.
    at_equal : str, optional
        Another metric, a positive amount that buys this score, such as `"segments"`. Algorithms are then compared only
        where its means are equal: by interpolation along its `requested_by` axis, or else not at all.
    requested_by : str, optional
        For such an amount: the axis that asks for it, such as `"n_segments"`.
    unit : str
        For the axis of a chart, such as `"px"`.
    description : str
        The definition in a sentence, with its convention, for the report.

    Examples
    --------
    >>> error = vt.Metric(lambda angle, case: abs(angle - case.truth["angle"]), better="lower", bounds=(0, 180))
    >>> error.worst, error.sign
    (180.0, -1)
    """

    fn: Callable[..., Any] | None = None
    _: KW_ONLY
    better: Literal["higher", "lower"] | None
    bounds: tuple[float, float] = (-math.inf, math.inf)
    rate: bool = False
    reduction: str = "mean"
    options: Mapping[str, Any] = field(default_factory=dict)
    columns: int | None = None
    categories: Mapping[str, int] | None = None
    timing: bool = False
    in_baseline: bool = True
    cutoff: bool = False
    separate: tuple[str, ...] = ()
    at_equal: str | None = None
    requested_by: str | None = None
    unit: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower", None):
            raise unknown("direction better=", self.better, ("higher", "lower", None))
        if not self.bounds[0] < self.bounds[1]:
            raise InputError(f"bounds={self.bounds!r} is empty. Give the least value first.")
        object.__setattr__(self, "bounds", (0.0, 1.0) if self.rate else tuple(map(float, self.bounds)))
        object.__setattr__(self, "separate", tuple(self.separate))
        if find_reduction(self.reduction).pool is None and self.columns is not None:
            raise InputError(
                f"The tables of a metric with columns={self.columns} have no {self.reduction}. "
                "Name a function that pools them, with vt.register_reduction and reduction=."
            )
        if self.at_equal is not None and self.reduction != "mean":
            raise InputError(
                f"at_equal= interpolates each item's value, which suits no {self.reduction}. Use reduction='mean'."
            )
        if self.categories is not None and self.columns is None:
            raise InputError("categories= names the first column of a metric's tables. Give columns= too.")

    @property
    def sign(self) -> int:
        """-1 where lower is better, and else 1. Multiply by this, and more is better."""
        return -1 if self.better == "lower" else 1

    @property
    def worst(self) -> float:
        """The worse end of `bounds`: the upper where lower is better, and else the lower."""
        return self.bounds[self.better == "lower"]

    @property
    def has_worst(self) -> bool:
        """Whether a failed call can be given the value `worst`."""
        return bool(self.better) and self.reduction == "mean" and math.isfinite(self.worst)

    def at(self, cutoff: float) -> "Metric":
        """The metric at one cut-off.

        Parameters
        ----------
        cutoff : float
            The 10 of `"precision@10"`.

        Returns
        -------
        Metric
            A copy that needs no cut-off, and whose reduction gets `at=cutoff`.
        """
        return replace(self, cutoff=False, options={**self.options, "at": cutoff})
