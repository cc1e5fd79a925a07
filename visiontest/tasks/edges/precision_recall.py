"""`edge_precision_recall`: Berkeley's boundary benchmark."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Picture
from visiontest.core.where import check_count, is_number
from visiontest.engine.case import Case
from visiontest.engine.plan import Plan
from visiontest.engine.sweep import Group, Sweep
from visiontest.engine.task import Task
from visiontest.kinds import boundaries
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner
from visiontest.stats.rows import Rows
from visiontest.tasks.edges.boundary_counts import boundary_counts, cut, figure_of_merit, thinned
from visiontest.tasks.edges.pictures import match_pictures
from visiontest.tasks.edges.precision_recall_views import precision_recall_views
from visiontest.tasks.edges.reductions import pooled_curve, split_counts, threshold_levels
from visiontest.tasks.edges.suppression import suppress_non_maxima
from visiontest.tasks.edges.truth import EdgeTruth, TruthValues, check_truth_values, edge_truth

_FROM_COUNTS = {
    "ods": "The best F of the pooled counts at one threshold for all images.",
    "ois": "F of the counts pooled at each image's own best threshold.",
    "average_precision": "The area under the pooled precision-recall curve, with zero outside the observed recall.",
    "best_f": "The mean of each image's own best F.",
    "ods_precision": "The share of predicted pixels that match any annotator, at the threshold of ODS.",
    "ods_recall": "The share of the annotators' pixels that are matched, at the threshold of ODS.",
    "ods_threshold": "The threshold at which ODS is reached.",
}
_MERIT = Metric(
    better="higher", bounds=(0, 1), description="Pratt's, with α = 1/9, as a mean over annotators and images."
)


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions:
    thresholds: int
    max_distance: float
    thin: bool
    suppress: bool
    truth_values: TruthValues

    def __post_init__(self) -> None:
        check_count("thresholds", self.thresholds)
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


class EdgeDetection(Task):
    """An output is a map of strengths. A failed call detects nothing."""

    _grouped = False

    def __init__(self, options: BenchmarkOptions) -> None:
        self.options, counts = options, self.counts
        metrics = {
            name: Metric(
                counts,
                better=None if name == "ods_threshold" else "higher",
                bounds=(0, 1),
                reduction=f"edges.{name}",
                description=text,
            )
            for name, text in _FROM_COUNTS.items()
        }
        super().__init__("edge_precision_recall", metrics=metrics, method=_method(options))

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        (case,) = cases
        call = caller(
            case.image, item=case.item, check=partial(boundaries.check, shape=self._truth(case).ignored.shape)
        )
        return [
            call._replace(output=suppress_non_maxima(call.output)) if self.options.suppress and not call.error else call
        ]

    def if_failed(self, case: Case) -> Array:
        return np.zeros_like(self._truth(case).ignored)

    def counts(self, strengths: Array, case: Case) -> Rows:
        options, truths = self.options, self._truth(case).edges
        maps = (cut(strengths, level) for level in threshold_levels(options.thresholds))
        counts = boundary_counts(maps, truths, max_distance=self._pixels(strengths), thin=options.thin)
        case.facts["threshold"] = threshold_levels(options.thresholds)[pooled_curve(counts[None])[2].argmax()]
        # Marking every pixel finds all the true ones, and needs no matching.
        true, joined = counts[-1], np.count_nonzero(np.any(truths, axis=0))
        case.facts["everything"] = true, joined, strengths.size, true
        if strengths.dtype == bool:
            case.facts["merit"] = float(np.mean([figure_of_merit(strengths, edges) for edges in truths]))
        return counts

    def draw(self, output: Array, case: Case) -> list[Picture]:
        detected = thinned(cut(output, case.facts["threshold"]), thin=self.options.thin)
        setting = "" if output.dtype == bool else f"threshold {case.facts['threshold']:.3g}"
        return match_pictures(case.image, detected, self._truth(case), self._pixels(output), setting)

    def _truth(self, case: Case) -> EdgeTruth:
        if "truth" not in case.shared:
            shape = None if case.image is None else case.image.shape[:2]
            case.shared["truth"] = edge_truth(case.item, shape, self.options.truth_values)
        return case.shared["truth"]

    def _pixels(self, strengths: Array) -> float:
        return self.options.max_distance * math.hypot(*strengths.shape)


def edge_precision_recall(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    thresholds: int = 99,
    max_distance: float = 0.0075,
    thin: bool = True,
    suppress: bool = False,
    truth_values: Mapping[str, float] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Berkeley's boundary benchmark: `ods`, `ois`, `average_precision` and more, against the truth `boundaries`.

    Each output is cut at many thresholds, and its pixels are matched one to one with each annotator's. It follows
    Arbeláez, Maire, Fowlkes and Malik, "Contour Detection and Hierarchical Image Segmentation".

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One detector, or several by name. Each is `fn(image)` or `vt.Precomputed(folder)`, and gives a binary map or
        strengths: floats in [0, 1], or uint8 or uint16 over their whole range.
    dataset : Dataset
        Images with the truth `boundaries`: one map, or one for each annotator.
    thresholds : int
        How many; they are k / (thresholds + 1), for k from 1.
    max_distance : float
        How far a predicted pixel may lie from the true one that it matches, as a fraction of the image's diagonal.
    thin : bool
        Thin each thresholded map to lines one pixel wide.
    suppress : bool
        Suppress non-maxima first, for thick outputs such as a network's.
    truth_values : dict of str to float, optional
        The gray values of `"edge"` and `"no_edge"`. By default the truth is binary, with 0 for no edge.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm` and any conditions of the items. F is the harmonic mean of precision and recall, and
        the metrics are:

        - `ods`, the best F of the pooled counts at one threshold for all images, with its `ods_precision`,
          `ods_recall` and `ods_threshold`;
        - `ois`, F of the counts pooled at each image's own best threshold;
        - `best_f`, the mean of each image's own best F;
        - `average_precision`, the area under the pooled precision-recall curve. It is 0 for binary maps, whose curve
          is one point;
        - `figure_of_merit`, Pratt's, only for a detector that gives binary maps;
        - `seconds`, the median time of one call, except for saved outputs.

    Examples
    --------
    The detector finds the upper half of a true edge, and nothing else:

    >>> truth, image = np.zeros((20, 20), bool), np.zeros((20, 20), np.uint8)
    >>> truth[:, 10], image[:10, 10] = True, 200
    >>> dataset = vt.datasets.from_arrays([image], truth={"boundaries": [truth]})
    >>> result = vt.evaluate.edge_precision_recall(lambda image: image / 255, dataset)
    >>> [round(result.score(name), 3) for name in ("ods_precision", "ods_recall", "ods")]
    [1.0, 0.5, 0.667]
    """
    options = BenchmarkOptions(
        thresholds=thresholds, max_distance=max_distance, thin=thin, suppress=suppress, truth_values=truth_values
    )
    dataset = as_dataset(dataset)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=not any(item.conditions for item in dataset))
    sweep = Sweep(EdgeDetection(options), runner, dataset, Plan())
    builder = sweep.record(vars(options), {"figure_of_merit": _MERIT})
    for group in sweep.groups:
        _add_remarks(builder, group, sweep.values(group, "ods")[:, 0, 0])
    return sweep.build(builder, precision_recall_views)


