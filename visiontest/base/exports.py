"""Public namespaces that import each name on first use."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_exports(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """`__getattr__`, `__dir__` and `__all__` for what the stub beside `file` imports.

    Type checkers read the same stub. `lazy_loader` cannot serve, since these names live in other folders.
    """
    stub = ast.parse(Path(file).with_suffix(".pyi").read_text("utf-8"))
    homes = {
        name.name: str(line.module) for line in stub.body if isinstance(line, ast.ImportFrom) for name in line.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        is_module = homes[name] == package
        module = importlib.import_module(f"{package}.{name}" if is_module else homes[name])
        setattr(sys.modules[package], name, value := module if is_module else getattr(module, name))
        return value

    return load, lambda: sorted(homes), sorted(homes)
