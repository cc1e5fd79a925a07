from .contour import deletion, depletion, occlusion
from .resolution import at_resolutions

__all__ = ["at_resolutions", "deletion", "depletion", "occlusion"]
