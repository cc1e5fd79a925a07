"""`object_detection`: COCO's and VOC's figures for boxes and instance masks, on clean and degraded images."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import Picture
from visiontest.core.where import Where, in_words
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import CLEAN
from visiontest.engine.plan import plan_for
from visiontest.engine.sweep import Sweep
from visiontest.kinds.instances import Instances
from visiontest.runner.runner import Runner
from visiontest.stats.rows import Rows
from visiontest.tasks.detection import reductions
from visiontest.tasks.detection.match_kernels import LEAST_IOUS
from visiontest.tasks.detection.misreadings import likely_cause, objects_found
from visiontest.tasks.detection.pictures import verdict_picture
from visiontest.tasks.detection.saved import saved_detections, shape_of
from visiontest.tasks.detection.tables import Rules, match_images
from visiontest.tasks.detection.task import CEILING, CONTROL, READINGS, Detection, read_truths
from visiontest.tasks.detection.views import detection_views

# Saved detections are searched for a misreading on about this many images.
_IMAGES_READ_OTHERWISE = 40


def object_detection(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    masks: bool = False,
    convention: str = "coco",
    score_threshold: float = 0.5,
    classes: Sequence[Any] | Mapping[Any, Any] | None = None,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score detectors by COCO's twelve figures, or by VOC's AP, on images that are degraded more and more.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One detector, or several by name. Each is called as `detector(image)`, and returns any of:

        - a dict of `"boxes"`, `"scores"` and `"labels"`, and `"masks"` for instances. A box is `(x0, y0, x1, y1)` in
          pixels, from the image's top-left corner. A label is the dataset's number or name of a class;
        - rows `(x0, y0, x1, y1, score, label)`;
        - the result of a torchvision model, a transformers pipeline, Ultralytics or supervision;
        - None or an empty list, where it finds nothing.

        `vt.Precomputed("results.json")` stands for a COCO results file. Then only clean images are scored.
    dataset : Dataset
        Images with the truth `instances`, as from `vt.datasets.coco`, `yolo`, `voc` or `block_scenes`.
    masks : bool
        Match the objects' masks, and not their boxes.
    convention : {"coco", "voc"}
        `"coco"` is pycocotools' evaluation. `"voc"` is the VOC kit's since 2010: IoU 0.5, and the whole area.
    score_threshold : float
        The least score of the detections that `precision`, `recall`, `f1`, the causes of errors and the pictures
        count. AP takes all detections.
    classes : sequence or dict, optional
        Where the detector's labels are not the dataset's: the dataset's name or number for each, as a list or a dict,
        such as a model's `id2label`. Detections of a class that is None, or that the dataset lacks, are left out.
    degradations : optional
        In any of `sweep`'s spellings. By default all built-in ones; without the geometric ones, unless every object
        has an outline.
    severities : float or sequence of float, optional
        The steps on each degradation's scale to try. By default all, from 0 to 5. With 0 alone, nothing is degraded.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit.
    repeats : int
        How many random draws of each degradation are pooled.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `degradation` and `severity` or `strength`; `select(category=...)` keeps one class.
        Its metrics are:

        - `ap`, `ap50`, `ap75`, `ap_small`, `ap_medium`, `ap_large`, `ar1`, `ar10`, `ar100`, `ar_small`, `ar_medium`
          and `ar_large`, without those of a size that no object has. Under `"voc"`, only `ap` and `ap50`, which agree;
        - `precision`, `recall` and `f1`, at IoU 0.5 and `score_threshold`, over all classes together;
        - `ap_area`, the area under the curve of `ap`, divided by its width;
        - `seconds`, the median time of one call.

    Examples
    --------
    The box has an IoU of 0.8 with the true one, so it is a hit at seven of COCO's ten thresholds:

    >>> truth = {"boxes": [[10, 10, 30, 30]], "labels": ["cat"]}
    >>> dataset = vt.datasets.from_arrays([np.zeros((40, 40), np.uint8)], truth={"instances": [truth]})
    >>> def detect(image):
    ...     return {"boxes": [[10, 10, 30, 26]], "scores": [0.9], "labels": ["cat"]}
    >>> result = vt.evaluate.object_detection(detect, dataset, degradations="fog", severities=0)
    >>> round(result.score("ap"), 3), result.score("ap50"), result.score("recall", category="cat")
    (0.7, 1.0, 1.0)
    """
    dataset, rules = as_dataset(dataset), Rules(masks=masks, convention=convention, score_threshold=score_threshold)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=not any(item.conditions for item in dataset))
    truths = read_truths(dataset)
    task = Detection(dataset, truths, rules, classes)
    plan = plan_for(runner.algorithms, degradations, severities, strengths, task.degradations)
    saved = {name: own.fn for name, own in runner.algorithms.items() if isinstance(own.fn, Precomputed)}
    found = {name: saved_detections(own, dataset, task) for name, own in saved.items()}
    truths = list(map(task.classes.of_truth, truths)) if saved else []
    recipe = {"degradations": users_own(plan.degradations), "repeats": repeats, **task._recipe()}
    run = None
    if live := {name: own for name, own in runner.algorithms.items() if name not in saved}:
        run = Sweep(
            task, Runner(live, seed=seed, jobs=jobs), dataset, plan, repeats=repeats, areas=["ap"], whole=bool(saved)
        )
        builder = run.record(recipe)
        _add_remarks(builder, run, rules)
    else:
        builder = ResultBuilder(task.name, dataset, task.metrics, seed=runner.seed, recipe=recipe, method=task.method)
        trivial = list(map(cache(task.whole_image), map(shape_of, dataset)))
        builder.add_control(CONTROL, "ap", dataset.ids, _rows(match_images(trivial, truths, rules)))
    for name, detections in found.items():
        _add_saved(builder, name, detections, dataset, truths, task)
    if run is not None and not saved:
        return run.build(builder, partial(detection_views, task, run.plan))

    def pictures(item_id: str, where: Where) -> list[Picture]:
        if run is not None and where["algorithm"] not in saved:
            return run.replay.pictures(item_id, where)
        at = dataset.ids.index(item_id)
        output = saved_detections(saved[str(where["algorithm"])], dataset, task)[at]
        return [verdict_picture(dataset[at].image, output, truths[at], rules, task.classes, "clean")]

    def rebuild(item_id: str, where: Where) -> str:
        return f"{dataset.expression_for(item_id)}.image"

    return builder.build(views=partial(detection_views, task, plan), pictures=pictures, rebuild=rebuild)


