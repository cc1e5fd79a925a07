"""The HTML report: as a section for pytest-html, or as a page of its own."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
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
from visiontest.report.curves import heading
from visiontest.report.drawing import inline_svg, script_data, vega_bundle
from visiontest.report.figures import run_colors, view_specs
from visiontest.report.leaderboard import leaderboard
from visiontest.report.record import GateRecord, ResultRecord, RunRecord

_MOST_PANELS = 36
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class _Figure:
    title: str
    svg: Markup
    spec: Markup
    caption: str


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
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


def write_page(results: Iterable[Result] | RunRecord, path: Path) -> None:
    record = results if isinstance(results, RunRecord) else RunRecord.of(results)
    write_atomically(Path(path), templates().get_template("page.html").render(section=Markup(report_section(record))))


def report_section(record: RunRecord) -> str:
    drawer = _Drawer(run_colors(record))
    gates = record.ordered_gates()
    entries = sorted(
        record.ordered_results(), key=lambda e: not any(g.status == "failed" for g in record.gates_of(e.key))
    )
    sections = [_section(entry, record, drawer) for entry in entries]
    blocks = [drawer.blocks(record.own_views(gate), _result_of(gate, record), [gate]) for gate in gates]
    return (
        templates()
        .get_template("report.html")
        .render(
            record=record,
            gates=gates,
            gate_blocks=blocks,
            sections=sections,
            colors=drawer.colors,
            style=Markup((_TEMPLATES / "report.css").read_text("utf-8")),
            script=Markup((_TEMPLATES / "report.js").read_text("utf-8")),
            bundle=Markup(vega_bundle()) if drawer.drawn else "",
        )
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

    def __init__(self, colors: Mapping[str, str]) -> None:
        self.colors = colors
        self.drawn = 0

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
                except ValueError as error:  # one chart must not cost the reader the whole report
                    captions.append(f"A chart could not be drawn: {str(error)[:300]}")
                    continue
                captions.append(caption * (len(specs) > 1))
                if len(specs) > _MOST_PANELS:
                    captions.append(f"{len(specs) - _MOST_PANELS} more panels are in the export.")
            blocks.append(("charts", (figures, list(dict.fromkeys(filter(None, captions))))))
        return blocks

    def _figure(self, spec: dict[str, Any], caption: str) -> _Figure:
        self.drawn += 1
        return _Figure(
            spec["title"]["text"], Markup(inline_svg(spec, f"vt{self.drawn}")), Markup(script_data(spec)), caption
        )


def _data_url(picture: Picture) -> str:
    return f"data:image/{'webp' if picture.data.startswith('UklGR') else 'png'};base64,{picture.data}"
