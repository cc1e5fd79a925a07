"""Whether superpixels stay with the content when an image is moved or changed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.deformation import Warp
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.recipes import short_digest
from visiontest.core.result import Result
from visiontest.core.transform import Transform
from visiontest.core.views import Curve, Picture, View
from visiontest.degradations.canvas import Canvas
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.degradations.degradation import Degraded
from visiontest.engine.case import Case
from visiontest.engine.constant import flag_constant
from visiontest.engine.plan import Plan
from visiontest.engine.sweep import Sweep
from visiontest.engine.task import Task
from visiontest.kinds import boundaries, label_map
from visiontest.kinds.label_map import boundary_of
from visiontest.runner.caller import Call, Caller
from visiontest.runner.runner import Runner
from visiontest.tasks.superpixels.degeneracy import OutputLimits, flagged_galleries
from visiontest.tasks.superpixels.metrics import METRICS, boundary_agreement, check_tolerance
from visiontest.tasks.superpixels.quality_views import outlined
from visiontest.tasks.superpixels.regions import LabelMap
from visiontest.tasks.superpixels.segmenting import (
    count_axis,
    requested_counts,
    searched_values,
    segment,
    superpixel_algorithms,
)
from visiontest.tasks.superpixels.transforms import Changes, square_canvas

_AGREEMENT = {
    "f_measure": "Harmonic mean of the boundaries' precision and recall, after the change is undone.",
    "precision": "Kept boundary pixels, over those and the new ones that are near no earlier boundary.",
    "recall": "Share of the unchanged image's boundary pixels that are kept, within the tolerance.",
}
_METRICS = {
    **{
        name: Metric(better="higher", bounds=(0, 1), at_equal="unchanged_segments", description=text)
        for name, text in _AGREEMENT.items()
    },
    "segments": METRICS["segments"],
    "boundary_density": METRICS["boundary_density"],
    "unchanged_segments": replace(METRICS["segments"], description="The real number of labels before the change."),
}
# Of a pixel: the furthest that taking the nearest label can be off.
_HALF_DIAGONAL = math.sqrt(0.5)


class Comparison(NamedTuple):
    """The `labels` of a canvas; and the same brought `back`, beside the clean ones `before`, on the `scored` pixels."""

    labels: Array
    back: LabelMap
    before: Array
    scored: tuple[slice, slice]
    scores: dict[str, float]
    # Those of the clean case, which all of an item's cases add to.
    facts: dict[str, Any]


class SuperpixelStability(Task):
    """The algorithm sees a canvas, and an output is a `Comparison`."""

    _grouped = False

    def __init__(self, changes: Changes, tolerance: float, limits: OutputLimits) -> None:
        self.changes, self.tolerance, self.limits = changes, tolerance, limits
        self._canvases: dict[Shape, tuple[Canvas, list[str]]] = {}
        metrics = {name: replace(metric, fn=partial(self.score, name)) for name, metric in _METRICS.items()}
        super().__init__("superpixel_stability", metrics=metrics, method=_method(tolerance, limits))

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        (case,) = cases
        canvas, grown_for = self._canvas(case.clean_image.shape)
        if case._condition == CLEAN:
            call, facts = segment(caller, case, {}, canvas.area), case.facts
            facts |= {"grown for": grown_for, "outputs": []}
        else:
            facts = case.clean_output.facts
            call = facts["arguments"].call(caller, case.image, case.item, {**case.setting, **case.where})
        facts["outputs"].append(_outlines(call, canvas))
        if call.error is None:
            call = call._replace(output=self._compared(call.output, case, canvas, facts))
        is_last = len(facts["outputs"]) == len(self.changes.plan.rows)
        if is_last and len(set(facts["outputs"])) == 1 and facts.get("can tell"):
            # A good algorithm may well give the same map under mild noise, but not once the image is elsewhere.
            displaced = np.roll(canvas.padded(case.clean_image), canvas.shape[0] // 3, axis=(0, 1))
            where = {**case.setting, "control": "image displaced on its canvas"}
            facts["outputs"].append(_outlines(facts["arguments"].call(caller, displaced, case.item, where), canvas))
        return [call]

    def score(self, name: str, output: Comparison, case: Case) -> float:
        # Where only the changed image gives dense boundaries, precision and F already pay for them.
        is_new = name == "recall" and not output.facts["problem"]
        if is_new and (problem := self.limits.boundary_problem(output.back, self.tolerance)):
            case.flag(problem)
        return output.scores[name]

    def draw(self, output: Comparison, case: Case) -> list[Picture]:
        if case._condition == CLEAN:
            unchanged = outlined(case.clean_image, output.back)
            return [replace(unchanged, caption=f"unchanged: {unchanged.caption}")]
        image, before = case.clean_image[output.scored], boundary_of(output.before)
        return [
            *label_map.draw(case.image, output.labels, None, "changed, on its canvas"),
            boundaries.compared(
                image, output.back.boundary, before, self.tolerance, "against the unchanged boundaries"
            ),
        ]

    def _compared(self, labels: Array, case: Case, canvas: Canvas, facts: dict[str, Any]) -> Comparison:
        transform, rim = self.changes.transforms.get(case._condition), 0
        back = labels[canvas.area] if transform is None else canvas.brought_back(labels, transform)
        if case.transform != Transform.identity():
            back, rim = _warped_back(back, case.transform)
        if transform is not None and not transform.centered(canvas.shape).is_exact:
            # Resampling mixes the image's rim with the padding, and the false boundaries there are our doing.
            least_scale = np.linalg.svd(transform.matrix[:2, :2], compute_uv=False)[-1]
            rim = min(math.ceil(_HALF_DIAGONAL / least_scale), (min(back.shape) - 1) // 2)
        scored = slice(rim, back.shape[0] - rim), slice(rim, back.shape[1] - rim)
        after = LabelMap(back[scored])
        before = after.labels if case._condition == CLEAN else case.clean_output.back.labels[scored]
        scores = boundary_agreement(after.labels, before, tolerance=self.tolerance)
        if case._condition == CLEAN:
            facts["problem"] = self.limits.boundary_problem(after, self.tolerance)
            facts["can tell"] = not facts["problem"] and bool(case.clean_image.any())
            facts["segments"] = after.count
        scores |= {"segments": after.count, "boundary_density": after.density, "unchanged_segments": facts["segments"]}
        return Comparison(labels, after, before, scored, scores, facts)

    def _canvas(self, shape: Shape) -> tuple[Canvas, list[str]]:
        if shape not in self._canvases:
            self._canvases[shape] = square_canvas(shape, self.changes.transforms.values())
        return self._canvases[shape]

    def _degrade(self, item: Item, image: Array, condition: Condition, seed: int, repeat: int) -> Degraded:
        """Noise and color changes leave the padding black."""
        canvas, _ = self._canvas(image.shape)
        if condition in self.changes.transforms:
            return Degraded(canvas.moved(image, self.changes.transforms[condition]))
        made = condition.apply(image, item.id, seed)
        return Degraded(canvas.padded(made.image), made.transform)

    def _expression(self, item: Item, code: str, condition: Condition, seed: int, repeat: int) -> str:
        (canvas, _), transform = self._canvas(item.image.shape), self.changes.transforms.get(condition)
        image = super()._expression(item, code, condition if transform is None else CLEAN, seed, repeat)
        padded = f"{canvas.placing!r}.warp({image}, {canvas.shape})"
        return padded if transform is None else f"{transform.centered(canvas.shape)!r}.warp({padded})"


def _warped_back(labels: Array, warp: Warp) -> tuple[Array, int]:
    """For a movement within the image's own frame. Also the width of the rim that holds all that left the frame."""
    (height, width), (rows, columns) = labels.shape, np.indices(labels.shape)
    x, y = warp(np.column_stack([columns.ravel(), rows.ravel()])).T.reshape(2, height, width)
    depths = np.minimum.reduce([rows, columns, height - 1 - rows, width - 1 - columns])
    rim = min(int(depths[~sampling.inside(labels.shape, x, y)].max(initial=0)) + 1, int(depths.max()))
    return sampling.nearest(labels, x.clip(0, width - 1), y.clip(0, height - 1)), rim


