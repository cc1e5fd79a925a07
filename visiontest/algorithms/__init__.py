"""Reference algorithms to measure your own against."""

from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
