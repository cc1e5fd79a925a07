"""What the loop is asked to do, and what it keeps: scores and a few facts, but no image and no output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.where import AxisValue
from visiontest.degradations.condition import Condition
from visiontest.runner.invoke import Durations
from visiontest.stats import rows

_NEVER = np.zeros(0, int).view(Durations)


class Entrant(NamedTuple):
    """An algorithm at one value of each of the task's own axes, such as `n_segments`."""

    algorithm: str
    setting: tuple[tuple[str, AxisValue], ...] = ()

    @property
    def where(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, **dict(self.setting)}


class Request(NamedTuple):
    """For one item, who is to see it under each condition."""

    item: Item
    conditions: Mapping[Condition, Sequence[Entrant]]


@dataclass
class Findings:
    """What one entrant did on one item. A condition is known by its position in the request.

    values: for each metric, conditions × repeats × statistics; NaN where there is none.
    flags: for each condition and reason, the metrics that raised it.
    unchanged: the conditions that left the image as it was.
    controls: for each control and metric, its statistics on the clean image. Only an item's first entrant has them.
    cold: the condition of the algorithm's first call in its process, if it was made here. Like a timing, it differs
        between processes.
    compared: the metrics that read the clean output; `digest` stands for that output.
    """

    values: dict[str, Array] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    flags: dict[tuple[int, str], dict[str, None]] = field(default_factory=dict)
    facts: dict[int, dict[str, Any]] = field(default_factory=dict)
    unchanged: tuple[int, ...] = ()
    controls: dict[tuple[str, str], Array] = field(default_factory=dict)
    compared: tuple[str, ...] = ()
    digest: str = ""
    cold: Array = field(default_factory=lambda: _NEVER)


def stacked(findings: Sequence[Findings], name: str, shape: tuple[int, int]) -> Array:
    """Items × conditions × repeats × statistics."""
    widths = {found.values[name].shape[2] for found in findings if name in found.values}
    if len(widths) > 1:
        raise uneven_rows(name)
    nothing = np.full((*shape, max(widths, default=1)), np.nan)
    return np.asarray(np.stack([found.values.get(name, nothing) for found in findings]))


def over_repeats(values: Array, metric: Metric) -> Array:
    """A failed call scores the worst value where there is one, and otherwise stays NaN."""
    return rows.over_repeats(np.where(np.isnan(values), metric.worst, values) if metric.has_worst else values)


def uneven_rows(metric: str) -> InputError:
    return InputError(
        f"The metric {metric!r} gave rows of different lengths. Return as many numbers each time, "
        "or a table, with vt.Metric(columns=...)."
    )
