"""Pictures of one item in one cell, the line that rebuilds its input, and the charts that all sweeps share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageDraw

from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.result import Result
from visiontest.core.views import Curve, Matrix, Picture, Table, View
from visiontest.core.where import Where, in_words, where_key, without
from visiontest.degradations.pixels import from_unit, to_unit
from visiontest.engine.answers import Answer, as_text
from visiontest.engine.case import Case
from visiontest.engine.levels import CLEAN, Plan, Probe
from visiontest.engine.ready_metrics import READY
from visiontest.engine.tallies import area_name
from visiontest.engine.trials import Trials
from visiontest.kinds.checking import array_of
from visiontest.runner.runner import Runner
from visiontest.tasks.detection.matching import as_keypoints
from visiontest.tasks.edges.pictures import enlarged, painted_errors
from visiontest.tasks.segmentation.overlap import UnusableOutput

_SIZE, _ERRORS_SIZE = 240, 320
_MOST_CHARTS = 30
_FOUND, _TRUE = (255, 60, 200), (0, 230, 255)


@dataclass(frozen=True)
class Witness:
    """`locate(item, where)` gives the probe and the repeat to show."""

    runner: Runner
    dataset: Dataset
    trials: Trials
    locate: Callable[[Item, Where], tuple[Probe, int]]

    def pictures(self, item_id: str, where: Where) -> list[Picture]:
        item = self.dataset.find(item_id, **where)
        probe, repeat = self.locate(item, where)
        drawn, clean, first, outputs = [], item.image, None, []
        for shown, turn in dict.fromkeys([(CLEAN, 0), (probe, 0 if probe == CLEAN else repeat)]):
            image, _, truth = degraded = self.trials.degrade(item, clean, shown, turn)
            with self.runner:
                (call,) = self.trials.call(self.runner.callers[str(where["algorithm"])], [item], [image], shown, turn)
            outputs.append(call.output)
            caption = "clean" if shown == CLEAN else f"{shown.degradation} {shown.strength:.4g}"
            if isinstance(call.output, Answer):
                first = first or call.output
                wanted = first.label if item.label is None else as_text(item.label)
                verdict: Literal["right", "wrong"] = "right" if wanted and call.output.label == wanted else "wrong"
                drawn.append(Picture.of(_bytes(image), f"{caption}: {call.output}", verdict=verdict, size=_SIZE))
            else:
                drawn += _with_output(image, truth, call.error or call.output, caption)
        if "mask" in truth and getattr(call.output, "shape", None) == image.shape[:2]:
            drawn.append(Picture.of(_colored(truth["mask"]), "truth", size=_SIZE))
        if all(isinstance(output, np.ndarray) for output in outputs):
            drawn += self._mask_errors(outputs[-1], Case(item, clean, probe, degraded, lambda: outputs[0]))
        return drawn

    def _mask_errors(self, output: Array, case: Case) -> list[Picture]:
        """The output against what the mask metrics compare it with, if any is measured."""
        used = {name for name, metric in READY.items() if metric.fn in self.trials.scorers.values()}
        if used & {"iou", "dice"}:
            against, expected = "the truth", case.truth["mask"]
        elif "iou_with_clean" in used and case.clean_output.shape[:2] == case.clean_image.shape[:2]:
            against, expected = "its clean output", case.moved(case.clean_output)
        else:
            return []
        valid, maps = case.valid, [output, np.asarray(expected)]
        if any(one.shape not in (valid.shape, (*valid.shape, 1)) for one in maps):
            return []
        found, wanted = (one.reshape(valid.shape) for one in maps)
        if found.dtype == bool or wanted.dtype == bool:
            found, wanted = found != 0, wanted != 0
        inside, wrong = valid & (wanted != 0), valid & (found != wanted)
        canvas, legend = painted_errors(inside & ~wrong, inside & wrong, wrong & ~inside, ~valid)
        return [Picture.of(enlarged(canvas), f"against {against}: {legend}", size=_ERRORS_SIZE)]

    def rebuild(self, item_id: str, where: Where) -> str:
        probe, repeat = self.locate(self.dataset.find(item_id, **where), where)
        image = f"{self.dataset.expression_for(item_id, where)}.image"
        if probe == CLEAN:
            return image
        rng = f"vt.rng_for({self.trials.seed}, {item_id!r}, {probe.degradation!r}, {repeat})"
        return f"{self.trials.degradations[probe.degradation]!r}({image}, {probe.strength!r}, rng={rng})"


def curve_views(result: Result, plan: Plan, metrics: Sequence[str]) -> list[View]:
    """A heat map that shows all degradations at once, each one's curve, and the strengths behind the severities."""
    measured = [name for name in metrics if name in result.metrics]
    views: list[View] = []
    if measured and plan.axis == "severity" and len(plan.levels) > 3:
        views += _heat_maps(result, measured[0])
    for name in measured[: max(_MOST_CHARTS // len(plan.levels), 1)]:
        if plan.axis == "severity":
            views.append(Curve(name, "severity" if area_name(name) in result.metrics else "degradation"))
            continue
        for degradation in result.axes(name)["degradation"]:
            label = plan.degradations[str(degradation)].unit
            views.append(Curve(name, "strength", where={"degradation": degradation}, x_label=label))
    if plan.axis == "severity":
        positions = sorted({level.position for levels in plan.levels.values() for level in levels} - {0})
        rows = [
            [name, own.unit, *(own.strength(at) if at <= len(own.severities) else None for at in positions)]
            for name, own in plan.degradations.items()
        ]
        caption = "The severities are visiontest's own, so these scores are not comparable with ImageNet-C's."
        views.append(Table("Strengths", ["degradation", "unit", *map(str, positions)], rows, caption=caption))
    return views


def _heat_maps(result: Result, metric: str) -> list[Matrix]:
    panels: dict[object, list[Any]] = {}
    for cell in result.cells(metric):
        panels.setdefault(where_key(without(cell.where, "degradation", "severity")), []).append(cell)
    rows, columns = (result.axes(metric)[axis] for axis in ("degradation", "severity"))
    maps = []
    for cells in panels.values():
        scores = {(cell.where["degradation"], cell.where["severity"]): cell.score for cell in cells}
        own = in_words(without(cells[0].where, "degradation", "severity")).removeprefix("algorithm=")
        title = f"{metric.replace('_', ' ').capitalize()}: {own}"
        values = [[scores.get((row, column), np.nan) for column in columns] for row in rows]
        names = [list(map(str, axis)) for axis in (rows, columns)]
        maps.append(Matrix(title, names[0], names[1], values, row_label="degradation", column_label="severity"))
    return maps


def _with_output(image: Array, truth: Any, output: Any, caption: str) -> list[Picture]:
    """The input, with the output drawn on it or beside it as its form suggests."""
    plain = _bytes(image)
    if isinstance(output, np.ndarray) and output.shape[:2] == image.shape[:2] and output.ndim < 4:
        return [Picture.of(plain, caption, size=_SIZE), Picture.of(_colored(output), "its output", size=_SIZE)]
    canvas = Image.fromarray(plain).convert("RGB")
    pen, line = ImageDraw.Draw(canvas), max(round(max(canvas.size) / _SIZE), 1)
    if "boxes" in truth and array_of(output).dtype.kind in "iuf" and np.shape(output)[1:] != (2,):
        for boxes, color in ((truth["boxes"], _TRUE), (output, _FOUND)):
            for box in boxes:
                pen.rectangle([float(value) for value in box[:4]], outline=color, width=line)
        return [Picture.of(np.asarray(canvas), f"{caption}: true boxes in cyan, found in pink", size=_SIZE)]
    try:
        points = as_keypoints(output)
    except UnusableOutput:
        return [Picture.of(plain, f"{caption}: {output!s:.60}", size=_SIZE)]
    for x, y in points:
        pen.ellipse([x - line, y - line, x + line, y + line], fill=_FOUND)
    return [Picture.of(np.asarray(canvas), f"{caption}: {len(points)} points", size=_SIZE)]


def _bytes(image: Array) -> Array:
    pixels = from_unit(to_unit(image), np.dtype(np.uint8))
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def _colored(output: Any) -> Array:
    """An image as it is, and a map of a few classes with a color for each."""
    values = np.asarray(output)
    if values.ndim == 2 and values.dtype.kind in "iu" and (values.dtype.itemsize > 2 or 0 <= values.max() < 32):
        palette = np.random.default_rng(0).integers(70, 256, (256, 3), dtype=np.uint8)
        return palette[values.astype(np.intp) % 256] * (values != 0)[..., None]
    if values.dtype.kind == "f" and not 0 <= values.min() <= values.max() <= 1:
        values = (values - values.min()) / (np.ptp(values) or 1)
    return _bytes(values)
