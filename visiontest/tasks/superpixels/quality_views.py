"""What the report shows of superpixel quality: the paper's Figs. 1.4, 1.5 and 1.7, and the worst images."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from visiontest.base.errors import AlgorithmError, InputError, counted
from visiontest.core.arrays import Array
from visiontest.core.evidence import worst_gallery
from visiontest.core.result import Result
from visiontest.core.views import Curve, Evidence, Gallery, Picture, Table, View
from visiontest.core.where import in_words, where_key
from visiontest.engine.evidence import Replay
from visiontest.formats.images import to_uint8
from visiontest.kinds import label_map
from visiontest.kinds.sheet import Sheet
from visiontest.tasks.superpixels.degeneracy import flagged_galleries
from visiontest.tasks.superpixels.regions import LabelMap
from visiontest.tasks.superpixels.segmenting import Count, count_axis

_GALLERY_COUNTS = (25, 100, 500)


def outlined(image: Array, superpixels: LabelMap) -> Picture:
    return label_map.draw(image, superpixels.labels, None, counted(superpixels.count, "segment"))[0]


def in_mean_colors(image: Array, superpixels: LabelMap) -> Picture:
    colors = np.rint(superpixels.mean_colors(to_uint8(image))).astype(np.uint8)
    return Sheet(colors[superpixels.labels]).picture(f"{superpixels.count:,} mean colors")


def _gallery(replay: Replay, counts: Sequence[Count]) -> Gallery:
    item = replay.dataset[0]
    image, rows = item.image, []
    if "segmentations" in item.truth:
        truths = enumerate(label_map.each_map(item.truth["segmentations"])[:6], 1)
        drawn = [label_map.draw(image, label_map.check(truth), None, f"segmentation {n}")[0] for n, truth in truths]
        rows.append(Evidence("truth", drawn))
    for name in replay.runner.algorithms:
        try:
            calls = [
                replay.outputs(item.id, {"algorithm": name, **count_axis(n), **item.conditions})[0] for n in counts
            ]
            if failure := next((error for *_, error in calls if error), None):
                raise AlgorithmError(f"the algorithm {failure}")
            rows.append(
                Evidence(name, [draw(image, call[0].map) for draw in (outlined, in_mean_colors) for call in calls])
            )
        except (AlgorithmError, InputError, OSError) as error:
            rows.append(Evidence(f"{name}. No picture: {error}"))
    return Gallery(f"Boundaries and mean colors of {item.id}", rows)


def quality_views(replay: Replay, result: Result) -> list[View]:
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
    views += [*flagged_galleries(result), _gallery(replay, _spread(counts))]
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
