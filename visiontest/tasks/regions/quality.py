"""`region_quality`: Berkeley's region benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from visiontest.core.algorithm import named_algorithms
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import View
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import CLEAN
from visiontest.engine.cells import area_name
from visiontest.engine.plan import plan_for
from visiontest.engine.sweep import Group, Sweep
from visiontest.engine.views import curve_views
from visiontest.formats.images import MAP_SUFFIXES
from visiontest.runner.runner import Runner
from visiontest.tasks.regions.level_curves import level_curves, level_views
from visiontest.tasks.regions.saved import read_segmentation
from visiontest.tasks.regions.task import AT_ONE_LEVEL, LEVELS, SCORES, RegionQuality


def region_quality(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    thresholds: int = 99,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Berkeley's region benchmark: covering, Rand index and variation of information, against people's segmentations.

    It follows Arbeláez, Maire, Fowlkes and Malik, "Contour Detection and Hierarchical Image Segmentation". A region is
    the pixels of one label, connected or not. Ignored pixels, and the fill around a moved image, are left out.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One segmenter, or several by name. `fn(image)` gives an H×W label map; or a list of them, one for each level;
        or a hierarchy as Berkeley's `ucm2`, a (2H+1)×(2W+1) map with the strengths of the contours between the pixels.
        With a `vt.Precomputed` among them, only clean images are scored.
    dataset : Dataset
        Images with the truth `segmentations`: one label map, or one for each annotator.
    thresholds : int
        How many levels a hierarchy is cut at; they are k / (thresholds + 1), for k from 1.
    degradations : optional
        In any of `sweep`'s spellings. By default all of `vt.degradations.image_degradations()`.
    severities : float or sequence of float, optional
        The steps on each degradation's own scale to try. By default all; 0 is the clean image.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit, as for `sweep`.
    repeats : int
        How many random draws of each degradation are scored.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `degradation` and `severity` or `strength`; with saved outputs or `severities=0`,
        `algorithm` alone. ODS is the best score at one level for all images, and OIS has each image at its own best.
        The metrics are:

        - `covering_ods` and `covering_ois`, each true region's best intersection over union, averaged by area; and
          `covering_best`, with each true region at its own best level;
        - `pri_ods` and `pri_ois`, the probabilistic Rand index;
        - `vi_ods` and `vi_ois`, the variation of information in bits, where lower is better;
        - `<name>_area` for the three at ODS, the area under its curve, divided by the curve's width;
        - `seconds`, the median time of one call.

        `details["levels"]` has an entry for each `algorithm` on clean images: its `levels`, the lists `covering`,
        `pri`, `vi` and `regions` along them, and each measure's `best` level.

    Examples
    --------
    The output moves one of four pixels to the wrong side. The true regions have IoUs of 2/3 and 1/2, and three of
    the six pairs of pixels are right:

    >>> dataset = vt.datasets.from_arrays([np.uint8([[0, 0, 0, 200]])], truth={"segmentations": [[[1, 1, 2, 2]]]})
    >>> result = vt.evaluate.region_quality(lambda image: image // 100, dataset, severities=0)
    >>> round(result.score("covering_ods"), 4), result.score("pri_ods")
    (0.5833, 0.5)
    """
    dataset = as_dataset(dataset)
    task = RegionQuality(dataset, thresholds)
    named = named_algorithms(algorithms, precomputed=not any(item.conditions for item in dataset))
    saved = {
        name: replace(algorithm, fn=algorithm.fn._read_by(read_segmentation, MAP_SUFFIXES, ".mat, .png or .npy"))
        for name, algorithm in named.items()
        if isinstance(algorithm.fn, Precomputed)
    }
    runner = Runner(named | saved, seed=seed, jobs=jobs, precomputed=True)
    plan = plan_for(named, degradations, severities, strengths, task.degradations)
    sweep = Sweep(task, runner, dataset, plan, repeats=repeats, areas=AT_ONE_LEVEL)
    builder = sweep.record({"degradations": users_own(plan.degradations), "repeats": repeats, **task._recipe()})
    for group in sweep.groups:
        _flag_uneven_levels(builder, sweep, group)
    entries = [entry for group in sweep.groups if (entry := _clean_levels(sweep, group))]

    def views(result: Result) -> list[View]:
        curves = curve_views(result, sweep.plan, AT_ONE_LEVEL) if sweep.plan.curves else []
        title = "Worst images, each at its best level"
        return [*curves, *level_views(entries), worst_gallery(result, "covering_ois", count=3, title=title)]

    return sweep.build(builder, views, {"levels": entries})


def _clean_levels(sweep: Sweep, group: Group) -> dict[str, Any] | None:
    """None where clean images were not run, or every call failed."""
    row = sweep.plan.rows.get(CLEAN)
    if row is None or not (facts := [own for _, own in group.facts(row)]):
        return None
    curves = level_curves(
        sweep.values(group, "covering_ods")[:, row, 0], [own[SCORES] for own in facts], *facts[0][LEVELS]
    )
    return {"algorithm": group.entrant.algorithm, "conditions": dict(group.items[0].conditions), **curves}


def _flag_uneven_levels(builder: ResultBuilder, sweep: Sweep, group: Group) -> None:
    tables = sweep.values(group, "covering_ods")
    for place, condition in sweep.plan.places():
        counts = {int(table[-1, 0]) for table in tables[:, sweep.plan.rows[condition]].flat} - {0}
        if len(counts) > 1:
            reason = (
                f"its outputs have from {min(counts)} to {max(counts)} levels, and ODS needs the same ones for every "
                "image. Return as many each time, or gate the scores at OIS"
            )
            builder.flag(reason, metrics=AT_ONE_LEVEL, where={**group.where, **place})
            if place:
                curve = {**group.where, "degradation": place["degradation"]}
                builder.flag(reason, metrics=map(area_name, AT_ONE_LEVEL), where=curve)
