"""What a protocol wants shown, as plain data. The report draws it."""

import base64
import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from visiontest.formats.images import encode_picture

# The longest side of a large picture.
LARGE_SIDE = 1280
wants_detail = ContextVar("wants_detail", default=False)


@contextmanager
def in_detail(*, wanted: bool = True) -> Iterator[None]:
    """Pictures that are made inside also get their large form, as the evidence of a failed gate does."""
    token = wants_detail.set(wanted)
    try:
        yield
    finally:
        wants_detail.reset(token)


def large_picture(image: ArrayLike) -> str:
    return base64.b64encode(encode_picture(np.asarray(image), LARGE_SIDE, faithful=True)).decode()


@dataclass(frozen=True)
class Curve:
    """A chart of a metric along an axis of the result, with a line for each algorithm.

    The report adds intervals, gate limits and the baseline, and makes a panel for each value of the other axes.

    Parameters
    ----------
    metric : str
        The metric on the y axis.
    over : str
        The axis of the result that it is drawn along.
    title : str
        By default the metric's name.
    where : dict, optional
        Narrows the cells, as the keywords of `Result.select` do. By default all are drawn.
    x_metric : str, optional
        Puts another metric's score on the x axis, such as the real count for a requested one.
    x_label : str
        By default the name of `x_metric` or of `over`.
    log_x, log_y : bool
        Make that axis logarithmic.
    caption : str
        Text to show with it.

    Examples
    --------
    >>> view = vt.views.Curve("error", "strength", where={"degradation": "gaussian_blur"}, x_label="sigma (px)")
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
    """One set of marks in a `Plot`.

    Parameters
    ----------
    name : str
        Its entry in the legend. A series named after an algorithm has that algorithm's color.
    x : sequence of float or str
        The positions. They may be text, for bars.
    y : sequence of float
        One value for each position.
    mark : {"line", "line+points", "dashed", "step", "points", "bars", "guide"}
        How it is drawn. `"guide"` is a thin gray line outside the legend, such as an iso-F line.
    labels : sequence of str
        One for each position, shown on hover. By default there are none.
    legend : str
        Its entry in the legend in place of `name`, such as `"[F=.788] HED"`. A guide's is written at its last point.
    """

    name: str
    x: Sequence[Any]
    y: Sequence[float]
    _: KW_ONLY
    mark: Literal["line", "line+points", "dashed", "step", "points", "bars", "guide"] = "line"
    labels: Sequence[str] = ()
    legend: str = ""


@dataclass(frozen=True)
class Plot:
    """A chart of given numbers.

    Parameters
    ----------
    title : str
        Its heading.
    series : sequence of Series
        What is drawn. Their `x` may be text, for bars.
    x_label, y_label : str
        The axes' titles.
    x_domain, y_domain : (float, float), optional
        The ends of that axis. A domain from high to low turns its axis round. By default it fits the numbers.
    log_x, log_y : bool
        Make that axis logarithmic.
    caption : str
        Text to show with it.
    subtitle : str
        A warning or condition that must stay with the chart. Unlike the caption, it is part of exported images.
    square : bool
        Draw it square, with the legend as one column in the series' order, in the lower left corner if that is free.

    Examples
    --------
    >>> bars = vt.views.Series("mine", ["day", "night"], [0.9, 0.6], mark="bars")
    >>> view = vt.views.Plot("Recall by light", [bars], x_label="light", y_label="recall", y_domain=(0, 1))
    """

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
    subtitle: str = ""
    square: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers under headings.

    The page makes it sortable, and the export writes CSV and LaTeX.

    Parameters
    ----------
    title : str
        Its heading, which also names the exported files.
    columns : sequence of str
        The columns' headings.
    rows : sequence of sequence
        Each with one entry for each column. None is an empty entry.
    caption : str
        Text to show with it.

    Examples
    --------
    >>> view = vt.views.Table("Chosen parameters", ["algorithm", "sigma"], [["canny", 2.0], ["sobel", None]])
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    _: KW_ONLY
    caption: str = ""


@dataclass(frozen=True)
class Matrix:
    """A heat map, such as a confusion matrix.

    Parameters
    ----------
    title : str
        Its heading.
    rows, columns : sequence of str
        The name of each row and of each column.
    values : sequence of sequence of float
        The numbers, as `values[row][column]`.
    row_label, column_label : str
        What the rows and the columns stand for.
    caption : str
        Text to show with it.

    Examples
    --------
    >>> names = ["cat", "dog"]
    >>> view = vt.views.Matrix("Confusions", names, names, [[9, 1], [2, 8]], row_label="true", column_label="answer")
    """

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
    """An image for a gallery. Make one with `Picture.of` or `Picture.of_points`.

    Parameters
    ----------
    data : str
        A WebP or PNG file, in base64.
    caption : str
        Text to show with it.
    verdict : {"right", "wrong"}, optional
        Frames the picture, in color and with a mark. By default it has neither.
    large : str
        A WebP or JPEG file, in base64, for the report's large view. Pictures for a failed gate get one by themselves.
    """

    data: str
    caption: str = ""
    verdict: Literal["right", "wrong"] | None = None
    large: str = field(default="", compare=False, repr=False)

    @classmethod
    def of(
        cls, image: ArrayLike, caption: str = "", *, verdict: Literal["right", "wrong"] | None = None, size: int = 320
    ) -> "Picture":
        """Make a picture of an image array.

        Parameters
        ----------
        image : array-like
            Gray or color.
        caption : str
            Text to show with it.
        verdict : {"right", "wrong"}, optional
            Frames the picture, in color and with a mark. By default it has neither.
        size : int
            The longest side, in pixels. A larger image is shrunk to it.

        Returns
        -------
        Picture
            Held as WebP. It is lossy where that makes it far smaller, as for photographs.
        """
        data = base64.b64encode(encode_picture(np.asarray(image), size)).decode()
        return cls(data, caption, verdict, large_picture(image) if wants_detail.get() else "")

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
        """Make a picture of points, drawn dark on white and scaled to fit.

        Parameters
        ----------
        points : array-like of shape (N, 2)
            As `(x, y)`, with y down.
        caption : str
            Text to show with it.
        behind : array-like of shape (M, 2), optional
            Points to draw pale behind them, such as the whole shape behind a part.
        verdict : {"right", "wrong"}, optional
            Frames the picture, in color and with a mark. By default it has neither.
        size : int
            The side of the square picture, in pixels.

        Returns
        -------
        Picture
            The drawing.
        """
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
    """One row of a gallery: what happened to one item.

    Parameters
    ----------
    caption : str
        The item, and what happened to it.
    pictures : sequence of Picture
        Shown side by side, such as clean, degraded and output.
    rebuild : str
        A line of Python that rebuilds the item's input.
    case : dict
        The `item` and its place on each axis, for the command that reruns it.
    """

    caption: str
    pictures: Sequence[Picture] = ()
    rebuild: str = ""
    case: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Gallery:
    """Rows of pictures under a title.

    Parameters
    ----------
    title : str
        Its heading.
    rows : sequence of Evidence
        One for each item to show.
    caption : str
        Text to show with it.

    Examples
    --------
    >>> picture = vt.views.Picture.of(np.eye(32), "output", verdict="wrong")
    >>> view = vt.views.Gallery("Misses", [vt.views.Evidence("square: only its diagonal was found", [picture])])
    """

    title: str
    rows: Sequence[Evidence]
    _: KW_ONLY
    caption: str = ""


@dataclass(frozen=True)
class Attachment:
    """A text file that is exported with the result, such as another tool's format.

    Parameters
    ----------
    name : str
        The file's name. With `/`, it goes into a subfolder.
    text : str
        Its content.
    """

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
