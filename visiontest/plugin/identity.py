"""What a test is called, and whether it is a vision test."""

import functools
import re
from pathlib import Path

import pytest

_IMPORT = re.compile(rb"^\s*(import|from)\s[^#\n]*\bvisiontest\b", re.MULTILINE)


def plain_id(item: pytest.Item) -> str:
    """The test's id without the group that `--dist loadgroup` may append, which must not rename its baseline."""
    before, found, _ = item.nodeid.rpartition(f"::{item.name}@")
    return f"{before}::{item.name}" if found else item.nodeid


def is_vision(node: pytest.Item | pytest.Collector) -> bool:
    """For a test, file or folder that did not run: it has the marker, imports visiontest, or has baselines."""
    files = node.path.rglob("*.py") if node.path.is_dir() else [node.path]
    return node.get_closest_marker("vision") is not None or any(map(_is_vision_file, files))


@functools.cache
def _is_vision_file(file: Path) -> bool:
    if file.suffix != ".py" or not file.is_file():
        return False
    return bool(_IMPORT.search(file.read_bytes())) or bool(baselines_in(file.parent / "baselines" / file.stem))


def baselines_in(folder: Path) -> list[Path]:
    """Other tools also keep JSON in folders called `baselines`."""
    return [path for path in sorted(folder.glob("*.json")) if b"visiontest-baseline" in path.read_bytes()[:200]]
