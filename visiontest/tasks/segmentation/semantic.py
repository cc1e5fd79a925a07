"""`semantic_segmentation`: a class for every pixel, scored by one confusion matrix over the set."""

from collections.abc import Mapping, Sequence
from typing import Any

from visiontest.base.errors import InputError, listing
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.precomputed import Precomputed
from visiontest.core.result import Result
from visiontest.core.views import View
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import CLEAN
from visiontest.engine.plan import Plan, plan_for
from visiontest.engine.sweep import Group, Sweep
from visiontest.engine.views import curve_views
from visiontest.runner.runner import Runner
from visiontest.tasks.segmentation.semantic_task import CONFUSION, SemanticSegmentation
from visiontest.tasks.segmentation.semantic_views import CLEAN_PART, Pairs, add_up, by_name, class_views


def semantic_segmentation(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    classes: Sequence[int | str | None] | Mapping[int, int | str | None] | None = None,
    ignore: int | Sequence[int] | None = None,
    resize: bool = False,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score a class for every pixel by `miou` and its kin, on images that are degraded more and more.

    All images add to one confusion matrix. Class 0 is a class. Ignored pixels, and the fill around a moved image, are
    left out.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One segmenter, or several by name. `fn(image)` gives an H×W map of class numbers, or scores as C×H×W or H×W×C,
        of which the highest wins; they may lie under the key `"out"` or `"logits"`. With a `vt.Precomputed` among
        them, only clean images are scored.
    dataset : Dataset
        Images with the truth `class_map`, or else `mask`. `metadata["class_names"]` names the classes by number.
    classes : sequence or dict, optional
        For each number or channel of the outputs, from 0, the dataset's class: its number, its name, or None for no
        class. A dict gives them by number. By default outputs use the dataset's numbers. Where the dataset names no
        classes, this is also the list of all its classes, and a name here names the same number in the truth.
    ignore : int or sequence of int, optional
        Values of the truth, such as 255, whose pixels are not scored, besides those that the dataset ignores. In an
        output they are wrong, and no class. `[]` states that every value is a class.
    resize : bool
        Bring outputs of another size to the image's: scores bilinearly, and maps by the nearest pixel. By default
        another size is an error.
    degradations : optional
        In any of `sweep`'s spellings. By default all of `vt.degradations.image_degradations()`.
    severities : float or sequence of float, optional
        The steps on each degradation's own scale to try. By default all; 0 is the clean image.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit, as for `sweep`.
    repeats : int
        How many random draws of each degradation add to its confusion matrix.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `degradation` and `severity` or `strength`; with saved outputs, `algorithm` alone.
        `select(category=...)` keeps one class, by name or number. The metrics are:

        - `miou`, the mean intersection over union of the classes in the truth or the output;
        - `pixel_accuracy`, and `class_accuracy`, its mean over the true classes;
        - `boundary_iou`, which is `miou` of the pixels near each class's outline;
        - `miou_classes_in_truth`, `frequency_weighted_iou` and, where the classes are listed, `miou_absent_as_zero`.
          On Cityscapes also `category_miou` and `instance_weighted_miou`. Baselines hold these only where named;
        - `<name>_area` for each, the area under its curve, divided by the curve's width;
        - `seconds`, the median time of one call.

        `details["confusion"][algorithm][degradation or "clean"][true class][output]` counts the pixels.

    Examples
    --------
    Of two bright pixels, one is ground. Ground has an IoU of 2/3, and sky of 1/2:

    >>> dataset = vt.datasets.from_arrays([np.uint8([[0, 0, 200, 200]])], truth={"class_map": [[[0, 0, 0, 1]]]})
    >>> result = vt.evaluate.semantic_segmentation(
    ...     lambda image: image > 100, dataset, classes=["ground", "sky"], degradations="fog", severities=0
    ... )
    >>> round(result.score("miou"), 4), result.score("miou", category="sky"), result.score("pixel_accuracy")
    (0.5833, 0.5, 0.75)
    """
    dataset = as_dataset(dataset)
    task = SemanticSegmentation(dataset, classes, ignore, resize=resize)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=not any(item.conditions for item in dataset))
    is_saved = [isinstance(algorithm.fn, Precomputed) for algorithm in runner.algorithms.values()]
    for item in () if all(is_saved) else dataset:
        if not item.has_image:
            item.image  # noqa: B018  it says which file is missing, before any work is done
    plan = plan_for(runner.algorithms, degradations, severities, strengths, task.degradations)
    sweep = Sweep(task, runner, dataset, plan, repeats=repeats, areas=["miou"])
    builder = sweep.record({"degradations": users_own(plan.degradations), "repeats": repeats, **task._recipe()})
    plan = sweep.plan
    confusions: dict[str, dict[str, Pairs]] = {name: {} for name in runner.algorithms}
    for group in sweep.groups:
        parts = confusions[group.entrant.algorithm]
        for condition, row in plan.rows.items():
            part = parts.setdefault(CLEAN_PART if condition == CLEAN else condition.name, Pairs())
            add_up(part, (facts[CONFUSION] for _, facts in group.facts(row)))
        _add_remarks(builder, group, plan, parts.get(CLEAN_PART, Pairs()))

    def views(result: Result) -> list[View]:
        curves = curve_views(result, plan, ["miou", "boundary_iou"]) if plan.curves else []
        return [*curves, *class_views(confusions, task.classes), worst_gallery(result, "miou")]

    named = {
        name: {key: by_name(own, task.classes) for key, own in parts.items()} for name, parts in confusions.items()
    }
    return sweep.build(builder, views, {"confusion": named})


def _add_remarks(builder: ResultBuilder, group: Group, plan: Plan, clean: Pairs) -> None:
    for place, condition in plan.places():
        empty = [item.id for item, facts in group.facts(plan.rows[condition]) if not len(facts[CONFUSION].pixels)]
        if len(empty) == len(group.items) and condition == CLEAN:
            raise InputError("Every pixel of the truth is ignored, so nothing was scored. Correct ignore=.")
        if len(empty) == len(group.items):
            reason = "every pixel that counts has left the frame, so nothing was scored"
            builder.flag(reason, where={**group.where, **place})
        elif empty and condition == CLEAN:
            builder.note(f"Every pixel of {listing(empty, 5)} is ignored.")
    if doubt := _numbered_off_by_one(clean):
        builder.flag(doubt, where=group.where)


def _numbered_off_by_one(pairs: Pairs) -> str | None:
    """As where the truth keeps 0 for ignored pixels, and a model numbers the same classes from 0."""
    right = sum(pixels for (true, found), pixels in pairs.items() if true == found)
    for shift, way, remedy in (1, "low", "range(1, count + 1)"), (-1, "high", "[None, *range(count)]"):
        shifted = [pixels for (true, found), pixels in pairs.items() if true == found + shift]
        if len(shifted) > 1 and sum(shifted) > max(pairs.total() / 2, 2 * right):
            return (
                f"its classes seem numbered one too {way}: {right / pairs.total():.0%} of the clean pixels are right, "
                f"and {sum(shifted) / pairs.total():.0%} would be. Give the dataset's numbers, as in classes={remedy}"
            )
    return None
