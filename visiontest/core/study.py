"""The facts about a run of a protocol that no selection changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from visiontest.core.views import Picture, View
from visiontest.core.where import AxisValue, Where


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


@dataclass(frozen=True)
class Failure:
    """A call that went wrong under `on_error="count"`."""

    item: str
    where: Where
    reason: str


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
