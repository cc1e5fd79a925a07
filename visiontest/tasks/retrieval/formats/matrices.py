"""Matrices of scores or vectors: text with or without names, raw float32, and `.npy`."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError, MissingData
from visiontest.core.arrays import Array, Floats
from visiontest.formats.text import Row, TextTable, decode, heading, is_number
from visiontest.tasks.retrieval.formats.classifications import ID_HEADINGS, refuse_repeats

Shape = tuple[int, int | None]


@dataclass(frozen=True)
class NamedMatrix:
    """`lines` and `header_line` say where the rows and the column names are in a text file."""

    values: Array
    row_ids: Sequence[str] | None = None
    column_ids: Sequence[str] | None = None
    lines: Sequence[int] | None = None
    header_line: int | None = None


def read_bare_matrix(path: Path, shape: Shape) -> NamedMatrix | None:
    """A binary file, mapped into memory, or text that holds just the expected numbers. Other text gives None."""
    if not path.is_file():
        raise MissingData(f"{path} does not exist. Check the path.")
    with path.open("rb") as file:
        start = file.read(4096)
    if path.suffix.lower() == ".npz":
        raise InputError(f"{path} is an archive of arrays. Save the one that is meant as .npy, with numpy.save.")
    if start.startswith(b"\x93NUMPY") or path.suffix.lower() == ".npy":
        return NamedMatrix(_map_npy(path))
    if path.suffix.lower() == ".matrix" and not re.fullmatch(r"[\t\r\n -~\xa0-\u024f\ufeff]+", decode(start)):
        return NamedMatrix(_map_float32(path, shape))
    # NumPy reads plain text much faster than the reader that copes with everything.
    with suppress(ValueError, UserWarning), warnings.catch_warnings(action="error", category=UserWarning):
        delimiter = "," if b"," in start and shape[1] is not None else None
        values = np.loadtxt(path, delimiter=delimiter, ndmin=2, encoding="utf-8-sig")
        if values.shape == shape and not np.isnan(values).any():
            return NamedMatrix(values)
    return None


def parse_matrix(table: TextTable, shape: Shape) -> NamedMatrix:
    """Rows of numbers, with any names in a first column and a header.

    Names that are numbers are told from values by the expected `shape`, or by the header's corner.
    """
    header, body = _header_and_body(table, shape)
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for row in body:
        if len(row.cells) != width:
            raise table.error(row, f"{len(row.cells)} cells, but other rows have {width}. Is the file cut off?")
    named = (
        sum(not is_number(row.cells[0]) for row in body) * 2 > len(body)
        or (header is not None and (len(header.cells) < width or _is_corner(header.cells[0])))
        or (width - 1 == shape[1] and all(_may_be_name(row.cells[0]) for row in body))
    )
    values = np.array([_numbers(table, row, row.cells[named:]) for row in body])
    row_ids = [row.cells[0] for row in body] if named else None
    if row_ids:
        refuse_repeats(table, body, row_ids, "name")
    lines = [row.line for row in body]
    if shape[1] is None and header is None and not named and _starts_with_ids(body, values):
        raise table.error(body[0], "the first column could hold ids or values. Add a header, such as 'id x y'.")
    if header is None or shape[1] is None:
        return NamedMatrix(values, row_ids, None, lines)
    column_ids = header.cells[len(header.cells) - values.shape[1] :]
    if repeated := [name for name, count in Counter(column_ids).items() if count > 1]:
        raise table.error(header, f"the name {repeated[0]!r} heads two columns. Keep one.")
    return NamedMatrix(values, row_ids, column_ids, lines, header.line)


def _starts_with_ids(body: Sequence[Row], values: Floats) -> bool:
    distinct_and_whole = len({row.cells[0] for row in body if row.cells[0].isdigit()}) == len(body)
    return distinct_and_whole and bool((values != np.round(values)).any())


def _header_and_body(table: TextTable, shape: Shape) -> tuple[Row | None, Sequence[Row]]:
    widths = Counter(len(row.cells) for row in table.rows if not row.is_comment)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    above, body = table.split(lambda row: _holds_values(row, width))
    if not body:
        raise table.error(table.rows[0], "no row of numbers follows. Compare with: visiontest template matrix")
    if len(body) > 1 and _is_numeric_header(body[0].cells, body[1:], shape):
        above, body = body[:1], [row for row in body[1:] if row.cells != body[0].cells or is_number(row.cells[0])]
    has_names = width - 1 == shape[1] or not is_number(body[0].cells[0])
    return (above[-1] if above and len(above[-1].cells) in (width - has_names, width) else None), body


def _holds_values(row: Row, width: int) -> bool:
    """Most cells are numbers, so that a first row with a slip in it is not taken for a title."""
    tail = row.cells[1:] or row.cells
    numbers = sum(map(is_number, tail))
    long_enough = len(row.cells) * 2 > width or is_number(row.cells[0]) or numbers == len(tail) > 1
    return long_enough and numbers * 2 >= len(tail)


def _is_numeric_header(cells: Sequence[str], below: Sequence[Row], shape: Shape) -> bool:
    like_names = all(map(_may_be_name, cells))
    if _is_corner(cells[0]):
        return like_names
    distinct_names = like_names and len(set(cells)) == len(cells)
    if len(cells) == len(below[0].cells) - 1:
        return distinct_names and len(cells) == shape[1]
    return distinct_names and len(below) == shape[0] and shape[1] in (None, len(cells))


def _may_be_name(cell: str) -> bool:
    return cell.isdigit() or not is_number(cell)


def _is_corner(cell: str) -> bool:
    return heading(cell) in ("", "query", "query_id", *ID_HEADINGS)


def _numbers(table: TextTable, row: Row, cells: Sequence[str]) -> Floats:
    if table.decimal_signs == "." and "_" not in "".join(cells):  # NumPy is much faster, but reads 1_0 as 10
        with suppress(ValueError):
            if not np.isnan(values := np.array(cells, dtype=float)).any():
                return values
    for place, cell in enumerate(cells, 1):
        if not is_number(cell) or cell.lower().endswith("nan"):
            raise table.error(row, f"value {place} is {cell!r}, not a number. Write a number like 1234.5.")
    return np.array([table.number(row, cell, finite=False) for cell in cells])


def _map_npy(path: Path) -> Array:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, OverflowError) as error:
        raise InputError(
            f"{path} is cut off, or is not an array of numbers ({error}). Write it again with numpy.save."
        ) from None


def _map_float32(path: Path, shape: Shape) -> Array:
    size, (rows, columns) = path.stat().st_size, shape
    columns = columns or max(1, size // (4 * rows))
    if size != 4 * rows * columns:
        side = math.isqrt(size // 4)
        if size == 8 * rows * columns:
            advice = "It holds float64: convert it with .astype('<f4'), or save it as .npy."
        elif size == 4 * side * side:
            advice = f"It holds {side} × {side}: use the truth that it was made for."
        else:
            advice = "Is it cut off, or made for another truth?"
        raise InputError(
            f"{path} has {size:,} bytes, but the truth needs {rows} × {columns} float32 values, "
            f"{4 * rows * columns:,} bytes. {advice}"
        )
    return np.memmap(path, "<f4", "r", shape=(rows, columns))
