"""The answer that each item was given, where a protocol has one in words. The export puts it into `items.csv`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from visiontest.core.views import Attachment, Table, View
from visiontest.core.where import Where, axis_value, where_key

ANSWERS_FILE = "answers given.json"


def answers_attachment(groups: Iterable[tuple[Sequence[str], Sequence[tuple[Where, Sequence[str]]]]]) -> Attachment:
    """From groups of item ids, each with its cells: a place, and an answer for each id."""
    plain = [
        [ids, [[{axis: axis_value(axis, value) for axis, value in where.items()}, texts] for where, texts in cells]]
        for ids, cells in groups
    ]
    return Attachment(ANSWERS_FILE, json.dumps(plain, separators=(",", ":")))


def with_answers(items: Table, views: Iterable[View]) -> Table:
    """The table of each item's values, with a last column if the views hold answers."""
    text = next((view.text for view in views if isinstance(view, Attachment) and view.name == ANSWERS_FILE), None)
    if text is None:
        return items
    given = {
        where_key(where): dict(zip(ids, texts, strict=True))
        for ids, cells in json.loads(text)
        for where, texts in cells
    }
    axes, rows = items.columns[1:-3], []
    for row in items.rows:
        where = {axis: value for axis, value in zip(axes, row[1:-3], strict=True) if value is not None}
        rows.append([*row, given.get(where_key(where), {}).get(row[-3])])
    return replace(items, columns=[*items.columns, "answer"], rows=rows)
