"""Benchmarks for vision algorithms, written as tests."""

from visiontest.base import wiring as _wiring
from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)


def _resized_items(items: object, size: object, crop: object) -> list[object]:
    from visiontest.degradations.resizing import resized_items  # on first use, as it needs NumPy

    return resized_items(items, size, crop)


_wiring.resized_items = _resized_items
