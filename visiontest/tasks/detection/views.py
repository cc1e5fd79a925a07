"""What the report shows of a detection result."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from visiontest.core.evidence import worst_gallery
from visiontest.core.result import Result
from visiontest.core.views import Table, View
from visiontest.core.where import in_words, without
from visiontest.core.wording import CLEAN, condition_words
from visiontest.engine.plan import Plan
from visiontest.engine.views import curve_views
from visiontest.tasks.detection import reductions
from visiontest.tasks.detection.match_kernels import CLASS, HITS, RANK
from visiontest.tasks.detection.task import Detection


def detection_views(task: Detection, plan: Plan, result: Result) -> list[View]:
    curves = curve_views(result, plan, ["ap"]) if plan.curves else []
    return [*curves, _errors(task, result), *_by_class(task, result), worst_gallery(result, "ap")]


def _errors(task: Detection, result: Result) -> Table:
    rows = []
    for cell in result._once(result.cells("ap")):
        words = condition_words(result._study, cell.where, name_algorithm=False) or CLEAN
        counts = reductions.counts(cell.rows).sum(axis=0)[: len(reductions.CAUSES) + 1]
        rows.append([cell.where["algorithm"], words, cell.score, *counts.tolist()])
    caption = (
        f"Detections that score {task.rules.score_threshold:g} or more, at IoU 0.5. Wrong class: it lies on an object "
        "of another class. Poor box: it overlaps one of its own by 0.1 to 0.5. Duplicate: its object is taken. "
        "Background: none of these. Missed: an object that none of these detections explains."
    )
    return Table("Why AP fell", ["algorithm", "condition", "ap", "found", *reductions.CAUSES], rows, caption=caption)


def _by_class(task: Detection, result: Result) -> Iterator[Table]:
    """On clean input, the worst class first."""
    cells = result._once(result.cells("ap"))
    for cell in (c for c in cells if "degradation" not in c.where or result._study.clean_key(c.where) is not None):
        numbers, scores = reductions.by_class(task.rules.convention, cell.rows)
        table = np.concatenate(cell.rows[:, 0].tolist())
        objects = table[(table[:, RANK] < 0) & (table[:, HITS] > 0), CLASS]
        rows: list[list[Any]] = [
            [task.classes.name(number), int((objects == number).sum()), *own[:2].tolist()]
            for number, own in zip(numbers, scores, strict=True)
            if not np.isnan(own[0])
        ]
        title = in_words(without(cell.where, "degradation", "severity", "strength")).removeprefix("algorithm=")
        rows.sort(key=lambda row: row[2])
        yield Table(f"Each class, on clean images: {title}", ["class", "objects", "ap", "ap50"], rows)
