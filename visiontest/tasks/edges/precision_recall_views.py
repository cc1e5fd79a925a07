"""What the report shows of the benchmark."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from visiontest.core.cell import Cell
from visiontest.core.evidence import worst_gallery
from visiontest.core.ranking import axis_views
from visiontest.core.result import Result
from visiontest.core.views import Attachment, Plot, Series, Table, View
from visiontest.core.where import in_words, where_key, without
from visiontest.tasks.edges import reductions as edges
from visiontest.tasks.edges.berkeley_files import berkeley_files
from visiontest.tasks.edges.detector_options import Treatment

_MOST_PLOTS = 4


def precision_recall_views(treated: Mapping[str, Treatment], result: Result) -> list[View]:
    counts = result.cells("ods")
    conditions: dict[object, list[Cell]] = {}
    for cell in counts:
        conditions.setdefault(where_key(without(cell.where, "algorithm")), []).append(cell)
    groups = list(conditions.values())
    spread = np.unique(np.linspace(0, len(groups) - 1, _MOST_PLOTS).round().astype(int))
    return [
        *(_curves(groups[index], treated) for index in spread),
        *_tuned_table(treated),
        *axis_views(result, "ods"),
        worst_gallery(result, "best_f", count=3, title="Worst images, each at its best threshold"),
        *_attachments(counts, treated),
    ]


def _curves(cells: Sequence[Cell], treated: Mapping[str, Treatment]) -> Plot:
    series = [_iso_f(tenths / 10) for tenths in range(1, 10)]
    for cell in cells:
        name, (recall, precision, f) = str(cell.where["algorithm"]), edges.pooled_curve(cell.rows)
        drawn, levels = np.flatnonzero(recall)[::-1], np.array(treated[name].values)
        word = treated[name].swept or "threshold"
        if len(np.unique(recall[drawn])) > 1:
            labels = [f"{word} {levels[at]:.3g}, F {f[at]:.3f}" for at in drawn]
            series.append(Series(name, recall[drawn].tolist(), precision[drawn].tolist(), labels=labels))
        best = edges.best_shared_threshold(cell.rows, levels)
        label = f"ODS {best.f:.3f} at {word} {best.threshold:.3g}"
        series.append(Series(name, [best.recall], [best.precision], mark="points", labels=[label]))
    condition = in_words(without(cells[0].where, "algorithm"))
    return Plot(
        "Precision and recall" + f" ({condition})" * bool(condition),
        series,
        x_label="recall",
        y_label="precision",
        x_domain=(0, 1),
        y_domain=(0, 1),
        caption="Dots mark ODS. Gray lines join points of equal F, from 0.1 to 0.9.",
    )


def _tuned_table(treated: Mapping[str, Treatment]) -> list[Table]:
    rows = [[name, in_words(own.tuned)] for name, own in treated.items() if own.tuned]
    return [Table("Tuned parameters", ["algorithm", "parameters"], rows)] if rows else []


def _iso_f(f: float) -> Series:
    # Even steps of 1/recall would crowd one end, and even steps of recall the other.
    ratio = np.geomspace(f / (2 - f), (2 - f) / f, 41)
    recall = np.minimum(f * (1 + ratio) / 2, 1)
    return Series(f"F = {f:g}", recall.tolist(), np.minimum(recall / ratio, 1).tolist(), mark="guide")


def _attachments(cells: Sequence[Cell], treated: Mapping[str, Treatment]) -> list[Attachment]:
    """With several cells, each name starts with its algorithm and condition."""
    prefixes = [re.sub(r"[^\w.]+", "-", " ".join(map(str, cell.where.values()))).strip("-.") for cell in cells]
    if len({prefix.lower() for prefix in prefixes}) < len(cells):
        prefixes = [f"{number}-{prefix}" for number, prefix in enumerate(prefixes, 1)]
    return [
        Attachment(f"{prefix}_{name}" if len(cells) > 1 else name, text)
        for prefix, cell in zip(prefixes, cells, strict=True)
        for name, text in berkeley_files(cell.rows, np.array(treated[str(cell.where["algorithm"])].values)).items()
    ]
