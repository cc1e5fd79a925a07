"""One detector's search on one image."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Floats
from visiontest.core.item import Item
from visiontest.core.where import in_words, is_number
from visiontest.runner.caller import Caller
from visiontest.tasks.edges.grid_search import Partition, refine_partition
from visiontest.tasks.edges.roc_curve import RocScorer, envelope, miss_area
from visiontest.tasks.edges.truth import TruthValues, as_binary, check_truth_values, edge_truth, item_in_words

CURVE_SAMPLES = 51


@dataclass(frozen=True, kw_only=True)
class RocOptions:
    max_distance: float
    max_false_positives: float
    truth_values: TruthValues
    convex: bool
    initial_values: int
    min_gain: float
    max_settings: int

    def __post_init__(self) -> None:
        check_truth_values(self.truth_values)
        rules = {
            "max_distance": (lambda v: 0 <= v < math.inf, "a distance in pixels, 0 or more"),
            "max_false_positives": (lambda v: 0 < v <= 1, "a fraction above 0 and at most 1; 5% is 0.05"),
            "initial_values": (lambda v: isinstance(v, int) and v >= 2, "a whole number of 2 or more"),
            "min_gain": (lambda v: 0 <= v <= 1, "a fraction from 0 to 1; 5% is 0.05"),
            "max_settings": (lambda v: v >= 1, "a number of 1 or more"),
        }
        for option, (allowed, remedy) in rules.items():
            if not (is_number(value := getattr(self, option)) and allowed(value)):
                raise InputError(f"{option}={value!r} is out of range. Give {remedy}.")


class SearchJob(NamedTuple):
    item: Item
    algorithm: str
    keep_cloud: bool


@dataclass(frozen=True)
class RocSearch:
    """`best` is the setting nearest the plot's perfect corner, and `curve` the envelope at even steps."""

    area: float
    tried: int
    cut_short: bool
    sizes: dict[str, int]
    best: dict[str, float]
    curve: Floats
    cloud: Partition[tuple[float, float]] | None


class _CallFailed(Exception):
    pass


def search(options: RocOptions, callers: Mapping[str, Caller], task: SearchJob) -> RocSearch | str:
    """What the search found, or why a call failed."""
    item, caller, limit = task.item, callers[task.algorithm], options.max_false_positives
    image = item.image
    score = RocScorer(edge_truth(item, image.shape[:2], options.truth_values), options.max_distance)
    if not (score.edge_pixels and score.other_pixels):
        raise InputError(
            f"The truth of {item_in_words(item)} has no {'non-edge' if score.edge_pixels else 'edge'} pixel, so it "
            "has no ROC curve. Correct the truth, or leave the item out with subset()."
        )
    check = partial(as_binary, shape=image.shape[:2])

    def measure(setting: dict[str, float]) -> tuple[float, float]:
        call = caller(image, item=item, parameters=setting, check=check)
        if call.error is not None:
            raise _CallFailed(call.error + (f" ({in_words(setting)})" if setting else ""))
        return score(call.output)

    try:
        kept = refine_partition(
            caller.algorithm.parameters,
            measure,
            partial(miss_area, limit=limit, convex=options.convex),
            initial_values=options.initial_values,
            min_gain=options.min_gain,
            max_settings=options.max_settings,
        )
    except _CallFailed as failure:
        return str(failure)
    line = envelope(kept.points, limit, convex=options.convex)
    nearest = int(np.argmin([math.hypot(marked / limit, missed) for marked, missed in kept.points]))
    return RocSearch(
        area=kept.cost,
        tried=kept.tried,
        cut_short=kept.cut_short,
        sizes=kept.sizes,
        best=kept.settings[nearest],
        curve=np.interp(np.linspace(0, limit, CURVE_SAMPLES), line[:, 0], line[:, 1]),
        cloud=kept if task.keep_cloud else None,
    )
