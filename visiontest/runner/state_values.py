"""Packing one global or class attribute for another process, and telling whether that has it already."""

import hashlib
import importlib
import inspect
import sys
import threading
import warnings
from contextlib import suppress
from types import FunctionType
from typing import Any

import cloudpickle

from visiontest.base.user_code import is_users, loaded_modules, names_of
from visiontest.runner.shipping import Packed, Pickler

_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_MOST_GROWTH, _SPARE_BYTES = 8, 30_000


def packed_value(value: Any) -> Packed | None:
    """None where it cannot be sent."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return _StatePickler.packed(_Definition(value))
    return None


def fingerprint(value: Any, packed_size: int) -> bytes | None:
    """Equal for equal values in two processes, which pickles are not, as they record which objects are the same one.

    Without that record a shared part is written each time it is met, and a value that holds itself never ends. So this
    is None for a value that grows far beyond its `packed_size`.
    """
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        pickler = _StatePickler(digest := _LimitedDigest(_MOST_GROWTH * packed_size + _SPARE_BYTES))
        pickler.names, pickler.fast = set(), True
        pickler.dump(_Definition(value))
        return digest.hash.digest()
    return None


class _LimitedDigest:
    def __init__(self, most_bytes: int) -> None:
        self.hash, self._room = hashlib.sha256(), most_bytes

    def write(self, data: Any) -> None:
        self._room -= memoryview(data).nbytes
        if self._room < 0:
            raise OverflowError
        self.hash.update(bytes(data))


class _StatePickler(Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A lock guards one process's threads, so the other has its own. So it has its own sentinels."""
        if type(value) is object:
            for name, module in loaded_modules():
                if key := is_users(name) and next((k for k, v in names_of(module).items() if v is value), None):
                    return _imported, (name, key, None)
        return (_new_lock, (type(value).__name__,)) if type(value) in _LOCKS else super().reducer_override(value)


class _Definition:
    """Pickles a function by what it does and not by its name, which a patch takes over from the original."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        value = self._value
        if type(value) is not FunctionType:
            # A compiled function, such as Numba's, is left to the import, which finds it in its cache.
            wrapped = inspect.getattr_static(value, "__wrapped__", None)
            if (
                type(wrapped) is FunctionType
                and getattr(sys.modules.get(wrapped.__module__), wrapped.__qualname__, None) is value
            ):
                return _imported, (wrapped.__module__, wrapped.__qualname__, _with_globals(wrapped, {}))
            return _itself, (value,)
        home = value.__globals__.get("__name__")
        if not (is_users(home) or is_users(value.__module__)):
            return _itself, (value,)
        is_importable = home != "__main__" and home not in cloudpickle.list_registry_pickle_by_value()
        if is_importable and getattr(sys.modules.get(str(home)), "__dict__", None) is value.__globals__:
            return _in_module, (_with_globals(value, {}), home)
        return _itself, (_with_globals(value, value.__globals__),)


def _with_globals(function: FunctionType, namespace: dict[str, Any]) -> FunctionType:
    twin = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, function.__closure__)
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    twin.__module__ = function.__module__
    vars(twin).update(vars(function))
    return twin


def _in_module(function: FunctionType, module: str) -> FunctionType:
    return _with_globals(function, vars(importlib.import_module(module)))


def _imported(module: str, name: str, definition: object) -> Any:
    return getattr(importlib.import_module(module), name)


def _itself(value: Any) -> Any:
    return value


def _new_lock(kind: str) -> Any:
    return threading.RLock() if kind == "RLock" else threading.Lock()
