"""Named ways from per-item statistics (one row an item) to a score.

Saved results hold these names, so a name never changes. `"edges.ods"` is the attribute `ods` of the module that
`_MODULES` gives for `edges`.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.stats.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Reduction:
    """`pool(rows, **options)` gives the score, and `per_item(rows, **options)` one value for each row.

    Without `pool`, the score is the mean of the per-item values. Without `per_item`, an item's value
    is `pool` of its row alone.

    `defined(rows, **options)` is false where there is no score, as for the AP of a class without objects. Such a cell
    is left out. `why_undefined(rows)` gives a reason where it is the algorithm's output that has no score. Such a cell
    is shown as not defined, and fails gates.

    `condense(tables)` turns one table for each item into one short row for each, from which `pool` gives the same
    score. Baselines hold those rows, and intervals and paired tests resample them. For an item's own value that they
    no longer hold, `per_item` gives NaN. `by_influence` says that they hold jackknife pseudo-values.

    `bias(rows, **options)` estimates how much higher the score is than on very many such items. Intervals allow for it.

    `explain(before, now)` says in a few words why a score fell, from the rows of both.
    """

    pool: Callable[..., float] | None = None
    per_item: Callable[..., Rows] | None = None
    defined: Callable[..., bool] | None = None
    why_undefined: Callable[[Rows], str] | None = None
    condense: Callable[[Rows], Rows] | None = None
    by_influence: bool = False
    bias: Callable[..., float] | None = None
    explain: Callable[[Rows, Rows], str] | None = None


def _first_column(rows: Rows) -> Rows:
    return rows[:, 0]


def _ratio(rows: Rows) -> float:
    numerator, denominator = rows.sum(axis=0)
    return float(numerator / denominator) if denominator else 0.0


def _class_mean(rows: Rows) -> float:
    """Rows are (value, class number); every class weighs the same."""
    _, classes = np.unique(rows[:, 1], return_inverse=True)
    return float(np.mean(np.bincount(classes, rows[:, 0]) / np.bincount(classes)))


def _of_values(statistic: Callable[[Rows], Any]) -> Reduction:
    return Reduction(pool=lambda rows: float(statistic(rows[:, 0])), per_item=_first_column)


_registered = {
    "mean": Reduction(per_item=_first_column),
    "ratio": Reduction(pool=_ratio),
    "median": _of_values(np.median),
    "minimum": _of_values(np.min),
    "maximum": _of_values(np.max),
    "class_mean": Reduction(pool=_class_mean, per_item=_first_column),
}
_BUILT_IN = frozenset(_registered)
# A saved result may be opened before its task has been imported.
_MODULES = {
    "classification": "visiontest.tasks.classification.calibration",
    "correspondence": "visiontest.tasks.correspondence.reductions",
    "detection": "visiontest.tasks.detection.reductions",
    "edges": "visiontest.tasks.edges.reductions",
    "percentiles": "visiontest.stats.percentiles",
    "regions": "visiontest.tasks.regions.reductions",
    "retrieval": "visiontest.tasks.retrieval.reductions",
    "robustness": "visiontest.stats.curves",
    "segmentation": "visiontest.tasks.segmentation.reductions",
}


def register_reduction(name: str, pool: Callable[..., float]) -> None:
    """Name a function that pools the items' statistics into a score, for `Metric(reduction=name)`.

    A saved result that uses it loads only where it has been registered.

    Parameters
    ----------
    name : str
        Without a dot, and not that of a built-in reduction. Registering a name again replaces its function.
    pool : callable
        `pool(rows, **options)` takes an items × statistics array, and the metric's `options`, and gives the score. An
        item's own value is `pool` of its row alone.

    Examples
    --------
    >>> vt.register_reduction("rms", lambda rows: float(np.sqrt(np.mean(rows[:, 0] ** 2))))
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower", reduction="rms")}, seed=0)
    >>> builder.add_cell("error", dataset.ids, [1, 7], algorithm="mine")
    >>> builder.build().score("error")
    5.0
    """
    if name in _BUILT_IN or "." in name:
        raise InputError(f"The reduction name {name!r} is reserved. Choose another, without a dot.")
    _registered[name] = Reduction(pool=pool)


def find_reduction(name: str) -> Reduction:
    if name in _registered:
        return _registered[name]
    family, _, member = name.partition(".")
    if family in _MODULES and isinstance(
        found := vars(importlib.import_module(_MODULES[family])).get(member), Reduction
    ):
        return found
    raise InputError(f"{unknown('reduction', name, _registered)} Add your own with vt.register_reduction.")
