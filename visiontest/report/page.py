"""The HTML report: as a section for pytest-html, or as a page of its own."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from visiontest.base.errors import counted, listing
from visiontest.core.result import Result
from visiontest.core.tabulate import show, wide_table
from visiontest.core.views import Gallery, Picture, Table, View
from visiontest.core.where import in_words, is_number
from visiontest.formats.atomic import write_atomically
from visiontest.report.converter import ChartError, Converter
from visiontest.report.curves import heading
from visiontest.report.drawing import inline_svg, script_data, vega_bundle
from visiontest.report.figures import chart_problem, charts_missing, run_colors, view_specs
from visiontest.report.leaderboard import leaderboard
from visiontest.report.record import GateRecord, ResultRecord, RunRecord
from visiontest.report.text import printable
from visiontest.report.verdicts import verdicts

_MOST_PANELS = 36
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class _Figure:
    title: str
    svg: Markup
    spec: Markup
    caption: str
    # Why there is no SVG.
    problem: str


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters |= {
        "show": show,
        "in_words": in_words,
        "listing": listing,
        "counted": counted,
        "data_url": _data_url,
    }
    environment.tests["numeric"] = is_number
    return environment


def write_page(results: Iterable[Result] | RunRecord, path: Path) -> list[str]:
    """Returns lines that say what the page lacks."""
    section, missing = report_section(results if isinstance(results, RunRecord) else RunRecord.of(results))
    write_atomically(Path(path), templates().get_template("page.html").render(section=Markup(section)))
    return missing


def report_section(record: RunRecord) -> tuple[str, list[str]]:
    """The HTML, and lines that say what it lacks."""
    gates = record.ordered_gates()
    entries = sorted(
        record.ordered_results(), key=lambda e: not any(g.status == "failed" for g in record.gates_of(e.key))
    )
    with Converter() as converter:
        drawer = _Drawer(run_colors(record), converter)
        sections = [_section(entry, record, drawer) for entry in entries]
        blocks = [drawer.blocks(record.own_views(gate), _result_of(gate, record), [gate]) for gate in gates]
        page = _render(record, gate_blocks=blocks, sections=sections, colors=drawer.colors, bundle=drawer.bundle())
    return page, charts_missing(drawer.problems, "the HTML report")


def verdict_section(record: RunRecord) -> str:
    """The verdicts alone, which need nothing to be drawn."""
    return _render(record, gate_blocks=[[]] * len(record.gates), sections=[], colors={}, bundle="")


def _render(record: RunRecord, **parts: Any) -> str:
    template = templates().get_template("report.html")
    style, script = (Markup((_TEMPLATES / name).read_text("utf-8")) for name in ("report.css", "report.js"))
    return template.render(
        record=record, gates=record.ordered_gates(), verdicts=verdicts(record), style=style, script=script, **parts
    )


def _result_of(gate: GateRecord, record: RunRecord) -> Result | None:
    return record.results[gate.result_key].result if gate.result_key in record.results else None


def _section(entry: ResultRecord, record: RunRecord, drawer: "_Drawer") -> dict[str, Any]:
    result, gates = entry.result, record.gates_of(entry.key)
    shown = [row.pictures for gate in gates if gate.status == "failed" for row in gate.outcome.evidence if row.pictures]
    views = [
        replace(view, rows=[row for row in view.rows if row.pictures not in shown])
        if isinstance(view, Gallery)
        else view
        for view in result.views
    ]
    return {
        "key": entry.key,
        "title": heading(result.protocol),
        "result": result,
        "study": result._study,
        "selection": "; ".join(result._steps),
        "tests": record.tests_of(entry.key),
        "leaderboard": leaderboard(result),
        "blocks": drawer.blocks(views, result, gates),
        "scores": wide_table(result),
    }


class _Drawer:
    """Turns views into blocks for the template. Charts that follow each other share one grid."""

    def __init__(self, colors: Mapping[str, str], converter: Converter) -> None:
        self.colors = colors
        self.drawn = 0
        self.problems: list[str] = []
        self._converter = converter

    def bundle(self) -> str:
        with suppress(ChartError):  # the page is whole without its script
            return Markup(vega_bundle(self._converter)) if self.drawn else ""
        return ""

    def blocks(
        self, views: Sequence[View], result: Result | None, gates: Sequence[GateRecord]
    ) -> list[tuple[str, Any]]:
        blocks: list[tuple[str, Any]] = []
        for is_chart, group in itertools.groupby(views, key=lambda view: not isinstance(view, Table | Gallery)):
            if not is_chart:
                blocks += [("table" if isinstance(view, Table) else "gallery", view) for view in group]
                continue
            figures, captions = [], []
            for view in group:
                try:
                    specs = view_specs(view, result, gates, self.colors)
                    caption = getattr(view, "caption", "")
                    figures += [self._figure(spec, caption * (len(specs) == 1)) for spec in specs[:_MOST_PANELS]]
                except Exception as error:  # one chart must not cost the reader the whole report
                    self.problems.append(chart_problem(error))
                    captions.append(f"A chart could not be drawn: {self.problems[-1]}")
                    continue
                captions.append(caption * (len(specs) > 1))
                if len(specs) > _MOST_PANELS:
                    captions.append(f"{len(specs) - _MOST_PANELS} more panels are in the export.")
            blocks.append(("charts", (figures, list(dict.fromkeys(filter(None, captions))))))
        return blocks

    def _figure(self, spec: dict[str, Any], caption: str) -> _Figure:
        """Without its SVG, a chart can still be drawn by the page's script."""
        self.drawn += 1
        svg = problem = ""
        try:
            svg = inline_svg(spec, f"vt{self.drawn}", self._converter)
        except ChartError as error:
            self.problems.append(problem := chart_problem(error))
        return _Figure(spec["title"]["text"], Markup(svg), Markup(script_data(spec)), caption, problem)


def _data_url(picture: Picture) -> str:
    return f"data:image/{'webp' if picture.data.startswith('UklGR') else 'png'};base64,{picture.data}"
