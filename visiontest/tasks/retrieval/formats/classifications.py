"""Which class each item has: Princeton's `.cla` files and tables of ids and labels."""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from visiontest.base.errors import InputError, counted
from visiontest.base.limits import MAX_DECLARED_COUNT
from visiontest.formats.text import LABEL_HEADINGS, Row, TextTable, heading

Level = str | int
ID_HEADINGS = ("id", "model_id", "model", "item", "object", "file", "filename", "file_name", "path", "image", "name")


@dataclass(frozen=True)
class Classification:
    """Items in the order listed, with a label at each level; the first level is the usual one.

    `ids` is None where labels stand alone. `lineages` holds, for each item, every class that it belongs to.
    """

    ids: Sequence[str] | None
    levels: Mapping[Level, Sequence[Hashable]]
    lineages: Sequence[Sequence[str]] | None = None


def is_cla(table: TextTable) -> bool:
    return table.path.suffix.lower() == ".cla" or any(_words(row) == ["PSB", "1"] for row in table.rows[:10])


def parse_cla(table: TextTable) -> Classification:
    """The level `"base"` holds the classes as listed, and level `n` their ancestors `n` steps from the root."""
    rows = (Row(row.line, _words(row)) for row in table.rows if _words(row) and not row.is_comment)
    if not any(row.cells[0].upper() == "PSB" and len(row.cells) == 2 for row in rows):
        raise table.error(table.rows[0], "a .cla file starts with 'PSB 1'. See: visiontest template cla")
    sizes = _next(table, rows, "the numbers of classes and models")
    if len(sizes.cells) != 2:
        raise table.error(sizes, "the numbers of classes and of models belong here. Write both, as in '131 907'.")
    class_count, model_count = (_count(table, sizes, cell) for cell in sizes.cells)
    classes: dict[str, Row] = {}
    class_of: dict[str, str] = {}
    while len(classes) < class_count:
        header = _next(table, rows, f"class {len(classes) + 1} of the {class_count} that line {sizes.line} announces")
        if len(header.cells) != 3:
            raise table.error(
                header, f"{' '.join(header.cells)!r} is not 'class parent count'. Check the count of the class above."
            )
        name, _, size = header.cells
        if classes.setdefault(name, header) is not header:
            raise table.error(header, f"the class {name!r} is also on line {classes[name].line}. Rename one of them.")
        for _ in range(_count(table, header, size)):
            row = _next(table, rows, f"the {size} models of {name!r}")
            if len(row.cells) != 1:
                raise table.error(row, f"{name!r} ends before its {size} models. Correct line {header.line}.")
            if row.cells[0] in class_of:
                raise table.error(row, f"the id {row.cells[0]!r} is already in {class_of[row.cells[0]]!r}. Keep one.")
            class_of[row.cells[0]] = name
    if extra := next(rows, None):
        raise table.error(extra, f"more follows the {class_count} classes of line {sizes.line}. Correct the counts.")
    if len(class_of) != model_count or not class_of:
        raise table.error(sizes, f"{model_count} models are announced and {len(class_of)} listed. Correct the file.")
    lineage_of = {name: _lineage(table, classes, name) for name in classes}
    lineages = [lineage_of[name] for name in class_of.values()]
    levels: dict[Level, Sequence[Hashable]] = {"base": list(class_of.values())}
    for depth in range(1, max(map(len, lineages))):
        levels[depth] = [lineage[:depth][-1] for lineage in lineages]
    return Classification(list(class_of), levels, lineages)


def parse_labels(table: TextTable) -> Classification:
    """`id label` rows, or one label a line. Each further column is a level, named by its heading or its number."""
    rows = [row for row in table.rows if not row.is_comment or _is_header(row)]
    header = next(filter(_is_header, rows[:10]), None)
    headings = list(map(heading, header.cells)) if header else []
    rows = [row for row in rows if not header or (row.line > header.line and row.cells != header.cells)]
    if not rows:
        raise InputError(f"{table.path} lists no item. Write an id and a label on each line.")
    width = len(headings or rows[0].cells)
    places = {f"cell in column {place + 1}": place for place in range(width)}
    for row in rows:
        if len(row.cells) != width:
            filled = counted(len(row.cells), "cell")
            raise table.error(row, f"{filled} instead of {width}. Give every row its id and its label, and no more.")
        table.cut(row, places, width)
    # macOS stores accents decomposed, and labels are often pasted from folder names.
    columns = [[unicodedata.normalize("NFC", row.cells[column]) for row in rows] for column in range(width)]
    if width == 1:
        return Classification(None, {"base": columns[0]})
    id_column = next((headings.index(name) for name in ID_HEADINGS if name in headings), 0)
    refuse_repeats(table, rows, columns[id_column], "id")
    others = [column for column in range(width) if column != id_column]
    if not headings:
        return Classification(columns[0], {column: columns[column] for column in others})
    others.sort(key=lambda column: headings[column] not in LABEL_HEADINGS)
    return Classification(columns[id_column], {headings[column]: columns[column] for column in others})


def refuse_repeats(table: TextTable, rows: Sequence[Row], names: Sequence[str], what: str) -> None:
    first: dict[str, int] = {}
    for row, name in zip(rows, names, strict=True):
        if name in first:
            raise table.error(row, f"the {what} {name!r} is also on line {first[name]}. Keep one.")
        first[name] = row.line


def _is_header(row: Row) -> bool:
    headings = [heading(cell) for cell in row.cells]
    return any(name in LABEL_HEADINGS for name in headings) or (len(headings) > 1 and headings[0] == "id")


def _words(row: Row) -> list[str]:
    return " ".join(row.cells).split()


def _next(table: TextTable, rows: Iterator[Row], wanted: str) -> Row:
    if (row := next(rows, None)) is None:
        raise table.error(table.rows[-1], f"the file ends before {wanted}. It is cut off; copy it again.")
    return row


def _count(table: TextTable, row: Row, cell: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", cell):
        raise table.error(row, f"{cell!r} is not a count. Write a whole number.")
    if int(cell) > MAX_DECLARED_COUNT:
        raise table.error(row, f"the count {cell} is over the limit of {MAX_DECLARED_COUNT:,}. Correct it.")
    return int(cell)


def _lineage(table: TextTable, classes: Mapping[str, Row], name: str) -> tuple[str, ...]:
    lineage = [name]
    while (parent := classes[lineage[0]].cells[1]) != "0":
        if parent not in classes or parent in lineage:
            problem = "is not a class" if parent not in classes else "descends from it"
            raise table.error(classes[lineage[0]], f"the parent {parent!r} {problem}. Name another, or 0 for none.")
        lineage.insert(0, parent)
    return tuple(lineage)
