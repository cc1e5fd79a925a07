from visiontest.tasks.correspondence.keypoints import repeatability as repeatability
from visiontest.tasks.detection.matching import match_boxes as match_boxes
from visiontest.tasks.edges.boundary_counts import figure_of_merit as figure_of_merit
from visiontest.tasks.edges.thinning import thin as thin
from visiontest.tasks.restoration.fidelity import psnr as psnr, ssim as ssim
from visiontest.tasks.segmentation.overlap import dice as dice, iou as iou
from visiontest.tasks.superpixels.metrics import (
    boundary_agreement as boundary_agreement,
    superpixel_scores as superpixel_scores,
)
