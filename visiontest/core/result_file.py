"""Results as versioned JSON. A baseline is the same layout without views, and with fewer digits."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from functools import partial
from typing import Any, TypeVar

import numpy as np

from visiontest.base.run import Caution
from visiontest.core.cell import Cell
from visiontest.core.measurements import Measurements
from visiontest.core.metric import Metric
from visiontest.core.published import Published
from visiontest.core.study import Failure, Flag, ItemRecord, Study
from visiontest.core.undefined import Undefined, set_aside
from visiontest.core.views import View, from_plain, to_plain
from visiontest.formats.documents import LineByLine, dump_document
from visiontest.stats import saved_scores
from visiontest.stats.rows import as_table, differing, holds_nan

RESULT_FORMAT, BASELINE_FORMAT = "visiontest-result", "visiontest-baseline"
VERSIONS = {RESULT_FORMAT: 3, BASELINE_FORMAT: 2}

M = TypeVar("M", bound=Measurements)


def result_text(result: Measurements, views: Sequence[View]) -> str:
    study = result._study
    extras = {
        "method": study.method,
        "notes": LineByLine(list(study.notes)),
        "details": dict(study.details),
        "controls": LineByLine(
            {name: _encode_metrics(study, own, list(study.items), None) for name, own in study.controls.items()}
        ),
        "unchanged": [dict(place) for place in study.unchanged],
        "cautions": [asdict(caution) for caution in study.cautions],
        "undefined": LineByLine(
            [{**vars(gap), "definition": _encode_metric(gap.definition)} for gap in result.undefined]
        ),
        "published": LineByLine([asdict(rival) for rival in result.published.values()]),
        "selection": list(result._steps),
        "views": LineByLine(to_plain(views)),
        **({} if study.answers is None else {"answers": LineByLine(list(study.answers()))}),
    }
    return dump_document(encode_measurements(result, result._cells, RESULT_FORMAT) | extras)


def encode_measurements(
    result: Measurements, cells: Mapping[str, Sequence[Cell]], kind: str, *, digits: int | None = None
) -> dict[str, Any]:
    study = result._study
    # Items that were not scored are recorded too, since they may have been the references or the distractors.
    order = sorted if kind == BASELINE_FORMAT else list
    ids = order(result.ids)
    return {
        "format": kind,
        "version": VERSIONS[kind],
        "protocol": study.protocol,
        "protocol_version": study.version,
        "dataset": study.dataset,
        "seed": study.seed,
        "recipe": LineByLine(dict(study.recipe)),
        "provenance": dict(study.provenance),
        "clean": [dict(place) for place in study.clean],
        "items": LineByLine({item_id: _encode_record(study.items[item_id]) for item_id in order(study.items)}),
        "metrics": _encode_metrics(study, cells, ids, digits),
        "flags": LineByLine([asdict(flag) for flag in result.flags]),
        "failures": LineByLine([asdict(failure) for failure in result._every_failure]),
    }


def _encode_metrics(
    study: Study, cells: Mapping[str, Sequence[Cell]], ids: Sequence[str], digits: int | None
) -> LineByLine:
    metrics: dict[str, Any] = {}
    for position, (name, own) in enumerate(cells.items()):
        twin = next((other for other in list(cells)[:position] if _same_statistics(own, cells[other])), None)
        repeats = _repeats_of_clean(study, own)
        stored = [cell for index, cell in enumerate(own) if index not in repeats]
        metrics[name] = LineByLine(
            {
                "definition": _encode_metric(own[0].metric),
                "cells": LineByLine([_encode_cell(cell, repeats.get(i), ids, digits) for i, cell in enumerate(own)]),
                **({"statistics_of": twin} if twin else {"items": LineByLine(_encode_items(stored, ids, digits))}),
            }
        )
    return LineByLine(metrics)


def decode_measurements(document: Mapping[str, Any], as_class: type[M]) -> M:
    """Version 1 is version 2 without tables, `same_as`, `clean`, `controls`, `unchanged` and `cautions`."""
    study = Study(
        protocol=document["protocol"],
        version=document["protocol_version"],
        dataset=document["dataset"],
        seed=document["seed"],
        recipe=document["recipe"],
        provenance=document["provenance"],
        items={
            item_id: ItemRecord(record.get("label"), record["fingerprint"], record.get("metadata", {}))
            for item_id, record in document["items"].items()
        },
        clean=tuple(document.get("clean", ())),
        controls={name: _decode_metrics(own) for name, own in document.get("controls", {}).items()},
        unchanged=tuple(document.get("unchanged", ())),
        cautions=tuple(Caution(**caution) for caution in document.get("cautions", ())),
        method=document.get("method", ""),
        notes=tuple(document.get("notes", ())),
        details=document.get("details", {}),
        views=from_plain(document.get("views")) or None,
        answers=partial(list, document["answers"]) if "answers" in document else None,
    )
    cells = _decode_metrics(_migrated_metrics(document))
    if not cells or not all(cells.values()):
        raise ValueError("it holds no measurements")
    flags = tuple(Flag(f["reason"], tuple(f["metrics"]), f["where"], tuple(f["items"])) for f in document["flags"])
    failures = tuple(Failure(**failure) for failure in document["failures"])
    # Earlier files hold a cell that has no score like any other.
    cells, undefined = set_aside(cells)
    stated = (
        Undefined(**{**gap, "definition": _decode_metric(gap["definition"])}) for gap in document.get("undefined", ())
    )
    return as_class(
        study,
        cells,
        flags,
        failures,
        undefined=(*stated, *undefined),
        published={rival["algorithm"]: Published(**rival) for rival in document.get("published", ())},
        _steps=tuple(document.get("selection", ())),
    )


def _migrated_metrics(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """Version 1 could not say that superpixels are compared at equal counts."""
    if document["version"] != 1 or document["protocol"] not in ("superpixel_quality", "superpixel_stability"):
        return document["metrics"]
    metrics = {}
    for name, entry in document["metrics"].items():
        definition = dict(entry["definition"])
        if name == "segments":
            definition["requested_by"] = "n_segments"
        elif definition["better"] and not definition.get("timing"):
            definition["at_equal"] = "segments"
        metrics[name] = {**entry, "definition": definition}
    return metrics


def _decode_metrics(metrics: Mapping[str, Any]) -> dict[str, tuple[Cell, ...]]:
    cells: dict[str, tuple[Cell, ...]] = {}
    for name, entry in metrics.items():
        definition = entry["definition"]
        if any("own" in cell for cell in entry["cells"]):
            saved_scores.stand_in_for(definition["reduction"])
        metric = _decode_metric(definition)
        if "statistics_of" in entry:
            columns = [(cell.ids, cell.rows) for cell in cells[entry["statistics_of"]]]
        else:
            columns, place = [], itertools.count()
            for cell in entry["cells"]:
                is_repeat = "same_as" in cell
                columns.append(columns[cell["same_as"]] if is_repeat else _decode_column(entry, next(place), metric))
        cells[name] = tuple(
            Cell(metric, cell["where"], ids, rows, cell.get("parts", 1), tuple(cell.get("mean_of", ())))
            for cell, (ids, rows) in zip(entry["cells"], columns, strict=True)
        )
        for cell, (_, rows) in zip(entry["cells"], columns, strict=True):
            if "own" in cell:
                own = list(map(float, cell["own"]))
                saved_scores.remember(metric.reduction, metric.options, rows, float(cell["score"]), own)
    return cells


def _number(value: float, digits: int | None) -> int | float | str:
    if not math.isfinite(value):
        return str(value)
    if digits is not None and not value.is_integer():
        value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _entry(value: Any, digits: int | None) -> Any:
    if isinstance(value, np.ndarray):
        return [[_number(number, digits) for number in row] for row in value.tolist()]
    return _number(float(value), digits)


def _encode_metric(metric: Metric) -> dict[str, Any]:
    plain = Metric(better=None)
    stated = {
        f.name: getattr(metric, f.name) for f in fields(metric) if getattr(metric, f.name) != getattr(plain, f.name)
    }
    if "bounds" in stated:
        stated["bounds"] = [_number(end, None) for end in metric.bounds]
    return {"better": metric.better, **stated}


def _decode_metric(definition: Mapping[str, Any]) -> Metric:
    return Metric(**{**definition, "bounds": tuple(map(float, definition.get("bounds", ("-inf", "inf"))))})


def _repeats_of_clean(study: Study, cells: Sequence[Cell]) -> dict[int, int]:
    """For each cell that repeats an earlier one's run on clean input, the position of that one."""
    first: dict[object, int] = {}
    keys = {index: key for index, cell in enumerate(cells) if (key := study.clean_key(cell.where)) is not None}
    return {index: first[key] for index, key in keys.items() if first.setdefault(key, index) != index}


