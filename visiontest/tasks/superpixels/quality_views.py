"""What the report shows of superpixel quality: the paper's Figs. 1.4, 1.5 and 1.7, and the worst images."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from visiontest.base.errors import AlgorithmError, InputError, counted
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.result import Result
from visiontest.core.views import Curve, Evidence, Gallery, Picture, Table, View
from visiontest.core.where import Where, in_words, where_key
from visiontest.runner.runner import Runner
from visiontest.tasks.edges.pictures import FALSE_ALARM, HIT, MISS
from visiontest.tasks.superpixels.degeneracy import flagged_galleries
from visiontest.tasks.superpixels.drawing import INK, in_mean_colors, marked, outlined
from visiontest.tasks.superpixels.regions import LabelMap, near
from visiontest.tasks.superpixels.scoring import reference_of
from visiontest.tasks.superpixels.segmenting import Count, Request, Segmenter, count_in

_GALLERY_COUNTS = (25, 100, 500)


@dataclass(frozen=True)
class QualityPictures:
    """Draws by calling the algorithm again, as no label map is kept."""

    runner: Runner
    dataset: Dataset
    requests: Mapping[tuple[Item, str, Count], Request]
    tolerance: float

    def __call__(self, item_id: str, where: Where) -> list[Picture]:
        item = self.dataset.find(item_id, **where)
        image = item.image
        superpixels = self._segment(item, image, str(where["algorithm"]), count_in(where))
        reference = reference_of(item, image)
        pictures = [_counted(image, superpixels)]
        if "segmentations" in item.truth:
            leaks = [superpixels.leaked(segmentation) for segmentation in reference.segmentations]
            worst = max(range(len(leaks)), key=lambda annotator: leaks[annotator].sum())
            caption = f"leaked pixels in orange (segmentation {worst + 1} of {len(leaks)})"
            pictures.append(marked(image, caption, (leaks[worst], FALSE_ALARM), (superpixels.boundary, INK), pale=True))
        if "segmentations" in item.truth or "boundaries" in item.truth:
            truth, reached = reference.boundary, near(superpixels.boundary, self.tolerance)
            layers = (truth & reached, HIT), (truth & ~reached, MISS)
            pictures.append(marked(image, "true boundaries: found in black, missed in blue", *layers, pale=True))
        return pictures if len(pictures) > 1 else [*pictures, in_mean_colors(image, superpixels)]

    def gallery(self, counts: Sequence[Count]) -> Gallery:
        item = self.dataset[0]
        image, rows = item.image, []
        if "segmentations" in item.truth:
            truths = enumerate(reference_of(item, image).segmentations[:6], 1)
            rows.append(Evidence("truth", [outlined(image, LabelMap(s), f"segmentation {n}") for n, s in truths]))
        for name in self.runner.algorithms:
            try:
                maps = [self._segment(item, image, name, count) for count in counts]
                rows.append(Evidence(name, [draw(image, one) for draw in (_counted, in_mean_colors) for one in maps]))
            except (AlgorithmError, InputError, OSError) as error:
                rows.append(Evidence(f"{name}. No picture: {error}"))
        return Gallery(f"Boundaries and mean colors of {item.id}", rows)

    def _segment(self, item: Item, image: Array, name: str, count: Count) -> LabelMap:
        with self.runner:
            segmented = Segmenter(self.runner.callers[name], item, image).run(self.requests[item, name, count])
        if segmented.superpixels is None:
            raise AlgorithmError(f"the algorithm {segmented.error}")
        return segmented.superpixels


def _counted(image: Array, superpixels: LabelMap) -> Picture:
    return outlined(image, superpixels, counted(superpixels.count, "segment"))


def quality_views(result: Result, *, pictures: QualityPictures) -> list[View]:
    counts = [int(count) for count in result.axes().get("n_segments", [])]
    views: list[View] = []
    if len(counts) > 1:
        curve = partial(Curve, over="n_segments", x_metric="segments", x_label="real number of segments", log_x=True)
        views += [curve(name, log_y=name == "seconds") for name in result.metrics if name != "segments"]
    for family, title in (("boundary_recall", "Boundary recall"), ("undersegmentation", "Undersegmentation error")):
        if len(names := [name for name in result.metrics if name.startswith(family)]) > 1:
            views.append(_side_by_side(result, names, f"{title} under each convention"))
    if tuned := result.details["tuned"]:
        rows = [[row["algorithm"], row.get("n_segments", ""), in_words(row["parameters"])] for row in tuned]
        views.append(Table("Tuned parameters", ["algorithm", "n_segments", "parameters"], rows))
    views += [*flagged_galleries(result), pictures.gallery(_spread(counts))]
    judged = [name for name, metric in result.metrics.items() if metric.better and not metric.timing]
    if judged:
        views.append(worst_gallery(result, judged[0], count=max(1, 4 // len(result.algorithms)), title="Worst images"))
    return views


def _spread(counts: Sequence[int]) -> list[Count]:
    """The counts nearest to those of the paper's gallery."""
    if len(counts) <= len(_GALLERY_COUNTS):
        return [*counts] or [None]
    return [*sorted({min(counts, key=lambda count: abs(math.log(count / shown))) for shown in _GALLERY_COUNTS})]


def _side_by_side(result: Result, names: Sequence[str], title: str) -> Table:
    scores = {name: {where_key(cell.where): cell.score for cell in result.cells(name)} for name in names}
    conditions = {where_key(cell.where): cell.where for name in names for cell in result.cells(name)}
    axes = list(dict.fromkeys(axis for where in conditions.values() for axis in where))
    rows = [
        [*(where.get(axis, "") for axis in axes), *(scores[name].get(key, "") for name in names)]
        for key, where in conditions.items()
    ]
    return Table(
        title,
        [*axes, *(name.replace("_", " ") for name in names)],
        rows,
        caption="The label maps are the same in every column.",
    )
