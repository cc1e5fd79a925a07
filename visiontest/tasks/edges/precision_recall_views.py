"""What the report shows of the benchmark."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visiontest.core.cell import Cell
from visiontest.core.evidence import worst_gallery
from visiontest.core.ranking import axis_views
from visiontest.core.result import Result
from visiontest.core.views import Attachment, Plot, Series, Table, View
from visiontest.core.where import in_words, where_key, without
from visiontest.tasks.edges import reductions as edges
from visiontest.tasks.edges.berkeley_files import PublishedCurve, berkeley_files
from visiontest.tasks.edges.detector_options import Treatment
from visiontest.tasks.edges.rivals import PEOPLE, Rivals

_MOST_PLOTS = 4


def precision_recall_views(treated: Mapping[str, Treatment], rivals: Rivals, result: Result) -> list[View]:
    counts = result.cells("ods")
    conditions: dict[object, list[Cell]] = {}
    for cell in counts:
        conditions.setdefault(where_key(without(cell.where, "algorithm")), []).append(cell)
    groups = list(conditions.values())
    spread = np.unique(np.linspace(0, len(groups) - 1, _MOST_PLOTS).round().astype(int))
    return [
        *(_curves(groups[index], treated, rivals) for index in spread),
        *_tuned_table(treated),
        *axis_views(result, "ods"),
        worst_gallery(result, "best_f", count=3, title="Worst images, each at its best threshold"),
        *_attachments(counts, treated),
    ]


class _Entry(NamedTuple):
    """One method in the chart. Those that cannot be compared come last, and otherwise the best first."""

    order: tuple[bool, float]
    series: list[Series]


def _curves(cells: Sequence[Cell], treated: Mapping[str, Treatment], rivals: Rivals) -> Plot:
    entries = [_measured(cell, treated[str(cell.where["algorithm"])]) for cell in cells]
    entries += [_published(name, curve, rivals.caveat) for name, curve in rivals.curves.items()]
    caveats = [rivals.caveat] if rivals.curves else []
    if rivals.people is not None:
        entries.append(_published("People", PEOPLE, rivals.people))
        caveats.append(rivals.people)
    series = [own for entry in sorted(entries, key=lambda entry: entry.order) for own in entry.series]
    condition = in_words(without(cells[0].where, "algorithm"))
    return Plot(
        f"Precision and recall ({condition})" if condition else "Precision and recall",
        [*(_iso_f(tenths / 10) for tenths in range(1, 10)), *series],
        x_label="recall",
        y_label="precision",
        x_domain=(0, 1),
        y_domain=(0, 1),
        caption="Dots mark ODS. Gray lines join points of equal F.",
        subtitle=" ".join(f"* Not comparable: {caveat}." for caveat in dict.fromkeys(caveats) if caveat),
        square=True,
    )


def _measured(cell: Cell, treatment: Treatment) -> _Entry:
    name, (recall, precision, f) = str(cell.where["algorithm"]), edges.pooled_curve(cell.rows)
    levels, word = np.array(treatment.values), treatment.swept or "threshold"
    best = edges.best_shared_threshold(cell.rows, levels)
    drawn, legend = np.flatnonzero(recall)[::-1], _legend(name, best.f)
    label = f"ODS {best.f:.3f} at {word} {best.threshold:.3g}"
    series = [Series(name, [best.recall], [best.precision], mark="points", labels=[label], legend=legend)]
    if len(np.unique(recall[drawn])) > 1:
        labels = [f"{word} {levels[at]:.3g}, F {f[at]:.3f}" for at in drawn]
        series.insert(0, Series(name, recall[drawn].tolist(), precision[drawn].tolist(), labels=labels, legend=legend))
    return _Entry((False, -best.f), series)


def _published(name: str, curve: PublishedCurve, caveat: str) -> _Entry:
    recall, precision, ods = (curve.scores[key] or 0 for key in ("ods_recall", "ods_precision", "ods"))
    name = f"{name} (published)"
    legend = _legend(name, ods) + ("*" if caveat else "")
    series = [Series(name, [recall], [precision], mark="points", labels=[f"ODS {ods:.3f}"], legend=legend)]
    x, y, f = curve.points[curve.points[:, 0] > 0][::-1].T.tolist()
    if len(set(x)) > 1:
        series.insert(0, Series(name, x, y, mark="dashed", labels=[f"F {own:.3f}" for own in f], legend=legend))
    return _Entry((bool(caveat), -ods), series)


def _legend(name: str, f: float) -> str:
    return f"[F={f'{f:.3f}'.removeprefix('0')}] {name}"


def _tuned_table(treated: Mapping[str, Treatment]) -> list[Table]:
    rows = [[name, in_words(own.tuned)] for name, own in treated.items() if own.tuned]
    return [Table("Tuned parameters", ["algorithm", "parameters"], rows)] if rows else []


def _iso_f(f: float) -> Series:
    # Even steps of 1/recall would crowd one end, and even steps of recall the other.
    ratio = np.geomspace(f / (2 - f), (2 - f) / f, 41)
    recall = np.minimum(f * (1 + ratio) / 2, 1)
    name = f"F={f:g}".replace("0.", ".")
    return Series(name, recall.tolist(), np.minimum(recall / ratio, 1).tolist(), mark="guide", legend=name)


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
