"""Berkeley's boundary benchmark: precision and recall against several annotators."""

from visiontest.evaluate.edge_benchmark.protocol import edge_precision_recall

__all__ = ["edge_precision_recall"]
