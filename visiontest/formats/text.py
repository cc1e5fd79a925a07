"""Text files and tables as people save them: any common encoding, line end and delimiter."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError, MissingData, listing

_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]


def read_text(path: Path) -> str:
    """The file's text with `\\n` line ends and no byte-order mark."""
    from charset_normalizer import from_bytes

    if not path.is_file():
        raise MissingData(f"{path} does not exist. Check the path.")
    # A table of numbers looks like no language, so the first encoding that fits is taken, not the likeliest.
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    text = next((str(r) for name in _ENCODINGS for r in readings if name in r.could_be_from_charset), "\0")
    if "\0" in text:
        raise InputError(f"{path} is not a text file in a known encoding. Save it as UTF-8 text or CSV.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TextTable:
    """The rows of a file that are not blank, with their line numbers. Cells stay text, so `007` survives."""

    path: Path
    rows: list[Row]
    delimiter: str

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.path}, line {row.line}: {problem}")

    def number(self, row: Row, cell: str) -> float:
        """A cell as a finite number. A comma in it is a decimal comma."""
        try:
            value = float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise self.error(row, f"{cell!r} is not a number. Write numbers like 1234.5.") from None
        if not np.isfinite(value):
            raise self.error(row, f"{cell!r} is not a finite number. Replace it with one.")
        return value

    def columns(self, names: Mapping[str, Collection[str]]) -> list[Row]:
        """The rows below the header, cut to the wanted columns; `names` gives each one's lower-case spellings."""
        for position, header in enumerate(self.rows):
            found = [re.sub(r"[\s_-]+", "_", cell.casefold().strip("# ")) for cell in header.cells]
            places = [next((found.index(s) for s in spellings if s in found), None) for spellings in names.values()]
            if None not in places:
                body = [row for row in self.rows[position + 1 :] if row.cells != header.cells]
                wanted = dict(zip(names, (place for place in places if place is not None), strict=True))
                return [self._cut(row, wanted, len(found)) for row in body]
        wishes = " and ".join(f"one of {listing(spellings)}" for spellings in names.values())
        raise InputError(f"{self.path} has no header row with {wishes}. Add one above the data.")

    def _cut(self, row: Row, places: Mapping[str, int], width: int) -> Row:
        if len(row.cells) > width:
            raise self.error(
                row, f"{len(row.cells)} cells under {width} headings. Quote cells that hold the delimiter."
            )
        for name, place in places.items():
            if place >= len(row.cells) or not row.cells[place]:
                raise self.error(row, f"the {name} is missing. Fill it in, or remove the row.")
        return Row(row.line, [row.cells[place] for place in places.values()])


def read_table(path: Path) -> TextTable:
    """Rows separated by tabs, semicolons, commas, bars or runs of spaces."""
    lines = read_text(path).split("\n")
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own hint
        lines[0] = ""
    delimiter = stated[1] if stated else _delimiter(lines)
    try:
        rows = _split(lines, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Check its quotes.") from None
    if not rows:
        raise InputError(f"{path} is empty. Put one row on each line.")
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return TextTable(path, [Row(row.line, row.cells[margin:]) for row in rows], delimiter)


def read_numbers(path: Path, headings: Sequence[str] = ()) -> NDArray[np.float64]:
    """A rectangular table of numbers, below any title, comment or header lines.

    Where the header has all of `headings`, just those columns are read, in that order.
    """
    table = read_table(path)
    rows = [row for row in table.rows if not row.cells[0].startswith("#")]
    if headings and any(set(headings) <= {cell.casefold() for cell in row.cells} for row in rows[:20]):
        rows = replace(table, rows=rows).columns({heading: [heading] for heading in headings})
        first = 0 if rows else None
    else:
        # A full row with any number in it is data, so that a slip in the first row is not taken for a title.
        starts = (row.cells if len(row.cells) == len(rows[-1].cells) else row.cells[:1] for row in rows)
        first = next((i for i, cells in enumerate(starts) if any(map(_is_number, cells))), None)
    if first is None:
        raise InputError(f"{path} holds no row of numbers. Put one row of numbers on each line.")
    width = len(rows[first].cells)
    for row in rows[first:]:
        if len(row.cells) != width:
            raise table.error(
                row, f"{len(row.cells)} values, but line {rows[first].line} has {width}. Is the file cut off?"
            )
    return np.array([[table.number(row, cell) for cell in row.cells] for row in rows[first:]])


def _is_number(cell: str) -> bool:
    return bool(re.match(r"[-+−]?([.,]?\d|nan$|inf$)", cell, re.IGNORECASE)) and " " not in cell


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(reader.line_num, cells))
    return rows


def _delimiter(lines: Sequence[str]) -> str:
    """The first candidate that most lines hold. Commas come late because they may be decimal commas."""
    filled = [re.sub(r'"[^"]*"', "q", line.strip(" ")) for line in lines if line.strip() and line[0] != "#"]
    sample = [line[:2000] for line in filled[:200]]
    # Numbers with blanks between them, even spaces and tabs mixed; two tabs in a row are an empty cell.
    number = r"(?:[-+]?[\d.]+(?:,\d+)?(?:[eE][-+]?\d+)?|\*)"
    if sample and all(re.fullmatch(rf"{number}(?:(?: +\t? *|\t *){number})+", line) for line in sample):
        return " "
    spaced = sum(bool(re.fullmatch(rf"{number}(?: +{number})+", line)) for line in sample)
    for sign in "\t;|,":
        holding = sum(sign in line for line in sample if sign != "," or not spaced)
        if holding * 2 > len(sample) or (len(sample) == 2 and holding and sign in sample[1]):
            return sign
    return " "
