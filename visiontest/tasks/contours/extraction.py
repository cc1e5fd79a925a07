"""The complete contour of an item, which the contour degradations start from."""

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array, Floats
from visiontest.core.item import Item
from visiontest.core.recipes import describe
from visiontest.core.where import is_number
from visiontest.degradations.contour_order import walk
from visiontest.formats.cache import cached
from visiontest.kinds import image as images
from visiontest.kinds.checking import checked
from visiontest.kinds.points import as_contour

ContourKind = Literal["auto", "outline", "boundaries", "edges", "points"]
Polarity = Literal["auto", "light", "dark"]

_KINDS = ("auto", "outline", "boundaries", "edges", "points")
_POLARITIES = ("auto", "light", "dark")
_DIAMETERS = (4, 4096)
# Raise this whenever a contour would come out differently.
_VERSION = 2


def contour_of(
    source: Item | ArrayLike,
    /,
    *,
    diameter: float | None = 76,
    contour: ContourKind = "auto",
    polarity: Polarity = "auto",
    suppression: float = 0.0,
) -> Floats:
    """The contour of an item, an image or a list of points, as the contour protocols find it.

    Parameters
    ----------
    source : Item or array-like
        An item, an image, or `(N, 2)` points `(x, y)`.
    diameter : float or None
        The contour is redrawn at this greatest distance between two of its pixels, from 4 to 4096. It is then
        connected and one pixel wide, with its least x and y at 0. None leaves its size and place, and a list of points
        as it is.
    contour : {"auto", "outline", "boundaries", "edges", "points"}
        The `"outline"` of a silhouette's largest part; all its `"boundaries"`, holes and other parts too; the
        `"edges"` of a gray image; or the `"points"` given. `"auto"` takes the points of an N×2 array or of an item
        with neither image nor `mask`, the outline of a `mask` or a two-tone image, and else the edges.
    polarity : {"auto", "light", "dark"}
        Whether a silhouette is light or dark. `"auto"` takes the item's `mask`, or goes by the image's corners and
        border.
    suppression : float
        For edges, the weight of surround suppression, which removes texture. 0 is none, and 1 is usual.

    Returns
    -------
    ndarray
        `(N, 2)` pixels `(x, y)` as floats, in order along the contour. A silhouette's outline is traced half a pixel
        outside its pixels, and then rounded to the right and down.

    Examples
    --------
    The corners of a 4×3 rectangle are joined, and its diagonal of 5 is enlarged to 50:

    >>> points = vt.degradations.contour_of([[1, 1], [5, 1], [5, 4], [1, 4]], diameter=50)
    >>> points.min(axis=0).tolist(), points.max(axis=0).tolist()
    ([0.0, 0.0], [40.0, 30.0])
    """
    return extract(source, diameter=diameter, contour=contour, polarity=polarity, suppression=suppression)[0]


def extract(
    source: Item | ArrayLike, *, diameter: float | None, contour: str, polarity: str, suppression: float
) -> tuple[Floats, str]:
    """The contour, and which kind it turned out to be."""
    check_options(diameter, contour, polarity, suppression)
    name = f"Item {source.id!r}" if isinstance(source, Item) else "The input"
    data, contour, polarity = _material(source, contour, polarity)
    compute: Callable[[], tuple[Floats, str]]
    if contour == "points":
        data = as_contour(data, name)
        if diameter is None:
            return data.copy(), contour
        compute = partial(_from_points, data, diameter)
    else:
        data = checked(name, images.check, data, slack=math.inf, any_integers=True, any_channels=True)
        compute = partial(_from_image, data, diameter, contour, polarity, suppression)
    try:
        return cached(
            "contours", json.dumps(describe([_VERSION, data, diameter, contour, polarity, suppression])), compute
        )
    except InputError as error:
        raise InputError(f"{name} gives no contour: {error}") from None


def check_options(diameter: Any, contour: str, polarity: str, suppression: Any) -> None:
    if diameter is not None and not (is_number(diameter) and _DIAMETERS[0] <= diameter <= _DIAMETERS[1]):
        raise InputError(
            f"diameter={diameter!r} cannot be drawn. Give {_DIAMETERS[0]} to {_DIAMETERS[1]} pixels, or None."
        )
    if contour not in _KINDS:
        raise unknown("contour", contour, _KINDS)
    if polarity not in _POLARITIES:
        raise unknown("polarity", polarity, _POLARITIES)
    if not (is_number(suppression) and 0 <= suppression < math.inf):
        raise InputError(f"suppression={suppression!r} is not a weight. Give 0 for none, or a number such as 1.")


def _material(source: Item | ArrayLike, contour: str, polarity: str) -> tuple[Any, str, str]:
    """The array to work from, with what that settles of the options."""
    if not isinstance(source, Item):
        try:
            array = np.asarray(source)
        except ValueError:
            raise InputError("The input has rows of different lengths. Give one image, or N×2 points.") from None
        return array, "points" if contour == "auto" and array.shape[1:] in ((2,), (1, 2)) else contour, polarity
    has_mask = "mask" in source.truth
    if contour == "points" or (contour == "auto" and not source.has_image and not has_mask):
        return source.truth["points"], "points", polarity
    if has_mask and contour != "edges" and (polarity == "auto" or not source.has_image):
        return np.asarray(source.truth["mask"]) != 0, "outline" if contour == "auto" else contour, "light"
    return source.image, contour, polarity


def _from_points(points: Floats, diameter: float) -> tuple[Floats, str]:
    from visiontest.tasks.contours.rasterizing import rasterize, segments_through

    pixels = rasterize(segments_through(points), diameter)
    return pixels[walk(pixels)], "points"


def _from_image(
    image: Array, diameter: float | None, contour: str, polarity: str, suppression: float
) -> tuple[Floats, str]:
    # These take a while to import, and a cached contour needs none of them.
    from visiontest.tasks.contours import rasterizing as raster, tracing as masks

    gray = masks.stretched_gray(image)
    if not gray.any():
        if not (polarity == "light" and image.all()):
            raise InputError("its image is blank. Replace it, or leave the item out.")
        gray = np.ones_like(gray)  # a shape that fills its image
    if contour == "auto":
        contour = "outline" if polarity != "auto" or masks.is_silhouette(gray) else "edges"
    if contour != "edges":
        curves = masks.boundary_curves(masks.foreground(gray, polarity), outer_only=contour == "outline")
        return raster.rasterize(raster.segments_along(curves), diameter), contour

    from visiontest.tasks.contours.gabor_edges import gabor_edges

    edges = gabor_edges(gray, suppression, diameter)
    if not len(edges):
        raise InputError("no edge was found in its image. Lower suppression=, or leave the item out.")
    pixels = raster.rasterize(raster.segments_between_neighbors(edges), diameter)
    return pixels[walk(pixels)], contour
