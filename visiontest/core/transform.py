"""Plane transforms, for points, images and label maps."""

import math

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS
from visiontest.core import sampling
from visiontest.core.arrays import Array, Floats, Mask, Shape

_ORIGIN = (0.0, 0.0)


class Transform:
    """An immutable 3×3 matrix that maps points `(x, y)`: origin at the top-left pixel's center, y down.

    Angles are degrees, counterclockwise as the image is seen, so `rotation(90)` turns as `numpy.rot90` does.
    `a @ b` applies `b` first. `str` gives words, and `repr` gives code that runs where `vt` is imported.
    Shapes are an array's: `(height, width)`, and any channels are ignored.
    """

    __slots__ = ("_code", "_matrix", "_words")

    def __init__(self, matrix: ArrayLike) -> None:
        values = np.array(matrix, dtype=float)
        if values.shape == (2, 3):
            values = np.vstack([values, [0, 0, 1]])
        if values.shape != (3, 3) or not np.isfinite(values).all() or np.linalg.det(values) == 0:
            raise InputError(f"{values.tolist()} is not a transform. Give a finite, invertible 3×3 or 2×3 matrix.")
        self._matrix = values + 0.0  # no negative zeros
        self._code = f"vt.Transform({self._matrix.tolist()})"
        self._words = "affine transform" if self.is_affine else "perspective transform"

    @classmethod
    def identity(cls) -> "Transform":
        return cls(np.eye(3))._named("identity", "vt.Transform.identity()")

    @classmethod
    def translation(cls, x: float, y: float) -> "Transform":
        """A move to the right by `x` and down by `y`."""
        moved = cls([[1, 0, x], [0, 1, y]])
        return moved._named(f"translation by ({x:g}, {y:g})", f"vt.Transform.translation({_literals(x, y)})")

    @classmethod
    def rotation(cls, degrees: float, *, center: ArrayLike = _ORIGIN) -> "Transform":
        cos, sin = _cos_sin(degrees)
        return cls._linear([[cos, sin], [-sin, cos]], center, f"rotation by {degrees:g}°", "rotation", degrees)

    @classmethod
    def scale(cls, x: float, y: float | None = None, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """Scaling by one factor, or by one for each axis."""
        if y is None:
            return cls._linear(np.diag([x, x]), center, f"scaling by {x:g}", "scale", x)
        return cls._linear(np.diag([x, y]), center, f"scaling by ({x:g}, {y:g})", "scale", x, y)

    @classmethod
    def shear(cls, factor: float, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """A horizontal shear: `x` becomes `x + factor * y`."""
        return cls._linear(np.array([[1, factor], [0, 1]]), center, f"shear by {factor:g}", "shear", factor)

    @classmethod
    def reflection(cls, degrees: float = 90, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """A reflection in the line at this angle: 90 swaps left and right, 0 swaps top and bottom."""
        cos, sin = _cos_sin(2 * degrees)
        words = {0.0: "top-bottom flip", 90.0: "left-right flip"}.get(degrees % 180)
        words = words or f"reflection in the line at {degrees:g}°"
        return cls._linear([[cos, -sin], [-sin, -cos]], center, words, "reflection", degrees)

    @property
    def matrix(self) -> Floats:
        """A copy of the matrix, which acts on columns `(x, y, 1)`."""
        return self._matrix.copy()

    @property
    def is_affine(self) -> bool:
        return self._matrix[2].tolist() == [0, 0, 1]

    @property
    def is_exact(self) -> bool:
        """Whether pixels land on pixels, one to one, as in quarter turns, flips and whole-pixel shifts."""
        whole = np.rint(self._matrix)
        on_grid = self.is_affine and np.abs(self._matrix - whole).max() < 1e-9
        return bool(on_grid and abs(whole[0, 0] * whole[1, 1] - whole[0, 1] * whole[1, 0]) == 1)

    def inverse(self) -> "Transform":
        inverted = np.linalg.inv(self._matrix)
        if self.is_affine:
            inverted[2] = 0, 0, 1
        return Transform(inverted)._named(f"the inverse of {self}", f"{self._operand()}.inverse()")

    def centered(self, shape: Shape) -> "Transform":
        """The same transform with its origin at the center of an image of this shape."""
        height, width = _frame(shape)
        moved = _about(self._matrix, (width - 1) / 2, (height - 1) / 2)
        return Transform(moved)._named(self._words, f"{self._operand()}.centered({(height, width)})")

    def enclosing(self, shape: Shape) -> tuple["Transform", tuple[int, int]]:
        """This transform followed by the shift that centers the whole image in the smallest frame, and that frame.

        The shift replaces any translation, so a pure translation gives the image back.
        """
        height, width = _frame(shape)
        corners = self(np.array([[0, 0], [width, 0], [0, height], [width, height]]) - 0.5)
        low, high = corners.min(axis=0), corners.max(axis=0)
        size = np.maximum(np.ceil(high - low - 1e-9), 1)
        framed = Transform.translation(*((size - 1) / 2 - (low + high) / 2)) @ self
        code = f"{self._operand()}.enclosing({(height, width)})[0]"
        return framed._named(self._words, code), _frame((int(size[1]), int(size[0])))

    def __call__(self, points: ArrayLike) -> Floats:
        """Where points of shape `(..., 2)` land."""
        xy = np.asarray(points, dtype=float)
        if xy.shape == (0,):
            return xy.reshape(0, 2)
        if xy.shape[-1:] != (2,):
            raise InputError(
                f"Points of shape {xy.shape} cannot be transformed. Give (N, 2), or use warp() for images."
            )
        return np.stack(self._map(xy[..., 0], xy[..., 1]), axis=-1)

    def warp(self, image: ArrayLike, shape: Shape | None = None, *, fill: float = 0) -> Array:
        """The image moved into a frame of `shape`, by default its own; bilinear, in the image's dtype."""
        pixels = np.asarray(image)
        sample = sampling.nearest if self.is_exact else sampling.bilinear
        return sample(pixels, *self._sources(pixels.shape, shape), fill)

    def warp_labels(self, labels: ArrayLike, shape: Shape | None = None, *, fill: float = 0) -> Array:
        """As `warp`, but each pixel takes the nearest value, so that no new label appears."""
        values = np.asarray(labels)
        return sampling.nearest(values, *self._sources(values.shape, shape), fill)

    def valid(self, source_shape: Shape, shape: Shape | None = None) -> Mask:
        """The pixels of a warped image that come from the source, and are not fill."""
        return sampling.inside(source_shape, *self._sources(source_shape, shape))

    def __matmul__(self, first: "Transform") -> "Transform":
        if not isinstance(first, Transform):
            return NotImplemented
        product = Transform(self._matrix @ first._matrix)
        words = ", then ".join(step._words for step in (first, self) if step._words != "identity")
        return product._named(words or "identity", f"{self._code} @ {first._operand()}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transform) and np.array_equal(self._matrix, other._matrix)

    def __hash__(self) -> int:
        return hash(self._matrix.tobytes())

    def __str__(self) -> str:
        return self._words

    def __repr__(self) -> str:
        return self._code

    def recipe(self) -> list[list[float]]:
        """What a baseline keeps of it."""
        return self._matrix.tolist()

    @classmethod
    def _linear(cls, block: ArrayLike, center: ArrayLike, words: str, name: str, *arguments: float) -> "Transform":
        x, y = np.asarray(center, dtype=float)
        matrix, listed = np.eye(3), _literals(*arguments)
        matrix[:2, :2] = block
        if x or y:
            words, listed = f"{words} about ({x:g}, {y:g})", f"{listed}, center=({_literals(x, y)})"
        return cls(_about(matrix, x, y))._named(words, f"vt.Transform.{name}({listed})")

    def _named(self, words: str, code: str) -> "Transform":
        self._words, self._code = words, code
        return self

    def _operand(self) -> str:
        return f"({self._code})" if "@" in self._code else self._code

    def _map(self, x: Array, y: Array) -> tuple[Array, Array]:
        # Written out, since a matrix product's last bits depend on the BLAS.
        (a, b, c), (d, e, f), (g, h, i) = self._matrix
        new_x, new_y = a * x + (b * y + c), d * x + (e * y + f)
        if self.is_affine:
            return new_x, new_y
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = g * x + (h * y + i)
            return new_x / depth, new_y / depth

    def _sources(self, source_shape: Shape, shape: Shape | None) -> tuple[Array, Array]:
        own = _frame(source_shape)
        height, width = own if shape is None else _frame(shape)
        return self.inverse()._map(np.arange(width, dtype=float)[None, :], np.arange(height, dtype=float)[:, None])


def _frame(shape: Shape) -> tuple[int, int]:
    if len(shape) not in (2, 3) or min(shape) < 1 or shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(f"{tuple(shape)} is no image's shape. Give (height, width), of 1 to {MAX_PIXELS:,} pixels.")
    return int(shape[0]), int(shape[1])


def _about(matrix: Array, x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ matrix @ np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]])


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at quarter turns."""
    if not math.isfinite(degrees):
        raise InputError(f"The angle {degrees} is not finite. Give degrees.")
    if degrees % 90 == 0:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[int(degrees // 90) % 4]
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def _literals(*numbers: float) -> str:
    return ", ".join(repr(float(number) + 0.0).removesuffix(".0") for number in numbers)
