"""Sending code and data to another process."""

import importlib
import io
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from visiontest.base.run import current_run
from visiontest.base.user_code import is_users, names_of
from visiontest.core.item import Item

# The owner, name and earlier value of everything that a test's state has replaced in this process.
REPLACED: list[tuple[Any, str, Any]] = []


class Packed(NamedTuple):
    """`names` are those that the code in it may look up, and `has_users_code` says whether any of it is the user's."""

    content: bytes
    names: frozenset[str]
    has_users_code: bool


def pack(value: object, *, remote: bool = False, is_task: bool = False) -> Packed:
    """For another process. Test code goes by value, because a worker cannot always import it.

    For a `remote` machine, items carry their pixels instead of their paths. In a task, so do those that would
    otherwise take a whole dataset along.
    """
    with test_code_by_value():
        return (_RemotePickler if remote else _TaskPickler if is_task else Pickler).packed(value)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    names: set[str]
    has_users_code = False

    @classmethod
    def packed(cls, value: object) -> Packed:
        with io.BytesIO() as buffer:
            pickler = cls(buffer)
            pickler.names = set()
            pickler.dump(value)
            return Packed(buffer.getvalue(), frozenset(pickler.names), pickler.has_users_code)

    def reducer_override(self, value: Any) -> Any:
        if issubclass(type(value), FunctionType | type):
            self.names.add(value.__name__)
            self.has_users_code = self.has_users_code or is_users(value.__module__)
        if callable(value) and (place := _patched_place(value)):
            return _original, place
        if type(value) is CodeType:
            self.names.update(_names_in(value))
            # cloudpickle drops the file name, and a traceback without it shows no source. Version 2 of
            # marshal gives equal code equal bytes.
            return marshal.loads, (marshal.dumps(value, 2),)
        return super().reducer_override(value)


def _patched_place(value: Any) -> tuple[str, str] | None:
    """The module and name of a library's function that the user's has replaced, and may now call."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str) and module in sys.modules):
        return None
    patch = names_of(sys.modules[module]).get(name)
    if type(patch) is not FunctionType or patch.__code__ is getattr(value, "__code__", None):
        return None
    return (module, name) if is_users(patch.__globals__.get("__name__")) and not is_users(module) else None


def _original(module: str, name: str) -> Any:
    owner = importlib.import_module(module)
    return next((old for where, key, old in REPLACED if where is owner and key == name), getattr(owner, name))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from (
            _names_in(constant) if isinstance(constant, CodeType) else [constant] if isinstance(constant, str) else ()
        )


class _TaskPickler(Pickler):
    loads_every_item = False

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Item) and (self.loads_every_item or value._travels_loaded):
            return object.__new__, (Item,), vars(value.loaded())
        return super().reducer_override(value)


class _RemotePickler(_TaskPickler):
    loads_every_item = True


@contextmanager
def test_code_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in test_modules() if name not in already and module.__name__ == name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def test_modules() -> Iterator[tuple[str, ModuleType]]:
    test = current_run().test
    for name, module in list(sys.modules.items()):
        if "test" in name or (test and name == test.module):
            last = name.rpartition(".")[2]
            named_so = last == "conftest" or fnmatch(last, "test_*") or fnmatch(last, "*_test")
            if isinstance(module, ModuleType) and (named_so or (test and name == test.module)):
                yield name, module


class Surroundings(NamedTuple):
    """What a test may have changed. A worker on this machine takes it over."""

    folder: str
    import_path: list[str]
    environment: dict[str, str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(str(Path.cwd()), list(sys.path), dict(os.environ))

    def adopt(self) -> None:
        with suppress(OSError):
            os.chdir(self.folder)
        sys.path[:] = self.import_path
        os.environ.clear()
        os.environ.update(self.environment)
