"""Superpixels against human segmentations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import Picture
from visiontest.engine.case import Case
from visiontest.engine.loop import SECONDS
from visiontest.engine.plan import Plan
from visiontest.engine.sweep import Sweep
from visiontest.engine.task import Task
from visiontest.kinds.sheet import FALSE_ALARM, HIT, MISS, Sheet
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner
from visiontest.search.held_out import overlap_warning, tuning_recipe
from visiontest.tasks.superpixels.degeneracy import OutputLimits
from visiontest.tasks.superpixels.metrics import METRICS, Reference, Scorer, check_tolerance, metric_names
from visiontest.tasks.superpixels.quality_views import in_mean_colors, outlined, quality_views
from visiontest.tasks.superpixels.regions import LabelMap
from visiontest.tasks.superpixels.segmenting import (
    Count,
    Setting,
    count_axis,
    requested_counts,
    searched_values,
    segment,
    superpixel_algorithms,
)
from visiontest.tasks.superpixels.tuning import tuned_settings

_WARM_SECONDS = replace(SECONDS, reduction="mean", description="Time of one warm call of the algorithm.")
_INK = (70, 70, 70)


class SuperpixelQuality(Task):
    """An output is a `Scorer` of the label map. `tuned` has each algorithm's parameters for each count."""

    _grouped = False

    def __init__(
        self, names: Sequence[str], tolerance: float, limits: OutputLimits, tuned: Mapping[str, Mapping[Count, Setting]]
    ) -> None:
        self.tolerance, self.limits, self.tuned = tolerance, limits, tuned
        metrics = {
            n: _WARM_SECONDS if n == "seconds" else replace(METRICS[n], fn=partial(self.score, n)) for n in names
        }
        super().__init__("superpixel_quality", metrics=metrics, method=_method(tolerance, limits))
        self._controls["blank"] = dict.fromkeys(["achievable_accuracy", "explained_variation"], self._one_segment)

    def _one_segment(self, case: Case) -> Scorer:
        return Scorer(LabelMap(np.zeros(case.image.shape[:2], np.int32)), case.shared["reference"], self.tolerance)

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        (case,) = cases
        if "reference" not in case.shared:
            truth = {key: case.truth[key] for key in ("segmentations", "boundaries") if key in case.truth}
            case.shared["reference"] = Reference(
                case.image.shape, case.image, **truth, owner=f" of item {case.item.id!r}"
            )
        setting = self.tuned.get(caller.name, {}).get(case.setting.get("n_segments"), {})
        call = segment(caller, case, setting, warm="seconds" in self.metrics)
        if call.error is not None:
            return [call]
        return [call._replace(output=Scorer(LabelMap(call.output), case.shared["reference"], self.tolerance))]

    def score(self, name: str, output: Scorer, case: Case) -> float:
        if name.startswith("boundary_recall"):
            if "problem" not in case.facts:
                case.facts["problem"] = self.limits.boundary_problem(output.map, self.tolerance)
            if case.facts["problem"]:
                case.flag(case.facts["problem"])
        if name == "boundary_recall":
            case.facts["nothing to recall"] = not output.reference.boundary.any()
        return output.scores([name])[name]

    def draw(self, output: Scorer, case: Case) -> list[Picture]:
        superpixels, pictures = output.map, [outlined(case.image, output.map)]
        if "segmentations" in case.truth:
            leaks = [superpixels.leaked(segmentation) for segmentation in output.reference.segmentations]
            worst = max(range(len(leaks)), key=lambda annotator: leaks[annotator].sum())
            sheet = Sheet(case.image, tone="pale").fill(leaks[worst], FALSE_ALARM).fill(superpixels.boundary, _INK)
            pictures.append(sheet.picture(f"leaked pixels in orange (segmentation {worst + 1} of {len(leaks)})"))
        if "segmentations" in case.truth or "boundaries" in case.truth:
            truth = output.reference.boundary
            sheet = Sheet(case.image, tone="pale").fill(truth & output.reached, HIT).fill(truth & ~output.reached, MISS)
            pictures.append(sheet.picture("true boundaries: found in black, missed in blue"))
        return pictures if len(pictures) > 1 else [*pictures, in_mean_colors(case.image, superpixels)]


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
    """Score superpixels by boundary recall, undersegmentation error and more, against true segmentations.

    It follows Neubert and Protzel, "Superpixel Benchmark and Comparison".

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One algorithm, or several by name. Each is `fn(image)`, or `fn(image, n_segments)` where that is given, and
        returns a label map: a whole number for each pixel.
    dataset : Dataset
        Images with the truth `segmentations`, and perhaps `boundaries`: one map, or one for each annotator. Without
        `boundaries`, those of the segmentations stand in. `explained_variation` and `compactness` need no truth.
    n_segments : int or iterable of int, optional
        The counts to ask for, which become an axis. An algorithm with a `vt.CountRange` has that parameter searched on
        each image instead. By default each algorithm runs once, and is asked for no count.
    metrics : str or iterable of str, optional
        Names, or `"all"` for every convention; `vt.metrics.superpixel_scores` lists them. By default those under
        Returns. `segments` and `boundary_density` are always measured.
    tolerance : float
        How many pixels a boundary may be off.
    tune_on : Dataset, optional
        Other images, on which each algorithm's `Range`s are searched first, for each count. By default nothing is
        tuned.
    tune_for : str
        The metric whose best value that search looks for.
    max_count_ratio : float
        Scores are flagged as degenerate, so that gates on them fail, where the mean count of superpixels is off
        `n_segments` by more than this factor.
    max_density_ratio : float
        Boundary recall is flagged where an image has over this many times the boundary pixels of a
        square grid with as many segments, as with thin strips.
    max_coverage : float
        Likewise where more than this share of an image's pixels lie within `tolerance` of a boundary.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `n_segments` if that is given, and any conditions of the items. The default metrics
        are means over the images:

        - `boundary_recall`, the share of true boundary pixels with a superpixel boundary within `tolerance`;
        - `undersegmentation_error`, how much the superpixels leak across true segments, as a share of the pixels;
        - `achievable_accuracy`, the share of pixels that are right when each superpixel takes its main segment;
        - `explained_variation`, the share of the image's variance that the superpixels' mean colors keep;
        - `compactness`, which is π/4 for squares and less for ragged shapes;
        - `segments`, the real count, and `boundary_density`, the share of pixels on a boundary;
        - `seconds`, the time of one warm call, except for saved outputs.

        `details["tuned"]` lists the parameters that tuning chose, and `details["count_search"]` the value that each
        `CountRange` took on each image.

    Examples
    --------
    A grid of four cells divides the image at column 10, and the truth at column 5. The two left cells are half wrong:

    >>> truth = np.zeros((20, 20), np.uint8)
    >>> truth[:, 5:] = 1
    >>> dataset = vt.datasets.from_arrays([200 * truth], truth={"segmentations": [truth]})
    >>> result = vt.evaluate.superpixel_quality(vt.algorithms.box(), dataset, n_segments=[4, 16])
    >>> result.curve("achievable_accuracy", over="n_segments")
    {4: 0.75, 16: 1.0}
    """
    dataset, counts = as_dataset(dataset), requested_counts(n_segments)
    names = list(dict.fromkeys([*metric_names(metrics, extra=["seconds"]), "segments", "boundary_density"]))
    check_tolerance(tolerance)
    limits = OutputLimits(max_count_ratio, max_density_ratio, max_coverage)
    runner = Runner(superpixel_algorithms(algorithms, precomputed=True), seed=seed, jobs=jobs, precomputed=True)
    saved = [name for name, algorithm in runner.algorithms.items() if isinstance(algorithm.fn, Precomputed)]
    if saved and len(counts) > 1:
        raise InputError(
            f"{saved[0]!r} is Precomputed, and saved label maps cannot follow several n_segments. "
            "Give the one count that they were made for, or none."
        )
    recipe: dict[str, Any] = {"tolerance": tolerance}
    settings: Mapping[str, Mapping[Count, Setting]] = {}
    warning = None
    if tune_on is not None:
        tuning_set = as_dataset(tune_on)
        warning = overlap_warning(tuning_set, dataset)

        def measure(candidate: Any, **options: Any) -> Result:
            options |= {"tolerance": tolerance, "seed": runner.seed, "jobs": jobs, **asdict(limits)}
            return superpixel_quality(candidate, tuning_set, **options)

        settings = tuned_settings(runner.algorithms, counts, tune_for, measure)
        recipe |= tuning_recipe(tuning_set, tune_for)
    task = SuperpixelQuality(names, tolerance, limits, settings)
    sweep = Sweep(task, runner, dataset, Plan(), settings=list(map(count_axis, counts)), timed=False)
    builder = sweep.record(recipe)
    if warning:
        builder.note(warning)
    for item, facts in (entry for group in sweep.groups for entry in group.facts()):
        if facts.get("nothing to recall"):
            builder.note(f"The truth of item {item.id!r} has no boundary, so any boundary gives it a recall of 1.")
    limits.flag_counts(builder, sweep, [name for name in names if name in METRICS and METRICS[name].better])
    tuned = [
        {"algorithm": name, **count_axis(count), "parameters": setting}
        for name, by_count in settings.items()
        for count, setting in by_count.items()
        if setting
    ]
    details = {"tuned": tuned, "count_search": searched_values(sweep)}
    return sweep.build(builder, partial(quality_views, sweep.replay), details)


def _method(tolerance: float, limits: OutputLimits) -> str:
    return (
        "After Neubert and Protzel, Superpixel Benchmark and Comparison. A boundary pixel is one whose right or lower "
        "neighbor differs. Recall is taken against the annotators' boundaries joined by OR, within a disc of radius "
        f"{tolerance:g}; undersegmentation is their eq. 1.2, averaged over annotators. Scores are means over "
        f"images. {limits.in_words()}"
    )
