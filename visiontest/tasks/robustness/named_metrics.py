"""The task that `sweep` and `breaking_point` make of metrics given by name or as functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.where import choices
from visiontest.degradations.condition import CLEAN
from visiontest.engine.case import Case
from visiontest.engine.constant import BLANK, digest
from visiontest.engine.sweep import METHOD, Group, Sweep
from visiontest.engine.task import Task, metric_recipe
from visiontest.kinds import points
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner
from visiontest.tasks.correspondence import keypoints
from visiontest.tasks.detection import matching
from visiontest.tasks.restoration import fidelity
from visiontest.tasks.segmentation import overlap
from visiontest.tasks.segmentation.reading import READING, Reading, find_readings, reading_of

_BY_KIND = {"class_map": overlap, "image": fidelity, "points": keypoints, "boxes": matching}
READY = {name: metric for module in _BY_KIND.values() for name, metric in module.METRICS.items()}
_CONTROLS = overlap.CONTROLS | fidelity.CONTROLS
_WITH_TRUTH = {"iou", "dice", *fidelity.METRICS, *matching.METRICS}
_DIGESTS = "digests of the output and the truth"


class MetricsTask(Task):
    """From a name, a list of names, or a dict whose values are `Metric`s or names. Outputs reach them unconverted."""

    def __init__(self, metrics: Any, also_known: Iterable[str] = ()) -> None:
        if not isinstance(metrics, Mapping):
            listed = choices(metrics)
            metrics = {entry if isinstance(entry, str) else _function_name(entry): entry for entry in listed}
            if len(metrics) < len(listed):
                raise InputError("Two of the metrics have one name. Pass a dict that gives each its own.")
        for entry in metrics.values():
            if isinstance(entry, str) and entry not in READY:
                raise unknown("metric", entry, [*also_known, *READY])
        self._ready = [entry for entry in metrics.values() if isinstance(entry, str)]
        named = {name: READY[entry] if isinstance(entry, str) else entry for name, entry in metrics.items()}
        super().__init__("sweep", metrics=named, method=METHOD)
        for name, entry in metrics.items():
            for control, make in _CONTROLS.get(entry, {}).items() if isinstance(entry, str) else ():
                self._controls.setdefault(control, {})[name] = partial(self._read_as_the_others, make)
        self._against_truth = [name for name, entry in metrics.items() if entry in ("iou", "dice")]
        self._with_truth = [name for name, entry in metrics.items() if isinstance(entry, str) and entry in _WITH_TRUTH]
        self._readings: dict[str, Reading] = {}
        self._recipe_of_readings: dict[str, list[str]] = {}

    @property
    def can_ignore_pixels(self) -> bool:
        return len(self._ready) < len(self.metrics) or not overlap.METRICS.keys().isdisjoint(self._ready)

    def prepare(self, runner: Runner, dataset: Dataset) -> None:
        """Settle, before the run, which algorithms' maps are scored by class."""
        if self._against_truth:
            self._readings = find_readings(runner, dataset, self._against_truth[0])
        by_class = sorted(name for name, reading in self._readings.items() if reading.by_class)
        # With two truths to choose from, a baseline must notice which one was taken.
        if by_class and "mask" in dataset[0].truth and "class_map" in dataset[0].truth:
            self._recipe_of_readings = {"scored by class": by_class}

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        for case in cases if caller.name in self._readings else ():
            case.facts[READING] = self._readings[caller.name]
        calls = super().call(caller, cases)
        for case, call in zip(cases, calls, strict=True):
            if case.degradation == CLEAN.name and call.error is None and self._with_truth:
                truths = [case.truth[key] for key in ("mask", "class_map", "boxes") if key in case.truth]
                case.facts[_DIGESTS] = digest(call.output, case.item.id), digest(truths or case.image, "")
        return calls

    def add_own_control(self, builder: ResultBuilder, run: Sweep, group: Group) -> None:
        """An algorithm with one answer for images whose truth differs is a trivial one, however well it scores."""
        row = run.plan.rows.get(CLEAN, -1)
        digests = [facts[_DIGESTS] for _, facts in group.facts(row) if _DIGESTS in facts]
        outputs, truths = ({own[part] for own in digests} for part in (0, 1))
        if len(digests) == len(group.items) and len(outputs) == 1 < len(truths) and BLANK not in outputs:
            for name in self._with_truth:
                if not np.isnan(rows := run.values(group, name)[:, row, 0]).any():
                    builder.add_control("one answer", name, [item.id for item in group.items], rows, **group.where)

    def _read_as_the_others(self, make: Callable[[Case], Any], case: Case) -> Any:
        """A control is scored by class only where every algorithm is, since a mask has the easier task."""
        case.facts[READING] = Reading(bool(self._readings) and all(own.by_class for own in self._readings.values()))
        return make(case)

    def _kinds_to_try(self, output: Any, case: Case) -> list[str]:
        stated = [kind for kind, module in _BY_KIND.items() if module.METRICS.keys() & set(self._ready)]
        return stated or super()._kinds_to_try(output, case)

    def _expected(self, kind: str, case: Case) -> Any:
        """What the ready metrics compare the output with."""
        if kind == "class_map" and {"iou", "dice"}.isdisjoint(self._ready) and "iou_with_clean" in self._ready:
            return case.moved(case.clean_output)
        if kind == "class_map" and "class_map" in case.truth:
            return reading_of(case).truth(case)
        if kind == "points" and "repeatability" in self._ready:
            return case.moved(points.check(case.clean_output), kind)
        return super()._expected(kind, case)

    def _recipe(self) -> dict[str, Any]:
        """The protocol's version stands for the ready metrics, unless they are renamed."""
        own = {name: metric for name, metric in self.metrics.items() if metric is not READY.get(name)}
        return {"metrics": metric_recipe(own), **self._recipe_of_readings}


def _function_name(entry: Any) -> str:
    name = getattr(getattr(entry, "fn", entry), "__name__", "")
    return name if name.isidentifier() else "score"
