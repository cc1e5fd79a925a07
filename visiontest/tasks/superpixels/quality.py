"""Superpixels against human segmentations."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.precomputed import Precomputed
from visiontest.core.recipes import short_digest
from visiontest.core.result import Result
from visiontest.runner.runner import Runner
from visiontest.tasks.superpixels.degeneracy import Counted, OutputLimits
from visiontest.tasks.superpixels.metrics import METRICS, check_tolerance, metric_names
from visiontest.tasks.superpixels.quality_views import QualityPictures, quality_views
from visiontest.tasks.superpixels.scoring import Scored, Scoring, Task
from visiontest.tasks.superpixels.segmenting import (
    Count,
    Setting,
    count_axis,
    requested_counts,
    searched_values,
    superpixel_algorithms,
)
from visiontest.tasks.superpixels.tuning import overlap_warning, tuned_settings

_SECONDS = Metric(
    better="lower", bounds=(0, math.inf), timing=True, unit="s", description="Time of one warm call of the algorithm."
)
_ALL_METRICS = {**METRICS, "seconds": _SECONDS}


def superpixel_quality(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    n_segments: int | Iterable[int] | None = None,
    metrics: str | Iterable[str] | None = None,
    tolerance: float = 2,
    tune_on: Dataset | None = None,
    tune_for: str = "undersegmentation_error",
    max_count_ratio: float = 2,
    max_density_ratio: float = 5,
    max_coverage: float = 0.99,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Boundary recall, undersegmentation error and more, against each item's `segmentations` and `boundaries`.

    An algorithm is `fn(image)`, or `fn(image, n_segments)` where that is given, and returns a label map.

    n_segments: the counts to ask for, which become an axis. An algorithm with a `CountRange` has that
        parameter searched on each image instead.
    metrics: names, or `"all"` for every convention. `segments` and `boundary_density` are always measured.
    tolerance: how many pixels a boundary may be off.
    tune_on, tune_for: other images, on which each algorithm's `Range`s are searched for the best of a metric.
    max_count_ratio, max_density_ratio, max_coverage: the limits past which an output is flagged as degenerate.
    """
    dataset, counts = as_dataset(dataset), requested_counts(n_segments)
    names = list(dict.fromkeys([*metric_names(metrics, extra=["seconds"]), "segments", "boundary_density"]))
    check_tolerance(tolerance)
    scoring = Scoring(names, tolerance, OutputLimits(max_count_ratio, max_density_ratio, max_coverage))
    runner = Runner(superpixel_algorithms(algorithms, precomputed=True), seed=seed, jobs=jobs, precomputed=True)
    saved = [name for name, algorithm in runner.algorithms.items() if isinstance(algorithm.fn, Precomputed)]
    if saved and len(counts) > 1:
        raise InputError(
            f"{saved[0]!r} is Precomputed, and saved label maps cannot follow several n_segments. "
            "Give the one count that they were made for, or none."
        )
    recipe: dict[str, Any] = {"tolerance": tolerance}
    settings: Mapping[str, Mapping[Count, Setting]] = {name: {count: {} for count in counts} for name in runner.callers}
    warning = None
    if tune_on is not None:
        tuning_set = as_dataset(tune_on)
        warning = overlap_warning(tuning_set, dataset)

        def measure(candidate: Any, **options: Any) -> Result:
            options |= {"tolerance": tolerance, "seed": runner.seed, "jobs": jobs, **asdict(scoring.limits)}
            return superpixel_quality(candidate, tuning_set, **options)

        settings = tuned_settings(runner.algorithms, counts, tune_for, measure)
        recipe |= {"tune_for": tune_for, "tune_on": short_digest(" ".join(sorted(i.fingerprint for i in tuning_set)))}
    tasks = [Task(item, name, settings[name]) for item in dataset for name in runner.algorithms]
    answers = runner.map(scoring, tasks, description="superpixel quality")
    scored = {
        (task.item, task.algorithm, count): one
        for task, answer in zip(tasks, answers, strict=True)
        for count, one in zip(counts, answer, strict=True)
    }
    builder = ResultBuilder(
        "superpixel_quality",
        dataset,
        {name: _ALL_METRICS[name] for name in names},
        seed=runner.seed,
        recipe=recipe,
        method=_method(scoring),
    )
    if warning:
        builder.note(warning)
    _record(builder, scored, scoring, untimed=saved)
    requests = {key: one.request for key, one in scored.items()}
    tuned = [
        {"algorithm": name, **count_axis(count), "parameters": setting}
        for name, by_count in settings.items()
        for count, setting in by_count.items()
        if setting
    ]
    pictures = QualityPictures(runner, dataset, requests, tolerance)
    return builder.build(
        views=partial(quality_views, pictures=pictures),
        pictures=pictures,
        rebuild=lambda item_id, where: f"{dataset.expression_for(item_id, where)}.image",
        details={"tuned": tuned, "count_search": searched_values(runner.algorithms, requests)},
    )


def _record(
    builder: ResultBuilder, scored: Mapping[tuple[Item, str, Count], Scored], scoring: Scoring, untimed: list[str]
) -> None:
    recalls = [name for name in scoring.metrics if name.startswith("boundary_recall")]
    counts: list[Counted] = []
    for (item, algorithm, count), one in scored.items():
        where: dict[str, Any] = {"algorithm": algorithm, **count_axis(count)}
        names = [name for name in scoring.metrics if name != "seconds" or algorithm not in untimed]
        if one.error is not None:
            builder.add_failure(names, item, one.error, **where)
            continue
        for name in names:
            builder.add(name, item, one.scores[name], **where)
        counts.append(Counted({**where, **item.conditions}, one.scores["segments"]))
        if one.problem and recalls:
            builder.flag(one.problem, metrics=recalls, items=[item.id], where={**where, **item.conditions})
        if one.nothing_to_recall:
            builder.note(f"The truth of item {item.id!r} has no boundary, so any boundary gives it a recall of 1.")
    judged = [name for name in scoring.metrics if _ALL_METRICS[name].better and name != "seconds"]
    scoring.limits.flag_counts(builder, counts, judged)


def _method(scoring: Scoring) -> str:
    return (
        "After Neubert and Protzel, Superpixel Benchmark and Comparison. A boundary pixel is one whose right or lower "
        "neighbor differs. Recall is taken against the annotators' boundaries joined by OR, within a disc of radius "
        f"{scoring.tolerance:g}; undersegmentation is their eq. 1.2, averaged over annotators. Scores are means over "
        f"images. {scoring.limits.in_words()}"
    )
