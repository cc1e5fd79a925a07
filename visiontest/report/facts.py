"""Provenance and details as nested lists of plain words."""

from collections.abc import Mapping
from typing import Any

from visiontest.base.errors import counted
from visiontest.core.result import Result
from visiontest.core.tabulate import show

Facts = list[tuple[str, "str | Facts"]]
_MOST_VALUES = 400


def provenance_facts(result: Result) -> Facts:
    provenance = result.provenance
    options = dict(provenance["options"])
    if own := options.pop("degradations", None):
        options["definitions of degradations"] = own
    return facts(provenance | {"options": options})


def facts(values: Mapping[str, Any]) -> Facts:
    """A part that is too large to read says so, and where it is to be had."""
    listed: Facts = []
    for name, value in values.items():
        if (count := _count(value)) > _MOST_VALUES:
            listed.append((name, f"{counted(count, 'value')}, which are in result.json of --vision-export"))
        else:
            listed.append((name, _plain(value)))
    return listed


def _parts(value: Any) -> list[Any] | None:
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else None


def _count(value: Any) -> int:
    return 1 if (parts := _parts(value)) is None else sum(map(_count, parts))


def _plain(value: Any) -> "str | Facts":
    parts = _parts(value)
    if parts is None:
        return "none" if value is None else ("yes" if value else "no") if isinstance(value, bool) else show(value)
    names = list(map(str, value)) if isinstance(value, Mapping) else [str(n + 1) for n in range(len(parts))]
    nested: Facts = list(zip(names, map(_plain, parts), strict=True))
    if any(_parts(part) for part in parts):
        return nested
    if not isinstance(value, Mapping):
        return ", ".join(str(text) for _, text in nested) or "none"
    if len(nested) > 1 and len({str(text) for _, text in nested}) == 1:
        return f"{', '.join(names)}: {nested[0][1]}"
    return "; ".join(f"{name}: {text}" for name, text in nested) or "none"
