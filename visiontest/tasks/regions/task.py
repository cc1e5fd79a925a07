"""Region segmentation as a task of the engine: its metrics, controls and pictures."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Floats
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.views import Picture
from visiontest.core.where import check_count
from visiontest.engine.case import Case
from visiontest.engine.sweep import METHOD
from visiontest.engine.task import Task
from visiontest.kinds import label_map
from visiontest.kinds.checking import checked, pixel_map
from visiontest.kinds.class_map import IGNORED_PIXELS
from visiontest.runner.caller import Check
from visiontest.tasks.regions.measures import Scores, TrueRegions
from visiontest.tasks.regions.outputs import Hierarchy, LabelMaps, as_levels
from visiontest.tasks.regions.pictures import region_pictures
from visiontest.tasks.regions.reductions import COLUMNS, EVERY_LEVEL

# The keys of `case.facts`: its `Scores`, and what the levels of its output are called, with their values.
SCORES, LEVELS = "scores", "levels"
AT_ONE_LEVEL = ("covering_ods", "pri_ods", "vi_ods")
# Controls, and the stand-in for a failed call, come as scores.
Output = LabelMaps | Hierarchy | Scores

_DESCRIPTIONS = {
    "covering_ods": "Each true region's best IoU with a found one, averaged by area, at one level for all images.",
    "covering_ois": "The covering with each image at its own best level.",
    "covering_best": "The covering with each true region at its own best level.",
    "pri_ods": "The share of pairs of pixels that the output and an annotator both join or both part, at one level.",
    "pri_ois": "The probabilistic Rand index with each image at its own best level.",
    "vi_ods": "The variation of information between the output and an annotator, at one level for all images.",
    "vi_ois": "The variation of information with each image at its own best level.",
}
METRIC_NAMES = tuple(_DESCRIPTIONS)
# The control's grids have so many cells along each side. Each divides the last.
_GRIDS = (2, 3, 4, 6, 8, 12, 16, 24, 48)


class RegionQuality(Task):
    """A failed call gets the worst scores that the image allows."""

    def __init__(self, dataset: Dataset, thresholds: int = 99) -> None:
        check_count("thresholds", thresholds)
        if lacking := [item.id for item in dataset if "segmentations" not in item.truth]:
            raise InputError(
                f"The items {listing(lacking, 3)} of {dataset.name} have no truth 'segmentations'. "
                "Give it, as in vt.datasets.folder(..., truth={'segmentations': ...})."
            )
        self._thresholds = np.arange(1, thresholds + 1) / (thresholds + 1)
        table = self._table  # metrics share a call only where they hold the same object
        ways: dict[str, dict[str, Any]] = {
            **{name: {"fn": table, "reduction": f"regions.{name}", "columns": COLUMNS} for name in AT_ONE_LEVEL},
            "covering_ois": {"fn": partial(self._covered, lambda own: own.covering.max()), "reduction": "ratio"},
            "covering_best": {"fn": partial(self._covered, lambda own: own.best), "reduction": "ratio"},
            "pri_ois": {"fn": lambda output, case: self._scores(output, case).pri.max()},
            "vi_ois": {"fn": lambda output, case: self._scores(output, case).vi.min()},
        }
        metrics = {
            name: Metric(**ways[name], better="lower", bounds=(0, math.inf), unit="bits", description=text)
            if name.startswith("vi")
            else Metric(**ways[name], better="higher", bounds=(0, 1), description=text)
            for name, text in _DESCRIPTIONS.items()
        }
        super().__init__("region_quality", metrics=metrics, method=_method(thresholds))
        # Choosing a grid for each image would take the truth, which is no fair rival for a single label map.
        controls: dict[str, Callable[[Case], Scores]] = {
            "blank": partial(self._grids, [1]),
            "grid": partial(self._grids, _GRIDS),
            "pixels": self._pixels,
        }
        self._controls = {name: dict.fromkeys(AT_ONE_LEVEL, make) for name, make in controls.items()}

    def if_failed(self, case: Case) -> Scores:
        return self._truth(case).worst()

    def draw(self, output: Output, case: Case) -> list[Picture]:
        return region_pictures(case, None if isinstance(output, Scores) else output, self._truth(case))

    def _recipe(self) -> dict[str, Any]:
        return {"thresholds": len(self._thresholds)}

    def _check(self, case: Case) -> Check:
        return partial(as_levels, shape=self._truth(case).valid.shape, thresholds=self._thresholds)

    def _truth(self, case: Case) -> TrueRegions:
        """All algorithms share it, until the item's next condition."""
        if TrueRegions not in case.shared or case.shared[TrueRegions][0] is not case.truth:
            case.shared[TrueRegions] = case.truth, _true_regions(case)
        return case.shared[TrueRegions][1]

    def _scores(self, output: Output, case: Case) -> Scores:
        truth = self._truth(case)
        if not truth.pixels:
            case.flag("no pixel that counts is in the frame, so nothing was scored")
            return truth.worst()
        if isinstance(output, Scores):
            return output
        if SCORES not in case.facts:
            case.facts |= {SCORES: truth.score(output.overlaps(truth)), LEVELS: (output.level_name, output.levels)}
        return case.facts[SCORES]

    def _table(self, output: Output, case: Case) -> Floats:
        scores = self._scores(output, case)
        levels = np.arange(1, len(scores.regions) + 1) if scores.regions.any() else [EVERY_LEVEL]
        return np.column_stack([levels, np.full(len(levels), scores.area), scores.covering, scores.pri, scores.vi])

    def _covered(self, share: Callable[[Scores], float], output: Output, case: Case) -> tuple[float, float]:
        scores = self._scores(output, case)
        return share(scores) * scores.area, scores.area

    def _grids(self, sides: Sequence[int], case: Case) -> Scores:
        truth, finest = self._truth(case), sides[-1]
        if not truth.pixels:
            return truth.worst()
        down, across = (np.arange(length) * finest // length for length in truth.valid.shape)
        overlaps = truth.overlaps(down[:, None] * finest + across)
        rows, columns = np.divmod(np.arange(finest**2), finest)
        return truth.score(overlaps.merged(rows * side // finest * side + columns * side // finest) for side in sides)

    def _pixels(self, case: Case) -> Scores:
        truth = self._truth(case)
        return truth.score_single_pixels() if truth.pixels else truth.worst()


def _true_regions(case: Case) -> TrueRegions:
    subject, stored = f"The truth 'segmentations' of item {case.item.id!r}", case.truth["segmentations"]
    first, *others = label_map.each_map(stored)
    maps = [checked(subject, label_map.check, first, None if case.image is None else case.image.shape)]
    maps += [checked(subject, label_map.check, own, maps[0].shape) for own in others]
    if case.image is not None:
        return TrueRegions(maps, case.valid)
    ignored = case.truth.get(IGNORED_PIXELS, np.zeros(maps[0].shape, bool))
    return TrueRegions(maps, checked(subject, pixel_map, ignored, maps[0].shape, "a mask") == 0)


def _method(thresholds: int) -> str:
    return (
        "Each level of an output is compared with every annotator's regions, as in Berkeley's benchmark. A contour map "
        f"is cut at {thresholds} thresholds. ODS is the best score at one level for all images, and OIS has each image "
        "at its own best; each measure chooses its own levels, anew under each condition. Covering is pooled by area, "
        f"and the others are means over images. The fill around a moved image is left out. {METHOD}"
    )
