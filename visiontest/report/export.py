"""A run as files: results, tables and charts. `run.json` lists the results and holds the gates."""

import base64
import io
import itertools
import re
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from visiontest.base.errors import InputError, MissingData
from visiontest.core.answers import with_answers
from visiontest.core.result import Result, load_result
from visiontest.core.result_file import result_text
from visiontest.core.tabulate import judged_metrics, long_table
from visiontest.core.views import Attachment, Matrix, Plot, Table, View
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import LineByLine, dump_document, read_document
from visiontest.report.converter import ChartError, Converter
from visiontest.report.drawing import image_files
from visiontest.report.failing_files import ENCODED, is_encoded
from visiontest.report.figures import chart_problem, charts_missing, run_colors, view_specs
from visiontest.report.leaderboard import leaderboard
from visiontest.report.record import GateRecord, ResultRecord, RunRecord, decode_gate, encode_gate
from visiontest.report.tables import as_csv, as_latex

RUN_FORMAT, RUN_VERSION, RUN_FILE = "visiontest-run", 2, "run.json"


def new_run_folder(parent: Path) -> Path:
    """A folder named by the time in UTC, so that runs sort in order and none overwrites another."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S", time.gmtime())
    for number in itertools.count(1):
        folder = parent / (stamp if number == 1 else f"{stamp}_{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if not folder.exists():
                raise
        else:
            break
    return folder


def export_results(results: Iterable[Result] | RunRecord, target: Path) -> list[str]:
    """Write into the folder `target`, or into one archive where it ends in `.zip`. Returns lines on what it lacks."""
    record = results if isinstance(results, RunRecord) else RunRecord.of(results)
    problems: list[str] = []
    with Converter() as converter:
        _write(_files(record, converter, problems), target)
    return charts_missing(problems, "the export")


def _write(files: Iterable[tuple[str, str | bytes]], target: Path) -> None:
    if Path(target).suffix.lower() != ".zip":
        for name, content in files:
            write_atomically(Path(target, name), content)
        return
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content.encode("utf-8", "replace") if isinstance(content, str) else content)
    write_atomically(Path(target), buffer.getvalue())


def read_run(path: Path) -> RunRecord:
    """An exported run, or one saved result or baseline."""
    if path.is_file() and path.name != RUN_FILE:
        return RunRecord.of([load_result(path)])
    folder = path.parent if path.is_file() else path
    if not (folder / RUN_FILE).is_file():
        runs = sorted(found.parent for found in folder.glob(f"*/{RUN_FILE}"))
        if len(runs) == 1:
            return read_run(runs[0])
        if runs:
            raise InputError(f"{path} holds {len(runs)} runs. Name one, such as the latest: {runs[-1]}")
        raise MissingData(f"{path} is not a saved result or an exported run. Make one with --vision-export DIR.")
    document = read_document(folder / RUN_FILE, {RUN_FORMAT: RUN_VERSION})
    try:
        named = {name: load_result(folder / _slug(name) / "result.json") for name in document["results"]}
        results = {
            e["key"]: ResultRecord(e["key"], named[name], e["made_in"]) for name, e in document["results"].items()
        }
        gates = [decode_gate(gate) for gate in document["gates"]]
        skips = (document["skipped"], document["others_skipped"]) if document["version"] > 1 else ({}, 0)
        return RunRecord(results, gates, document["errors"], document["warnings"], *skips)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / RUN_FILE} is damaged ({error!r}). Export the run again.") from None


def _files(record: RunRecord, converter: Converter, problems: list[str]) -> Iterator[tuple[str, str | bytes]]:
    colors, folders, index = run_colors(record), _Names(), {}
    for entry in record.ordered_results():
        result, gates = entry.result, record.gates_of(entry.key)
        file, _, test = next(iter(record.tests_of(entry.key)), "").partition("::")
        test = f"{Path(file).stem}.{test}" if test else ""
        name = folders.take(f"{test[:90]}.{result.protocol}" if test else result.protocol)
        index[name] = {"key": entry.key, "made_in": entry.made_in}
        yield f"{name}/result.json", result_text(result, result.views)
        yield f"{name}/items.csv", as_csv(with_answers(long_table(result, per_item=True), result._study))
        yield from ((f"{name}/tables/{file}", text) for file, text in _paper_tables(result))
        views = [long_table(result), leaderboard(result).table(), *result.views]
        own = [view for gate in gates for view in record.own_views(gate)]
        # Several gates may have failed on one case.
        views += [*(view for view in own if not is_encoded(view)), *dict.fromkeys(filter(is_encoded, own))]
        for file, content in _view_files(views, result, gates, colors, converter, problems):
            yield f"{name}/{file}", content
    # Written last, so that a run that was cut short is not taken for a whole one.
    document = {
        "format": RUN_FORMAT,
        "version": RUN_VERSION,
        "results": LineByLine(index),
        "gates": LineByLine([encode_gate(_without_files(gate)) for gate in record.ordered_gates()]),
        "errors": LineByLine(dict(record.errors)),
        "warnings": record.warnings,
        "skipped": LineByLine(dict(record.skipped)),
        "others_skipped": record.others_skipped,
    }
    yield RUN_FILE, dump_document(document)


def _paper_tables(result: Result) -> Iterator[tuple[str, str]]:
    """All metrics, and the main one along each axis that varies."""
    if not (main := judged_metrics(result)[:1]):
        return
    names = _Names()
    varying = [axis for axis, values in result.axes(main[0]).items() if axis != "algorithm" and len(values) > 1]
    for across in (None, *varying):
        table, stem = result.table(across=across), names.take("metrics" if across is None else f"by-{across}")
        yield from {f"{stem}.txt": f"{table}\n", f"{stem}.md": table.markdown(), f"{stem}.tex": table.latex()}.items()


def _without_files(gate: GateRecord) -> GateRecord:
    return replace(gate, outcome=replace(gate.outcome, views=[v for v in gate.outcome.views if not is_encoded(v)]))


def _view_files(
    views: Sequence[View],
    result: Result,
    gates: Sequence[GateRecord],
    colors: Mapping[str, str],
    converter: Converter,
    problems: list[str],
) -> Iterator[tuple[str, str | bytes]]:
    """A chart that cannot be drawn is left out, and its cause is added to `problems`."""
    names = _Names("result.json", "items", "items.csv", "tables")
    cases, case_names = dict[str, str](), _Names()
    for view in views:
        if isinstance(view, Attachment):
            *folders, last = [_slug(part) for part in view.name.split("/")]
            if is_encoded(view):
                case = view.name.rpartition("/")[0]
                if case not in cases:
                    cases[case] = case_names.take(case.removeprefix("failures/"))
                yield f"failures/{cases[case]}/{last.removesuffix(ENCODED)}", base64.b64decode(view.text)
            else:
                yield "/".join([*folders, last if folders else names.take(last)]), view.text
        elif isinstance(view, Table):
            stem = names.take(view.title.lower())
            yield f"{stem}.csv", as_csv(view)
            yield f"{stem}.tex", as_latex(view)
        try:
            specs = view_specs(view, result, gates, colors)
        except Exception as error:
            problems.append(chart_problem(error))
            continue
        for spec in specs:
            stem = names.take(spec["title"]["text"].lower())
            if isinstance(view, Plot | Matrix):
                yield f"{stem}.csv", as_csv(_numbers_of(view))
            try:
                yield from ((stem + suffix, content) for suffix, content in image_files(spec, converter).items())
            except ChartError as error:
                problems.append(chart_problem(error))


def _numbers_of(view: Plot | Matrix) -> Table:
    if isinstance(view, Matrix):
        rows = [[name, *values] for name, values in zip(view.rows, view.values, strict=True)]
        return Table(view.title, [view.row_label, *view.columns], rows)
    points = [
        [series.name, *point]
        for series in view.series
        if series.mark != "guide"
        for point in itertools.zip_longest(series.x, series.y, series.labels)
    ]
    return Table(view.title, ["series", view.x_label, view.y_label, "label"], points)


def _slug(text: str) -> str:
    return re.sub(r"[^\w.=-]+", "-", text, flags=re.ASCII)[:140].strip("-.") or "unnamed"


class _Names:
    """File names that differ even where case does not count."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)

    def take(self, text: str) -> str:
        slug = _slug(_slug(text)[:130])
        candidates = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(2)))
        name = next(name for name in candidates if name.lower() not in self._taken)
        self._taken.add(name.lower())
        return name
