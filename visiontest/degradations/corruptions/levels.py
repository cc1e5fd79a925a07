"""Between bytes and the gray levels that the corruptions work in."""

import numpy as np

from visiontest.core.arrays import Array

# Weights that add up to one can leave a flat area a hair below its level, and truncating would then darken it.
_HAIR = np.float32(1e-3)


def truncated(levels: Array) -> Array:
    """As bytes. ImageNet-C does not round."""
    if levels.dtype == np.float32:
        levels = levels + _HAIR
    return levels if levels.dtype == np.uint8 else np.clip(levels, 0, 255).astype(np.uint8)
