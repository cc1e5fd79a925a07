"""Benchmarks for vision algorithms, written as tests."""

from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
