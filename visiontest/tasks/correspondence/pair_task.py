"""What the tasks on a pair of images share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.algorithm import named_algorithms
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import Picture, View
from visiontest.datasets.pair_files import Files
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import Condition
from visiontest.degradations.pairs import DegradedPair, degrade_pair, pair_expression
from visiontest.degradations.registry import image_degradations
from visiontest.engine.case import Case
from visiontest.engine.plan import plan_for
from visiontest.engine.sweep import Sweep
from visiontest.engine.task import Task
from visiontest.engine.views import curve_views
from visiontest.kinds.checking import size
from visiontest.kinds.dense_pictures import small_picture
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner

_HOW_DEGRADED = {
    "both": "A degradation hits both images, with separate noise and the same movement.",
    "second": "A degradation hits only the second image.",
}


class PairTask(Task):
    """A subclass measures all its metrics at once, in `measure`."""

    # The key of the truth that it needs.
    truth: str
    # How saved outputs are read.
    files: Files
    # The metrics that get charts and areas. The first chooses the worst items.
    charted: Sequence[str]
    # The metrics on which a control shows nothing.
    uncontrolled: Sequence[str] = ()
    # The built-in degradations that do not suit it.
    left_out: Sequence[str] = ()
    needs_one_size = True

    def __init__(
        self,
        name: str,
        metrics: Mapping[str, Metric],
        controls: Mapping[str, Callable[[Case], Any]],
        method: str,
        *,
        degrade: str,
        **options: Any,
    ) -> None:
        if degrade not in _HOW_DEGRADED:
            raise unknown("degrade=", degrade, _HOW_DEGRADED)
        metrics = {key: replace(metric, fn=partial(self.score, key)) for key, metric in metrics.items()}
        super().__init__(
            name,
            metrics={key: metric for key, metric in metrics.items() if "@" not in key},
            degradations=[key for key in image_degradations() if key not in self.left_out],
            method=f"{method} {_HOW_DEGRADED[degrade]}",
        )
        # A user's task cannot have a name such as bad@2. Here the threshold is fixed, so it is a metric like any other.
        self.metrics = metrics
        judged = [key for key, metric in metrics.items() if metric.better and key not in self.uncontrolled]
        self._controls = {control: dict.fromkeys(judged, make) for control, make in controls.items()}
        self._options = {"degrade": degrade, **options}
        self._only_second = degrade == "second"

    def measure(self, output: Any, case: Case) -> dict[str, Any]:
        """Each metric's statistics for one pair."""
        raise NotImplementedError

    def score(self, name: str, output: Any, case: Case) -> Any:
        if "scores" not in case.facts:
            case.facts["scores"] = self.measure(output, case)
        return case.facts["scores"][name]

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        if caller.algorithm.batch_size is not None:
            raise InputError(f"{caller.name!r} has batch_size=, but {self.name} gives one pair at a time. Remove it.")
        return [
            caller(case.image, case.second_image, item=case.item, where=case.where, check=self._check(case))
            for case in cases
        ]

    def _degrade(self, item: Item, image: Array, condition: Condition, seed: int, repeat: int) -> DegradedPair:
        pair = degrade_pair(item, image, condition, seed, repeat, only_second=self._only_second)
        if self.truth not in item.truth:
            raise InputError(
                f"Item {item.id!r} has no truth {self.truth!r}, which {self.name} needs; it has {listing(item.truth)}. "
                f"Use a dataset that has it, or pass truth={{{self.truth!r}: ...}} to folder() or from_arrays()."
            )
        if self.needs_one_size and pair.image.shape[:2] != pair.second_image.shape[:2]:
            sizes = f"{size(pair.image.shape[:2])} and {size(pair.second_image.shape[:2])}"
            raise InputError(
                f"The images of item {item.id!r} are {sizes}, and {self.name} needs one size. Crop or pad them alike."
            )
        if problem := self._unsuited(pair):
            raise InputError(f"{self.name} cannot be tested under {condition.name}, which {problem}. Leave it out.")
        return pair

    def _draw_dense(self, kind: ModuleType, output: Array, case: Case) -> list[Picture]:
        """The kind's pictures, with the second image after the first."""
        truth = case.truth[self.truth].copy()
        truth[~case.valid] = np.nan
        caption = "first image" if self._only_second else f"first image, {case._condition}"
        first, *others = kind.draw(case.image, output, truth, caption)
        return [first, small_picture(case.second_image, f"second image, {case._condition}"), *others]

    def _unsuited(self, pair: DegradedPair) -> str | None:
        """What is wrong with how the images have moved."""
        return None

    def _expression(self, item: Item, code: str, condition: Condition, seed: int, repeat: int) -> str:
        return pair_expression(item, code, condition, seed, repeat, only_second=self._only_second)

    def _recipe(self) -> dict[str, Any]:
        """The version stands for the metrics."""
        return dict(self._options)


class PairSweep(Sweep):
    """A `PairTask` on a dataset, from the options that the three protocols share."""

    task: PairTask

    def __init__(
        self,
        task: PairTask,
        algorithms: Any,
        dataset: Dataset,
        levels: tuple[Any, Any, Any],
        repeats: int,
        seed: int | None,
        jobs: int | None,
        extras: Mapping[str, Metric] = {},
    ) -> None:
        """`levels` are the degradations, severities and strengths. `extras` are recorded by the protocol itself."""
        named = named_algorithms(algorithms, precomputed=True)
        saved = {
            name: replace(algorithm, fn=algorithm.fn._read_by(*task.files))
            for name, algorithm in named.items()
            if isinstance(algorithm.fn, Precomputed)
        }
        runner = Runner(named | saved, seed=seed, jobs=jobs, precomputed=True)
        extras = {name: replace(metric, fn=partial(task.score, name)) for name, metric in extras.items()}
        plan = plan_for(named, *levels, usual=task.degradations)
        super().__init__(task, runner, as_dataset(dataset), plan, repeats=repeats, extras=extras, areas=task.charted)
        recipe = {"degradations": users_own(self.plan.degradations), "repeats": repeats, **task._recipe()}
        self.builder = self.record(recipe, extras)

    def result(self, more_views: Callable[[Result], Sequence[View]] = lambda result: []) -> Result:
        def views(result: Result) -> list[View]:
            charted = [name for name in self.task.charted if name in result.metrics]
            curves = curve_views(result, self.plan, charted) if self.plan.curves else []
            return [*curves, *more_views(result), *(worst_gallery(result, name) for name in charted[:1])]

        return self.build(self.builder, views)


def for_kernel(values: Array, dtype: type = np.float32) -> Array:
    """Always of one type and layout, so that a kernel is compiled once."""
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def nothing_to_score(case: Case, truth: str) -> InputError:
    return InputError(
        f"Item {case.item.id!r} has no pixel whose true {truth} is known and counts ({case._condition}). "
        "Mend its truth, weaken the degradation, or leave the item out."
    )
