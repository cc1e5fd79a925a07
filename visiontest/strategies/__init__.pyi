from .choices import items
from .pictures import images, label_maps
from .points import contours, point_sets, subsets
from .transforms import affine_transforms, isometries, similarities

__all__ = [
    "affine_transforms",
    "contours",
    "images",
    "isometries",
    "items",
    "label_maps",
    "point_sets",
    "similarities",
    "subsets",
]
