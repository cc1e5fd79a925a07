"""The task of Berkeley's boundary benchmark: from one call, or a sweep of calls, to an image's counts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import AlgorithmError, InputError, listing
from visiontest.core.arrays import Array, Mask
from visiontest.core.metric import Metric
from visiontest.core.views import Picture
from visiontest.core.where import check_count, in_words, is_number
from visiontest.engine.case import Case
from visiontest.engine.task import Task
from visiontest.kinds import boundaries
from visiontest.kinds.checking import WrongForm
from visiontest.runner.caller import Call, Caller, Check
from visiontest.stats.rows import Rows
from visiontest.tasks.edges.boundary_counts import boundary_counts, cut, figure_of_merit, thinned
from visiontest.tasks.edges.detector_options import Treatment
from visiontest.tasks.edges.pictures import match_pictures
from visiontest.tasks.edges.reductions import pooled_curve, threshold_levels
from visiontest.tasks.edges.suppression import suppress_as_dollar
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
_SWEPT_THRESHOLD = Metric(
    better=None,
    reduction="edges.ods_setting",
    description="The threshold at which ODS is reached; of a swept detector, its parameter's value.",
)


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions:
    thresholds: int
    max_distance: float
    thin: bool
    suppress: Any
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


@dataclass(frozen=True)
class SweptMaps:
    """A detector's binary map at each value of its threshold, at one bit a pixel."""

    shape: tuple[int, ...]
    packed: Sequence[Array]

    def __iter__(self) -> Iterator[Mask]:
        return (np.unpackbits(bits, count=math.prod(self.shape)).reshape(self.shape).view(bool) for bits in self.packed)


class EdgeDetection(Task):
    """An output is a map of strengths, or `SweptMaps`. A failed call detects nothing."""

    _grouped = False

    def __init__(self, options: BenchmarkOptions, treatments: Mapping[str, Treatment]) -> None:
        self.options, self.treatments, counts = options, treatments, self.counts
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
        if any(own.swept for own in treatments.values()):
            metrics["ods_threshold"] = replace(_SWEPT_THRESHOLD, fn=self.counts_and_values)
        super().__init__("edge_precision_recall", metrics=metrics, method=_method(options, treatments))

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        (case,) = cases
        case.shared["treatment"] = own = self.treatments[caller.name]
        if own.swept:
            return [self._swept_call(caller, case, own)]
        check = partial(boundaries.check, shape=self._truth(case).ignored.shape)
        call = _explained(caller, case, own.tuned, check)
        return [call._replace(output=own.suppress(call.output)) if own.suppress and not call.error else call]

    def _swept_call(self, caller: Caller, case: Case, own: Treatment) -> Call:
        """Its time is that of the first call, since later ones may reuse work."""
        shape = self._truth(case).ignored.shape

        def call_at(value: float) -> Call:
            return _explained(caller, case, {**own.tuned, str(own.swept): value}, partial(_binary, shape=shape))

        if "best" in case.facts:  # the case is being drawn
            return call_at(own.values[case.facts["best"]])
        packed, seconds = {}, []
        for value in dict.fromkeys(own.values):
            if (call := call_at(value)).error is not None:
                return call._replace(error=f"{call.error} ({in_words({str(own.swept): value})})")
            packed[value] = np.packbits(call.output)
            seconds.append(call.seconds)
        return Call(SweptMaps(shape, [packed[value] for value in own.values]), seconds[0])

    def if_failed(self, case: Case) -> Array:
        return np.zeros_like(self._truth(case).ignored)

    def counts(self, output: Array | SweptMaps, case: Case) -> Rows:
        options, truths = self.options, self._truth(case).edges
        levels = threshold_levels(options.thresholds)
        maps = output if isinstance(output, SweptMaps) else (cut(output, level) for level in levels)
        counts = boundary_counts(maps, truths, max_distance=self._pixels(case), thin=options.thin)
        case.shared["counts"], case.facts["best"] = counts, int(pooled_curve(counts[None])[2].argmax())
        # Marking every pixel finds all the true ones, and needs no matching.
        true, joined = counts[-1], np.count_nonzero(np.any(truths, axis=0))
        case.facts["everything"] = true, joined, truths[0].size, true
        if isinstance(output, np.ndarray) and output.dtype == bool and not case.shared["treatment"].swept:
            case.facts["merit"] = float(np.mean([figure_of_merit(output, edges) for edges in truths]))
        return counts

    def counts_and_values(self, output: Array | SweptMaps, case: Case) -> Rows:
        """It follows `counts`, as the last of the metrics."""
        return np.append(case.shared["counts"], case.shared["treatment"].values)

    def draw(self, output: Array, case: Case) -> list[Picture]:
        own = case.shared["treatment"]
        value = own.values[case.facts["best"]]
        setting = f"{own.swept or 'threshold'} {value:.3g}" if own.swept or output.dtype != bool else ""
        detected = thinned(cut(output, value), thin=self.options.thin)
        return match_pictures(case.image, detected, self._truth(case), self._pixels(case), setting)

    def _truth(self, case: Case) -> EdgeTruth:
        if "truth" not in case.shared:
            shape = None if case.image is None else case.image.shape[:2]
            case.shared["truth"] = edge_truth(case.item, shape, self.options.truth_values)
        return case.shared["truth"]

    def _pixels(self, case: Case) -> float:
        return self.options.max_distance * math.hypot(*self._truth(case).ignored.shape)


def _explained(caller: Caller, case: Case, setting: Mapping[str, float], check: Check) -> Call:
    """One call. Where it lacks an argument, the error says which option would give it."""
    try:
        return caller(case.image, item=case.item, parameters=setting, check=check)
    except AlgorithmError as error:
        unset = [name for name in caller.algorithm.parameters if name not in setting]
        if unset and "TypeError" in str(error):
            error.add_note(f"It got no value for {listing(unset)}. Use sweep= or tune_on=, or fix one with .bind().")
        raise


def _binary(output: Any, shape: tuple[int, ...]) -> Mask:
    if (pixels := boundaries.check(output, shape)).dtype != bool:
        raise WrongForm("a map of strengths, where a sweep needs a binary one. Leave this detector out of sweep=.")
    return pixels


def _method(options: BenchmarkOptions, treatments: Mapping[str, Treatment]) -> str:
    steps: dict[str, list[str]] = {}
    for name, own in treatments.items():
        if own.swept:
            ends = f"from {own.values[0]:.3g} to {own.values[-1]:.3g}"
            steps.setdefault(f"In place of cutting one map, {own.swept} is swept {ends}", []).append(name)
        elif own.suppress:
            how = "by Dollár's method" if own.suppress is suppress_as_dollar else "by the structure tensor"
            steps.setdefault(f"Non-maxima are suppressed first, {how}", []).append(name)
    return (
        f"Each map is cut at {options.thresholds} thresholds{' and thinned' if options.thin else ''}. Its pixels match "
        f"each annotator's one to one within {options.max_distance:g} of the diagonal: as many pairs as possible, then "
        "the least total distance. Recall sums matched and true pixels over annotators. Precision counts the predicted "
        "pixels that match any annotator."
    ) + "".join(f" {step}, for {', '.join(names)}." for step, names in steps.items())
