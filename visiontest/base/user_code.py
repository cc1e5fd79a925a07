"""Telling the user's own modules from installed libraries."""

import functools
import json
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

_NOT_USERS = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep)
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
# For each module, which object each of its names stood for when the tests had been collected.
_bindings: dict[str, dict[str, int]] = {}


def loaded_modules() -> Iterator[tuple[str, ModuleType]]:
    """Each under its own name, without aliases. Nothing is asked of them, since lazy ones would load."""
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType) and names_of(module).get("__name__") == name:
            yield name, module


def names_of(owner: object) -> dict[str, object]:
    return object.__getattribute__(owner, "__dict__") if issubclass(type(owner), ModuleType) else dict(vars(owner))


def is_users(module_name: object) -> bool:
    """Whether a module lies outside the installed libraries, or was installed from the user's own folder."""
    if module_name == "__main__" or (module := sys.modules.get(str(module_name))) is None:
        return module_name is not None and not str(module_name).startswith(("builtins", "visiontest"))
    file = names_of(module).get("__file__") if issubclass(type(module), ModuleType) else None
    if not isinstance(file, str) or not file.endswith(".py"):
        return False
    if _is_installed(file):
        return str(module_name).partition(".")[0] in _installed_from_here()
    return not file.startswith(_NOT_USERS)


def remember_bindings() -> None:
    """So that a test's replacement of a value that cannot be compared is noticed."""
    for name, module in loaded_modules():
        file = names_of(module).get("__file__")
        if isinstance(file, str) and not _is_installed(file) and not file.startswith(_NOT_USERS):
            _bindings[name] = {key: id(value) for key, value in list(names_of(module).items())}


def was_replaced(module_name: str, name: str, value: object) -> bool:
    return _bindings.get(module_name, {}).get(name, id(value)) != id(value)


def _is_installed(file: str) -> bool:
    return any(folder in file for folder in _INSTALLED)


@functools.cache
def _installed_from_here() -> frozenset[str]:
    """The packages of `pip install .`, and of a wheel below the working folder, as tox builds one (PEP 610)."""
    from importlib import metadata

    packages: set[str] = set()
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        is_local = "dir_info" in origin or origin.get("url", "").startswith(f"{Path.cwd().as_uri()}/")
        # Conda keeps the record of the folder in which it built a library.
        if is_local and (distribution.read_text("INSTALLER") or "").strip() != "conda":
            packages.update(file.parts[0].removesuffix(".py") for file in distribution.files or ())
    return frozenset(packages - {"visiontest"})
