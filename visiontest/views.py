"""What a protocol can ask the report to draw."""

from visiontest.core.evidence import worst_gallery
from visiontest.core.views import Attachment, Curve, Evidence, Gallery, Matrix, Picture, Plot, Series, Table

__all__ = [
    "Attachment",
    "Curve",
    "Evidence",
    "Gallery",
    "Matrix",
    "Picture",
    "Plot",
    "Series",
    "Table",
    "worst_gallery",
]
