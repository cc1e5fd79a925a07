"""A result in a notebook."""

from visiontest.core.result import Result
from visiontest.core.tabulate import wide_table
from visiontest.report.page import templates


def notebook_view(result: Result) -> str:
    return (
        templates()
        .get_template("notebook.html")
        .render(result=result, title=repr(result)[1:-1], scores=wide_table(result))
    )
