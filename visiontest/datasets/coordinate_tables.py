"""Tables of points and boxes. A header says what the columns are."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Floats
from visiontest.formats.text import Row, TextTable, is_number, read_table

COLUMNS = {"points": ("x", "y"), "boxes": ("x0", "y0", "x1", "y1")}


class _Layout(NamedTuple):
    """The headings that each column may have, and how their numbers become `COLUMNS`."""

    headings: Sequence[str]
    convert: Callable[[Floats], Floats] = np.asarray


def _from_corner(rows: Floats) -> Floats:
    return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:]])


def _from_center(rows: Floats) -> Floats:
    return np.hstack([rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2])


_LEFT, _TOP = "x0 xmin minx left xtl mincol colmin", "y0 ymin miny top ytl minrow rowmin"
_SIZE = ("w width", "h height")
# Corners come first: beside them, a width and a height are usually the image's.
_LAYOUTS = {
    "points": [_Layout(("x", "y")), _Layout(("col column", "row")), _Layout(("c", "r"))],
    "boxes": [
        _Layout((_LEFT, _TOP, "x1 xmax maxx right xbr maxcol colmax", "y1 ymax maxy bottom ybr maxrow rowmax")),
        _Layout(("x1 x", "y1 y", "x2", "y2")),
        _Layout((f"{_LEFT} x1 x col column", f"{_TOP} y1 y row", *_SIZE), _from_corner),
        _Layout(
            ("cx xc xcenter centerx xcentre centrex", "cy yc ycenter centery ycentre centrey", *_SIZE), _from_center
        ),
    ],
}


def read_coordinates(path: Path, key: str) -> Floats:
    """N×2 `points` or N×4 `boxes`. There may be no boxes."""
    table, columns = read_table(path, may_be_empty=key == "boxes"), COLUMNS[key]
    if stated := next(_headers(table, key), None):
        header, places, layout = stated
        below = [row for row in table.rows if row.line > header.line and row.cells != header.cells]
        rows = [table.cut(row, places, len(header.cells)) for row in below if not row.is_comment]
        numbers = layout.convert(table.numbers(rows).reshape(-1, len(columns)))
    else:
        numbers = _in_the_usual_order(table, columns)
    if not len(numbers) and key == "points":
        raise InputError(f"{path} holds no row of numbers. Write x y on each line.")
    return numbers


def _headers(table: TextTable, key: str) -> Iterator[tuple[Row, Mapping[str, int], _Layout]]:
    for row in table.rows[:20]:
        # NumPy writes its header as a comment.
        cells = row.cells[1:] if row.cells[0] == "#" and table.delimiter == " " else row.cells
        names = [re.sub(r"\(.*\)|\[.*\]|px$|[\W_]", "", cell.casefold()) for cell in cells]
        for layout in _LAYOUTS[key]:
            found = [next((name for name in own.split() if name in names), "") for own in layout.headings]
            if all(found) and not (row.is_comment and _is_prose(table, cells)):
                yield row, {name: names.index(name) for name in found}, layout


def _is_prose(table: TextTable, comment: Sequence[str]) -> bool:
    """Whether a comment, though it names the columns, does not stand cell for cell above them."""
    rows = [row for row in table.rows if not row.is_comment]
    return not rows or len(comment) != len(rows[0].cells) or not any(map(is_number, rows[0].cells))


def _in_the_usual_order(table: TextTable, columns: Sequence[str]) -> Floats:
    above, rows = table.split_numbers()
    usual = " ".join(columns)
    if above and not rows:
        raise table.error(above[-1], f"no row of numbers follows. Write {usual} on each line, or nothing for no boxes.")
    numbers = table.numbers(rows) if rows else np.empty((0, len(columns)))
    if numbers.shape[1] != len(columns):
        raise InputError(
            f"{table.path} has {numbers.shape[1]} columns. Write {usual} on each line, or head its columns so."
        )
    if above and len(above[-1].cells) == len(columns):
        warnings.warn(
            f"{table.path}, line {above[-1].line}: the headings {listing(above[-1].cells)} are not understood, so the "
            f"columns were taken as {usual}. Rename the headings to those, in the order that the columns have.",
            stacklevel=1,
        )
    return numbers
