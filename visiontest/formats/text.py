"""The one reader of text files and tables. Each format says only which rows are its data, and what they mean."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError, MissingData

LABEL_HEADINGS = ("label", "class", "class_name", "category", "class_id")

_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
_NUMBER = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_SPACED_CELL = rf"(?:{_NUMBER.pattern}(?<!,)|\*)"
_SPACED_NUMBERS = re.compile(rf"{_SPACED_CELL}(?:(?: +\t? *|\t *){_SPACED_CELL})+", re.IGNORECASE)
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
# As #N/A, #DIV/0! and #NAME?, in any language.
_SPREADSHEET_ERROR = re.compile(r"#(N/?[A-Z]|[^\sa-z]+[!?])")


def decode(content: bytes) -> str:
    """UTF-16 or UTF-32 with a byte-order mark, UTF-8, or Windows-1252. Anything else gives a NUL."""
    from charset_normalizer import from_bytes

    # A table looks like no language. With a sample of one byte, the first encoding that fits wins, not the likeliest.
    return str(
        from_bytes(content, 1, 1, 10, _ENCODINGS, preemptive_behaviour=False, language_threshold=2).best() or "\0"
    )


def read_text(path: Path) -> str:
    """The file's text with `\\n` line ends and no byte-order mark."""
    if not path.is_file():
        raise MissingData(f"{path} does not exist. Check the path.")
    if "\0" in (text := decode(path.read_bytes())):
        raise InputError(f"{path} is not a text file in a known encoding. Save it as UTF-8 text or CSV.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def heading(cell: str) -> str:
    """`file_name` for `# File Name`."""
    return re.sub(r"[\s_-]+", "_", cell.casefold().strip("# "))


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(self.cells[0])


@dataclass(frozen=True)
class TextTable:
    """The rows of a file that are not blank, with their line numbers. Cells stay text, so `007` survives."""

    path: Path
    rows: list[Row]
    delimiter: str

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.path}, line {row.line}: {problem}")

    def split(self, is_data: Callable[[Row], bool]) -> tuple[list[Row], list[Row]]:
        """The titles and headers above the first row of data, and the rows from there on. Comments are in neither."""
        rows = [row for row in self.rows if not row.is_comment]
        starts = (i for i, row in enumerate(rows) if is_data(row) or any(map(_SPREADSHEET_ERROR.fullmatch, row.cells)))
        start = next(starts, len(rows))
        headers = [row.cells for row in rows[:start]]
        return rows[:start], [row for row in rows[start:] if row.cells not in headers]

    def split_numbers(self) -> tuple[list[Row], list[Row]]:
        """Data starts like a number, or is half numbers, so that a slip in its first row is not taken for a title."""
        width = next((len(row.cells) for row in reversed(self.rows) if not row.is_comment), 0)
        return self.split(
            lambda row: (
                bool(re.fullmatch(r"\*|[-+−]?[.,]?\d\S*", row.cells[0]))
                or len(row.cells) == width <= 2 * sum(map(is_number, row.cells))
            )
        )

    def cut(self, row: Row, places: Mapping[str, int], width: int) -> Row:
        """The cells at these places, which messages call by their names, of a row under `width` headings."""
        if len(row.cells) > width:
            raise self.error(
                row, f"{len(row.cells)} cells under {width} headings. Quote cells that hold the delimiter."
            )
        for name, place in places.items():
            if place >= len(row.cells) or not row.cells[place] or _SPREADSHEET_ERROR.fullmatch(row.cells[place]):
                raise self.error(row, f"the {name} is missing. Fill it in, or remove the row.")
        return Row(row.line, [row.cells[place] for place in places.values()])

    def number(self, row: Row, cell: str, *, finite: bool = True) -> float:
        if not is_number(cell):
            raise self.error(row, f"{cell!r} is not a number. Write numbers like 1234.5.")
        value = float(cell.replace(",", ".").replace("−", "-"))
        if finite and not np.isfinite(value):
            raise self.error(row, f"{cell!r} is not a finite number. Replace it with one.")
        if _MAY_BE_THOUSANDS.fullmatch(cell) and cell[-4] not in self.decimal_signs:
            whole = cell[:-4] + cell[-3:]
            raise self.error(row, f"{cell!r} could be {value:g} or {whole}. Write numbers like 1234.5.")
        return value

    def numbers(self, rows: Sequence[Row]) -> NDArray[np.float64]:
        """Rows of one length, as finite numbers."""
        for row in rows:
            if len(row.cells) != (width := len(rows[0].cells)):
                raise self.error(
                    row, f"{len(row.cells)} values, but line {rows[0].line} has {width}. Is the file cut off?"
                )
        return np.array([[self.number(row, cell) for cell in row.cells] for row in rows])

    @cached_property
    def decimal_signs(self) -> str:
        """What a number such as 1,200 or 1.200 may have before its decimals, by the table's other numbers."""
        if self.delimiter != ";" and not any("," in "".join(row.cells) for row in self.rows):
            return "."
        numbers = [cell for row in self.rows if not row.is_comment for cell in row.cells if is_number(cell)]
        plain = "".join(cell for cell in numbers if not _MAY_BE_THOUSANDS.fullmatch(cell))
        if shown := "".join(sign for sign in ".," if sign in plain):
            return shown
        if self.delimiter != "," and not plain:  # every number has three decimals
            return ".,"
        return "," if self.delimiter == ";" else "."


def read_table(path: Path, *, may_be_empty: bool = False) -> TextTable:
    """Rows separated by tabs, semicolons, commas, bars or runs of spaces."""
    lines = read_text(path).split("\n")
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own hint
        lines[0] = ""
    delimiter = stated[1] if stated else _delimiter(lines)
    try:
        rows = _rows(lines, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Check its quotes.") from None
    if not rows and not may_be_empty:
        raise InputError(f"{path} is empty. Put one row on each line.")
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return TextTable(path, [Row(row.line, row.cells[margin:]) for row in rows], delimiter)


def read_numbers(path: Path) -> NDArray[np.float64]:
    """A rectangular table of numbers, below any title, comment or header lines."""
    table = read_table(path)
    if not (rows := table.split_numbers()[1]):
        raise InputError(f"{path} holds no row of numbers. Put one row of numbers on each line.")
    return table.numbers(rows)


def _rows(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif delimiter == "\t":  # some programs mix tabs and spaces between numbers
        lines = ["\t".join(line.split()) if " " in line and _is_spaced(line) else line for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(reader.line_num, cells))
    return rows


def _is_spaced(line: str) -> bool:
    return _SPACED_NUMBERS.fullmatch(line.strip(" ").rstrip()) is not None


def _delimiter(lines: Sequence[str]) -> str:
    """The first candidate that most lines hold. A comma is none where it lies inside numbers that blanks separate."""
    sample = [re.sub(r'"[^"]*"', "q", line) for line in [s for s in lines if s.strip() and s[0] != "#"][:200]]
    for sign in "\t;|,":
        holding = [line for line in sample if sign in line]
        is_usual = len(holding) * 2 > len(sample) or (len(sample) == 2 and sign in sample[1])
        if is_usual and not (sign == "," and any(map(_is_spaced, sample))):
            return sign
    return " "
