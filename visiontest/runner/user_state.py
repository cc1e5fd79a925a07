"""What a test has done to the user's modules, for a process that imports them afresh.

Every global and class attribute of those modules is sent by value, as is any patch on a library. The other process
imports each module as usual, so that compiled parts and later imports work, and then replaces the values that differ.
"""

import functools
import pickle
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.import_watch import after_import
from visiontest.base.user_code import is_users, loaded_modules, names_of, was_replaced
from visiontest.runner.shipping import REPLACED, test_code_by_value, test_modules
from visiontest.runner.state_values import fingerprint, packed_value

# A class's name, or "" for the module itself, and an attribute's.
Place = tuple[str, str]
# Larger values are replaced without being compared.
_COMPARED_BYTES = 1_000_000
_ABSENT = object()
_CACHED_FUNCTION = type(functools.cache(abs))


class Value(NamedTuple):
    """`content` is None where it cannot be sent. `changed` says that it is known not to be what an import gives."""

    content: bytes | None
    fingerprint: bytes | None
    identity: int
    type_name: str
    changed: bool


class UserState(NamedTuple):
    """`needed` are the values that cannot be sent, and that the code may use."""

    modules: dict[str, dict[Place, Value]]
    libraries: frozenset[str]
    needed: frozenset[tuple[str, Place]]
    warning_filters: list[Any]
    float_errors: Any

    @classmethod
    def here(cls, names: Collection[str], *, self_contained: bool, is_compared: bool = True) -> "UserState":
        """`names` are those that the code to be run looks up. `self_contained` code makes what it needs by itself.

        What `functools.cache` holds does not travel. That shows where the other process's answers are compared with
        this one's; elsewhere a filled cache counts as a value that cannot be sent.
        """
        modules: dict[str, dict[Place, Value]] = {}
        looked_up: dict[tuple[str, Place], frozenset[str]] = {}
        skipped, libraries = {"__main__", *dict(test_modules())}, set[str]()
        with test_code_by_value():
            for name, module in loaded_modules():
                if name in skipped or name.startswith(("_pytest", "pytest", "unittest")):
                    continue
                own = is_users(name)
                for place, value in _attributes(module) if own else _patches(module):
                    packed, changed = packed_value(value), not own or _is_mock(value)
                    changed = changed or (not place[0] and was_replaced(name, place[1], value))
                    size = len(packed.content) if packed else 0
                    mark = fingerprint(value, size) if 0 < size < _COMPARED_BYTES else None
                    content = packed.content if packed and (is_compared or not _is_filled_cache(value)) else None
                    entry = Value(content, mark, id(value), type(value).__name__, changed)
                    modules.setdefault(name, {})[place] = entry
                    looked_up[name, place] = packed.names if packed else frozenset([type(value).__name__])
                libraries.update(() if own else [name])
        used = _reachable(set(names), looked_up)
        unsent = {(name, place) for name, place in used if modules[name][place].content is None}
        needed = {
            (name, place) for name, place in unsent if not self_contained or "Mock" in modules[name][place].type_name
        }
        filters = [entry for entry in warnings.filters if "pytest" not in entry[2].__module__]
        return cls(modules, frozenset(libraries & modules.keys()), frozenset(needed), filters, np.geterr())


