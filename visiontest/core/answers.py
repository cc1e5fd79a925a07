"""The answer that each item was given, where a protocol has one in words."""

from dataclasses import replace

from visiontest.core.study import Study
from visiontest.core.views import Table
from visiontest.core.where import where_key


def with_answers(items: Table, study: Study) -> Table:
    """The table of each item's values, with a last column if there are answers."""
    if study.answers is None:
        return items
    given = {
        where_key(cell["where"]): dict(zip(group["items"], cell["answers"], strict=True))
        for group in study.answers()
        for cell in group["cells"]
    }
    axes, rows = items.columns[1:-3], []
    for row in items.rows:
        where = {axis: value for axis, value in zip(axes, row[1:-3], strict=True) if value is not None}
        rows.append([*row, given.get(where_key(where), {}).get(row[-3])])
    return replace(items, columns=[*items.columns, "answer"], rows=rows)
