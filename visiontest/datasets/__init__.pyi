from visiontest.datasets.arrays import from_arrays as from_arrays
from visiontest.datasets.blocks import block_scenes as block_scenes
from visiontest.datasets.folders import folder as folder
from visiontest.datasets.photographs import photos as photos
from visiontest.datasets.wrapping import wrap as wrap
from visiontest.tasks.classification.corrupted_folders import imagenet_c as imagenet_c
from visiontest.tasks.contours.datasets import (
    coil20 as coil20,
    kimia99 as kimia99,
    kimia216 as kimia216,
    mpeg7 as mpeg7,
)
from visiontest.tasks.contours.silhouettes import silhouettes as silhouettes
from visiontest.tasks.correspondence.built_in import motorcycle as motorcycle, warped_pairs as warped_pairs
from visiontest.tasks.correspondence.published import (
    hpatches as hpatches,
    kitti2015 as kitti2015,
    middlebury_flow as middlebury_flow,
    middlebury_stereo as middlebury_stereo,
    oxford_affine as oxford_affine,
)
from visiontest.tasks.detection.coco import coco as coco
from visiontest.tasks.detection.yolo import yolo as yolo
from visiontest.tasks.edges.datasets import bsds500 as bsds500
from visiontest.tasks.motion.oxford import vgg_multiview as vgg_multiview
from visiontest.tasks.motion.sequences import sequence as sequence
from visiontest.tasks.motion.turntable import turntable_sequences as turntable_sequences
from visiontest.tasks.retrieval.princeton import psb as psb
from visiontest.tasks.segmentation.cityscapes import cityscapes as cityscapes
from visiontest.tasks.segmentation.voc import voc as voc
