from visiontest.strategies.choices import items as items
from visiontest.strategies.pictures import images as images, label_maps as label_maps
from visiontest.strategies.points import contours as contours, point_sets as point_sets, subsets as subsets
from visiontest.strategies.transforms import (
    affine_transforms as affine_transforms,
    isometries as isometries,
    similarities as similarities,
)
