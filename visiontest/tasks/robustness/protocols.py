"""Any task under degradations: along a curve, or up to where it breaks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from visiontest.base.errors import InputError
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
from visiontest.tasks.classification.answers import Classification
from visiontest.tasks.classification.recognition import ClassifierSpace
from visiontest.tasks.contours.search_space import ContourSpace
from visiontest.tasks.robustness.named_metrics import MetricsTask
from visiontest.tasks.robustness.named_tasks import NOTHING_TO_IGNORE, checked_task, prepared, task_for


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
    ignore: int | Sequence[int] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(image)` on images that are degraded more and more.

    All algorithms get the same degraded images. A geometric degradation moves the truth with the image.

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name. Each is called as `algorithm(image)`, unless a task gives other inputs.
    dataset : Dataset
        The images, with the truth that the metrics need.
    metrics : str, Metric, list or dict, optional
        What to measure: one metric, a list, or a dict that names each. Give either this or `task`. The ready metrics
        go by name, and each expects its kind of output:

        - `"iou"`, `"dice"`: a mask or class map, which is compared with the truth `mask` or `class_map`. Where there
          are both, an algorithm that gives classes is scored by class, and one that gives masks against the mask.
        - `"iou_with_clean"`: the same, compared with the algorithm's own output for the clean image.
        - `"psnr"`, `"ssim"`: an image, which is compared with the clean image.
        - `"repeatability"`: keypoints, as rows `(x, y)` or as OpenCV's. They are matched within 2 pixels with those
          found in the clean image.
        - `"box_precision"`, `"box_recall"`, `"box_f1"`: rows `(x0, y0, x1, y1)`. They are matched with the truth
          `boxes` at an IoU of 0.5 or more, and the counts are pooled over the images.

        Your own is `vt.Metric(fn, better="higher")`, or `"lower"`, where `fn(output, case)` gives one item's value.
        `case` is a `vt.Case`, with the degraded `image`, the moved `truth`, the `item`, its `clean_image`, and the
        algorithm's `clean_output`.
    task : Task, optional
        A `vt.Task`, instead of `metrics`. It has metrics of its own, and may also check the outputs, give the
        algorithm further inputs, and name the usual degradations.
    degradations : optional
        By default the task's, or else all of `vt.degradations.image_degradations()`. One degradation is any of:

        - a built-in one, or its name: `vt.degradations.fog` or `"fog"`;
        - a `vt.degradations.Degradation` of your own;
        - a function `fn(image, strength, *, rng)` that returns the degraded image; its usual strengths are 1 to 5;
        - a `vt.Transform`, which is applied about the image's center and has the one severity 1;
        - an Albumentations transform.

        Give one, a list, or a dict. `{"haze": "fog"}` gives a degradation your own name in the result.
        `{"fog": [0, 0.2, 0.4]}` gives its strengths, in place of `severities` and `strengths`; the key may be the
        degradation itself, and None in place of the list stands for its usual strengths.
    severities : float or sequence of float, optional
        The steps on each degradation's own scale to try. By default all: from 0, which is clean, to 5 for the
        built-in ones.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit. Give one list for all, or a dict
        with a list for each name. The dict's keys are the degradations, if `degradations` is left out.
    ignore : int or sequence of int, optional
        Values of the truth `class_map` or `mask`, such as 255, whose pixels are not scored. They move with the image,
        and are left out of `case.valid`. `[]` states that every value is a class.
    repeats : int
        How many random draws of each degradation are averaged.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `degradation` and `severity`, or `strength` where strengths were given. Any
        conditions of the items, such as a resolution, are axes too. Its metrics are:

        - each of yours, by default as the mean over the items;
        - `<name>_area` for each: the area under its curve, divided by the curve's width. There is one for each
          algorithm and each degradation with two levels or more;
        - `seconds`, the median time of one call.

    Examples
    --------
    A fixed threshold finds a square that fills a quarter of the image, until the background is bright enough to pass:

    >>> mask = np.zeros((8, 8), bool)
    >>> mask[:4, :4] = True
    >>> squares = vt.datasets.from_arrays([np.uint8(200 * mask)], truth={"mask": [mask]})
    >>> brighter = {"brightness": [0, 0.3, 0.6]}
    >>> result = vt.evaluate.sweep(lambda image: image > 100, squares, metrics="iou", degradations=brighter)
    >>> result.curve("iou", over="strength")
    {0: 1.0, 0.3: 1.0, 0.6: 0.25}
    >>> round(result.score("iou_area"), 4)
    0.8125

    A metric of your own, which needs no truth. Each severity of `brightness` adds a tenth of the range:

    >>> drift = vt.Metric(lambda level, case: abs(level - case.clean_output), better="lower")
    >>> result = vt.evaluate.sweep(np.mean, squares, metrics={"drift": drift}, degradations="brightness")
    >>> result.score("drift", severity=2)
    51.0
    """
    if (metrics is None) == (task is None):
        raise InputError("sweep takes either metrics= or task=, which has metrics of its own. Give one of them.")
    dataset, task = as_dataset(dataset), MetricsTask(metrics) if task is None else checked_task(task)
    runner = Runner(algorithms, seed=seed, jobs=jobs)
    plan = make_plan(degradations, severities, strengths, usual=task.degradations)
    with runner:
        dataset, stated = prepared(task, runner, dataset, ignore)
        run = Sweep(task, runner, dataset, plan, repeats=repeats)
    builder = run.record({"degradations": users_own(plan.degradations), "repeats": repeats, **task._recipe(), **stated})
    for group in run.groups:
        flag_agreement_with_itself(builder, group.findings, group.where)
        if isinstance(task, MetricsTask):
            task.add_own_control(builder, run, group)

    def views(result: Result) -> list[View]:
        judged = [name for name, metric in task.metrics.items() if name in result.metrics and metric.better]
        return [
            *curve_views(result, run.plan, list(task.metrics)),
            *(worst_gallery(result, name) for name in judged[:1]),
        ]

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
    ignore: int | Sequence[int] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Search for the last strength at which `metric` still meets `limit`, for the dataset and for each item.

    A scan in even steps finds the first miss, and halving narrows it down. A miss that lies between two steps that
    hold is not seen.

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name. They are called as by `image_recognition` for the two rates below, as by
        its own protocol or `sweep` for any other metric,
        and as by `contour_recognition` under contour degradations.
    dataset : Dataset
        The images or shapes, with the labels or truth that the metric needs.
    limit : float
        The worst value of the metric that still passes. Write 90% as 0.9.
    metric : str, Metric or dict
        `"recognition_rate"`; `"agreement"` with the answer for the clean image, which needs no labels; a metric of
        another protocol, such as `"ap"` (of boxes) or `"miou"`; or one metric as `sweep` takes it.
        With `task`, it is the name of one of the task's metrics, if it has several.
        Contours are scored by `"recognition_rate"` alone.
    task : Task, optional
        A `vt.Task`, as for `sweep`.
    degradations : optional
        Image degradations in any of `sweep`'s spellings, or contour degradations as for `contour_recognition`. Where
        strengths are listed, the search ends at the strongest. By default the task's, or else all built-in ones for
        images; with `contours`, the three for contours.
    up_to : float or dict of str to float, optional
        The strongest strength to search, in the degradation's unit, or a dict with one for each name. The dict's keys
        are the degradations, if `degradations` is left out. By default that of the highest severity, or 0.04 retained.
    steps : int
        The scan has this many even steps; the answer is found to an eighth of one.
    classes : sequence, optional
        As for `image_recognition`, `object_detection` or `semantic_segmentation`, whose metric is searched.
    contours : dict, optional
        Options of `contour_recognition`, such as `{"aligned": True}`. Giving it, even empty, says that your own
        degradation functions act on contours.
    ignore : int or sequence of int, optional
        Values of the truth whose pixels are not scored, as for `sweep`.
    repeats : int
        How many random draws at each strength are averaged.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Over the axes `algorithm` and `degradation`, its metrics are:

        - `breaking_point`, in the degradation's unit. `Result.per_item` gives each item's own;
        - `survived`, the same as a share of the range searched;
        - the metric itself along the scan, over the further axis `strength`, or `retained` for contours;
        - `<metric>_area`, the area under that curve, divided by its width;
        - `seconds`, the median time of one call, for images only.

        `details["searches"]` has a dict for each algorithm and degradation, with `holds_at`, `misses_at`, `monotonic`,
        `items_that_never_miss` and `items_that_recover`. It and the notes say where the limit is never crossed
        (`misses_at` is None), is missed on clean input (`holds_at` is None), or the curve is not monotonic.

    Examples
    --------
    Black passes for day once it is brightened past 100 of 255, or 0.39. The search has steps of 0.64 / 64:

    >>> images = [np.zeros((8, 8), np.uint8), np.full((8, 8), 200, np.uint8)]
    >>> dataset = vt.datasets.from_arrays(images, labels=["night", "day"])
    >>> def classify(image):
    ...     return "day" if image.mean() > 100 else "night"
    >>> result = vt.evaluate.breaking_point(classify, dataset, limit=0.9, up_to={"brightness": 0.64})
    >>> round(result.score("breaking_point"), 2), round(result.score("survived"), 2)
    (0.39, 0.61)
    """
    dataset, runner = as_dataset(dataset), Runner(algorithms, seed=seed, jobs=jobs)
    check_count("steps", steps)
    check_count("repeats", repeats)
    if isinstance(degradations, Iterator):
        degradations = list(degradations)
    if degradations is None and isinstance(up_to, Mapping):
        degradations = list(up_to)
    if degradations is None and up_to is not None and contours is None and getattr(task, "degradations", None) is None:
        raise InputError("up_to= has no unit without degradations=. Name them, or pass {name: strength}.")
    space: SearchSpace
    chosen = {} if degradations is None else parse_degradations(degradations)
    is_contours = contours is not None or (chosen and all(contour.is_built_in(c.degrade) for c in chosen.values()))
    if ignore is not None and is_contours:
        raise InputError(NOTHING_TO_IGNORE)
    if is_contours:
        if metric != "recognition_rate" or classes is not None or task is not None:
            raise InputError("Contours are scored by recognition_rate alone. Leave out metric=, task= and classes=.")
        space = ContourSpace(runner, dataset, contours or {}, degradations, up_to, repeats, jobs)
        return find_breaking_points(space, dataset, limit, steps, repeats)
    task, name = task_for(metric, task, dataset, classes, ignore)
    with runner:
        dataset, stated = prepared(task, runner, dataset, ignore)
        if isinstance(task, Classification):
            space = ClassifierSpace(task, runner, dataset, degradations, up_to, repeats)
        else:
            space = ImageSpace(task, runner, dataset, name, degradations, up_to, repeats)
        space.recipe |= stated
        return find_breaking_points(space, dataset, limit, steps, repeats)
