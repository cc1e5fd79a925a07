"""The ROC framework for edge detectors: a search of each detector's parameters on each image."""

from visiontest.evaluate.edge_search.protocol import edge_roc

__all__ = ["edge_roc"]
