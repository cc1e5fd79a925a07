"""Edge detectors judged by the structure and motion that their edges give.

The method is from Shin, Goldgof and Bowyer, "An Objective Comparison Methodology of Edge Detection Algorithms
Using a Structure from Motion Task". Errors are relative to the first view; angles are degrees.
"""

from visiontest.evaluate.motion.protocol import structure_from_motion

__all__ = ["structure_from_motion"]
