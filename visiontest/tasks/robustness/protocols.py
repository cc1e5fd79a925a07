"""Any task under degradations: along a curve, or up to where it breaks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from visiontest.base.errors import InputError, unknown
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import View
from visiontest.core.where import check_count
from visiontest.degradations import contour
from visiontest.degradations.choosing import parse_degradations, users_own
from visiontest.engine.breaking import find_breaking_points
from visiontest.engine.plan import make_plan
from visiontest.engine.search_space import ImageSpace, SearchSpace
from visiontest.engine.sweep import Sweep, flag_agreement_with_itself
from visiontest.engine.task import Task
from visiontest.engine.views import curve_views
from visiontest.runner.runner import Runner
from visiontest.tasks.classification.answers import RATES, Classification, make_reader
from visiontest.tasks.classification.recognition import ClassifierSpace
from visiontest.tasks.contours.search_space import ContourSpace
from visiontest.tasks.robustness.named_metrics import MetricsTask


def sweep(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    metrics: str | Sequence[str | Metric] | Mapping[str, str | Metric] | None = None,
    task: Task | None = None,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(image)` on degraded images.

    metrics: names of ready metrics (`iou`, `dice`, `iou_with_clean`, `psnr`, `ssim`, `repeatability`,
        `box_precision`, `box_recall`, `box_f1`), or `{name: vt.Metric(fn, better=...)}` with `fn(output, case)`.
    degradations: names, `Degradation`s, functions or Albumentations transforms; by default all built-in ones.
    severities: the axis `severity`; by default 0, which is clean, to 5.
    strengths: the axis `strength` instead, in each degradation's unit: one list, or a dict of lists by name.
    repeats: how many random draws of each degradation are averaged.

    Each metric also gives `<name>_area`, the area under its curve for each degradation.
    """
    if (metrics is None) == (task is None):
        raise InputError("sweep takes either metrics= or task=, which has metrics of its own. Give one of them.")
    dataset, task = as_dataset(dataset), MetricsTask(metrics) if task is None else _checked(task)
    runner = Runner(algorithms, seed=seed, jobs=jobs)
    plan = make_plan(degradations, severities, strengths, usual=task.degradations)
    run = Sweep(task, runner, dataset, plan, repeats=repeats)
    builder = run.record({"degradations": users_own(plan.degradations), "repeats": repeats, **task._recipe()})
    for group in run.groups:
        flag_agreement_with_itself(builder, group.findings, group.where)

    def views(result: Result) -> list[View]:
        judged = [name for name, metric in task.metrics.items() if name in result.metrics and metric.better]
        return [*curve_views(result, plan, list(task.metrics)), *(worst_gallery(result, name) for name in judged[:1])]

    return run.build(builder, views)


def breaking_point(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    limit: float,
    metric: str | Metric | Mapping[str, str | Metric] = "recognition_rate",
    task: Task | None = None,
    degradations: Any = None,
    up_to: float | Mapping[str, float] | None = None,
    steps: int = 8,
    classes: Iterable[Any] | None = None,
    contours: Mapping[str, Any] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Search for the last strength at which `metric` still meets `limit`, for the dataset and for each item.

    metric: `"recognition_rate"`, `"agreement"`, or one metric as `sweep` takes it.
    degradations: image degradations as for `sweep`, or contour degradations as for `contour_recognition`.
    up_to: the strongest strength, or a dict of them; by default that of the highest severity, or 0.04 retained.
    steps: the scan has this many even steps; the answer is found to an eighth of one.
    classes: as for `image_recognition`.
    contours: options of `contour_recognition`, such as `{"aligned": True}`. Giving it, even empty, says that
        your own degradation functions act on contours.

    The metrics are `breaking_point`, in the degradation's unit; `survived`, the same as a share of the range
    searched; the metric along the scan; and `<metric>_area`. Notes and `details["searches"]` say where the limit
    is never crossed, is missed on clean input, or the curve is not monotonic.
    """
    dataset, runner = as_dataset(dataset), Runner(algorithms, seed=seed, jobs=jobs)
    check_count("steps", steps)
    check_count("repeats", repeats)
    if isinstance(degradations, Iterator):
        degradations = list(degradations)
    if degradations is None and isinstance(up_to, Mapping):
        degradations = list(up_to)
    if degradations is None and up_to is not None and contours is None:
        raise InputError("up_to= has no unit without degradations=. Name them, or pass {name: strength}.")
    space: SearchSpace
    chosen = {} if degradations is None else parse_degradations(degradations)
    is_rate = task is None and isinstance(metric, str) and metric in RATES
    if contours is not None or (chosen and all(contour.is_built_in(choice.degrade) for choice in chosen.values())):
        if metric != "recognition_rate" or classes is not None or task is not None:
            raise InputError("Contours are scored by recognition_rate alone. Leave out metric=, task= and classes=.")
        space = ContourSpace(runner, dataset, contours or {}, degradations, up_to, repeats, jobs)
    elif is_rate:
        if metric == "recognition_rate" and not dataset.classes:
            raise InputError(
                f"{dataset.name} has no labels, so there is no recognition rate. Give it labels, or pass "
                "metric='agreement', or the metric of your task."
            )
        reader = make_reader(dataset, classes, use_labels=metric == "recognition_rate")
        space = ClassifierSpace(Classification(reader), runner, dataset, degradations, up_to, repeats)
    elif classes is not None:
        raise InputError("classes= is for the metrics 'recognition_rate' and 'agreement'. Leave it out.")
    else:
        if task is None:
            task = MetricsTask(metric, also_known=RATES)
            if len(task.metrics) != 1:
                raise InputError(f"breaking_point got {len(task.metrics)} metrics, and has one limit. Give one metric.")
            (metric,) = task.metrics
        if not isinstance(metric, str) or metric not in _checked(task).metrics:
            raise unknown(f"metric of the task {task.name!r}", metric, task.metrics)
        space = ImageSpace(task, runner, dataset, metric, degradations, up_to, repeats)
    return find_breaking_points(space, dataset, limit, steps, repeats)


def _checked(task: Task) -> Task:
    if not isinstance(task, Task):
        raise InputError(f"task={task!r:.60} is not a task. Make one with vt.Task(name, metrics=...).")
    return task
