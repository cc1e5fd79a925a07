"""Sending code and data to another process."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from visiontest.base.run import current_run
from visiontest.core.item import Item
from visiontest.runner.patches import State, module_state


def pack(value: object, *, remote: bool = False) -> bytes:
    """Bytes for another process. Test code goes by value, because a worker cannot always import it.

    For a `remote` machine, items carry their pixels instead of their paths.
    """
    with _test_code_by_value(), io.BytesIO() as buffer:
        (_RemotePickler if remote else _Pickler)(buffer).dump(value)
        return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # cloudpickle drops the file name, and a traceback without it shows no source.
            return _code_in_file, (cloudpickle.dumps(value), value.co_filename)
        return super().reducer_override(value)


def _code_in_file(packed: bytes, file: str) -> CodeType:
    def named(code: CodeType) -> CodeType:
        constants = tuple(named(part) if isinstance(part, CodeType) else part for part in code.co_consts)
        return code.replace(co_filename=file, co_consts=constants)

    return named(cloudpickle.loads(packed))


class _RemotePickler(_Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Item):
            return object.__new__, (Item,), vars(value.loaded())
        return super().reducer_override(value)


@contextmanager
def _test_code_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in _test_modules() if name not in already and module.__name__ == name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _test_modules() -> Iterator[tuple[str, ModuleType]]:
    test = current_run().test
    for name, module in list(sys.modules.items()):
        if "test" in name or (test and name == test.module):
            last = name.rpartition(".")[2]
            named_so = last == "conftest" or fnmatch(last, "test_*") or fnmatch(last, "*_test")
            if isinstance(module, ModuleType) and (named_so or (test and name == test.module)):
                yield name, module


class Surroundings(NamedTuple):
    """What a test may have changed. A worker on this machine takes it over, or, for modules, checks it."""

    folder: str
    import_path: list[str]
    environment: dict[str, str]
    modules: State

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(str(Path.cwd()), list(sys.path), dict(os.environ), module_state())

    def adopt(self) -> None:
        with suppress(OSError):
            os.chdir(self.folder)
        sys.path[:] = self.import_path
        os.environ.clear()
        os.environ.update(self.environment)
