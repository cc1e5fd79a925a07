"""What the published figures of ImageNet-C and COCO-C hold for."""

from collections.abc import Collection, Iterator

from visiontest.base.errors import counted
from visiontest.core.dataset import Dataset
from visiontest.degradations.corruptions.suite import Corruption

PUBLISHED_FILES = "ImageNet-C"
BESIDE_PUBLISHED = "be set beside published ones"
_IMAGES = 50_000
# AlexNet's top-1 error on the published files, as the mean over five severities, from the authors' repository
# (hendrycks/robustness). The last four are held out for validation, and are no part of a summary.
ALEXNET_ERRORS = {
    "gaussian_noise": 0.886428,
    "shot_noise": 0.894468,
    "impulse_noise": 0.92264,
    "defocus_blur": 0.81988,
    "glass_blur": 0.826268,
    "motion_blur": 0.785948,
    "zoom_blur": 0.79836,
    "snow": 0.866816,
    "frost": 0.826572,
    "fog": 0.819324,
    "brightness": 0.564592,
    "contrast": 0.853204,
    "elastic_transform": 0.646056,
    "pixelate": 0.71784,
    "jpeg_compression": 0.6065,
    "speckle_noise": 0.845388,
    "gaussian_blur": 0.787108,
    "spatter": 0.717512,
    "saturate": 0.658248,
}


def is_published(dataset: Dataset) -> bool:
    """Whether it is `vt.datasets.imagenet_c`, or a part of it."""
    return dataset.name == PUBLISHED_FILES and {"corruption", "severity"} <= dataset[0].conditions.keys()


def comparability(corruptions: Collection[Corruption], dataset: Dataset, *, lacks_frost: bool, errors: bool) -> str:
    """Whether a figure can be set beside published ones. The published files have no `corruptions` to apply.

    With `errors` it is a corruption error, as of ImageNet-C, and else a performance under corruption, as of COCO-C.
    """
    reasons = ["frost is left out"] if lacks_frost else []
    if any(own.photographs and not own.photographs.are_published for own in corruptions):
        reasons.append("the photographs of frost are not the published ones")
    if errors:
        reasons += _unlike_imagenet_c(corruptions, dataset)
        subject, proviso = "Corruption errors", ""
    else:
        reasons += _unlike_coco_c(corruptions)
        subject = "Mean and relative performance under corruption"
        proviso = f" for the same images ({counted(len(dataset.ids), 'image')} of {dataset.name}), as of COCO-C"
    if reasons:
        return f"{subject} cannot {BESIDE_PUBLISHED}: {'; '.join(reasons)}."
    return f"{subject} can {BESIDE_PUBLISHED}{proviso}."


def _unlike_imagenet_c(corruptions: Collection[Corruption], dataset: Dataset) -> Iterator[str]:
    if not all(own.jpeg for own in corruptions):
        yield "the published files end with a JPEG step, which is off"
    if any(own.elastic == "imagecorruptions" for own in corruptions):
        yield "AlexNet's error is that under the original elastic transform"
    if corruptions or len(dataset.ids) != _IMAGES:
        made = f"{dataset.name}, corrupted here" if corruptions else "them"
        yield (
            f"AlexNet's errors are those on the published files of {_IMAGES:,} images, and this is "
            f"{counted(len(dataset.ids), 'image')} of {made}"
        )


def _unlike_coco_c(corruptions: Collection[Corruption]) -> Iterator[str]:
    if any(own.jpeg for own in corruptions):
        yield "COCO-C has no final JPEG step (pass jpeg=False)"
    if any(own.elastic == "original" for own in corruptions):
        yield "COCO-C has another elastic transform (pass elastic='imagecorruptions')"
