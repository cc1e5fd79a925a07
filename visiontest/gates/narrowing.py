"""Two matched cells on just the items that they share, as scores that can be compared."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from visiontest.core.cell import Cell
from visiontest.core.metric import Metric
from visiontest.gates.overlap import Match
from visiontest.stats.saved_scores import is_only_saved

# Between the strengths that it tried, this one interpolates, and which it tried depends on all the items.
_SEARCHED = "robustness.breaking_point"
# A detector's short rows keep each image's counts, from which these figures follow for any images.
_FROM_COUNTS = ("precision", "recall", "f1")


class Narrowed(NamedTuple):
    """`stand_in` says what the scores are, where they are not the metric's own."""

    before: Cell
    now: Cell
    stand_in: str = ""


def narrowed(match: Match) -> Narrowed | None:
    """None where these items have no score."""
    sides = (match.before, match.now)
    before, now = (cell.ordered(match.ids) for cell in sides)
    cut = [cell for cell in sides if len(cell.ids) > len(match.ids)]
    if cut and (now.metric.reduction == _SEARCHED or not all(c.defined and not c.why_undefined for c in (before, now))):
        return None
    if before.metric.columns != now.metric.columns:
        before, now = before.condensed, now.condensed
    if before.rows.shape[1] != now.rows.shape[1]:
        return None
    if not any(map(_scores_only_all_its_items, cut)) or now.metric.options.get("figure") in _FROM_COUNTS:
        return Narrowed(before, now)
    if not np.isnan(before.sample.values).any():
        return Narrowed(_own_values(before), _own_values(now), f"the mean of each item's own {match.metric}")
    if "figure" in now.metric.options:
        return Narrowed(_by_counts(before), _by_counts(now), "f1, from each image's counts")
    return None


def _scores_only_all_its_items(cell: Cell) -> bool:
    """Pseudo-values add up to the score of all the items, and say nothing exact about some of them."""
    if is_only_saved(cell.metric.options.get("inner", cell.metric.reduction)):
        return True
    return cell.metric.columns is None and cell.sample.by_influence


def _own_values(cell: Cell) -> Cell:
    metric = Metric(better=cell.metric.better, bounds=cell.metric.bounds)
    return Cell(metric, cell.where, cell.ids, cell.sample.values[:, None].astype(float), 1, cell.mean_of)


def _by_counts(cell: Cell) -> Cell:
    return replace(cell, metric=replace(cell.metric, options={**cell.metric.options, "figure": "f1"}))
