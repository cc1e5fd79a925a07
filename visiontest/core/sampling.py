"""Reading an image at given coordinates. A pixel covers the half-open square around its center."""

import numpy as np

from visiontest.core.arrays import Array, Mask

# A coordinate that is meant to lie on a pixel's border goes the same way whatever its rounding error.
HALF = 0.5 + 1e-9


def inside(shape: tuple[int, ...], x: Array, y: Array) -> Mask:
    return (x >= -HALF) & (x < shape[1] - HALF) & (y >= -HALF) & (y < shape[0] - HALF)


def nearest(image: Array, x: Array, y: Array, fill: float = 0) -> Array:
    height, width = image.shape[:2]
    with np.errstate(invalid="ignore"):
        index = (y + HALF).astype(np.intp) * width + (x + HALF).astype(np.intp)
    values = image.reshape(height * width, *image.shape[2:]).take(index, axis=0, mode="clip")
    values[~inside(image.shape, x, y)] = fill
    return values


def bilinear(image: Array, x: Array, y: Array, fill: float = 0) -> Array:
    """Integers are rounded. Within the outermost half pixel the border is repeated, so fill never bleeds in.

    `x` and `y` are H×W, or a grid: one row and one column.
    """
    from visiontest.core import sampling_kernel

    if image.dtype == bool:
        return nearest(image, x, y, fill)
    # Few types reach the kernel, since each is compiled anew.
    narrow = image.dtype.itemsize <= 2 or image.dtype == np.float32
    planes = np.require(np.atleast_3d(image), np.float32 if narrow else np.float64, ["C", "A", "W"])
    if x.shape == y.shape:
        values = sampling_kernel.bilinear(planes, np.ascontiguousarray(x), np.ascontiguousarray(y), float(fill), HALF)
    else:
        values = sampling_kernel.bilinear_on_grid(planes, x.ravel(), y.ravel(), float(fill), HALF)
    if image.dtype.kind != "f":
        np.rint(values, out=values)
    return values.astype(image.dtype, copy=False).reshape(len(y), x.shape[1], *image.shape[2:])
