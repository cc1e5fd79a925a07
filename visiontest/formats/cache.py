"""A disk cache of arrays and plain values. Nothing is pickled, and a damaged entry is rebuilt."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from visiontest.base.settings import cache_dir
from visiontest.formats.array_files import parse_npy
from visiontest.formats.atomic import replacing

T = TypeVar("T")


def cached(kind: str, key: str, compute: Callable[[], T]) -> T:
    """`compute()`, or what it gave earlier for the same `key`.

    The key must name everything that the value depends on, including a version of the code.
    The value may nest arrays, numbers, text, lists, tuples and dicts; anything else is not kept.
    """
    path = _path(kind, key)
    with suppress(Exception):  # a damaged file can raise nearly anything
        return _read(path)
    value = compute()
    # A full or read-only disk costs speed, never a result.
    with suppress(OSError, TypeError):
        _write(path, value)
    return value


def is_cached(kind: str, key: str) -> bool:
    return os.access(_path(kind, key), os.R_OK)


def _path(kind: str, key: str) -> Path:
    return cache_dir() / kind / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.npz"


def _read(path: Path) -> Any:
    # Reading each member to its end is what tests its checksum.
    with zipfile.ZipFile(path) as entry:
        arrays = {name.removesuffix(".npy"): parse_npy(entry.read(name)) for name in entry.namelist()}
    return _join(json.loads(arrays["layout"].item()), arrays)


def _write(path: Path, value: object) -> None:
    arrays: dict[str, Any] = {}
    layout = json.dumps(_split(value, arrays))
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, layout=np.array(layout), **arrays)


def _split(value: object, arrays: dict[str, Any]) -> object:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        name = f"array{len(arrays)}"
        arrays[name] = value
        return ["array" if isinstance(value, np.ndarray) else "scalar", name]
    if value is None or type(value) in (bool, int, float, str):
        return ["plain", value]
    if isinstance(value, list | tuple) and type(value) in (list, tuple):
        return [type(value).__name__, [_split(part, arrays) for part in value]]
    if type(value) is dict:
        return ["dict", [_split(pair, arrays) for pair in value.items()]]
    raise TypeError(f"a {type(value).__name__} cannot be cached")


def _join(layout: list[Any], arrays: Mapping[str, Any]) -> Any:
    kind, content = layout
    if kind == "plain":
        return content
    if kind in ("array", "scalar"):
        return arrays[content] if kind == "array" else arrays[content][()]
    return {"list": list, "tuple": tuple, "dict": dict}[kind]([_join(part, arrays) for part in content])
