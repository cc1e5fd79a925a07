"""Reference datasets, built in or on disk, and readers for your own."""

from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