def _outlines(call: Call, canvas: Canvas) -> str:
    return call.error or short_digest(np.packbits(boundary_of(call.output[canvas.area])).tobytes())


def superpixel_stability(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    n_segments: int | Iterable[int] | None = None,
    degradations: Any = None,
    tolerance: float = 2,
    max_count_ratio: float = 2,
    max_density_ratio: float = 5,
    max_coverage: float = 0.99,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Measure whether superpixel boundaries stay with the content when an image is moved or changed. It needs no truth.

    Each image is padded with black and segmented, then changed and segmented again. The second label map is moved back,
    and the two sets of boundaries are compared: those of A(I) against those of T⁻¹(A(T(I))). It follows section 3.2 of
    Neubert and Protzel, "Superpixel Benchmark and Comparison".

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name. Each is `fn(image)`, or `fn(image, n_segments)` where that is given, and
        returns a label map: a whole number for each pixel.
    dataset : Dataset
        The images.
    n_segments : int or iterable of int, optional
        How many superpixels should land on the image; the request is raised for the padding. The paper uses 250.
        A `vt.CountRange` is searched on the unchanged image, and then held. By default no count is asked for.
    degradations : optional
        In any of `sweep`'s spellings, such as names, `{name: strengths}`, or `vt.Transform`s about the image's center.
        By default `shift` (pixels to the right), `rotation` (degrees), `scale` (a factor) and `shear` (a slope). These
        four have the paper's strengths, not those of `vt.degradations`. Any other degradation acts within the
        image's own frame, and leaves the padding black. If it pushes pixels out, the rim that held them is not scored.
    tolerance : float
        How many pixels a boundary may move.
    max_count_ratio : float
        Scores are flagged as degenerate, so that gates on them fail, where the mean count of superpixels is off
        `n_segments` by more than this factor.
    max_density_ratio : float
        Scores are also flagged where an image has over this many times the boundary pixels of a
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
        Its axes are `algorithm`, `degradation`, `strength`, `n_segments` if that is given, and any conditions of the
        items. A `Transform` has the strength 1. The metrics are:

        - `recall`, the share of the unchanged image's boundary pixels that are kept;
        - `precision`, the kept ones over those and the new ones that are near no earlier boundary;
        - `f_measure`, the harmonic mean of the two;
        - `segments`, the real count on the image, and `boundary_density`, the share of pixels on a boundary;
        - `unchanged_segments`, the real count before the change, at which algorithms are compared;
        - `seconds`, the median time of one call. The others are means over the images.

        `details["count_search"]` lists the value that each `CountRange` took on each image.

    Examples
    --------
    A threshold follows the content. Fixed stripes, 10 pixels wide, do not:

    >>> image = np.zeros((40, 40), np.uint8)
    >>> image[10:30, 10:30] = 200
    >>> algorithms = {"threshold": lambda im: im > 100, "stripes": lambda im: np.indices(im.shape)[1] // 10}
    >>> dataset = vt.datasets.from_arrays([image])
    >>> result = vt.evaluate.superpixel_stability(algorithms, dataset, degradations={"shift": [5]})
    >>> result.score("f_measure", algorithm="threshold"), result.score("f_measure", algorithm="stripes")
    (1.0, 0.0)
    """
    dataset, counts, changes = as_dataset(dataset), requested_counts(n_segments), Changes(degradations)
    check_tolerance(tolerance)
    limits = OutputLimits(max_count_ratio, max_density_ratio, max_coverage)
    runner = Runner(superpixel_algorithms(algorithms, precomputed=False), seed=seed, jobs=jobs)
    task = SuperpixelStability(changes, tolerance, limits)
    sweep = Sweep(task, runner, dataset, changes.plan, settings=list(map(count_axis, counts)), areas=False)
    recipe = {"tolerance": tolerance, **changes.recipe}
    if grown_for := {code for group in sweep.groups for _, facts in group.facts() for code in facts["grown for"]}:
        recipe["canvas grown for"] = sorted(grown_for)
    builder = sweep.record(recipe)
    limits.flag_counts(builder, sweep, list(_AGREEMENT))
    for group in sweep.groups:
        for item, facts in group.facts():
            if facts.get("problem"):
                builder.flag(facts["problem"], metrics=_AGREEMENT, items=[item.id], where=group.where)
        # All items that can tell must agree, since a sound algorithm may fall back on a grid for a faint image.
        outputs = [facts["outputs"] for _, facts in group.facts() if facts.get("can tell")]
        flag_constant(builder, outputs, "an image and all its changes", group.where, metrics=_AGREEMENT)
    return sweep.build(builder, partial(_views, changes, sweep.plan), {"count_search": searched_values(sweep)})


def _views(changes: Changes, plan: Plan, result: Result) -> list[View]:
    """The paper's Fig. 1.6, and the boundaries that moved."""
    curves: list[View] = [
        Curve(
            "f_measure",
            "strength",
            title="Stability",
            where={"degradation": name},
            x_label=f"{name} ({unit})" if unit else name,
        )
        for name, unit in changes.units.items()
        if len(plan.curves.get(name, ())) > 1
    ]
    worst = worst_gallery(result, "f_measure", count=max(1, 4 // len(result.algorithms)), title="Least stable images")
    return [*curves, *flagged_galleries(result), worst]


def _method(tolerance: float, limits: OutputLimits) -> str:
    return (
        "After section 3.2 of Neubert and Protzel, Superpixel Benchmark and Comparison. Each image is padded with "
        "black and segmented, then changed and segmented again with the same arguments. The second label map is "
        "warped back, and the two sets of boundaries are compared on the image's own area, within a disc of radius "
        f"{tolerance:g}. Scores are means over images. {limits.in_words()}"
    )
