"""Hypothesis strategies for transforms, shapes and images. Each shrinks toward something read at a glance."""

from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
