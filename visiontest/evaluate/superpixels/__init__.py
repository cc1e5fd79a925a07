"""Neubert and Protzel's superpixel benchmark: quality against human segmentations, and stability."""

from visiontest.evaluate.superpixels.quality import superpixel_quality
from visiontest.evaluate.superpixels.stability import superpixel_stability

__all__ = ["superpixel_quality", "superpixel_stability"]
