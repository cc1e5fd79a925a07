"""The built-in task that a metric's name stands for, in the protocols that search."""

from typing import Any

from visiontest.base.errors import InputError, unknown
from visiontest.core.dataset import Dataset
from visiontest.engine.task import Task
from visiontest.runner.runner import Runner
from visiontest.tasks.classification.answers import RATES, Classification, make_reader
from visiontest.tasks.correspondence.by_metric import pair_task_for
from visiontest.tasks.correspondence.pair_task import PairTask
from visiontest.tasks.detection import reductions
from visiontest.tasks.detection.pooling import FIGURES
from visiontest.tasks.detection.tables import Rules
from visiontest.tasks.detection.task import Detection, read_truths
from visiontest.tasks.regions import task as regions
from visiontest.tasks.robustness.named_metrics import MetricsTask
from visiontest.tasks.segmentation.ignoring import ignored_values, ignoring
from visiontest.tasks.segmentation.semantic_task import SemanticSegmentation

NOTHING_TO_IGNORE = "ignore= leaves pixels out of the scores of masks and class maps, and there are none. Leave it out."
_OF_DETECTION = (*FIGURES["coco"], *reductions.RATES)
_OF_SEGMENTATION = ("miou", "pixel_accuracy", "class_accuracy", "boundary_iou", "miou_classes_in_truth")


def task_for(metric: Any, task: Task | None, dataset: Dataset, classes: Any, ignore: Any) -> tuple[Task, str]:
    """The task that `metric=` and `task=` name, and which of its metrics to search by."""
    if task is None and isinstance(metric, str):
        if metric in RATES:
            return _classification(metric, dataset, classes), metric
        if metric in _OF_DETECTION:
            task, classes = Detection(dataset, read_truths(dataset), Rules(), classes), None
        elif metric in _OF_SEGMENTATION:
            task, classes = SemanticSegmentation(dataset, classes, ignore), None
        elif metric in regions.METRIC_NAMES:
            task = regions.RegionQuality(dataset)
        else:
            task = pair_task_for(metric, dataset)
    if classes is not None:
        raise InputError("classes= is for the metrics of classifiers, detectors and segmenters. Leave it out.")
    if task is None:
        task = MetricsTask(metric, also_known=[*RATES, "ap", "miou", "endpoint_error", "bad@2", "corner_error"])
        if len(task.metrics) != 1:
            raise InputError(f"metric= has {len(task.metrics)} metrics, and a search goes by one. Give one metric.")
        (metric,) = task.metrics
    elif metric == "recognition_rate" and len(checked_task(task).metrics) == 1:  # the default
        (metric,) = task.metrics
    if not isinstance(metric, str) or metric not in checked_task(task).metrics:
        raise unknown(f"metric of the task {task.name!r}", metric, task.metrics)
    return task, metric


def _classification(metric: str, dataset: Dataset, classes: Any) -> Classification:
    if metric == "recognition_rate" and not dataset.classes:
        raise InputError(
            f"{dataset.name} has no labels, so there is no recognition rate. Give it labels, or pass "
            "metric='agreement', or the metric of your task."
        )
    return Classification(make_reader(dataset, classes, use_labels=metric == "recognition_rate"))


def prepared(task: Task, runner: Runner, dataset: Dataset, ignore: Any) -> tuple[Dataset, dict[str, Any]]:
    """The dataset with its ignored pixels, and what the recipe must say of them."""
    values = [] if ignore is None else ignored_values(ignore)
    if ignore is not None:
        if isinstance(task, Classification | Detection | PairTask) or not getattr(task, "can_ignore_pixels", True):
            raise InputError(NOTHING_TO_IGNORE)
        dataset = ignoring(dataset, values)
    if isinstance(task, MetricsTask):
        task.prepare(runner, dataset)
    return dataset, {"ignore": values} if values else {}


def checked_task(task: Task) -> Task:
    if not isinstance(task, Task):
        raise InputError(f"task={task!r:.60} is not a task. Make one with vt.Task(name, metrics=...).")
    return task
