"""Keeps pytest from rewriting this package's asserts, as it does for all of a plugin's distribution.

Rewriting passes over the bytecode that pip made, and costs a second on every fresh CI machine. No gate is an `assert`.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class PlainImports:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("visiontest.") else None


sys.meta_path.insert(0, PlainImports)
