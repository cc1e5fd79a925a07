from visiontest.tasks.classification.recognition import image_recognition as image_recognition
from visiontest.tasks.contours.rebuilding import contour_query as contour_query
from visiontest.tasks.contours.recognition import contour_recognition as contour_recognition
from visiontest.tasks.correspondence.feature_matching import feature_matching as feature_matching
from visiontest.tasks.correspondence.optical_flow import optical_flow as optical_flow
from visiontest.tasks.correspondence.stereo import stereo as stereo
from visiontest.tasks.detection.protocol import object_detection as object_detection
from visiontest.tasks.edges.precision_recall import edge_precision_recall as edge_precision_recall
from visiontest.tasks.edges.roc import edge_roc as edge_roc
from visiontest.tasks.motion.protocol import structure_from_motion as structure_from_motion
from visiontest.tasks.regions.quality import region_quality as region_quality
from visiontest.tasks.retrieval.protocol import retrieval as retrieval
from visiontest.tasks.robustness.protocols import breaking_point as breaking_point, sweep as sweep
from visiontest.tasks.robustness.worst_case import worst_case as worst_case
from visiontest.tasks.segmentation.semantic import semantic_segmentation as semantic_segmentation
from visiontest.tasks.superpixels.quality import superpixel_quality as superpixel_quality
from visiontest.tasks.superpixels.stability import superpixel_stability as superpixel_stability
