"""Recognition from incomplete contours."""

from visiontest.evaluate.contours.protocol import contour_recognition
from visiontest.evaluate.contours.query import contour_query

__all__ = ["contour_query", "contour_recognition"]
