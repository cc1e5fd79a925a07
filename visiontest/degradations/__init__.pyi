from visiontest.degradations.augmenters import from_albumentations as from_albumentations
from visiontest.degradations.blur import (
    defocus_blur as defocus_blur,
    gaussian_blur as gaussian_blur,
    motion_blur as motion_blur,
    zoom_blur as zoom_blur,
)
from visiontest.degradations.cameras.suite import camera as camera
from visiontest.degradations.contour import deletion as deletion, depletion as depletion, occlusion as occlusion
from visiontest.degradations.corruptions.suite import imagenet_c as imagenet_c
from visiontest.degradations.degradation import Degradation as Degradation, compose as compose
from visiontest.degradations.digital import (
    bit_depth as bit_depth,
    jpeg as jpeg,
    lower_resolution as lower_resolution,
    occluding_patches as occluding_patches,
    pixelation as pixelation,
)
from visiontest.degradations.geometric import (
    elastic_warp as elastic_warp,
    perspective as perspective,
    rotation as rotation,
    scale as scale,
    shear as shear,
    shift as shift,
)
from visiontest.degradations.lighting import (
    brightness as brightness,
    color_cast as color_cast,
    contrast as contrast,
    fog as fog,
    gamma as gamma,
    saturation as saturation,
    vignette as vignette,
)
from visiontest.degradations.noise import (
    gaussian_noise as gaussian_noise,
    impulse_noise as impulse_noise,
    shot_noise as shot_noise,
    speckle_noise as speckle_noise,
)
from visiontest.degradations.registry import image_degradations as image_degradations
from visiontest.degradations.resolution import at_resolutions as at_resolutions
from visiontest.tasks.contours.extraction import contour_of as contour_of
