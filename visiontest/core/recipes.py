"""Descriptions of options and inputs that stay the same from one machine to the next."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from types import CodeType
from typing import Any

import numpy as np


def short_digest(content: str | bytes) -> str:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def describe(value: Any, _inside: tuple[int, ...] = ()) -> Any:
    """`value` as plain JSON data, for a baseline to notice when it changes.

    A user's function is described by its name, its source and the plain values that it closes over.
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


def _describe_function(function: Any, again: Any) -> Any:
    name = getattr(function, "__name__", "function")
    if inspect.ismethod(function):
        return {"method": again(function.__func__), "of": again(function.__self__)}
    if not inspect.isfunction(function):
        return name
    values = {}
    for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[variable] = cell.cell_contents
    description: dict[str, Any] = {"function": name}
    # The protocol's version stands for this package's own code.
    if not (function.__module__ or "").startswith("visiontest."):
        values |= {variable: function.__globals__.get(variable) for variable in _global_names(function.__code__)}
        values |= {"defaults": function.__defaults__, **(function.__kwdefaults__ or {})}
        try:
            description["source"] = short_digest("".join(inspect.getsource(function).split()))
        except (OSError, TypeError):
            description["source"] = "unavailable"
    fixed = {variable: value for variable, value in sorted(values.items()) if value is not None and _is_plain(value)}
    # Another checkout has the same files in another place.
    fixed |= {k: PurePath(v) for k, v in fixed.items() if isinstance(v, str) and PurePath(v).is_absolute()}
    description |= {"values": again(fixed)} if fixed else {}
    return description if len(description) > 1 else name


def _global_names(code: CodeType) -> set[str]:
    """Nested code counts too; which comprehensions are nested depends on Python's version."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*(_global_names(part) for part in code.co_consts if isinstance(part, CodeType)))


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, bool | int | float | str | np.generic | np.ndarray)
