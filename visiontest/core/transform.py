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

    Call it on points of shape `(..., 2)`, or use `warp` for an image. `a @ b` applies `b` first. `str` gives words, and
    `repr` gives code that runs where `vt` is imported.

    Angles are degrees, counterclockwise as the image is seen, so `rotation(90)` turns as `numpy.rot90` does. Shapes are
    an array's: `(height, width)`, and any channels are ignored.

    Parameters
    ----------
    matrix : array-like of shape (3, 3) or (2, 3)
        Finite and invertible. It acts on columns `(x, y, 1)`. With two rows, the third is `(0, 0, 1)`.

    Examples
    --------
    >>> move = vt.Transform.translation(10, 0) @ vt.Transform.scale(2)
    >>> print(move)
    scaling by 2, then translation by (10, 0)
    >>> move([[1, 3]]).tolist()
    [[12.0, 6.0]]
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
        """The transform that moves nothing.

        Returns
        -------
        Transform
            With the unit matrix.
        """
        return cls(np.eye(3))._named("identity", "vt.Transform.identity()")

    @classmethod
    def translation(cls, x: float, y: float) -> "Transform":
        """A move to the right by `x` and down by `y`.

        Parameters
        ----------
        x, y : float
            In pixels.

        Returns
        -------
        Transform
            The translation.

        Examples
        --------
        >>> vt.Transform.translation(3, -1)([10, 10]).tolist()
        [13.0, 9.0]
        """
        moved = cls([[1, 0, x], [0, 1, y]])
        return moved._named(f"translation by ({x:g}, {y:g})", f"vt.Transform.translation({_literals(x, y)})")

    @classmethod
    def rotation(cls, degrees: float, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """A rotation about a point.

        Parameters
        ----------
        degrees : float
            The angle, counterclockwise as the image is seen. Quarter turns are exact.
        center : (float, float)
            The point `(x, y)` that stays in place. By default the origin; for an image's center, see `centered`.

        Returns
        -------
        Transform
            The rotation.

        Examples
        --------
        A point to the right of the center ends up above it:

        >>> vt.Transform.rotation(90, center=(5, 5))([7, 5]).tolist()
        [5.0, 3.0]
        """
        cos, sin = _cos_sin(degrees)
        return cls._linear([[cos, sin], [-sin, cos]], center, f"rotation by {degrees:g}°", "rotation", degrees)

    @classmethod
    def scale(cls, x: float, y: float | None = None, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """Scaling by one factor, or by one for each axis.

        Parameters
        ----------
        x : float
            The horizontal factor. Above 1 it enlarges.
        y : float, optional
            The vertical factor. By default the same as `x`.
        center : (float, float)
            The point `(x, y)` that stays in place. By default the origin; for an image's center, see `centered`.

        Returns
        -------
        Transform
            The scaling.

        Examples
        --------
        >>> vt.Transform.scale(2, 0.5)([10, 10]).tolist()
        [20.0, 5.0]
        """
        if y is None:
            return cls._linear(np.diag([x, x]), center, f"scaling by {x:g}", "scale", x)
        return cls._linear(np.diag([x, y]), center, f"scaling by ({x:g}, {y:g})", "scale", x, y)

    @classmethod
    def shear(cls, factor: float, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """A horizontal shear: `x` becomes `x + factor * y`.

        Parameters
        ----------
        factor : float
            The shift to the right for each pixel below the center.
        center : (float, float)
            The point `(x, y)` that stays in place. By default the origin; for an image's center, see `centered`.

        Returns
        -------
        Transform
            The shear.

        Examples
        --------
        >>> vt.Transform.shear(0.5)([1, 10]).tolist()
        [6.0, 10.0]
        """
        return cls._linear(np.array([[1, factor], [0, 1]]), center, f"shear by {factor:g}", "shear", factor)

    @classmethod
    def reflection(cls, degrees: float = 90, *, center: ArrayLike = _ORIGIN) -> "Transform":
        """A reflection in a line.

        Parameters
        ----------
        degrees : float
            The line's angle: 90 swaps left and right, and 0 swaps top and bottom.
        center : (float, float)
            A point `(x, y)` on the line. By default the origin; for an image's center, see `centered`.

        Returns
        -------
        Transform
            The reflection.

        Examples
        --------
        >>> vt.Transform.reflection(center=(5, 0))([1, 2]).tolist()
        [9.0, 2.0]
        """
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
        """Whether the last row is `(0, 0, 1)`, so that there is no perspective."""
        return self._matrix[2].tolist() == [0, 0, 1]

    @property
    def is_exact(self) -> bool:
        """Whether pixels land on pixels, one to one, as in quarter turns, flips and whole-pixel shifts."""
        whole = np.rint(self._matrix)
        on_grid = self.is_affine and np.abs(self._matrix - whole).max() < 1e-9
        return bool(on_grid and abs(whole[0, 0] * whole[1, 1] - whole[0, 1] * whole[1, 0]) == 1)

    def inverse(self) -> "Transform":
        """The transform that undoes this one.

        Returns
        -------
        Transform
            With the inverse matrix.

        Examples
        --------
        >>> vt.Transform.scale(2).inverse()([10, 6]).tolist()
        [5.0, 3.0]
        """
        inverted = np.linalg.inv(self._matrix)
        if self.is_affine:
            inverted[2] = 0, 0, 1
        return Transform(inverted)._named(f"the inverse of {self}", f"{self._operand()}.inverse()")

    def centered(self, shape: Shape) -> "Transform":
        """The same transform with its origin at the center of an image.

        Parameters
        ----------
        shape : tuple of int
            The image's shape.

        Returns
        -------
        Transform
            One that acts about the point `((width - 1) / 2, (height - 1) / 2)`.

        Examples
        --------
        >>> vt.Transform.rotation(90).centered((2, 2)).warp([[1, 2], [3, 4]]).tolist()
        [[2, 4], [1, 3]]
        """
        height, width = _frame(shape)
        moved = _about(self._matrix, (width - 1) / 2, (height - 1) / 2)
        return Transform(moved)._named(self._words, f"{self._operand()}.centered({(height, width)})")

    def enclosing(self, shape: Shape) -> tuple["Transform", tuple[int, int]]:
        """This transform followed by the shift that centers the whole image in the smallest frame, and that frame.

        The shift replaces any translation, so a pure translation gives the image back.

        Parameters
        ----------
        shape : tuple of int
            The image's shape.

        Returns
        -------
        transform : Transform
            Maps the image into the frame.
        frame : tuple of int
            The `(height, width)` to give to `warp`.

        Examples
        --------
        >>> turn, frame = vt.Transform.rotation(90).enclosing((1, 3))
        >>> frame, turn.warp([[1, 2, 3]], frame).tolist()
        ((3, 1), [[3], [2], [1]])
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
        """Move an image, with bilinear interpolation.

        Parameters
        ----------
        image : array-like
            H×W or H×W×C. A Boolean image takes the nearest value instead.
        shape : tuple of int, optional
            The `(height, width)` of the output. By default the input's.
        fill : float
            The value of pixels that come from outside the image.

        Returns
        -------
        ndarray
            The moved image, in the input's dtype.

        Examples
        --------
        >>> vt.Transform.translation(1, 0).warp([[10, 20, 30]]).tolist()
        [[0, 10, 20]]
        """
        pixels = np.asarray(image)
        sample = sampling.nearest if self.is_exact else sampling.bilinear
        return sample(pixels, *self._sources(pixels.shape, shape), fill)

    def warp_labels(self, labels: ArrayLike, shape: Shape | None = None, *, fill: float = 0) -> Array:
        """Move a label map. Each pixel takes the nearest value, so that no label appears between two others.

        Parameters
        ----------
        labels : array-like
            H×W or H×W×C.
        shape : tuple of int, optional
            The `(height, width)` of the output. By default the input's.
        fill : float
            The label of pixels that come from outside the map.

        Returns
        -------
        ndarray
            The moved map, in the input's dtype.

        Examples
        --------
        >>> double, frame = vt.Transform.scale(2).enclosing((1, 2))
        >>> double.warp_labels([[1, 9]], frame).tolist()
        [[1, 1, 9, 9], [1, 1, 9, 9]]
        """
        values = np.asarray(labels)
        return sampling.nearest(values, *self._sources(values.shape, shape), fill)

    def valid(self, source_shape: Shape, shape: Shape | None = None) -> Mask:
        """The pixels of a warped image that come from the source, and are not fill.

        Parameters
        ----------
        source_shape : tuple of int
            The image's shape before the warp.
        shape : tuple of int, optional
            Its shape after the warp. By default the same.

        Returns
        -------
        ndarray of bool
            An H×W mask of the warped image.

        Examples
        --------
        >>> vt.Transform.translation(1, 0).valid((1, 3)).tolist()
        [[False, True, True]]
        """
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
        """What a baseline keeps of the transform.

        Returns
        -------
        list of list of float
            The matrix's rows.
        """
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
        back, x, y = self.inverse(), np.arange(width, dtype=float)[None, :], np.arange(height, dtype=float)[:, None]
        if back.is_affine and back._matrix[0, 1] == back._matrix[1, 0] == 0:  # the sources form a grid
            return back._map(x, y[:1])[0], back._map(x[:, :1], y)[1]
        return back._map(x, y)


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


STILL = Transform.identity()
