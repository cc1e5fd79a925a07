from visiontest.tasks.contours.algorithms.hu_moments import hu_moments as hu_moments
from visiontest.tasks.contours.algorithms.multiset import distance_multiset as distance_multiset
from visiontest.tasks.contours.algorithms.point_distances import chamfer as chamfer, hausdorff as hausdorff
from visiontest.tasks.contours.algorithms.shape_context import shape_context as shape_context
from visiontest.tasks.edges.algorithms.gradient_maxima import bergholm as bergholm, canny as canny, sobel as sobel
from visiontest.tasks.edges.algorithms.library_canny import opencv_canny as opencv_canny, skimage_canny as skimage_canny
from visiontest.tasks.edges.algorithms.rothwell import rothwell as rothwell
from visiontest.tasks.edges.algorithms.sarkar import sarkar as sarkar
from visiontest.tasks.edges.algorithms.susan import susan as susan
from visiontest.tasks.edges.algorithms.zero_crossing import zero_crossing as zero_crossing
from visiontest.tasks.superpixels.algorithms.entropy_rate import entropy_rate as entropy_rate
from visiontest.tasks.superpixels.algorithms.from_opencv import (
    opencv_seeds as opencv_seeds,
    opencv_slic as opencv_slic,
    opencv_watershed as opencv_watershed,
)
from visiontest.tasks.superpixels.algorithms.from_skimage import (
    felzenszwalb as felzenszwalb,
    quickshift as quickshift,
    slic as slic,
    slic_zero as slic_zero,
    watershed as watershed,
)
from visiontest.tasks.superpixels.algorithms.grid import box as box
from visiontest.tasks.superpixels.algorithms.mean_shift import mean_shift as mean_shift
from visiontest.tasks.superpixels.algorithms.normalized_cuts import normalized_cuts as normalized_cuts
from visiontest.tasks.superpixels.algorithms.turbopixels import turbopixels as turbopixels
from visiontest.tasks.superpixels.algorithms.vlfeat_slic import vlfeat_slic as vlfeat_slic