class Adoption:
    """Puts a state in place of the one that this process had from an earlier test.

    `missing` names what could not be sent and is different here. `unchecked` names what could not be sent, and has a
    value of the same type here.
    """

    def __init__(self, state: UserState) -> None:
        self.missing: list[str] = []
        self.unchecked: list[str] = []
        self._state, self._pending = state, set(state.modules)
        self._postponed: set[str] = set()
        self._loaded: dict[int, Any] = {}
        while REPLACED:
            _assign(*REPLACED.pop())

    @contextmanager
    def of_modules(self) -> Iterator[None]:
        """Those that are there, and each that is imported inside the block."""
        with after_import(self._pending, self._adopt):
            for name in sorted(self._pending & sys.modules.keys()):
                self._adopt(sys.modules[name])
            yield

    @contextmanager
    def of_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(), np.errstate(**self._state.float_errors):
            warnings.resetwarnings()
            warnings.filters[:] = self._state.warning_filters  # type: ignore[index]
            yield

    def _adopt(self, module: ModuleType) -> None:
        name = module.__name__
        if name not in self._pending:
            return
        self._pending.remove(name)
        values = self._state.modules[name]
        present = {} if name in self._state.libraries else dict(_attributes(module))
        for place in [*values, *(present.keys() - values.keys())]:
            if (owner := getattr(module, place[0], None) if place[0] else module) is None:
                continue
            words, current = ".".join(filter(None, [name, *place])), names_of(owner).get(place[1], _ABSENT)
            try:
                new = self._replacement(values.get(place), current, words, needed=(name, place) in self._state.needed)
                if new is not current:
                    _assign(owner, place[1], new)
                    REPLACED.append((owner, place[1], current))
            except Exception as error:
                # Modules that import each other can be completed only once the outermost import is.
                if self._is_importing():
                    self._postponed.add(name)
                else:
                    self.missing.append(f"{words} ({type(error).__name__}: {error})")
        while self._postponed and not self._is_importing():
            self._pending.add(other := self._postponed.pop())
            self._adopt(sys.modules[other])

    def _is_importing(self) -> bool:
        specs = (names_of(sys.modules[name]).get("__spec__") for name in self._pending & sys.modules.keys())
        return any(getattr(spec, "_initializing", False) for spec in specs)

    def _replacement(self, value: Value | None, current: Any, words: str, *, needed: bool) -> Any:
        if value is None:
            return _ABSENT
        if value.content is None:
            if needed:
                is_alike = type(current).__name__ == value.type_name and not value.changed
                (self.unchecked if is_alike else self.missing).append(words)
            return current
        if value.identity not in self._loaded:
            is_comparable = value.fingerprint and current is not _ABSENT
            if is_comparable and fingerprint(current, len(value.content)) == value.fingerprint:
                return current
            self._loaded[value.identity] = pickle.loads(value.content)
        return self._loaded[value.identity]


def _attributes(module: ModuleType) -> Iterator[tuple[Place, Any]]:
    """Without those that Python or pytest put there, and without a package's submodules."""
    for owner, namespace in _namespaces(module):
        for key, value in namespace.items():
            if type(value) is not FunctionType and key.startswith(("__", "@", "_abc_")):
                continue
            if sys.modules.get(f"{module.__name__}.{key}", _ABSENT) is not value:
                yield (owner, key), value


def _patches(module: ModuleType) -> Iterator[tuple[Place, Any]]:
    """The mocks, and the user's functions, in a library."""
    for owner, namespace in _namespaces(module):
        for key, value in namespace.items():
            home = value.__globals__.get("__name__") if type(value) is FunctionType else None
            if (home in sys.modules and home != module.__name__ and is_users(home)) or _is_mock(value):
                yield (owner, key), value


def _namespaces(module: ModuleType) -> Iterator[tuple[str, dict[str, Any]]]:
    """The module's own, and then those of its classes."""
    yield "", (namespace := dict(names_of(module)))
    for key, value in namespace.items():
        if issubclass(type(value), type) and vars(value).get("__module__") == module.__name__:
            yield key, names_of(value)


def _is_filled_cache(value: Any) -> bool:
    return type(value) is _CACHED_FUNCTION and value.cache_info().currsize > 0


def _is_mock(value: object) -> bool:
    return type(value).__module__ == "unittest.mock" and "Mock" in type(value).__name__


def _reachable(names: set[str], looked_up: dict[tuple[str, Place], frozenset[str]]) -> set[tuple[str, Place]]:
    """The values whose own name, or whose class's, is among these names or among those that such values look up."""
    found: set[tuple[str, Place]] = set()
    while new := {key for key in looked_up.keys() - found if names.intersection(filter(None, key[1]))}:
        found |= new
        names.update(*(looked_up[key] for key in new))
    return found


def _assign(owner: Any, name: str, value: Any) -> None:
    if value is not _ABSENT:
        setattr(owner, name, value)
    else:
        with suppress(AttributeError):
            delattr(owner, name)
