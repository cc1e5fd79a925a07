"""How an option differs from the one that a baseline recorded, in words."""

import json
import re
from typing import Any

from visiontest.base.errors import listing
from visiontest.core.fingerprints import still_holds
from visiontest.core.recipes import is_function, without_code

_HASH = re.compile(r"\b[0-9a-f]{16}\b")
_LONGEST = 200


def changes(what: str, was: Any, now: Any) -> list[str]:
    """`what` names the thing, as in "the option repeats". Empty if it is the same."""
    if still_holds(was, now):
        return []
    if is_function(was) and is_function(now):
        return _function_changes(what, was, now)
    before, after = _text(was), _text(now)
    hashed = _HASH.search(before + after)
    # Long values are taken apart, since their starts may look alike.
    if hashed or max(len(before), len(after)) > _LONGEST:
        if isinstance(was, dict) and isinstance(now, dict):
            return [c for key in {**was, **now} for c in changes(_part(what, key), was.get(key), now.get(key))]
        if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            return list(dict.fromkeys(c for old, new in zip(was, now, strict=True) for c in changes(what, old, new)))
    if hashed:
        return [f"{what} {'is new' if was is None else 'is gone' if now is None else 'has other content'}"]
    return [f"{what} was {_brief(before)} and is {_brief(after)}"]


def _function_changes(what: str, was: dict[str, Any], now: dict[str, Any]) -> list[str]:
    name = now["function"]
    if was["function"] != name:
        return [f"{what} was the function {was['function']} and is {name}"]
    old, new = was.get("values", {}), now.get("values", {})
    found = [c for key in {**old, **new} for c in changes(f"{what}, in its value {key},", old.get(key), new.get(key))]
    if "code" not in was or "code" not in now:  # as release 0.1.0 recorded it
        edited = [] if was["source"] == now["source"] else [name]
    else:
        old, new = was["code"], now["code"]
        # A helper that is called only now, or no longer, shows as an edit of its caller.
        edited = [key for key in new if key in old and old[key] != new[key]] or sorted(old.keys() ^ new.keys())
    if helpers := [key for key in edited if key != name]:
        found.append(f"{what} calls {listing(helpers, 4)}, whose code or constants changed")
    return [f"the code of {what} changed", *found] if name in edited else found


def _part(what: str, key: str) -> str:
    return what if key == "function" else f"{what}/{key}"


def _text(value: Any) -> str:
    return json.dumps(without_code(value), ensure_ascii=False)


def _brief(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
