"""Tables that give each file its label: CSV and its kin, JSON lines, and one column of 0 and 1 for each class."""

import json
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from visiontest.base.errors import InputError, listing
from visiontest.formats.images import IMAGE_SUFFIXES
from visiontest.formats.text import LABEL_HEADINGS, Row, TextTable, heading, read_table, read_text

_FILE_HEADINGS = ("file", "filename", "file_name", "path", "image", "image_id", "id", "name")


class LabelTable:
    """A table about the items `ids`, which it names by their files. `headings` is empty where it has no header."""

    def __init__(self, path: Path, ids: Collection[str]) -> None:
        self.path, self._ids = path, dict.fromkeys(ids)
        self._table = _read_json_lines(path) if path.suffix.lower() == ".jsonl" else read_table(path, may_be_empty=True)
        likeliest = max(range(max((len(row.cells) for row in self._table.rows), default=1)), key=self._files_in)
        header, self._rows = self._header_and_rows(likeliest)
        self.headings = header.cells if header else []
        self.width = len(self.headings or next((row.cells for row in self._rows), ()))
        self._label_column = _column(self.headings, LABEL_HEADINGS)
        stated = None if self._label_column is None else _column(self.headings, _FILE_HEADINGS)
        self._file_column = likeliest if stated is None else stated
        self._others = [column for column in range(self.width) if column != self._file_column]

    @property
    def names_files(self) -> bool:
        return any(self._names_a_file(row, self._file_column) for row in self._rows)

    @property
    def has_label_heading(self) -> bool:
        return self._label_column is not None

    @property
    def is_empty(self) -> bool:
        return not self._rows

    @property
    def lists_other_names(self) -> bool:
        """Whether each line has one name, and none is an item's."""
        rows = self._table.rows
        return bool(rows) and all(len(row.cells) == 1 and not self._id_of(row.cells[0]) for row in rows)

    def labels(self) -> dict[str, str]:
        """Every id must be in the table, and every row must name an id."""
        if not self._table.rows:
            raise InputError(f"{self.path} is empty. Put a file's name and its label on each line.")
        if not self._rows:
            raise InputError(
                f"{self.path} gives no label to any of the files, such as {listing(self._ids, 2)}. "
                "Put a file's path below the folder, and its label, on each line."
            )
        found: dict[str, str] = {}
        for row, name, label in self._entries():
            if (item_id := self._id_of(name)) is None:
                raise self._table.error(
                    row, f"there is no file {name!r}. Correct the name, with any leading zeros, or remove the row."
                )
            if found.setdefault(item_id, label) != label:
                raise self._table.error(row, f"{name!r} is labelled both {found[item_id]!r} and {label!r}. Keep one.")
        if missing := [item_id for item_id in self._ids if item_id not in found]:
            raise InputError(
                f"{self.path} has no label for {listing(missing, 5)}. Add a row for each, or remove the files."
            )
        return found

    def facts(self) -> dict[str, dict[str, Any]]:
        """Each id's other cells, by their headings."""
        columns = [column for column in self._others if column != self._label_column and self.headings]
        return {
            item_id: {self.headings[c]: _value(cells[c]) for c in columns if c < len(cells) and cells[c]}
            for _, cells in self._rows
            if self._file_column < len(cells) and (item_id := self._id_of(cells[self._file_column]))
        }

    def _header_and_rows(self, file_column: int) -> tuple[Row | None, list[Row]]:
        rows = self._table.rows
        first = next((i for i, row in enumerate(rows) if self._names_a_file(row, file_column)), len(rows))
        # A file may be called `image`, so a header that is understood need not lie above the first such row.
        header = next((row for row in rows[: first + 1] if _is_understood(row)), None)
        if header is None and first < len(rows):
            wide = [row for row in rows[:first] if len(row.cells) >= len(rows[first].cells) and not row.is_comment]
            named = [row for row in wide if heading(row.cells[file_column]) in _FILE_HEADINGS]
            header = next(reversed(named or wide), None)
        below = (
            [row for row in rows if row.line > header.line and row.cells != header.cells] if header else rows[first:]
        )
        return header, [row for row in below if not row.is_comment or self._id_of(row.cells[0])]

    def _names_a_file(self, row: Row, column: int) -> bool:
        """A name alone on its line may be that of a class."""
        cell = row.cells[column] if column < len(row.cells) else ""
        return (_is_image(cell) and not row.is_comment) or (self._id_of(cell) is not None and len(row.cells) > 1)

    def _id_of(self, cell: str) -> str | None:
        name = unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")
        return next((n for n in (name, name.rpartition(".")[0]) if n in self._ids), None)

    def _files_in(self, column: int) -> int:
        cells = {row.cells[column] for row in self._table.rows if column < len(row.cells)}
        return len(set(map(self._id_of, cells)) - {None})

    def _entries(self) -> list[tuple[Row, str, str]]:
        column = self._label_column
        if column is None and self.headings and self._is_one_hot():
            return [(row, *self._hot(row)) for row in self._rows]
        if column is None and self.width > 2:
            raise InputError(
                f"{self.path} has {self.width} columns, and no header row that says which holds the labels. "
                f"Head it with one of {listing(LABEL_HEADINGS)}."
            )
        places = {"file": self._file_column, "label": 1 - self._file_column if column is None else column}
        rows = [self._table.cut(row, places, max(self.width, 2)) for row in self._rows]
        return [(row, row.cells[0], row.cells[1]) for row in rows]

    def _is_one_hot(self) -> bool:
        if self.path.name.lower() == "_classes.csv":
            return True
        marks = [cell for row in self._rows for c, cell in enumerate(row.cells) if c != self._file_column]
        return self.width > 2 and set(marks) <= {"0", "1", "0.0", "1.0"}

    def _hot(self, row: Row) -> tuple[str, str]:
        places = {f"cell under {self.headings[c]!r} (column {c + 1})": c for c in (self._file_column, *self._others)}
        name, *cells = self._table.cut(row, places, self.width).cells
        marks = [self._table.number(row, cell) for cell in cells]
        hot = [self.headings[column] for column, mark in zip(self._others, marks, strict=True) if mark]
        if len(hot) != 1:
            raise self._table.error(
                row, f"{name!r} has the classes {listing(hot)}, and an item has one. Keep one, or pass labels=None."
            )
        return name, hot[0]


