"""The items behind a score, with their pictures and the line that rebuilds their input."""

from visiontest.core.cell import Cell
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import show
from visiontest.core.views import Evidence, Gallery, Picture
from visiontest.core.where import Where, agrees, in_words


def worst_items(cell: Cell, count: int, *, sign: int | None = None) -> list[tuple[str, float]]:
    """The items furthest on the bad side, without those that have the best possible value."""
    sign = sign or cell.metric.sign
    perfect = cell.metric.bounds[sign > 0]
    ranked = sorted(cell.per_item.items(), key=lambda entry: sign * entry[1])
    return [(item_id, value) for item_id, value in ranked[:count] if value != perfect]


def evidence_for(
    result: Measurements, metric: str, item_id: str, where: Where, remark: str, *, pictures: bool
) -> Evidence:
    """What the protocol can show of one item in one cell. Of a mean, it shows the item's worst condition."""
    if result._before_mean is not None:
        cells = [c for c in result._before_mean.cells(metric) if agrees(c.where, where) and item_id in c.ids]
        where = min(cells, key=lambda cell: cell.metric.sign * cell.per_item[item_id]).where
    study = result._study
    caption = f"{item_id}: {remark} ({in_words(where)})"
    drawn: tuple[Picture, ...] = ()
    if pictures and study.pictures is not None:
        try:
            drawn = tuple(study.pictures(item_id, where))
        except Exception as error:  # drawing may call the algorithm again, and must not hide the verdict
            caption += f". No picture: {error}"
    return Evidence(caption, drawn, study.rebuild(item_id, where) if study.rebuild else "", {**where, "item": item_id})


def worst_gallery(result: Measurements, metric: str, *, count: int = 4, title: str = "Worst items") -> Gallery:
    """Make a gallery of each algorithm's worst items, each once.

    Among equally bad ones, those that fail where most others pass come first: they say the most. Items with the best
    possible value are left out.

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
    ['b: error 9 (algorithm=mine)', 'c: error 4 (algorithm=mine)']
    """
    rows = []
    for algorithm in result.algorithms:
        candidates = [
            (cell.metric.sign * value, -cell.metric.sign * cell.score, item_id, value, cell.where)
            for cell in result.cells(metric)
            if cell.where["algorithm"] == algorithm
            for item_id, value in worst_items(cell, count)
        ]
        chosen: dict[str, tuple[float, Where]] = {}
        for *_, item_id, value, where in sorted(candidates, key=lambda candidate: candidate[:2]):
            chosen.setdefault(item_id, (value, where))
        for item_id, (value, where) in list(chosen.items())[:count]:
            rows.append(evidence_for(result, metric, item_id, where, f"{metric} {show(value)}", pictures=True))
    return Gallery(title, rows)
