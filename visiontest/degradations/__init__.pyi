from .augmenters import from_albumentations
from .blur import defocus_blur, gaussian_blur, motion_blur, zoom_blur
from .contour import deletion, depletion, occlusion
from .degradation import Degradation, compose
from .digital import bit_depth, jpeg, lower_resolution, occluding_patches, pixelation
from .geometric import elastic_warp, perspective, rotation, scale, shear, shift
from .lighting import brightness, color_cast, contrast, fog, gamma, saturation, vignette
from .noise import gaussian_noise, impulse_noise, shot_noise, speckle_noise
from .outline import contour_of
from .registry import image_degradations
from .resolution import at_resolutions

__all__ = [
    "Degradation",
    "at_resolutions",
    "bit_depth",
    "brightness",
    "color_cast",
    "compose",
    "contour_of",
    "contrast",
    "defocus_blur",
    "deletion",
    "depletion",
    "elastic_warp",
    "fog",
    "from_albumentations",
    "gamma",
    "gaussian_blur",
    "gaussian_noise",
    "image_degradations",
    "impulse_noise",
    "jpeg",
    "lower_resolution",
    "motion_blur",
    "occluding_patches",
    "occlusion",
    "perspective",
    "pixelation",
    "rotation",
    "saturation",
    "scale",
    "shear",
    "shift",
    "shot_noise",
    "speckle_noise",
    "vignette",
    "zoom_blur",
]
