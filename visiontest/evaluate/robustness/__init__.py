"""Any algorithm under image degradations: classifiers, other tasks, and the strength at which each breaks."""

from visiontest.evaluate.robustness.breaking import breaking_point
from visiontest.evaluate.robustness.recognition import image_recognition
from visiontest.evaluate.robustness.sweeps import sweep

__all__ = ["breaking_point", "image_recognition", "sweep"]
