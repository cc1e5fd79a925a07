"""Finding a task on pairs by one of its metrics, for the protocols that are given only a metric's name."""

import re

from visiontest.base.errors import InputError
from visiontest.core.dataset import Dataset
from visiontest.tasks.correspondence.feature_matching import FeatureMatching
from visiontest.tasks.correspondence.optical_flow import OpticalFlow
from visiontest.tasks.correspondence.pair_task import PairTask
from visiontest.tasks.correspondence.stereo import Stereo


def pair_task_for(metric: str, dataset: Dataset, *, degrade: str = "both") -> PairTask | None:
    """None where no task has the metric. Flow and stereo share `outlier_rate`, so there the dataset's truth decides."""
    threshold = re.search(r"@([1-9][0-9]*)$", metric)
    matching = FeatureMatching(within=int(threshold[1]) if threshold else 3, degrade=degrade)
    tasks = [
        task for task in (OpticalFlow(degrade=degrade), Stereo(degrade=degrade), matching) if metric in task.metrics
    ]
    fitting = [task for task in tasks if task.truth in dataset[0].truth] or tasks[:1]
    if len(fitting) > 1:
        raise InputError(
            f"{dataset.name} has true flow and true disparities, and {metric} could be of either. "
            "Give it one of them, or choose 'endpoint_error' or 'bad@3'."
        )
    return fitting[0] if fitting else None
