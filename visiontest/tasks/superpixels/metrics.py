"""Scores of a superpixel map, after Neubert and Protzel, "Superpixel Benchmark and Comparison".

Labels are any integers, and the parts of one label need not touch. A score against `segmentations` is the
mean over annotators; `boundaries` are joined by OR. Where the field has several conventions, each has a name.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array, Floats, Mask
from visiontest.core.metric import Metric
from visiontest.core.where import is_number
from visiontest.kinds import label_map
from visiontest.kinds.boundaries import near
from visiontest.kinds.checking import checked
from visiontest.kinds.label_map import boundary_of, each_map
from visiontest.tasks.superpixels.regions import LabelMap, Overlap


class Reference:
    """What a label map of this shape is scored against. Without `boundaries`, those of `segmentations` stand in."""

    def __init__(
        self,
        shape: tuple[int, ...],
        image: ArrayLike | None = None,
        segmentations: Any = None,
        boundaries: Any = None,
        owner: str = "",
    ) -> None:
        self._shape, self._owner = shape[:2], owner
        self._image, self._segmentations, self._boundaries = image, segmentations, boundaries

    @cached_property
    def pixels(self) -> Array:
        """The image as N × channels."""
        if self._image is None:
            raise InputError("explained_variation needs the image. Pass image=, or leave that metric out.")
        image = np.asarray(self._image)
        if image.shape[:2] != self._shape:
            raise InputError(f"The image has shape {image.shape} and the labels {self._shape}. Give both one size.")
        pixels = image.reshape(math.prod(self._shape), -1)
        return np.ascontiguousarray(pixels, np.uint8 if image.dtype == np.uint8 else np.float64)

    @cached_property
    def segmentations(self) -> list[Array]:
        return self._maps("segmentations", self._segmentations)

    @cached_property
    def boundary(self) -> Mask:
        if self._boundaries is None:
            maps: Iterable[Array] = map(boundary_of, self.segmentations)
        else:
            maps = self._maps("boundaries", self._boundaries)
        joined = np.zeros(self._shape, bool)
        for drawn in maps:
            joined |= drawn.astype(bool, copy=False)
        return joined

    def _maps(self, key: str, given: Any) -> list[Array]:
        if given is None or not len(given):
            raise InputError(
                f"There are no {key}{self._owner} to score against. Give one map for each annotator, or ask only "
                "for metrics that need no truth, such as explained_variation and compactness."
            )
        return [checked(f"One of the {key}{self._owner}", label_map.check, one, self._shape) for one in each_map(given)]


class Scorer:
    """One label map against its reference."""

    def __init__(self, superpixels: LabelMap, reference: Reference, tolerance: float) -> None:
        self.map, self.reference, self.tolerance = superpixels, reference, tolerance

    def scores(self, names: Iterable[str]) -> dict[str, float]:
        return {name: float(_SCORES[name][0](self)) for name in names}

    @cached_property
    def reached(self) -> Mask:
        return near(self.map.boundary, self.tolerance)

    @cached_property
    def _overlaps(self) -> list[Overlap]:
        return [self.map.overlap(segmentation) for segmentation in self.reference.segmentations]

    def recall(self) -> float:
        return self._share(self.reference.boundary, self.reached)

    def recall_square(self) -> float:
        return self._share(self.reference.boundary, near(self.map.boundary, self.tolerance, square=True))

    def recall_stutz(self) -> float:
        radius = math.floor(0.0025 * math.hypot(*self.map.labels.shape) + 0.5)
        reached = near(boundary_of(self.map.labels, thick=True), radius, square=True)
        truths = (boundary_of(segmentation, thick=True) for segmentation in self.reference.segmentations)
        return float(np.mean([self._share(truth, reached) for truth in truths]))

    def recall_toolbox(self) -> float:
        truth = self.reference.boundary
        hits = np.count_nonzero(self.map.boundary & near(truth, self.tolerance))
        misses = np.count_nonzero(truth & ~self.reached)
        return hits / (hits + misses) if hits + misses else float(self.map.count > 1)

    def _share(self, truth: Mask, reached: Mask) -> float:
        """Where the truth is empty nothing was missed, but a map with no boundary scores 0 even then."""
        total = np.count_nonzero(truth)
        return np.count_nonzero(truth & reached) / total if total else float(self.map.count > 1)

    def undersegmentation(self) -> float:
        return self._per_pixel(lambda pairs: np.minimum(pairs.inside, pairs.outside).sum())

    def undersegmentation_5_percent(self) -> float:
        def covered(pairs: Overlap) -> Any:
            sizes = pairs.inside + pairs.outside
            return sizes[20 * pairs.inside >= sizes].sum() - self.map.labels.size

        return self._per_pixel(covered)

    def undersegmentation_levinshtein(self) -> float:
        return float(np.mean([_flooding(pairs).sum() for pairs in self._overlaps]))

    def undersegmentation_levinshtein_mean(self) -> float:
        return float(np.mean([_flooding(pairs).mean() for pairs in self._overlaps]))

    def accuracy(self) -> float:
        def largest(pairs: Overlap) -> Any:
            return np.maximum.reduceat(pairs.inside, pairs.superpixel.searchsorted(np.arange(self.map.count))).sum()

        return self._per_pixel(largest)

    def _per_pixel(self, count: Callable[[Overlap], Any]) -> float:
        return sum(int(count(pairs)) for pairs in self._overlaps) / len(self._overlaps) / self.map.labels.size

    def explained_variation(self) -> float:
        from visiontest.tasks.superpixels.region_kernels import sums_of_squares

        between, total = sums_of_squares(*self.map.groups, self.reference.pixels)
        return min(max(between / total, 0.0), 1.0) if total > 0 else 1.0

    def compactness(self) -> float:
        from visiontest.tasks.superpixels.region_kernels import perimeters

        area_per_side = self.map.sizes / perimeters(self.map.labels, self.map.count)
        return 4 * math.pi * float(np.sum(area_per_side**2)) / self.map.labels.size


def _flooding(pairs: Overlap) -> Floats:
    """For each segment, the pixels that its superpixels have outside it, over its size."""
    sizes = np.bincount(pairs.segment, pairs.inside)
    return np.bincount(pairs.segment, pairs.outside)[sizes > 0] / sizes[sizes > 0]


def _higher(description: str) -> Metric:
    return Metric(better="higher", bounds=(0, 1), at_equal="segments", description=description)


def _lower(description: str, low: float = 0, high: float = 1) -> Metric:
    return Metric(better="lower", bounds=(low, high), at_equal="segments", description=description)


_SCORES: dict[str, tuple[Callable[[Scorer], float], Metric]] = {
    "boundary_recall": (
        Scorer.recall,
        _higher("Share of the annotators' joined boundary pixels with a superpixel boundary within a disc."),
    ),
    "undersegmentation_error": (
        Scorer.undersegmentation,
        _lower("Neubert and Protzel's eq. 1.2: the smaller of each superpixel's parts in and outside a segment."),
    ),
    "achievable_accuracy": (
        Scorer.accuracy,
        _higher("Share of pixels that are right when each superpixel takes the segment that holds most of it."),
    ),
    "explained_variation": (
        Scorer.explained_variation,
        _higher("Share of the image's variance that the superpixels' mean colors keep, channels pooled."),
    ),
    "compactness": (
        Scorer.compactness,
        _higher("Area-weighted mean of 4πA/L², with L counted in pixel sides; a square has π/4."),
    ),
    "segments": (
        lambda scorer: scorer.map.count,
        Metric(
            better=None,
            bounds=(1, math.inf),
            requested_by="n_segments",
            description="The real number of labels on the image.",
        ),
    ),
    "boundary_density": (
        lambda scorer: scorer.map.density,
        Metric(better=None, bounds=(0, 1), description="Share of pixels whose right or lower neighbor differs."),
    ),
    "boundary_recall_square": (
        Scorer.recall_square,
        _higher("Boundary recall with a square window in place of the disc."),
    ),
    "boundary_recall_stutz": (
        Scorer.recall_stutz,
        _higher("Stutz's recall: thick boundaries, a square of radius 0.25% of the diagonal, each annotator alone."),
    ),
    "boundary_recall_toolbox": (
        Scorer.recall_toolbox,
        _higher("Recall as in Neubert's toolbox, whose true positives are superpixel boundary pixels."),
    ),
    "undersegmentation_levinshtein": (
        Scorer.undersegmentation_levinshtein,
        _lower("Eq. 1.1: the sum over segments of their superpixels' outside parts, over their size.", high=math.inf),
    ),
    "undersegmentation_levinshtein_mean": (
        Scorer.undersegmentation_levinshtein_mean,
        _lower("Eq. 1.1 divided by the number of segments, as Stutz's and Neubert's programs have it.", high=math.inf),
    ),
    "undersegmentation_5_percent": (
        Scorer.undersegmentation_5_percent,
        _lower("Excess area of the superpixels that have at least 5% of their pixels in a segment.", -1, 19),
    ),
    "undersegmentation_stutz": (
        lambda scorer: 1 - scorer.accuracy(),
        _lower("Stutz's default: 1 − achievable_accuracy."),
    ),
}
METRICS = {name: metric for name, (_, metric) in _SCORES.items()}
DEFAULT_METRICS = tuple(METRICS)[:7]


def metric_names(metrics: str | Iterable[str] | None, extra: Sequence[str] = ()) -> list[str]:
    """A `metrics=` option, checked. `extra` are further names that count among the defaults."""
    if metrics is None:
        return [*DEFAULT_METRICS, *extra]
    known = [*METRICS, *extra]
    if isinstance(metrics, str):
        metrics = known if metrics == "all" else [metrics]
    names = list(dict.fromkeys(metrics))
    if not names:
        raise InputError("metrics= is empty, so nothing would be measured. Name at least one, or leave it out.")
    for name in names:
        if name not in known:
            raise unknown("superpixel metric", name, known)
    return names


def check_tolerance(tolerance: float) -> None:
    if not (is_number(tolerance) and 0 <= tolerance < math.inf):
        raise InputError(f"tolerance={tolerance!r} is not a distance. Give 0 or more pixels.")


def superpixel_scores(
    labels: ArrayLike,
    *,
    image: ArrayLike | None = None,
    segmentations: ArrayLike | Sequence[ArrayLike] | None = None,
    boundaries: ArrayLike | Sequence[ArrayLike] | None = None,
    metrics: str | Iterable[str] | None = None,
    tolerance: float = 2,
) -> dict[str, float]:
    """The scores of one label map, as `vt.evaluate.superpixel_quality` computes them.

    A boundary pixel is one whose right or lower neighbor differs. Equations are those of Neubert and Protzel,
    "Superpixel Benchmark and Comparison".

    Parameters
    ----------
    labels : array-like
        A whole number for each pixel. The parts of one label need not touch.
    image : array-like, optional
        The image, which `explained_variation` needs.
    segmentations : array-like or list of them, optional
        The true label map, or one for each annotator; a score is the mean over annotators. Undersegmentation and
        `achievable_accuracy` need it.
    boundaries : array-like or list of them, optional
        The true boundary map, or one for each annotator, which are joined by OR. By default those of `segmentations`.
    metrics : str or iterable of str, optional
        Names, or `"all"`. By default these, which need both `image` and `segmentations`:

        - `boundary_recall`: the share of true boundary pixels with a superpixel boundary within `tolerance`.
        - `undersegmentation_error`: eq. 1.2, the smaller of each superpixel's parts in and outside each segment that
          it meets, as a share of all pixels.
        - `achievable_accuracy`: the share of pixels that are right when each superpixel takes its main segment.
        - `explained_variation`: the share of the image's variance that the superpixels' mean colors keep.
        - `compactness`: the area-weighted mean of 4πA/L², with L counted in pixel sides; a square has π/4.
        - `segments`, `boundary_density`: the number of labels, and the share of pixels on a boundary.

        The field's other conventions have names of their own:

        - `boundary_recall_square`: with a square window in place of the disc.
        - `boundary_recall_stutz`: thick boundaries, a square of radius 0.25% of the diagonal, each annotator alone.
        - `boundary_recall_toolbox`: as in Neubert's toolbox, whose true positives are superpixel boundary pixels.
        - `undersegmentation_levinshtein`: eq. 1.1, a sum over segments; `undersegmentation_levinshtein_mean` divides
          it by their number.
        - `undersegmentation_5_percent`: the excess area of superpixels with 5% or more of their pixels in a segment.
        - `undersegmentation_stutz`: 1 − `achievable_accuracy`.
    tolerance : float
        How many pixels a boundary may be off.

    Returns
    -------
    dict of str to float
        Each score by its name.

    Examples
    --------
    The first superpixel reaches one pixel of four into the second segment:

    >>> names = ["achievable_accuracy", "undersegmentation_error"]
    >>> vt.metrics.superpixel_scores([[0, 0, 0, 1]], segmentations=np.array([[1, 1, 2, 2]]), metrics=names)
    {'achievable_accuracy': 0.75, 'undersegmentation_error': 0.5}
    """
    check_tolerance(tolerance)
    array = checked("The argument 'labels'", label_map.check, labels)
    reference = Reference(array.shape, image, segmentations, boundaries)
    return Scorer(LabelMap(array), reference, tolerance).scores(metric_names(metrics))


def boundary_agreement(labels: ArrayLike, reference: ArrayLike, *, tolerance: float = 2) -> dict[str, float]:
    """The precision, recall and F-measure of one label map's boundaries against another's.

    As in Neubert and Protzel, "Superpixel Benchmark and Comparison", true positives are counted on the reference.

    Parameters
    ----------
    labels, reference : array-like
        Two label maps of one size. A boundary pixel is one whose right or lower neighbor differs.
    tolerance : float
        How many pixels a boundary may be off.

    Returns
    -------
    dict of str to float
        `precision`, `recall` and `f_measure`, each from 0 to 1. A map with no boundary scores 0.

    Examples
    --------
    The reference's one boundary is found, and so is one that it lacks:

    >>> scores = vt.metrics.boundary_agreement([[0, 1, 1, 2]], [[0, 1, 1, 1]], tolerance=0)
    >>> scores["precision"], scores["recall"]
    (0.5, 1.0)
    """
    check_tolerance(tolerance)
    first = checked("The argument 'reference'", label_map.check, reference)
    found, wanted = (
        boundary_of(checked("The argument 'labels'", label_map.check, labels, first.shape)),
        boundary_of(first),
    )
    hits = int(np.count_nonzero(wanted & near(found, tolerance)))
    if not hits:
        return {"precision": 0.0, "recall": 0.0, "f_measure": 0.0}
    misses = int(np.count_nonzero(wanted)) - hits
    strays = int(np.count_nonzero(found & ~near(wanted, tolerance)))
    return {
        "precision": hits / (hits + strays),
        "recall": hits / (hits + misses),
        "f_measure": 2 * hits / (2 * hits + misses + strays),
    }
