"""Hypothesis strategies for transforms, shapes and images. Each shrinks toward something read at a glance."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