def _rows(tables: list[Any]) -> Rows:
    rows = np.fromiter(tables, object, len(tables))[:, None]
    rows.flags.writeable = False  # so that all metrics share it
    return rows


def _add_saved(
    builder: ResultBuilder,
    name: str,
    found: list[Instances],
    dataset: Dataset,
    truths: list[Instances],
    task: Detection,
) -> None:
    rows, ids = _rows(match_images(found, truths, task.rules)), dataset.ids
    for metric in task.metrics:
        builder.add_cell(metric, ids, rows, algorithm=name)
    some = range(0, len(found), len(found) // _IMAGES_READ_OTHERWISE + 1)
    readings = (objects_found(found[at], truths[at], shape_of(dataset[at]), task.classes) for at in some)
    _judge_clean(builder, {"algorithm": name}, readings, rows, task.rules)


def _judge_clean(builder: ResultBuilder, where: Where, readings: Iterable[Any], rows: Rows, rules: Rules) -> None:
    if cause := likely_cause(readings):
        builder.flag(cause, where=where)
        warnings.warn(f"{where['algorithm']!r} cannot be scored as it is: {cause}.", UserWarning, stacklevel=4)
    elif not reductions.counts(rows)[:, :5].any():
        builder.note(
            f"No detection of {where['algorithm']} reaches score_threshold={rules.score_threshold:g}, so its "
            "precision, recall and F1 are 0, and its pictures show only misses."
        )


def _add_remarks(builder: ResultBuilder, run: Sweep, rules: Rules) -> None:
    for group in run.groups if CLEAN in run.plan.rows else ():
        row = run.plan.rows[CLEAN]
        readings = (facts[READINGS] for _, facts in group.facts(row))
        _judge_clean(builder, group.where, readings, run.values(group, "ap")[:, row, 0], rules)
    ceilings = {}
    for place, condition in run.plan.places():
        own = [facts[CEILING] for _, facts in run.groups[0].facts(run.plan.rows[condition]) if CEILING in facts]
        if own and len(ious := np.concatenate(own)) and (met := ious[:, None] >= LEAST_IOUS).mean() < 0.99:
            ceilings[place["degradation"]] = (
                f"{met[:, 0].mean():.0%} of the objects at IoU 0.5, and {met.mean():.0%} over COCO's thresholds, "
                f"at {in_words(place)}"
            )
    if ceilings:
        builder.note(
            "Objects without an outline get the box around their moved box, which is too large. The ceiling: a perfect "
            f"detector of round objects would match {'; '.join(ceilings.values())}."
        )
