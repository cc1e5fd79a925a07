"""What a task tells the engine: what goes in, what comes out, and how it is scored."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.outputs import as_plain_output
from visiontest.core.views import Picture
from visiontest.degradations.condition import Condition
from visiontest.degradations.degradation import Degraded
from visiontest.degradations.pairs import DegradedPair, degrade_pair, pair_expression
from visiontest.engine.case import Case
from visiontest.kinds.by_name import KINDS, TRUTH_KEYS
from visiontest.kinds.checking import WrongForm
from visiontest.kinds.sheet import Sheet
from visiontest.runner.caller import Call, Caller, Check


class Task:
    """A vision task: what goes in, what kind of value comes out, and how it is scored.

    Give it to `vt.evaluate.sweep`, `breaking_point` or `worst_case` as `task=`. They load, degrade, call, time and
    draw, and return a `Result` for any gate. For more control, override `call`, `if_failed` or `draw`, as the built-in
    tasks do.

    Parameters
    ----------
    name : str
        The protocol's name in results and baselines.
    metrics : dict of str to Metric
        Each with `fn(output, case)`, which gives one item's value. Metrics with the same `fn` share one call of it.
    output : str or callable, optional
        The kind that outputs are checked, converted and drawn as: `"mask"`, `"class_map"`, `"label_map"`,
        `"boundaries"`, `"points"`, `"lines"`, `"boxes"`, `"instances"`, `"flow"`, `"disparity"`, `"homography"` or
        `"image"`. Or a function that converts an output and raises `ValueError` for a bad one, such as `float`.
    inputs : callable, optional
        `inputs(case)` gives the algorithm's arguments as a tuple, such as the image and a prompt from `case.truth`.
        By default the algorithm gets the image. Of a pair, `case.second_image` is degraded too.
    controls : dict of str to callable, optional
        Trivial algorithms, such as `{"blank": lambda case: np.zeros(case.image.shape[:2], bool)}`. Each makes an
        output from the clean case. An algorithm that scores no better on clean input passes no gate in its favor.
    degradations : optional
        Those that are tried where the test names none, in any of `sweep`'s spellings. By default all built-in ones.
    version : int
        Raise it when the task's numbers change; older baselines then fail as not comparable.
    method : str
        A few sentences for the report.

    Examples
    --------
    >>> error = vt.Metric(lambda level, case: abs(level - case.clean_output), better="lower")
    >>> metering = vt.Task("metering", metrics={"error": error}, output=float, degradations={"brightness": [0, 0.2]})
    >>> images = vt.datasets.from_arrays([np.full((8, 8), 50, np.uint8), np.full((8, 8), 90, np.uint8)])
    >>> vt.evaluate.sweep(np.mean, images, task=metering).curve("error", over="strength")
    {0: 0.0, 0.2: 51.0}
    """

    # Whether items are worked on in groups, so that `call` can batch them. Else each algorithm and item is a job.
    _grouped = True

    def __init__(
        self,
        name: str,
        /,
        *,
        metrics: Mapping[str, Metric],
        output: str | Callable[[Any], Any] | None = None,
        inputs: Callable[[Case], tuple[Any, ...]] | None = None,
        controls: Mapping[str, Callable[[Case], Any]] | None = None,
        degradations: Any = None,
        version: int = 1,
        method: str = "",
    ) -> None:
        if not isinstance(metrics, Mapping) or not metrics:
            raise InputError("metrics= is empty or has no names, so nothing would be measured. Give a dict of them.")
        for key, metric in metrics.items():
            if not isinstance(key, str) or not key or "@" in key:
                raise InputError(f"{key!r} cannot name a metric. Use text without '@'.")
            if not isinstance(metric, Metric) or not callable(metric.fn) or metric.cutoff:
                raise InputError(
                    f"The metric {key!r} needs a function and a direction. "
                    "Give vt.Metric(fn, better='higher'), with fn(output, case)."
                )
        if not (output is None or callable(output) or output in KINDS):
            raise unknown("kind of output", output, KINDS)
        self.name, self.metrics, self.degradations = name, dict(metrics), degradations
        self.version, self.method = version, method
        self._output, self._inputs = output, inputs
        judged = [key for key, metric in self.metrics.items() if metric.better and not metric.timing]
        # For each control and metric, the function that makes the output.
        self._controls: dict[str, dict[str, Callable[[Case], Any]]] = {}
        for control, make in (controls or {}).items():
            if not callable(make):
                raise InputError(f"The control {control!r} is {make!r:.60}. Give a function from a case to an output.")
            self._controls[control] = dict.fromkeys(judged, partial(self._control_output, make))

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        """Give some cases to one algorithm. They share one condition, except in a batch of `worst_case`.

        Parameters
        ----------
        caller : Caller
            The algorithm, as `vt.Runner` hands it out.
        cases : list of Case
            Of different items.

        Returns
        -------
        list of Call
            One for each case. Its `output` is what the metrics get.
        """
        arguments = [(case.image,) if self._inputs is None else self._inputs(case) for case in cases]
        if not all(isinstance(own, tuple) and own for own in arguments):
            raise InputError(f"inputs= of the task {self.name!r} gave no tuple. Return one, as in (case.image,).")
        where, checks = cases[0].where, list(map(self._check, cases))
        if all(len(own) == 1 for own in arguments):
            return caller.batch([own[0] for own in arguments], items=[c.item for c in cases], where=where, check=checks)
        calls = zip(arguments, cases, checks, strict=True)
        return [caller(*own, item=case.item, where=where, check=check) for own, case, check in calls]

    def if_failed(self, case: Case) -> Any:
        """What to score in place of a call that went wrong under `on_error="count"`.

        Parameters
        ----------
        case : Case
            The one that failed.

        Returns
        -------
        object
            An output, such as "nothing found". With None, the default, each metric takes its worst value.
        """
        return None

    def draw(self, output: Any, case: Case) -> list[Picture]:
        """Show one output. The report calls it for the clean case and then for the degraded one.

        Parameters
        ----------
        output : object
            As the metrics get it.
        case : Case
            The one to show.

        Returns
        -------
        list of Picture
            By default the input, and the output against the truth, as its kind is drawn.
        """
        caption = str(case._condition)
        for name in self._kinds_to_try(output, case):
            try:
                found = KINDS[name].check(output, case.image.shape)
            except WrongForm:
                continue
            valid = {"valid": case.valid} if name in ("mask", "class_map") else {}
            return KINDS[name].draw(case.image, found, self._expected(name, case), caption, **valid)
        if isinstance(output, np.ndarray) and output.shape[:2] == case.image.shape[:2] and output.ndim < 4:
            return KINDS["image"].draw(case.image, output, None, caption)
        return [Sheet(case.image).picture(f"{caption}: {output!s:.60}")]

    def _check(self, case: Case) -> Check | None:
        if isinstance(self._output, str):
            return partial(KINDS[self._output].check, shape=case.image.shape)
        return self._output

    def _control_output(self, make: Callable[[Case], Any], case: Case) -> Any:
        output, check = as_plain_output(make(case)), self._check(case)
        return output if check is None else check(output)

    def _kinds_to_try(self, output: Any, case: Case) -> list[str]:
        """The stated kind. Where there is none, the output's form decides how it is drawn, though never its score."""
        if isinstance(self._output, str):
            return [self._output]
        values = output if isinstance(output, np.ndarray) else np.zeros(1)
        is_classes = values.dtype.kind in "biu" and (values.dtype.itemsize > 2 or values.max(initial=0) < 32)
        wanted = {"class_map": is_classes, "boxes": "boxes" in case.truth, "points": True}
        return [name for name, likely in wanted.items() if likely]

    def _expected(self, kind: str, case: Case) -> Any:
        keys = [TRUTH_KEYS.get(kind, kind), *(["mask"] if kind == "class_map" else [])]
        return next((case.truth[key] for key in keys if key in case.truth), None)

    def _recipe(self) -> dict[str, Any]:
        """What decides the numbers, for a baseline to notice when it changes."""
        stated = {"output": self._output, "inputs": self._inputs}
        return {"metrics": metric_recipe(self.metrics)} | {key: value for key, value in stated.items() if value}

    def _degrade(
        self, item: Item, image: Array, condition: Condition, seed: int, repeat: int
    ) -> Degraded | DegradedPair:
        if item.is_pair and self._inputs:
            return degrade_pair(item, image, condition, seed, repeat)
        return condition.apply(image, item.id, seed, repeat, item.truth)

    def _expression(self, item: Item, code: str, condition: Condition, seed: int, repeat: int) -> str:
        """One line of Python that gives what `_degrade` does, from the code for the item."""
        if item.is_pair and self._inputs:
            return pair_expression(item, code, condition, seed, repeat)
        return condition.expression(f"{code}.image", item.id, seed, repeat) if item.has_image else code


def metric_recipe(metrics: Mapping[str, Metric]) -> dict[str, Any]:
    return {name: [metric.fn, metric.better, metric.reduction, metric.options] for name, metric in metrics.items()}
