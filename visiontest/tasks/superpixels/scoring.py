"""The quality of one algorithm on one image, at each requested count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.runner.caller import Caller
from visiontest.tasks.superpixels.degeneracy import OutputLimits
from visiontest.tasks.superpixels.metrics import METRICS, Reference, Scorer
from visiontest.tasks.superpixels.segmenting import Count, Request, Segmenter, Setting


class Task(NamedTuple):
    item: Item
    algorithm: str
    settings: Mapping[Count, Setting]


class Scored(NamedTuple):
    """`scores` is empty where `error` is set. `problem` says why the boundaries are degenerate."""

    request: Request
    scores: Mapping[str, float]
    problem: str | None = None
    error: str | None = None
    nothing_to_recall: bool = False


@dataclass(frozen=True)
class Scoring:
    metrics: Sequence[str]
    tolerance: float
    limits: OutputLimits

    def __call__(self, callers: Mapping[str, Caller], task: Task) -> list[Scored]:
        image = task.item.image
        reference = reference_of(task.item, image)
        segmenter = Segmenter(callers[task.algorithm], task.item, image, warm="seconds" in self.metrics)
        answers = []
        for count, setting in task.settings.items():
            request, superpixels, seconds, error = segmenter.segment(count, setting)
            if superpixels is None:
                answers.append(Scored(request, {}, error=error))
                continue
            scores = Scorer(superpixels, reference, self.tolerance).scores(m for m in self.metrics if m in METRICS)
            problem = self.limits.boundary_problem(superpixels, self.tolerance)
            blank = "boundary_recall" in scores and not reference.boundary.any()
            answers.append(Scored(request, {**scores, "seconds": seconds}, problem, nothing_to_recall=blank))
        return answers


def reference_of(item: Item, image: Array) -> Reference:
    truth = {key: item.truth[key] for key in ("segmentations", "boundaries") if key in item.truth}
    return Reference(image.shape, image, **truth, owner=f" of item {item.id!r}")
