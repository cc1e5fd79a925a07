"""How the images' tables of matches become scores, and the short rows that baselines hold in their place.

A short row has the counts of `COUNTED`, the image's own AP in thousandths, and its pseudo-value of each figure in
hundredths: the mean of those is the figure, and their spread is its uncertainty.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats
from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows
from visiontest.tasks.detection.pooling import FIGURES, Pooled, count_verdicts

COUNTED = ("found", "wrong class", "poor box", "duplicate", "background", "missed", "nearly found")
CAUSES = COUNTED[1:6]
RATES = ("precision", "recall", "f1")
_OWN_AP = len(COUNTED)

# Fifteen metrics ask the same of the same tables. An entry goes when one of its tables does.
_known: dict[tuple[object, ...], tuple[Any, list[weakref.ref[Floats]]]] = {}


def _once(step: Callable[..., Any], convention: str, rows: Rows) -> Any:
    # The bytes of an array of objects are their addresses, which are theirs for as long as they live.
    key = (step, convention, rows.tobytes())
    if (entry := _known.get(key)) is None:
        tables, forget = rows[:, 0].tolist(), partial(_known.pop, key)
        entry = _known[key] = step(Pooled(convention), tables), [weakref.ref(table, forget) for table in tables]
    return entry[0]


def _count(pooled: Pooled, tables: list[Floats]) -> Array:
    return count_verdicts(tables)[:, 1:]


def counts(rows: Rows) -> Array:
    """Images × `COUNTED`, from tables or short rows."""
    return _once(_count, "coco", rows) if _are_tables(rows) else rows[:, :_OWN_AP].astype(float)


def by_class(convention: str, rows: Rows) -> tuple[Array, Floats]:
    return _once(Pooled.by_class, convention, rows)


def _are_tables(rows: Rows) -> bool:
    return rows.shape[1] == 1


def _column(convention: str, figure: str) -> int:
    return list(FIGURES[convention]).index(figure)


def _fraction(counted: Array, rate: str) -> tuple[Array, Array]:
    found, detections, objects = counted[..., 0], counted[..., :5].sum(axis=-1), counted[..., [0, 5, 6]].sum(axis=-1)
    if rate == "f1":
        return 2 * found, detections + objects
    return found, detections if rate == "precision" else objects


def _pool(convention: str, rows: Rows, *, figure: str) -> float:
    if figure in RATES:
        part, whole = _fraction(counts(rows).sum(axis=0), figure)
        return float(part / whole) if whole else 0.0
    if not _are_tables(rows):
        return float(rows[:, _OWN_AP + 1 + _column(convention, figure)].mean()) / 100
    scores = by_class(convention, rows)[1][:, _column(convention, figure)]
    return float(np.nanmean(scores)) if _defined(convention, rows, figure=figure) else 0.0


def _per_item(convention: str, rows: Rows, *, figure: str) -> Rows:
    """An image without objects scores 1, unless it has a false alarm, which costs it its AP."""
    counted = counts(rows)
    if figure in RATES:
        part, whole = _fraction(counted, figure)
        return np.where(whole > 0, part / np.maximum(whole, 1), counted.sum(axis=1) == 0 if figure != "recall" else 1.0)
    if not _are_tables(rows):
        return rows[:, _OWN_AP].astype(float) / 1000 if figure == "ap" else np.full(len(rows), np.nan)
    own = _once(Pooled.by_image, convention, rows).scores[:, _column(convention, figure)]
    return np.where(np.isnan(own), counted.sum(axis=1) == 0 if figure in ("ap", "ap50", "ap75") else 1.0, own)


def _defined(convention: str, rows: Rows, *, figure: str) -> bool:
    column = _column(convention, "ap" if figure in RATES else figure)
    return not np.isnan(by_class(convention, rows)[1][:, column]).all()


def _condense(convention: str, rows: Rows) -> Rows:
    own = np.rint(1000 * _per_item(convention, rows, figure="ap"))
    return np.column_stack([counts(rows), own, _once(Pooled.by_image, convention, rows).influences])


def _bias(convention: str, rows: Rows, *, figure: str) -> float:
    """AP is higher on few images than on many. That shrinks about as 1/√n, of which the jackknife finds half."""
    if figure in RATES or not _are_tables(rows):
        return 0.0
    return 2 * float(_once(Pooled.by_image, convention, rows).biases[_column(convention, figure)])


def _explain(before: Rows, now: Rows) -> str:
    was, are = (
        dict(zip(COUNTED, counts(rows).sum(axis=0).astype(int).tolist(), strict=True)) for rows in (before, now)
    )
    grown = sorted((cause for cause in CAUSES if are[cause] > was[cause]), key=lambda cause: was[cause] - are[cause])
    changes = [f"{name} {was[name]} → {are[name]}" for name in ["found", *grown]]
    if not grown:
        changes.append("and no more errors at IoU 0.5: boxes are less exact, or scores below the threshold changed")
    return ", ".join(changes)


def _reduction(convention: str) -> Reduction:
    return Reduction(
        pool=partial(_pool, convention),
        per_item=partial(_per_item, convention),
        defined=partial(_defined, convention),
        condense=partial(_condense, convention),
        by_influence=True,
        bias=partial(_bias, convention),
        explain=_explain,
    )


coco, voc = _reduction("coco"), _reduction("voc")