def _encode_cell(cell: Cell, same_as: int | None, ids: Sequence[str], digits: int | None) -> dict[str, Any]:
    # The score is for people who read the file; loading works it out again from the items.
    score: dict[str, Any] = {} if cell.metric.cutoff else {"score": _number(cell.score, digits and 6)}
    if same_as is None and score and cell.parts == 1 and saved_scores.is_users(cell.metric.reduction):
        # For whoever opens the file without the user's reduction.
        own = cell.per_item
        score = {"score": _number(cell.score, digits), "own": [_number(own[i], digits) for i in ids if i in own]}
    score = score if same_as is None else {"same_as": same_as}
    extras = {"parts": cell.parts} if cell.parts > 1 else {}
    return {"where": dict(cell.where), **score, **extras, **({"mean_of": cell.mean_of} if cell.mean_of else {})}


def _encode_record(record: ItemRecord) -> dict[str, Any]:
    return {key: value for key, value in record._asdict().items() if value is not None and value != {}}


def _encode_items(cells: Sequence[Cell], ids: Sequence[str], digits: int | None) -> dict[str, list[Any]]:
    """For each item, its entry in each cell: a number, a list of statistics, or null where it is absent."""
    lines: dict[str, list[Any]] = {item_id: [None] * len(cells) for item_id in ids}
    for index, cell in enumerate(cells):
        for item_id, row in zip(cell.ids, cell.rows.tolist(), strict=True):
            numbers = [_entry(value, digits) for value in row]
            lines[item_id][index] = numbers[0] if len(numbers) == 1 and not cell.metric.columns else numbers
    return lines


def _decode_column(entry: Mapping[str, Any], index: int, metric: Metric) -> tuple[tuple[str, ...], Any]:
    present = {item_id: line[index] for item_id, line in entry["items"].items() if line[index] is not None}
    values: Any = list(present.values())
    if metric.columns:
        parts = (as_table(part, metric.columns) if isinstance(part, list) else part for row in values for part in row)
        values = np.fromiter(parts, object)
    rows = np.array(values, dtype=object if metric.columns else float).reshape(len(present), -1)
    if holds_nan(rows).any():
        raise ValueError("it holds NaN")
    return tuple(present), rows


def _same_statistics(cells: Sequence[Cell], others: Sequence[Cell]) -> bool:
    """Only rows of several statistics are shared, so that a plain value always has its own line."""
    return len(cells) == len(others) and all(
        (cell.rows.shape[1] > 1 or cell.metric.columns)
        and cell.metric.columns == other.metric.columns
        and cell.ids == other.ids
        and cell.rows.shape == other.rows.shape
        and not differing(cell.rows, other.rows).any()
        for cell, other in zip(cells, others, strict=True)
    )
