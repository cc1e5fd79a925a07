"""The HTML report: as a section for pytest-html, or as a page of its own."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from visiontest.base.errors import counted, listing
from visiontest.core.result import Result
from visiontest.core.tabulate import judged_metrics, show
from visiontest.core.views import Curve, Gallery, Table, View
from visiontest.core.where import Where, is_number
from visiontest.core.wording import capitalized, condition_words, spoken
from visiontest.formats.atomic import write_atomically
from visiontest.formats.markup import printable
from visiontest.report.assets import Assets
from visiontest.report.changes import Changes, all_scores, signed
from visiontest.report.converter import ChartError, Converter
from visiontest.report.curves import heading
from visiontest.report.drawing import inline_svg, script_data, vega_bundle
from visiontest.report.facts import facts, provenance_facts
from visiontest.report.figures import chart_problem, charts_missing, run_colors, view_specs
from visiontest.report.heat_map import heat_map
from visiontest.report.leaderboard import leaderboard
from visiontest.report.record import DOUBTS, GateRecord, ResultRecord, RunRecord
from visiontest.report.verdicts import short_name, verdicts

_MOST_PANELS = 36
# In a report with more results than this, those that need no attention start folded.
_FEW_RESULTS = 3
_SCRIPTS = ("page.js", "tables.js", "viewer.js", "charts.js")
_COMMAND = re.compile(r"(.*?:) ((?:pytest|python|visiontest) .*|vt\..*)", re.DOTALL)
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class _Figure:
    title: str
    key: str
    degradation: str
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
        "spoken": spoken,
        "capitalized": capitalized,
        "signed": signed,
        "facts": facts,
        "short_name": short_name,
        "split_command": _split_command,
        "listing": listing,
        "counted": counted,
    }
    environment.tests["numeric"] = is_number
    return environment


def write_page(results: Iterable[Result] | RunRecord, path: Path) -> list[str]:
    """Returns lines that say what the page lacks."""
    section, missing = report_section(results if isinstance(results, RunRecord) else RunRecord.of(results))
    write_atomically(Path(path), templates().get_template("page.html").render(section=Markup(section)))
    return missing


def report_section(
    record: RunRecord, *, in_pytest: bool = False, assets: Assets | None = None, converter: Converter | None = None
) -> tuple[str, list[str]]:
    """The HTML, and lines that say what it lacks. `in_pytest` says that pytest-html's table of tests follows."""
    gates = record.ordered_gates()
    entries = sorted(
        record.ordered_results(), key=lambda e: not any(g.status == "failed" for g in record.gates_of(e.key))
    )
    with converter or Converter() as converter:
        drawer = _Drawer(run_colors(record), converter)
        sections = [_section(entry, record, drawer) for entry in entries]
        blocks = [drawer.blocks(record.own_views(gate), _result_of(gate, record), [gate]) for gate in gates]
        parts = {"gate_blocks": blocks, "sections": sections, "colors": drawer.colors, "bundle": drawer.bundle()}
    _name_sections(sections)
    page = _render(record, assets or Assets(), in_pytest=in_pytest, **parts)
    return page, charts_missing(drawer.problems, "the HTML report")


def verdict_section(record: RunRecord) -> str:
    """The verdicts alone, which need nothing to be drawn."""
    blocks: list[list[Any]] = [[]] * len(record.gates)
    return _render(record, Assets(), in_pytest=True, gate_blocks=blocks, sections=[], colors={}, bundle="")


def _render(record: RunRecord, assets: Assets, **parts: Any) -> str:
    style = (_TEMPLATES / "report.css").read_text("utf-8")
    script = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)
    parts |= {"record": record, "gates": record.ordered_gates(), "verdicts": verdicts(record), "assets": assets}
    page = templates().get_template("report.html").render(style=Markup(style), script=Markup(script), **parts)
    assets.write()
    return page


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
    changes = Changes(result, gates)
    # The metric that a failure is about comes first everywhere.
    leading = [name for gate in gates if gate.outcome.explanation.lead for name in gate.outcome.explanation.metrics[:1]]
    heat = heat_map(result, [name for name in leading if name in result.metrics] + judged_metrics(result), changes)
    curves = [view for view in views if heat and isinstance(view, Curve)]
    others = [view for view in views if not (heat and (isinstance(view, Curve) or heat.replaces(view)))]
    board, several = leaderboard(result, changes), len(result.algorithms) > 1

    def words(where: Where) -> str:
        return condition_words(result._study, where, name_algorithm=several)

    status = gates[0].status if gates else ""
    return {
        "key": entry.key,
        "protocol": heading(result.protocol),
        "result": result,
        "study": result._study,
        "selection": "; ".join(result._steps),
        "tests": list(dict.fromkeys([gate.test for gate in gates] or record.tests_of(entry.key))),
        "status": status,
        "open": len(record.results) <= _FEW_RESULTS or status in ("failed", *DOUBTS),
        "words": words,
        "provenance": provenance_facts(result),
        "flags": result._once(result.flags),
        "leaderboard": board,
        "pages": board.pages(leading),
        "heat": heat,
        "curves": drawer.blocks(curves, result, gates),
        "blocks": drawer.blocks(others, result, gates),
        "scores": all_scores(result, changes),
    }


def _name_sections(sections: Sequence[dict[str, Any]]) -> None:
    """By their tests. Names that would be alike get the file, then the dataset and the algorithms, then a number."""
    for section in sections:
        section["title"] = short_name(next(iter(section["tests"]), "")) or section["protocol"]
    additions = (
        lambda section: next(iter(section["tests"]), "").partition("::")[0],
        lambda section: section["protocol"],
        lambda section: section["study"].dataset,
        lambda section: ", ".join(section["result"].algorithms),
        lambda section: str(sections.index(section) + 1),
    )
    for addition in additions:
        alike: dict[str, list[dict[str, Any]]] = {}
        for section in sections:
            alike.setdefault(section["title"], []).append(section)
        for group in alike.values():
            for section in group if len(set(map(addition, group))) > 1 else ():
                section["title"] += f" · {addition(section)}"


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
            # The page has the title as text, which wraps.
            untitled = {name: part for name, part in spec.items() if name != "title"}
            svg = inline_svg(untitled, f"vt{self.drawn}", self._converter)
        except ChartError as error:
            self.problems.append(problem := chart_problem(error))
        title, key = spec["title"]["text"].replace("\n", " "), " ".join(spec["title"].get("subtitle", ()))
        degradation = spec.get("usermeta", {}).get("degradation", "")
        return _Figure(title, key, degradation, Markup(svg), Markup(script_data(spec)), caption, problem)


def _split_command(remark: str) -> tuple[str, str]:
    """The words, and the command that they end with, if any."""
    return (found[1], found[2]) if (found := _COMMAND.fullmatch(remark)) else (remark, "")
