"""Tables as CSV and LaTeX, and text for Markdown. Users' text stays text in each."""

import csv
import io
import re
from typing import Any

from visiontest.core.tabulate import show
from visiontest.core.views import Table
from visiontest.core.where import is_number
from visiontest.report.text import printable

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "σ": r"$\sigma$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "°": r"$^\circ$",
        "×": r"$\times$",
        "−": "$-$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "→": r"$\to$",
        "±": r"$\pm$",
    }
)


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
    header, *body = (
        " & ".join(printable(show(v)).translate(_LATEX) for v in row) + r" \\" for row in (table.columns, *table.rows)
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def markdown_text(text: str) -> str:
    """One line with no markup, link or mention in it."""
    escaped = re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # GitHub finds addresses and mentions after it has undone escapes; an unseen joiner stops that.
    return re.sub(r"@|:(?=//)|(?<=www)\.", "\\g<0>&#8288;", escaped)