def _add_remarks(builder: ResultBuilder, group: Group, counts: Rows) -> None:
    name, ids, where = group.entrant.algorithm, [item.id for item in group.items], group.where
    _, true, _, predicted = split_counts(counts)
    builder.add_control(
        "everything", "ods", ids, [facts["everything"] for _, facts in group.facts()], **group.items[0].conditions
    )
    if not true.any():
        builder.flag("the truth has no edge pixel, so there was nothing to find", where=where)
    if empty := [item_id for item_id, own in zip(ids, predicted, strict=True) if not own.any()]:
        builder.note(f"{name} detects nothing in {listing(empty, 5)}; precision, recall and F are 0 there.")
    merits = [facts["merit"] for _, facts in group.facts() if "merit" in facts]
    if len(merits) == len(ids):
        builder.add_cell("figure_of_merit", ids, merits, **where)
        builder.note(f"{name} gives binary maps: its curve is one point, so its average precision is 0.")


def _method(options: BenchmarkOptions) -> str:
    return (
        "Non-maxima are suppressed first. "
        * options.suppress
        + f"Each map is cut at {options.thresholds} thresholds{' and thinned' * options.thin}. Its pixels match each "
        f"annotator's one to one within {options.max_distance:g} of the diagonal: as many pairs as possible, then the "
        "least total distance. Recall sums matched and true pixels over annotators. Precision counts the predicted "
        "pixels that match any annotator."
    )
