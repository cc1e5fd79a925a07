"""The items behind a score, with their pictures and the line that rebuilds their input."""

import heapq
import math

from visiontest.base.errors import counted
from visiontest.core.cell import Cell
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import show
from visiontest.core.views import Evidence, Gallery, Picture
from visiontest.core.where import Where, agrees, where_key, without
from visiontest.core.wording import condition_words, is_clean


def clean_twin(result: Measurements, metric: str, cell: Cell) -> Cell | None:
    """The same measurement on clean input, for a cell under a degradation."""
    study = result._study
    if not study.clean or is_clean(study, cell.where):
        return None
    key = where_key(without(cell.where, *study.clean[0]))
    return next((own for own in result._root.cells(metric) if study.clean_key(own.where) == key), None)


def telling_items(
    result: Measurements, metric: str, cell: Cell, count: int, *, sign: int | None = None
) -> list[tuple[str, float]]:
    """The worst items with their values, but no perfect one. Under a degradation, those that it cost the most."""
    sign = sign or cell.metric.sign
    losses = _losses(result, metric, cell, sign)
    ranked = heapq.nlargest(count, losses, key=losses.__getitem__)
    values = cell.per_item
    return [(item_id, values[item_id]) for item_id in ranked]


def _losses(result: Measurements, metric: str, cell: Cell, sign: int) -> dict[str, tuple[float, float]]:
    """For each item short of the best possible value: what it lost against clean input, and how bad it is."""
    twin, perfect = clean_twin(result, metric, cell), cell.metric.bounds[sign > 0]
    clean = twin.per_item if twin else {}
    return {
        item_id: (max(0.0, sign * (clean.get(item_id, value) - value)), -sign * value)
        for item_id, value in cell.per_item.items()
        if value != perfect and not math.isnan(value)
    }


def evidence_for(
    result: Measurements, metric: str, item_id: str, where: Where, remark: str, *, pictures: bool
) -> Evidence:
    """What the protocol can show of one item in one cell. Of a mean, it shows the item's worst condition."""
    if result._before_mean is not None:
        cells = [c for c in result._before_mean.cells(metric) if agrees(c.where, where) and item_id in c.ids]
        where = min(cells, key=lambda cell: cell.metric.sign * cell.per_item[item_id]).where
    study = result._study
    condition = condition_words(study, where, name_algorithm=len(result._root.algorithms) > 1)
    caption = f"{item_id}: {remark}" + (f" ({condition})" if condition else "")
    drawn: tuple[Picture, ...] = ()
    if pictures and study.pictures is not None:
        try:
            drawn = tuple(study.pictures(item_id, where))
        except Exception as error:  # drawing may call the algorithm again, and must not hide the verdict
            caption += f". No picture: {error}"
    return Evidence(caption, drawn, study.rebuild(item_id, where) if study.rebuild else "", {**where, "item": item_id})


def worst_gallery(result: Measurements, metric: str, *, count: int = 4, title: str = "Worst items") -> Gallery:
    """Make a gallery of each algorithm's worst items, each once.

    Under degradations, these are the items that lost the most against their clean value. Among equally bad ones, those
    that fail where most others pass come first: they say the most. Items with the best possible value are left out.

    Parameters
    ----------
    result : Result
        Its protocol supplies the pictures and the line that rebuilds each input; see `vt.ResultBuilder.build`.
    metric : str
        The metric that says which items are worst.
    count : int
        The most items to show for each algorithm.
    title : str
        The gallery's heading.

    Returns
    -------
    Gallery
        A row for each item, under the condition where it did worst.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b", "c"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add_cell("error", dataset.ids, [1, 9, 4], algorithm="mine")
    >>> [row.caption for row in vt.views.worst_gallery(builder.build(), "error", count=2).rows]
    ['b: error 9', 'c: error 4']
    """
    rows, imperfect, pictured = [], set[str](), set[str]()
    for algorithm in result.algorithms:
        candidates = []
        for cell in result._once(cell for cell in result.cells(metric) if cell.where["algorithm"] == algorithm):
            losses = _losses(result, metric, cell, sign := cell.metric.sign)
            imperfect.update(losses)
            worst = heapq.nlargest(count, losses, key=losses.__getitem__)
            candidates += [((*losses[item_id], sign * cell.score), item_id, cell) for item_id in worst]
        chosen: dict[str, Cell] = {}
        for _, item_id, cell in sorted(candidates, key=lambda candidate: candidate[0], reverse=True):
            chosen.setdefault(item_id, cell)
        for item_id, cell in list(chosen.items())[:count]:
            remark = f"{metric} {show(cell.per_item[item_id])}"
            rows.append(evidence_for(result, metric, item_id, cell.where, remark, pictures=True))
            pictured.add(item_id)
    left_out = len(imperfect - pictured)
    which = "" if len(imperfect) == len(result.ids) else " short of a perfect score"
    caption = f"Not pictured: {counted(left_out, 'more item')}{which}." if left_out else ""
    return Gallery(title, rows, caption=caption)
