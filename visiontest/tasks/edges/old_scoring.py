"""One detector on one image."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.precomputed import Precomputed
from visiontest.core.where import is_number
from visiontest.runner.caller import Caller
from visiontest.stats.reductions import Rows
from visiontest.tasks.edges.boundary_counts import boundary_counts, figure_of_merit
from visiontest.tasks.edges.suppression import suppress_non_maxima
from visiontest.tasks.edges.truth import EdgeTruth, TruthValues, as_strengths, check_truth_values, edge_truth


@dataclass(frozen=True, kw_only=True)
class Options:
    thresholds: int
    max_distance: float
    thin: bool
    suppress: bool
    truth_values: TruthValues

    def __post_init__(self) -> None:
        if not (is_number(self.thresholds) and isinstance(self.thresholds, int | np.integer) and self.thresholds > 0):
            raise InputError(f"thresholds={self.thresholds!r} is not a count. Say how many, such as 99.")
        if not (is_number(self.max_distance) and 0 <= self.max_distance < 0.5):
            raise InputError(
                f"max_distance={self.max_distance!r} is not a small fraction of the image's diagonal. "
                "Divide pixels by the diagonal; Berkeley uses 0.0075."
            )
        check_truth_values(self.truth_values)
        if self.truth_values and "dont_count" in self.truth_values:
            raise InputError(
                "Berkeley's benchmark has no don't-count regions. Leave 'dont_count' out, or use edge_roc."
            )

    def pixels(self, shape: tuple[int, ...]) -> float:
        return self.max_distance * math.hypot(*shape)


class Output(NamedTuple):
    """A call that failed has an `error`, and detects nothing."""

    image: Array | None
    truth: EdgeTruth
    strengths: Array
    error: str | None


class Scored(NamedTuple):
    """Only a binary map has a `merit`."""

    counts: Rows
    merit: float | None
    error: str | None


def detect(options: Options, caller: Caller, item: Item) -> Output:
    image = None if isinstance(caller.algorithm.fn, Precomputed) and not item.has_image else item.image
    truth = edge_truth(item, None if image is None else image.shape[:2], options.truth_values)
    shape = truth.ignored.shape
    call = caller(image, item=item, check=partial(as_strengths, shape=shape))
    if call.error is not None:
        return Output(image, truth, np.zeros(shape, bool), call.error)
    return Output(image, truth, suppress_non_maxima(call.output) if options.suppress else call.output, None)


def score(options: Options, callers: Mapping[str, Caller], task: tuple[Item, str]) -> Scored:
    item, name = task
    _, truth, strengths, error = detect(options, callers[name], item)
    counts = boundary_counts(
        strengths,
        truth.edges,
        thresholds=options.thresholds,
        max_distance=options.pixels(strengths.shape),
        thin=options.thin,
    )
    if strengths.dtype != bool:
        return Scored(counts, None, error)
    return Scored(counts, float(np.mean([figure_of_merit(strengths, edges) for edges in truth.edges])), error)
