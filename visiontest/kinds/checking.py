"""Reading an algorithm's output as an array, whatever it is."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array

TUPLE_REMEDY = "Return only the array, as in cv2.threshold(...)[1]."


def array_of(output: Any) -> Array:
    """Parts of different shapes give an array of objects, which callers refuse in their own words."""
    try:
        return np.asarray(output)
    except ValueError:
        return np.empty(len(output), object)
