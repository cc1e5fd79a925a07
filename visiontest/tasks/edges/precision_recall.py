"""`edge_precision_recall`: Berkeley's boundary benchmark."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.algorithm import Algorithm
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.engine.plan import Plan
from visiontest.engine.sweep import Group, Sweep
from visiontest.runner.runner import Runner
from visiontest.search.held_out import overlap_warning, tuning_recipe
from visiontest.search.refine import best_parameters
from visiontest.stats.rows import Rows
from visiontest.tasks.edges.berkeley_files import PublishedCurve, read_published
from visiontest.tasks.edges.detection import BenchmarkOptions, EdgeDetection
from visiontest.tasks.edges.detector_options import Suppression, Sweeping, Treatment, treatments
from visiontest.tasks.edges.precision_recall_views import precision_recall_views
from visiontest.tasks.edges.reductions import pooled_curve, split_counts
from visiontest.tasks.edges.rivals import rivals_of

_MERIT = Metric(
    better="higher", bounds=(0, 1), description="Pratt's, with α = 1/9, as a mean over annotators and images."
)
_TO_TUNE_FOR = ("ods", "ois", "average_precision", "best_f")


def edge_precision_recall(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    thresholds: int = 99,
    max_distance: float = 0.0075,
    thin: bool = True,
    suppress: Suppression | Mapping[str, Suppression] = False,
    sweep: Sweeping | Mapping[str, Sweeping] = False,
    tune_on: Dataset | None = None,
    tune_for: str = "ods",
    published: str | Path | Mapping[str, str | Path] | None = None,
    published_on: Dataset | None = None,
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
    suppress : bool, "dollar" or dict of str to them
        Suppress non-maxima first, for thick outputs such as a network's. `"dollar"` does it as the scripts of HED and
        RCF do. A dict says so for each detector that it names.
    sweep : bool, str or dict of str to them
        Call a binary detector once for each threshold, along the `vt.Range` of this parameter, so that it has a curve.
        True takes the one named `threshold` or `high`. Detectors without it are called once. A dict is by detector.
    tune_on : Dataset, optional
        Other images, such as BSDS500's split `"val"`, on which each detector's remaining ranges are searched first.
        By default they are not, and the detector's own defaults hold.
    tune_for : {"ods", "ois", "average_precision", "best_f"}
        The metric that tuning raises.
    published : str, Path or dict of str to them, optional
        Rivals for the chart and the tables: Berkeley's `eval_bdry.txt` or `NAME_bdry.txt`, a folder of such files, or
        a dict of either by name. The curve is read from the `_thr.txt` file beside each.
    published_on : Dataset, optional
        The images that those were measured on, with this call's options. By default BSDS500's whole test split, with
        Berkeley's. If the run differs, they are marked as not comparable.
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
        - `average_precision`, the area under the pooled precision-recall curve. A single point, as of binary maps
          without `sweep`, has none, and is listed in `undefined`;
        - `figure_of_merit`, Pratt's, only for a detector that gives binary maps;
        - `seconds`, the median time of one call, except for saved outputs.

        `details["tuned"]` has the parameters that tuning chose, by detector.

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
    treated = treatments(runner.algorithms, suppress, sweep, thresholds)
    curves = {} if published is None else read_published(published)
    if published_on is not None and published is None:
        raise InputError("published_on= says where the rivals of published= were measured. Give both, or neither.")
    if both := [name for name in curves if name in runner.algorithms]:
        raise InputError(f"{listing(both)} is both run and published. Give one of the two another name, in a dict.")
    # Options at their defaults stay out, so that released baselines still compare.
    recipe, warning = {**vars(options), **({"sweep": sweep} if sweep else {})}, None
    if tune_on is not None:
        tuning_set = as_dataset(tune_on)
        warning = overlap_warning(tuning_set, dataset)
        recipe |= tuning_recipe(tuning_set, tune_for)

        def measure(name: str, candidate: Algorithm) -> Result:
            own = {name: treated[name]}
            return _benchmark(Runner({name: candidate}, seed=runner.seed, jobs=jobs), tuning_set, options, own, recipe)

        treated = _tuned(runner.algorithms, treated, tune_for, measure)
    return _benchmark(runner, dataset, options, treated, recipe, warning, curves, published_on)


def _benchmark(
    runner: Runner,
    dataset: Dataset,
    options: BenchmarkOptions,
    treated: Mapping[str, Treatment],
    recipe: Mapping[str, Any],
    warning: str | None = None,
    curves: Mapping[str, PublishedCurve] = {},
    published_on: Dataset | None = None,
) -> Result:
    run = Sweep(EdgeDetection(options, treated), runner, dataset, Plan())
    builder = run.record(recipe, {"figure_of_merit": _MERIT})
    if warning:
        builder.note(warning)
    for group in run.groups:
        name, counts = group.entrant.algorithm, run.values(group, "ods")[:, 0, 0]
        _add_remarks(builder, group, counts)
        _note_on_threshold(builder, name, runner.algorithms[name], treated[name], counts)
    rivals = rivals_of(run, options, curves, None if published_on is None else as_dataset(published_on))
    for name, curve in curves.items():
        builder.add_published(name, curve.scores, caveat=rivals.caveat)
    tuned = {name: own.tuned for name, own in treated.items() if own.tuned}
    return run.build(builder, partial(precision_recall_views, treated, rivals), {"tuned": tuned} if tuned else {})


def _tuned(
    algorithms: Mapping[str, Algorithm],
    treated: Mapping[str, Treatment],
    metric: str,
    measure: Callable[[str, Algorithm], Result],
) -> dict[str, Treatment]:
    """With the best values of all parameters but the swept one."""
    if metric not in _TO_TUNE_FOR:
        raise unknown("metric to tune for", metric, _TO_TUNE_FOR)

    def trial(name: str, candidate: Algorithm) -> Result:
        result = measure(name, candidate)
        return result.mean(over=[axis for axis in result.axes() if axis != "algorithm"])

    found = dict(treated)
    for name, algorithm in algorithms.items():
        if ranges := {key: values for key, values in algorithm.parameters.items() if key != treated[name].swept}:
            best = best_parameters(replace(algorithm, parameters=ranges, name=name), partial(trial, name), metric)
            found[name] = replace(treated[name], tuned=best.parameters)
    if not any(own.tuned for own in found.values()):
        raise InputError(
            "tune_on is given, but no detector has a parameter to tune besides a swept one. "
            "Pass vt.Algorithm(fn, parameters={'sigma': vt.Range(0.5, 5)}), or leave tune_on out."
        )
    return found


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


def _note_on_threshold(builder: ResultBuilder, name: str, algorithm: Algorithm, own: Treatment, counts: Rows) -> None:
    recall, _, f = pooled_curve(counts)
    if own.swept and max(f[0], f[-1]) == f.max() > f.min():
        builder.note(f"{name} is best at an end of the range of {own.swept}. A wider range may raise its scores.")
    elif not own.swept and algorithm.parameters and recall[0] == recall[-1] > 0:
        builder.note(f"For a curve of {name}, pass sweep= with its threshold, of {listing(algorithm.parameters)}.")