def _column(headings: Collection[str], spellings: Collection[str]) -> int | None:
    found = list(map(heading, headings))
    return next((found.index(spelling) for spelling in spellings if spelling in found), None)


def _is_understood(row: Row) -> bool:
    return None not in (_column(row.cells, _FILE_HEADINGS), _column(row.cells, LABEL_HEADINGS))


def _is_image(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in IMAGE_SUFFIXES


def _value(cell: str) -> str | float:
    """`007` stays text."""
    return json.loads(cell) if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", cell) else cell


def _read_json_lines(path: Path) -> TextTable:
    """With the keys as a header. Lists and objects are left out."""
    records: dict[int, dict[str, Any]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: not valid JSON ({error.msg}). Write one whole object on each line."
            ) from None
        if not isinstance(record, dict):
            raise InputError(f'{path}, line {number}: not an object. Write {{"file_name": ..., "label": ...}}.')
        if any(heading(key) in LABEL_HEADINGS and isinstance(part, list | dict) for key, part in record.items()):
            raise InputError(f"{path}, line {number}: the label is no single value. Keep one, or pass labels=None.")
        records[number] = {key: part for key, part in record.items() if isinstance(part, str | int | float)}
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [Row(number, [str(record.get(key, "")).strip() for key in keys]) for number, record in records.items()]
    return TextTable(path, [Row(0, keys), *rows] if keys else [], ",")
