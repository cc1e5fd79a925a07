from .contours import contour_query, contour_recognition
from .edge_benchmark import edge_precision_recall
from .edge_search import edge_roc
from .motion import structure_from_motion
from .retrieval_runs import retrieval
from .robustness import breaking_point, image_recognition, sweep
from .superpixels import superpixel_quality, superpixel_stability

__all__ = [
    "breaking_point",
    "contour_query",
    "contour_recognition",
    "edge_precision_recall",
    "edge_roc",
    "image_recognition",
    "retrieval",
    "structure_from_motion",
    "superpixel_quality",
    "superpixel_stability",
    "sweep",
]
