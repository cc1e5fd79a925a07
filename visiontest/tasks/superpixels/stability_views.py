"""What the report shows of superpixel stability: the paper's Fig. 1.6, and the boundaries that moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from visiontest.base.errors import AlgorithmError, counted
from visiontest.core.dataset import Dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.result import Result
from visiontest.core.views import Curve, Picture, View
from visiontest.core.where import Where, agrees
from visiontest.runner.runner import Runner
from visiontest.tasks.edges.pictures import FALSE_ALARM, HIT, MISS
from visiontest.tasks.superpixels.conditions import Canvas, Condition, unit_of
from visiontest.tasks.superpixels.degeneracy import flagged_galleries
from visiontest.tasks.superpixels.drawing import marked, outlined
from visiontest.tasks.superpixels.regions import LabelMap, boundary_of, near
from visiontest.tasks.superpixels.segmenting import Count, Request, Segmenter, count_axis, count_in


@dataclass(frozen=True)
class StabilityPictures:
    """Draws by calling the algorithm again, as no label map is kept."""

    runner: Runner
    dataset: Dataset
    requests: Mapping[tuple[Item, str, Count], Request]
    conditions: Sequence[Condition]
    tolerance: float

    def __call__(self, item_id: str, where: Where) -> list[Picture]:
        item, name, count = self.dataset.find(item_id, **where), str(where["algorithm"]), count_in(where)
        image, condition = item.image, self._condition(where)
        canvas = Canvas(image.shape, self.conditions)
        changed = canvas.changed(item, image, condition, self.runner.seed)
        request, caller = self.requests[item, name, count], self.runner.callers[name]
        with self.runner:
            _, before, _, error = Segmenter(caller, item, canvas.padded(image), canvas.area).run(request)
            call = request.call(caller, changed, item, {**count_axis(count), **condition.where})
        if before is None or call.error is not None:
            raise AlgorithmError(f"the algorithm {error or call.error}")
        scored = canvas.scored(condition)
        old, new = (
            boundary_of(labels[scored]) for labels in (before.labels, canvas.brought_back(call.output, condition))
        )
        kept = old & near(new, self.tolerance)
        layers = (kept, HIT), (old & ~kept, MISS), (new & ~near(old, self.tolerance), FALSE_ALARM)
        return [
            outlined(image, before, f"unchanged: {counted(before.count, 'segment')}"),
            outlined(changed, LabelMap(call.output), "changed, on its canvas"),
            marked(image[scored], "boundaries: kept in black, lost in blue, new in orange", *layers, pale=True),
        ]

    def rebuild(self, item_id: str, where: Where) -> str:
        canvas = Canvas(self.dataset.find(item_id, **where).image.shape, self.conditions)
        item_code = self.dataset.expression_for(item_id, where)
        return canvas.code(item_id, item_code, self._condition(where), self.runner.seed)

    def _condition(self, where: Where) -> Condition:
        return next(condition for condition in self.conditions if agrees(condition.where, where))


def stability_views(result: Result) -> list[View]:
    curves: list[View] = [
        Curve(
            "f_measure",
            "strength",
            title="Stability",
            where={"degradation": name},
            x_label=f"{name} ({unit_of(name)})",
        )
        for name in map(str, result.axes()["degradation"])
        if len(result.select(degradation=name).axes()["strength"]) > 1
    ]
    worst = worst_gallery(result, "f_measure", count=max(1, 4 // len(result.algorithms)), title="Least stable images")
    return [*curves, *flagged_galleries(result), worst]
