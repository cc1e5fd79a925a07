"""Whether superpixels stay with the content when an image is moved or changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.where import Where, where_key
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner
from visiontest.tasks.superpixels.conditions import Canvas, Condition, Degradations, conditions_of
from visiontest.tasks.superpixels.degeneracy import Counted, OutputLimits
from visiontest.tasks.superpixels.metrics import METRICS, boundary_agreement, check_tolerance
from visiontest.tasks.superpixels.regions import LabelMap, boundary_of
from visiontest.tasks.superpixels.segmenting import (
    Count,
    Request,
    Segmenter,
    count_axis,
    requested_counts,
    searched_values,
    superpixel_algorithms,
)
from visiontest.tasks.superpixels.stability_views import StabilityPictures, stability_views

_AGREEMENT = {
    "f_measure": "Harmonic mean of the boundaries' precision and recall, after the change is undone.",
    "precision": "Kept boundary pixels, over those and the new ones that are near no earlier boundary.",
    "recall": "Share of the unchanged image's boundary pixels that are kept, within the tolerance.",
}
_METRICS = {
    **{name: Metric(better="higher", bounds=(0, 1), description=text) for name, text in _AGREEMENT.items()},
    "segments": METRICS["segments"],
    "boundary_density": METRICS["boundary_density"],
}


def superpixel_stability(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    n_segments: int | Iterable[int] | None = None,
    degradations: Degradations = None,
    tolerance: float = 2,
    max_count_ratio: float = 2,
    max_density_ratio: float = 5,
    max_coverage: float = 0.99,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """The boundaries of A(I) against those of T⁻¹(A(T(I))), on images padded with black. It needs no truth.

    An algorithm is `fn(image)`, or `fn(image, n_segments)` where that is given, and returns a label map.

    n_segments: how many superpixels should land on the image; the request is raised for the padding. The paper
        uses 250. A `CountRange` is searched on the unchanged image, and then held.
    degradations: names, `{name: strengths}`, or `Transform`s about the image's center. By default `shift`,
        `rotation`, `scale` and `shear`. Any of `vt.degradations` that moves no pixel may be named too,
        such as `gaussian_noise`, `brightness`, `saturation` and `color_cast`.
    tolerance: how many pixels a boundary may move.
    max_count_ratio, max_density_ratio, max_coverage: the limits past which an output is flagged as degenerate.
    """
    dataset, counts, conditions = as_dataset(dataset), requested_counts(n_segments), conditions_of(degradations)
    check_tolerance(tolerance)
    limits = OutputLimits(max_count_ratio, max_density_ratio, max_coverage)
    runner = Runner(superpixel_algorithms(algorithms, precomputed=False), seed=seed, jobs=jobs)
    tasks = [(item, name, count) for item in dataset for name in runner.algorithms for count in counts]
    comparing = _Comparing(conditions, tolerance, limits, runner.seed)
    answers = dict(zip(tasks, runner.map(comparing, tasks, description="superpixel stability"), strict=True))
    recipe: dict[str, Any] = {"tolerance": tolerance}
    if grown_for := sorted({code for answer in answers.values() for code in answer.grown_for}):
        recipe["canvas grown for"] = grown_for
    if own := {one.degradation: one.transform for one in conditions if one.is_own}:
        recipe["transforms"] = own
    builder = ResultBuilder(
        "superpixel_stability", dataset, _METRICS, seed=runner.seed, recipe=recipe, method=_method(tolerance, limits)
    )
    _record(builder, answers, conditions, limits)
    _flag_ignored_images(builder, answers)
    requests = {task: answer.request for task, answer in answers.items()}
    pictures = StabilityPictures(runner, dataset, requests, conditions, tolerance)
    return builder.build(
        views=stability_views,
        pictures=pictures,
        rebuild=pictures.rebuild,
        details={"count_search": searched_values(runner.algorithms, requests)},
    )


class _Compared(NamedTuple):
    scores: Mapping[str, float]
    problem: str | None = None
    error: str | None = None


class _Answer(NamedTuple):
    """`ignores_image` is None where the item cannot tell, as when it is all black."""

    request: Request
    grown_for: Sequence[str]
    unchanged: _Compared
    changed: Sequence[_Compared]
    ignores_image: bool | None = None


@dataclass(frozen=True)
class _Comparing:
    conditions: Sequence[Condition]
    tolerance: float
    limits: OutputLimits
    seed: int

    def __call__(self, callers: Mapping[str, Caller], task: tuple[Item, str, Count]) -> _Answer:
        item, name, count = task
        image = item.image
        canvas = Canvas(image.shape, self.conditions)
        padded = canvas.padded(image)
        request, before, _, error = Segmenter(callers[name], item, padded, canvas.area).segment(count)
        if before is None:
            failed = _Compared({}, error=error)
            return _Answer(request, canvas.grown_for, failed, [failed] * len(self.conditions))
        unchanged, changed = self._compare(before.labels, before.labels), []

        def differs(call: Call) -> bool:
            return call.error is not None or not np.array_equal(boundary_of(call.output[canvas.area]), before.boundary)

        responds = False
        for condition in self.conditions:
            if condition.is_neutral:
                changed.append(unchanged)
                continue
            where = {**count_axis(count), **condition.where}
            call = request.call(callers[name], canvas.changed(item, image, condition, self.seed), item, where)
            responds = responds or differs(call)
            if call.error is None:
                after, scored = canvas.brought_back(call.output, condition), canvas.scored(condition)
                changed.append(self._compare(after[scored], before.labels[scored]))
            else:
                changed.append(_Compared({}, error=call.error))
        if unchanged.problem or not image.any():
            return _Answer(request, canvas.grown_for, unchanged, changed)
        if not responds:
            # A good algorithm may well give the same map under mild noise, but not once the image is elsewhere.
            displaced = np.roll(padded, canvas.side // 3, axis=(0, 1))
            where = {**count_axis(count), "control": "image displaced on its canvas"}
            responds = differs(request.call(callers[name], displaced, item, where))
        return _Answer(request, canvas.grown_for, unchanged, changed, ignores_image=not responds)

    def _compare(self, labels: Array, before: Array) -> _Compared:
        after, scores = LabelMap(labels), boundary_agreement(labels, before, tolerance=self.tolerance)
        scores |= {"segments": after.count, "boundary_density": after.density}
        return _Compared(scores, self.limits.boundary_problem(after, self.tolerance))


def _record(
    builder: ResultBuilder,
    answers: Mapping[tuple[Item, str, Count], _Answer],
    conditions: Sequence[Condition],
    limits: OutputLimits,
) -> None:
    counts: list[Counted] = []
    for (item, algorithm, count), (request, _, unchanged, changed, _) in answers.items():
        run: dict[str, Any] = {"algorithm": algorithm, **count_axis(count)}
        if unchanged.error is None:
            counts.append(Counted({**run, **item.conditions}, unchanged.scores["segments"], request.n_segments or 0))
        if unchanged.problem:
            builder.flag(unchanged.problem, metrics=_AGREEMENT, items=[item.id], where={**run, **item.conditions})
        for condition, (scores, problem, error) in zip(conditions, changed, strict=True):
            where = {**run, **condition.where}
            if error is not None:
                builder.add_failure(_METRICS, item, error, **where)
            for name, value in scores.items():
                builder.add(name, item, value, **where)
            # Where only the changed image gives dense boundaries, precision and F already pay for them.
            if problem and not unchanged.problem:
                builder.flag(problem, metrics=["recall"], items=[item.id], where={**where, **item.conditions})
    limits.flag_counts(builder, counts, list(_AGREEMENT))


def _flag_ignored_images(builder: ResultBuilder, answers: Mapping[tuple[Item, str, Count], _Answer]) -> None:
    """All items that can tell must agree, since a sound algorithm may fall back on a grid for a faint image."""
    runs: dict[object, tuple[Where, list[bool]]] = {}
    for (item, algorithm, count), answer in answers.items():
        if answer.ignores_image is not None:
            where: Where = {"algorithm": algorithm, **count_axis(count), **item.conditions}
            runs.setdefault(where_key(where), (where, []))[1].append(answer.ignores_image)
    for where, verdicts in runs.values():
        if all(verdicts):
            reason = (
                "the label map is the same for different inputs, so its stability shows nothing. "
                "Make the algorithm follow the image, or select the other algorithms for the gate"
            )
            builder.flag(reason, metrics=_AGREEMENT, where=where)


def _method(tolerance: float, limits: OutputLimits) -> str:
    return (
        "After section 3.2 of Neubert and Protzel, Superpixel Benchmark and Comparison. Each image is padded with "
        "black and segmented, then changed and segmented again with the same arguments. The second label map is "
        "warped back, and the two sets of boundaries are compared on the image's own area, within a disc of radius "
        f"{tolerance:g}. Scores are means over images. {limits.in_words()}"
    )
