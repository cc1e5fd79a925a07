"""Scores that do not exist, such as the area under a single point. They are kept apart, so that none reads as 0."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from visiontest.core.cell import Cell
from visiontest.core.metric import Metric
from visiontest.core.where import Where, in_words, where_key, without

NOT_DEFINED = "not defined"


@dataclass(frozen=True)
class Undefined:
    """A place at which a metric has no score, and why. It stands for the cell, and no gate passes on it."""

    metric: str
    where: Where
    reason: str
    definition: Metric

    def __post_init__(self) -> None:
        # Only what a table's heading needs, so that a file opens without the user's reduction.
        plain = replace(self.definition, reduction="mean", options={}, columns=None, categories=None)
        object.__setattr__(self, "definition", plain)

    def covers(self, metric: str) -> bool:
        """One that is named like `"precision@k"` covers every cut-off."""
        return self.metric in (metric, f"{str(metric).partition('@')[0]}@k")

    def __str__(self) -> str:
        place = f" at {in_words(self.where)}" if self.where else ""
        return f"{self.metric} is {NOT_DEFINED}{place}: {self.reason}"


def set_aside(cells: Mapping[str, Sequence[Cell]]) -> tuple[dict[str, tuple[Cell, ...]], tuple[Undefined, ...]]:
    """The cells that have a score, by metric, and a record of each that has none by its reduction's rule."""
    scored, undefined = dict[str, list[Cell]](), []
    for name, own in cells.items():
        for cell in own:
            if reason := cell.why_undefined:
                undefined.append(Undefined(name, dict(cell.where), reason, cell.metric))
            else:
                scored.setdefault(name, []).append(cell)
    return {name: tuple(own) for name, own in scored.items()}, tuple(undefined)


def averaged_gaps(undefined: Iterable[Undefined], axes: Sequence[str]) -> dict[tuple[str, object], Undefined]:
    """The means over these axes that would include a gap, by metric and `where_key`."""
    gaps = (replace(gap, where=without(gap.where, *axes)) for gap in undefined)
    return {(gap.metric, where_key(gap.where)): gap for gap in gaps}


def undefined_in_words(undefined: Iterable[Undefined]) -> list[str]:
    """Sentences for a table's caption."""
    return list(dict.fromkeys(f"{gap.metric} is {NOT_DEFINED} where {gap.reason}." for gap in undefined))
