"""Descriptions of options and inputs that stay the same from one machine to the next."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from visiontest.core import syntax


def short_digest(content: str | bytes) -> str:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def describe(value: Any, _inside: tuple[int, ...] = ()) -> Any:
    """`value` as plain JSON data, for a baseline to notice when it changes.

    A user's function is described by its name, its code, that of its helpers, and the plain values that it reads.
    An object may offer its own description through a `recipe()` method.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else str(value)
    if value is None or isinstance(value, bool | int | str):
        return value
    if id(value) in _inside:
        return "itself"
    again = functools.partial(describe, _inside=(*_inside, id(value)))
    if isinstance(value, PurePath):
        return value.name
    if isinstance(value, np.ndarray):
        if value.size <= 16 or value.dtype.hasobject:
            return again(value.tolist())
        return f"{value.dtype.name}{list(value.shape)} {short_digest(value.tobytes())}"
    if isinstance(value, Mapping):
        return {str(key): again(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [again(part) for part in value]
    if isinstance(value, set | frozenset):
        return sorted(map(again, value), key=str)
    if isinstance(value, type):
        return value.__name__
    if callable(getattr(value, "recipe", None)):
        return again(value.recipe())
    if isinstance(value, functools.partial):
        return {"function": again(value.func), "arguments": again(value.args), "options": again(value.keywords)}
    if inspect.isroutine(value):
        return _describe_function(value, again)
    if dataclasses.is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        state = {k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_" and _is_plain(v)}
        if inspect.isfunction(call := getattr(type(value), "__call__", None)):  # noqa: B004
            state["call"] = call
    return {"type": type(value).__name__, **again(state)}


def is_function(description: Any) -> bool:
    return isinstance(description, dict) and "source" in description and isinstance(description.get("function"), str)


def without_code(description: Any) -> Any:
    """As release 0.1.0 gave it, which knew a function by its text alone. Seeds and fingerprints are made from this."""
    if isinstance(description, dict):
        left_out = "code" if is_function(description) else None
        return {key: without_code(part) for key, part in description.items() if key != left_out}
    return list(map(without_code, description)) if isinstance(description, list) else description


def _describe_function(function: Any, again: Any) -> Any:
    name = getattr(function, "__name__", "function")
    if inspect.ismethod(function):
        return {"method": again(function.__func__), "of": again(function.__self__)}
    if not inspect.isfunction(function):
        return name
    description: dict[str, Any] = {"function": name}
    # The protocol's version stands for this package's own code.
    if (function.__module__ or "").startswith("visiontest."):
        values = _closure(function)
    else:
        values = _variables(function)
        try:
            description["source"] = short_digest("".join(inspect.getsource(function).split()))
        except (OSError, TypeError):
            description["source"] = "unavailable"
        else:
            description["code"] = _code_digests(function, values)
    description |= {"values": again(fixed)} if (fixed := _plain_values(values)) else {}
    return description if len(description) > 1 else name


def _code_digests(function: FunctionType, described: Collection[str]) -> dict[str, str]:
    """Of the function and of each helper that it reaches, each with its constants, other than those `described`."""
    digests: dict[str, str] = {}
    waiting = [(function.__name__, inspect.unwrap(function))]
    seen = {waiting[0][1]}
    for name, own in waiting:
        if not inspect.isfunction(own):
            continue
        variables = syntax.with_members(_variables(own), own.__code__)
        left_out = syntax.written_names(own.__code__).union(described if own is function else ())
        constants = _plain_values({key: value for key, value in variables.items() if key not in left_out})
        digest = short_digest(syntax.tree_text(own.__code__) + ascii(describe(constants)))
        # Two modules may each have a helper of this name.
        digests[name] = short_digest(digests[name] + digest) if name in digests else digest
        defaults = [("a default", value) for value in own.__defaults__ or ()]
        for key, value in [*sorted(variables.items()), *defaults]:
            helpers = [entry for entry in syntax.users_functions(key, value) if entry[1] not in seen]
            seen.update(helper for _, helper in helpers)
            waiting += helpers
    return digests


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[variable] = cell.cell_contents
    return values


def _variables(function: FunctionType) -> dict[str, Any]:
    in_module = {variable: function.__globals__.get(variable) for variable in _global_names(function.__code__)}
    return {**_closure(function), **in_module, "defaults": function.__defaults__, **(function.__kwdefaults__ or {})}


def _plain_values(values: Mapping[str, Any]) -> dict[str, Any]:
    fixed = {variable: value for variable, value in sorted(values.items()) if value is not None and _is_plain(value)}
    # Another checkout has the same files in another place.
    return fixed | {k: PurePath(v) for k, v in fixed.items() if isinstance(v, str) and PurePath(v).is_absolute()}


def _global_names(code: CodeType) -> set[str]:
    """Nested code counts too; which comprehensions are nested depends on Python's version."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*(_global_names(part) for part in code.co_consts if isinstance(part, CodeType)))


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, bool | int | float | str | np.generic | np.ndarray)
