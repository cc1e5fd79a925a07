"""Reference algorithms for shapes given as points. Each is a `Matcher`, and can be called as `distance(a, b)`."""

from visiontest.algorithms.shapes.context import shape_context
from visiontest.algorithms.shapes.moments import hu_moments
from visiontest.algorithms.shapes.multiset import distance_multiset
from visiontest.algorithms.shapes.positions import chamfer, hausdorff

__all__ = ["chamfer", "distance_multiset", "hausdorff", "hu_moments", "shape_context"]
