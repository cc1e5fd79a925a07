"""Protocols: each runs algorithms on a dataset and returns a `Result`."""

from visiontest.base.exports import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
