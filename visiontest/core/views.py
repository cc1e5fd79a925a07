"""What a protocol wants shown, as plain data. The report draws it."""

import base64
import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from visiontest.formats.images import encode_picture


@dataclass(frozen=True)
class Curve:
    """A metric along an axis of the result, a line for each algorithm.

    The report adds intervals, gate limits and the baseline, and makes a panel for each value of the other
    axes. `where` narrows the cells. `x_metric` puts another metric's score on the x axis, such as the real
    count for a requested one.
    """

    metric: str
    over: str
    _: KW_ONLY
    title: str = ""
    where: Mapping[str, Any] = field(default_factory=dict)
    x_metric: str | None = None
    x_label: str = ""
    log_x: bool = False
    log_y: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Series:
    """Marks in a `Plot`. A series named after an algorithm has that algorithm's color.

    `"guide"` is a thin gray line outside the legend, such as an iso-F line. `labels` are shown on hover.
    """

    name: str
    x: Sequence[Any]
    y: Sequence[float]
    _: KW_ONLY
    mark: Literal["line", "line+points", "dashed", "step", "points", "bars", "guide"] = "line"
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A chart of given numbers. `x` may be text, for bars. A domain from high to low turns its axis round."""

    title: str
    series: Sequence[Series]
    _: KW_ONLY
    x_label: str
    y_label: str
    x_domain: tuple[float, float] | None = None
    y_domain: tuple[float, float] | None = None
    log_x: bool = False
    log_y: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers under headings. The page makes it sortable, and the export writes CSV and LaTeX."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    _: KW_ONLY
    caption: str = ""


@dataclass(frozen=True)
class Matrix:
    """A heat map, such as a confusion matrix: `values[row][column]`."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]
    _: KW_ONLY
    row_label: str = ""
    column_label: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    """An image for a gallery, held as base64 WebP or PNG. `verdict` frames it, in color and with a mark."""

    data: str
    caption: str = ""
    verdict: Literal["right", "wrong"] | None = None

    @classmethod
    def of(
        cls, image: ArrayLike, caption: str = "", *, verdict: Literal["right", "wrong"] | None = None, size: int = 320
    ) -> "Picture":
        """From an image array, shrunk to at most `size` pixels a side."""
        return cls(base64.b64encode(encode_picture(np.asarray(image), size)).decode(), caption, verdict)

    @classmethod
    def of_points(
        cls,
        points: ArrayLike,
        caption: str = "",
        *,
        behind: ArrayLike | None = None,
        verdict: Literal["right", "wrong"] | None = None,
        size: int = 160,
    ) -> "Picture":
        """From `(x, y)` points, drawn dark over the pale points `behind`, and scaled to fit."""
        layers = [
            (np.asarray(p, float).reshape(-1, 2), shade) for p, shade in ((behind, 205), (points, 20)) if p is not None
        ]
        canvas = np.full((size, size), 255, np.uint8)
        every = np.concatenate([layer for layer, _ in layers])
        if len(every):
            center = (every.min(axis=0) + every.max(axis=0)) / 2
            scale = (size - 16) / (float(np.ptp(every, axis=0).max()) or 1)
            dot = 2 if len(every) > 30 else 5
            for layer, shade in layers:
                for x, y in np.rint((layer - center) * scale + (size - dot) / 2).astype(int):
                    canvas[y : y + dot, x : x + dot] = shade
        return cls.of(canvas, caption, verdict=verdict, size=size)


@dataclass(frozen=True)
class Evidence:
    """One row of a gallery: what happened to one item, and a line of Python that rebuilds its input."""

    caption: str
    pictures: Sequence[Picture] = ()
    rebuild: str = ""


@dataclass(frozen=True)
class Gallery:
    """Rows of pictures under a title."""

    title: str
    rows: Sequence[Evidence]
    _: KW_ONLY
    caption: str = ""


@dataclass(frozen=True)
class Attachment:
    """A text file that is exported with the result, such as another tool's format."""

    name: str
    text: str


View = Curve | Plot | Table | Matrix | Gallery | Attachment
_KINDS = {kind.__name__: kind for kind in (Attachment, Curve, Evidence, Gallery, Matrix, Picture, Plot, Series, Table)}


def to_plain(value: Any) -> Any:
    """Views, and whatever they hold, as built-in types that JSON and pytest-xdist can carry."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"view": "number", "value": str(value)}
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int):
        return value
    if dataclasses.is_dataclass(value) and type(value).__name__ in _KINDS:
        content = {entry.name: to_plain(getattr(value, entry.name)) for entry in dataclasses.fields(value)}
        return {"view": type(value).__name__, **content}
    if isinstance(value, Mapping):
        return {"view": "mapping", "value": {str(key): to_plain(part) for key, part in value.items()}}
    return [to_plain(part) for part in value] if isinstance(value, Sequence) else str(value)


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return [from_plain(part) for part in value]
    if not isinstance(value, dict):
        return value
    if value["view"] == "number":
        return float(value["value"])
    if value["view"] == "mapping":
        return {key: from_plain(part) for key, part in value["value"].items()}
    return _KINDS[value["view"]](**{key: from_plain(part) for key, part in value.items() if key != "view"})
