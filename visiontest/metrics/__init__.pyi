from .boundary_counts import figure_of_merit
from .detections import match_boxes, repeatability
from .fidelity import psnr, ssim
from .overlap import dice, iou
from .superpixels import boundary_agreement, superpixel_scores
from .thinning import thin

__all__ = [
    "boundary_agreement",
    "dice",
    "figure_of_merit",
    "iou",
    "match_boxes",
    "psnr",
    "repeatability",
    "ssim",
    "superpixel_scores",
    "thin",
]
