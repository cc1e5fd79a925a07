"""Figures from a paper, to show beside what was measured."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.where import choices

OTHER_ITEMS = "published figures are for all the items, and these are only some"


@dataclass(frozen=True)
class Published:
    """A rival's scores by metric, with None for one that is not defined. It has no value for each item.

    `caveat` says why they cannot be set against the measured ones. They then take no part in any order.
    """

    algorithm: str
    scores: Mapping[str, float | None]
    caveat: str = ""

    @property
    def title(self) -> str:
        return f"{self.algorithm} (published{', not comparable' if self.caveat else ''})"


def with_caveat(published: Mapping[str, Published], caveat: str) -> dict[str, Published]:
    """Those that have one keep it."""
    return {name: replace(rival, caveat=rival.caveat or caveat) for name, rival in published.items()}


def split_names(
    where: Mapping[str, Any], published: Mapping[str, Published]
) -> tuple[dict[str, Any], Mapping[str, Published]]:
    """A selection's keywords without the published names, and the published rivals that it keeps."""
    if not published or "algorithm" not in where:
        return dict(where), published
    names = choices(where["algorithm"])
    kept = {name: rival for name, rival in published.items() if name in names}
    measured = [name for name in names if name not in list(kept)]
    if kept and not measured:
        raise only_published(next(iter(kept)))
    return {**where, "algorithm": measured}, kept


def comparable_first(published: Mapping[str, Published]) -> list[Published]:
    return sorted(published.values(), key=lambda rival: bool(rival.caveat))


def published_in_words(published: Iterable[Published]) -> list[str]:
    """Sentences for a table's caption."""
    caveats = dict.fromkeys(rival.caveat for rival in published)
    remarks = [f"Not comparable: {caveat}." for caveat in caveats if caveat]
    return ["Published figures were not measured here, and have no interval.", *remarks] if caveats else []


def only_published(name: str) -> InputError:
    return InputError(
        f"{name!r} has only published figures, and no value for each item, so it gets no interval, paired test or "
        f"gate. Read them from result.published[{name!r}].scores, or run it too."
    )
