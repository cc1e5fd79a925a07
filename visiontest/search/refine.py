"""The search for an algorithm's best parameters, under any metric."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from visiontest.base.errors import InputError, counted, unknown
from visiontest.base.run import current_run, unrecorded
from visiontest.core.algorithm import Algorithm, name_of
from visiontest.core.result import Result
from visiontest.core.where import in_words
from visiontest.search.narrowing import Narrowing, Schedule


@dataclass(frozen=True)
class Best:
    """What a search found. `algorithm` has the `parameters` bound.

    `trials` lists every setting tried, with its score, or None where it could not be chosen.
    """

    parameters: dict[str, float]
    score: float
    algorithm: Algorithm = field(repr=False)
    trials: Sequence[tuple[dict[str, float], float | None]] = field(repr=False)


def best_parameters(
    algorithm: Algorithm,
    evaluate: Callable[[Algorithm], Result | float | None],
    metric: str | None = None,
    /,
    *,
    better: Literal["higher", "lower"] | None = None,
    at_least: Mapping[str, float] | None = None,
    grid: int = 5,
    min_refinements: int = 2,
    max_refinements: int = 8,
    min_gain: float = 0.05,
) -> Best:
    """Search an algorithm's parameter ranges for the best score.

    It tries `grid` values of each parameter in every combination, then refines: three values of each around the best,
    at half the step. The trials stay out of the report.

    Parameters
    ----------
    algorithm : Algorithm
        With the `parameters` to search.
    evaluate : callable
        Takes the algorithm with one setting bound. It returns a `Result` with one cell of `metric`; or a number; or
        None, for a setting that may not be chosen. A flagged score is never chosen.
    metric : str, optional
        The metric to search on. Give it where `evaluate` returns a `Result`, and only there.
    better : {"higher", "lower"}, optional
        The good direction, which a plain number needs. By default the metric's.
    at_least : dict of str to float, optional
        Other metrics' limits, which a setting must reach in every cell.
    grid : int
        How many values of each parameter are tried first, from 2 up.
    min_refinements : int
        It refines this many times, and then while a refinement gains `min_gain`.
    max_refinements : int
        It never refines more often than this.
    min_gain : float
        The fraction of the best score by which a refinement must improve it, for another to follow.

    Returns
    -------
    Best
        With the best `parameters`, their `score`, the `algorithm` with them bound, and the `trials`: every setting
        tried, with its score, or None where it could not be chosen.

    Raises
    ------
    InputError
        If the algorithm has no ranges, or no setting may be chosen.

    Examples
    --------
    >>> gain = vt.Algorithm(lambda value, factor: value * factor, parameters={"factor": vt.Range(0, 8)})
    >>> vt.search.best_parameters(gain, lambda tuned: abs(tuned(10) - 25), better="lower")
    Best(parameters={'factor': 2.5}, score=0.0)
    """
    if not isinstance(algorithm, Algorithm) or not algorithm.parameters:
        raise InputError(
            f"{name_of(algorithm)!r} has no parameters to search. "
            "Pass vt.Algorithm(fn, parameters={'sigma': vt.Range(0.5, 5)})."
        )
    if better not in ("higher", "lower", None):
        raise unknown("direction better=", better, ("higher", "lower"))
    search = Narrowing(algorithm.parameters, Schedule(grid, min_refinements, max_refinements, min_gain))
    judge = _Judge(metric, better, at_least or {})
    trials: list[tuple[dict[str, float], float | None]] = []
    run = current_run()
    while search.wanted:
        losses = {}
        with run.recorder.progress("searching", len(search.wanted)) as advance:
            for setting in search.wanted:
                parameters = dict(zip(algorithm.parameters, setting, strict=True))
                # The report is for what the test does with the best setting, not for each trial.
                with unrecorded():
                    score = judge.score(evaluate(algorithm.bind(**parameters)), parameters)
                trials.append((parameters, score))
                losses[setting] = None if score is None else judge.loss(score)
                advance(1)
        search.advance(losses.__getitem__)
    if search.best is None:
        raise InputError(
            f"None of {counted(len(trials), 'setting')} of {name_of(algorithm)!r} may be chosen; at the last, "
            f"{judge.refusal}. Change the ranges, or lower the limits."
        )
    parameters, score = trials[list(search.losses).index(search.best)]
    assert score is not None
    return Best(parameters, score, algorithm.bind(**parameters), trials)


@dataclass
class _Judge:
    metric: str | None
    better: str | None
    at_least: Mapping[str, float]
    refusal: str = ""

    def loss(self, score: float) -> float:
        if self.better is None:
            raise InputError("The search cannot tell whether a higher or a lower score is better. Pass better=.")
        return score if self.better == "lower" else -score

    def score(self, outcome: Any, parameters: Mapping[str, float]) -> float | None:
        if isinstance(outcome, Result):
            return self._of_result(outcome)
        if outcome is None:
            self.refusal = "evaluate returned None"
            return None
        if not isinstance(outcome, numbers.Real) or math.isnan(outcome):
            raise InputError(
                f"At {in_words(parameters)}, evaluate returned {outcome!r:.60}. "
                "Return a Result, a number, or None to rule the setting out."
            )
        if self.metric is not None or self.at_least:
            raise InputError("A metric is named, but evaluate returned a number. Return the Result, or name none.")
        return float(outcome)

    def _of_result(self, result: Result) -> float | None:
        if self.metric is None:
            raise InputError(f"evaluate returned a Result. Name the metric to search on: {', '.join(result.metrics)}.")
        used = {name.partition("@")[0] for name in (self.metric, *self.at_least)}
        if gaps := [gap for gap in result.undefined if any(map(gap.covers, (self.metric, *self.at_least)))]:
            self.refusal = str(gaps[0])
            return None
        refusals = [
            f"{name} is {lowest:.4g}, under {limit:g}"
            for name, limit in self.at_least.items()
            if (lowest := min(cell.score for cell in result.cells(name))) < limit
        ]
        refusals += [
            flag.reason
            for flag in result.flags
            if not flag.metrics or used & {name.partition("@")[0] for name in flag.metrics}
        ]
        if refusals:
            self.refusal = refusals[0]
            return None
        self.better = self.better or result.cells(self.metric)[0].metric.better
        return result.score(self.metric)
