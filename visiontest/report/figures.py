"""The charts of a view, for the page and for export alike."""

from collections import Counter
from collections.abc import Mapping, Sequence

from visiontest.base.errors import InputError, counted
from visiontest.core.result import Result
from visiontest.core.views import Curve, Matrix, Plot, View
from visiontest.report.colors import assign_colors
from visiontest.report.curves import curve_charts
from visiontest.report.record import GateRecord, RunRecord
from visiontest.report.specs import Spec, chart_spec, matrix_spec, plot_spec


def run_colors(record: RunRecord) -> dict[str, str]:
    return assign_colors(entry.result.algorithms for entry in record.ordered_results())


def view_specs(view: View, result: Result | None, gates: Sequence[GateRecord], colors: Mapping[str, str]) -> list[Spec]:
    if isinstance(view, Plot):
        return [plot_spec(view, colors)]
    if isinstance(view, Matrix):
        return [matrix_spec(view)]
    if not isinstance(view, Curve) or result is None:
        return []
    try:
        return [chart_spec(chart) for chart in curve_charts(result, view, gates, colors)]
    except InputError:
        if not result._steps:
            raise
        return []  # a saved selection need not hold the cells of every view


def chart_problem(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


def charts_missing(problems: Sequence[str], place: str) -> list[str]:
    """A line for each cause."""
    return [
        f"{counted(number, 'chart')} of {place} could not be drawn: {problem}"
        for problem, number in Counter(problems).items()
    ]
