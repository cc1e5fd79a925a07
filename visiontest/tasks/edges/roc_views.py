"""What the report shows of the searches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.dataset import Dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.ranking import axis_views
from visiontest.core.result import Result
from visiontest.core.views import Picture, Plot, Series, View
from visiontest.core.where import Where, in_words
from visiontest.runner.runner import Runner
from visiontest.tasks.edges.pictures import match_pictures
from visiontest.tasks.edges.roc_curve import envelope
from visiontest.tasks.edges.roc_search import CURVE_SAMPLES, RocOptions, RocSearch
from visiontest.tasks.edges.truth import as_binary, edge_truth, item_in_words


@dataclass(frozen=True)
class RocViews:
    dataset: Dataset
    runner: Runner
    options: RocOptions
    finds: Sequence[tuple[Item, str, RocSearch]]

    def views(self, result: Result) -> list[View]:
        shown = dict.fromkeys(item for item, _, found in self.finds if found.cloud)
        mean = [self._mean_curves()] if len(self.dataset) > 1 and self.finds else []
        worst = worst_gallery(result, "miss_area", count=2, title="Worst images, each at its best setting")
        return [*axis_views(result, "miss_area"), *mean, *map(self._cloud, shown), worst]

    def pictures(self, item_id: str, where: Where) -> list[Picture]:
        item, name = self.dataset.find(item_id, **where), str(where["algorithm"])
        image = item.image
        setting = next((found.best for own, owner, found in self.finds if own is item and owner == name), None)
        if setting is None:
            return [Picture.of(image, "image")]
        check = partial(as_binary, shape=image.shape[:2])
        with self.runner:
            call = self.runner.callers[name](image, item=item, parameters=setting, check=check)
        if call.error is not None:
            return [Picture.of(image, "image")]
        truth = edge_truth(item, image.shape[:2], self.options.truth_values)
        return match_pictures(image, call.output, truth, self.options.max_distance, in_words(setting))

    def rebuild(self, item_id: str, where: Where) -> str:
        return f"{self.dataset.expression_for(item_id, where)}.image"

    def _mean_curves(self) -> Plot:
        x = np.linspace(0, self.options.max_false_positives, CURVE_SAMPLES).tolist()
        series = []
        for name in self.runner.algorithms:
            curves = [found.curve for _, owner, found in self.finds if owner == name]
            failed = len(self.dataset) - len(curves)
            series.append(Series(name, x, ((sum(curves, np.zeros(len(x))) + failed) / len(self.dataset)).tolist()))
        caption = f"The mean of the envelopes of {counted(len(self.dataset), 'image')}. Lower is better."
        return self._plot("Mean ROC curve", series, caption)

    def _cloud(self, item: Item) -> Plot:
        limit, series, grids = self.options.max_false_positives, [], []
        for own, name, found in self.finds:
            if own is not item or found.cloud is None:
                continue
            points = np.array(found.cloud.points)
            inside = np.flatnonzero(points[:, 0] <= limit)
            labels = [in_words(found.cloud.settings[index]) for index in inside]
            series.append(Series(name, *points[inside].T.tolist(), mark="points", labels=labels))
            series.append(Series(name, *envelope(points, limit, convex=self.options.convex).T.tolist()))
            grid = " × ".join(map(str, found.sizes.values())) or "1"
            grids.append(f"{name} {grid} ({len(inside)} in range)")
        caption = f"Each point is a setting of the grid that the search kept: {'; '.join(grids)}."
        return self._plot(f"Settings and their envelope on {item_in_words(item)}", series, caption)

    def _plot(self, title: str, series: Sequence[Series], caption: str) -> Plot:
        return Plot(
            title,
            series,
            x_label="fraction of non-edge pixels marked",
            y_label="fraction of edge pixels missed",
            x_domain=(0, self.options.max_false_positives),
            y_domain=(0, 1),
            caption=caption,
        )
