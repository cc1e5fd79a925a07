"""Telling superpixels from outputs that only game the scores, such as thin strips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.builder import ResultBuilder
from visiontest.core.evidence import evidence_for
from visiontest.core.result import Result
from visiontest.core.views import Gallery, View
from visiontest.core.where import agrees, is_number
from visiontest.engine.sweep import Sweep
from visiontest.kinds.boundaries import near
from visiontest.tasks.superpixels.regions import LabelMap


@dataclass(frozen=True)
class OutputLimits:
    max_count_ratio: float
    max_density_ratio: float
    max_coverage: float

    def __post_init__(self) -> None:
        for option in ("max_count_ratio", "max_density_ratio"):
            if not (is_number(value := getattr(self, option)) and value >= 1):
                raise InputError(f"{option}={value!r} is no factor. Give 1 or more, or math.inf for no limit.")
        if not (is_number(self.max_coverage) and 0 < self.max_coverage <= 1):
            raise InputError(f"max_coverage={self.max_coverage!r} is no share. Give more than 0, and 1 for no limit.")

    def boundary_problem(self, superpixels: LabelMap, tolerance: float) -> str | None:
        """Why recall means nothing for this map. The words hold no measurement, so that items share one flag."""
        if superpixels.count == 1:
            return "there is no boundary at all"
        if superpixels.density > self.max_density_ratio * grid_density(superpixels.count, superpixels.labels.size):
            return (
                f"boundary_density is over {self.max_density_ratio:g} times that of a square grid with as many "
                "segments, as with thin strips. If that is meant, raise max_density_ratio"
            )
        if np.count_nonzero(near(superpixels.boundary, tolerance)) > self.max_coverage * superpixels.labels.size:
            return (
                f"boundary_density is so high that over {self.max_coverage * 100:g}% of all pixels lie within "
                f"{tolerance:g} of a boundary, so anything is recalled. Use fewer segments, or raise max_coverage"
            )
        return None

    def flag_counts(self, builder: ResultBuilder, sweep: Sweep, metrics: Sequence[str]) -> None:
        """Flag each algorithm whose mean count on the clean images is far from its `n_segments`."""
        for group in sweep.groups:
            counts = sweep.values(group, "segments")[:, 0, 0, 0]
            if not (metrics and group.entrant.setting) or np.isnan(counts).all():
                continue
            real, wanted = np.nanmean(counts), group.where["n_segments"]
            # An algorithm that spends nothing on the padding may put all that it was asked for on the image.
            asked = np.mean([facts["arguments"].n_segments or 0 for _, facts in group.facts()])
            if not wanted / self.max_count_ratio <= real <= max(wanted * self.max_count_ratio, asked):
                builder.flag(
                    f"the mean count is {real:.0f} segments, off the request by more than a factor of "
                    f"{self.max_count_ratio:g}. Follow the request, widen the CountRange, or raise max_count_ratio",
                    metrics=metrics,
                    where=group.where,
                )

    def in_words(self) -> str:
        return (
            f"Gates fail where the mean count is off the request by a factor over {self.max_count_ratio:g}, or where "
            f"an image has no boundary, over {self.max_density_ratio:g} times the boundary density of a square grid, "
            f"or a boundary within the tolerance of over {self.max_coverage * 100:g}% of its pixels."
        )


def flagged_galleries(result: Result) -> list[View]:
    """Each algorithm's first flagged output. Its scores may be perfect, so it is not among the worst."""
    rows = {}
    for flag in result.flags:
        cells = [cell for cell in result.cells("segments") if agrees(cell.where, flag.where)]
        failed = any(call.item in flag.items and agrees(call.where, flag.where) for call in result.failures)
        if cells and not failed and flag.where["algorithm"] not in rows:
            item_id = (flag.items or cells[0].ids)[0]
            evidence = evidence_for(result, "segments", item_id, cells[0].where, flag.reason, pictures=True)
            rows[flag.where["algorithm"]] = evidence
    return [Gallery("Flagged outputs", list(rows.values()))] if rows else []


def grid_density(count: int, pixels: int) -> float:
    """The boundary density of `count` squares in an endless grid."""
    cells_per_pixel = math.sqrt(count / pixels)
    return cells_per_pixel * (2 - cells_per_pixel)
