"""Noticing that a test has changed a module of the user's, which another process imports unchanged."""

import inspect
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

State = dict[str, dict[str, str]]

_INSTALLED = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]))


def module_state() -> State:
    """The constants and functions of every loaded module that is not an installed library."""
    state = {}
    for name, module in list(sys.modules.items()):
        members = vars(module) if inspect.ismodule(module) else {}
        file = members.get("__file__")
        if isinstance(file, str) and not file.startswith(_INSTALLED) and name not in ("__main__", "__mp_main__"):
            marks = {key: _mark(value) for key, value in list(members.items()) if not key.startswith(("__", "@"))}
            state[name] = {key: mark for key, mark in marks.items() if mark}
    return state


def first_difference(theirs: State) -> str | None:
    """A name that has another value here, among the modules that both processes have loaded."""
    for module, marks in module_state().items():
        for name, mark in marks.items():
            if theirs.get(module, {}).get(name, mark) != mark:
                return f"{module}.{name}"
    return None


def _mark(value: object) -> str:
    """Empty for what cannot be told from lazy loading, such as None or a model."""
    if type(value) in (bool, int, float, str):
        return repr(value)[:200]
    if type(value) in (tuple, list, dict) and len(value) <= 50:  # type: ignore[arg-type]
        parts = [*value.keys(), *value.values()] if isinstance(value, Mapping) else value
        marks = [repr(part) if type(part) in (bool, int, float, str) else "" for part in parts]  # type: ignore[attr-defined]
        return ",".join(marks)[:2000] if all(marks) else ""
    if inspect.isfunction(value):
        return f"{value.__code__.co_name}:{value.__code__.co_firstlineno}"
    return "a mock" if type(value).__module__ == "unittest.mock" else ""
