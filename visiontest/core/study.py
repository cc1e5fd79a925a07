"""The facts about a run of a protocol that no selection changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from visiontest.base.run import Caution
from visiontest.core.cell import Cell
from visiontest.core.views import Picture, View
from visiontest.core.where import AxisValue, Where, where_key, without


class ItemRecord(NamedTuple):
    label: AxisValue | None
    fingerprint: str
    metadata: Mapping[str, AxisValue]


@dataclass(frozen=True)
class Flag:
    """A reason not to trust some scores. A gate that covers any of them fails.

    Empty `metrics` or `items` mean all; `where` names only the axes that matter.
    """

    reason: str
    metrics: tuple[str, ...] = ()
    where: Where = field(default_factory=dict)
    items: tuple[str, ...] = ()

    def covers(self, metric: str) -> bool:
        """At any cut-off."""
        return not self.metrics or metric.partition("@")[0] in {name.partition("@")[0] for name in self.metrics}


@dataclass(frozen=True)
class Failure:
    """A call that went wrong under `on_error="count"`."""

    item: str
    where: Where
    reason: str


@dataclass(frozen=True)
class Part:
    """What a partial or dry run would have held in full. Asking for any of it is no mistake.

    With `is_case`, the part was chosen and not drawn, so it does not stand for the whole.
    """

    axes: Mapping[str, Sequence[AxisValue]]
    items: Mapping[str, ItemRecord]
    metrics: tuple[str, ...]
    is_case: bool

    def may_lack(self, metric: str) -> bool:
        return self.is_case or metric in self.metrics or f"{metric.partition('@')[0]}@k" in self.metrics


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    protocol: str
    version: int
    dataset: str
    seed: int
    recipe: Mapping[str, Any]
    items: Mapping[str, ItemRecord]
    provenance: Mapping[str, str]
    method: str = ""
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    views: Sequence[View] | Callable[[Any], Sequence[View]] | None = None
    pictures: Callable[[str, Where], Sequence[Picture]] | None = None
    rebuild: Callable[[str, Where], str] | None = None
    # For each trivial algorithm and metric, its cells. They have only those axes that a control depends on.
    controls: Mapping[str, Mapping[str, tuple[Cell, ...]]] = field(default_factory=dict)
    # The places at which a degradation left every input as it was.
    unchanged: tuple[Where, ...] = ()
    cautions: tuple[Caution, ...] = ()
    # The places, such as {"degradation": "fog", "severity": 0}, that all stand for one run on clean input.
    clean: tuple[Where, ...] = ()
    # Gives groups of `items`, each with `cells` that have a `where` and the `answers` for those items, in words.
    answers: Callable[[], Sequence[Mapping[str, Any]]] | None = None
    # The rest is not saved. `values(item_id, where)` gives the inputs and outputs of one item in one cell, by name.
    values: Callable[[str, Where], Mapping[str, Any]] | None = None
    # The keys by which `--vision-only` narrows the protocol.
    narrowable: tuple[str, ...] = ()
    part: Part | None = None
    # The places and items of the calls that were an algorithm's first in their process.
    cold: tuple[tuple[Where, str], ...] = ()

    def clean_key(self, where: Where) -> object:
        """The same for places that hold the same measurement of clean input; None for any other place."""
        place = next((place for place in self.clean if place.items() <= where.items()), None)
        return None if place is None else where_key(without(where, *place))
