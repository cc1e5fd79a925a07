"""Tables as CSV and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from typing import Any

from visiontest.core.tabulate import show
from visiontest.core.views import Table
from visiontest.core.where import is_number
from visiontest.formats.markup import latex_tabular, latex_text


def as_csv(table: Table) -> str:
    """Numbers keep all their digits. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", value) else value

    out = io.StringIO()
    csv.writer(out).writerows([inert(value) for value in row] for row in (table.columns, *table.rows))
    return out.getvalue()


def as_latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    columns = range(len(table.columns))
    alignment = "".join("r" if any(is_number(row[i]) for row in table.rows) else "l" for i in columns)
    header, *body = ([latex_text(show(value)) for value in row] for row in (table.columns, *table.rows))
    return latex_tabular(alignment, header, [body])
