"""The text files of Berkeley's benchmark: written for tools that read them, and read for published rivals."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, MissingData, counted, listing
from visiontest.formats.files import as_folder, is_archive, list_files
from visiontest.formats.text import Row, TextTable, read_table
from visiontest.stats.rows import Rows
from visiontest.tasks.edges import reductions as edges

# The start of the name is the method's. Berkeley's own files have none.
_SUMMARY_NAME = re.compile(r"(?:(.*?)_)??(?:eval_)?bdry\.txt", re.IGNORECASE)
# F and its recall and precision may each be rounded to two decimals.
_F_SLACK = 0.015


def berkeley_files(rows: Rows, thresholds: Rows) -> dict[str, str]:
    """Each file's text by its name. Images are numbered from 1, in the dataset's order."""
    area = math.nan if edges.why_no_area(rows) else edges.precision_area(rows)
    summary = [*edges.best_shared_threshold(rows, thresholds), *edges.best_own_thresholds(rows), area]
    images = [(number, *edges.best_shared_threshold(row[None], thresholds)) for number, row in enumerate(rows, 1)]
    return {
        "eval_bdry.txt": _text([summary]),
        "eval_bdry_thr.txt": _text(zip(thresholds, *edges.pooled_curve(rows), strict=True)),
        "eval_bdry_img.txt": _text(images),
    }


def _text(lines: Iterable[Iterable[float]]) -> str:
    return "".join(" ".join(f"{value:10g}" for value in line) + "\n" for line in lines).replace("nan", "NaN")


@dataclass(frozen=True)
class PublishedCurve:
    """`points` has rows of recall, precision and F, and none where only the summary was published."""

    scores: Mapping[str, float | None]
    points: Rows


def read_published(source: Any) -> dict[str, PublishedCurve]:
    """From a folder of several methods' files, one method's file, or a dict of one file or folder for each name."""
    if isinstance(source, Mapping):
        return {name: _read_curve(_only_summary(name, path)) for name, path in source.items()}
    paths = _summaries(source)
    names = [_method_name(path) for path in paths]
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"{source} holds several results of {listing(twice)}. Give a dict with a name for each file.")
    return {name: _read_curve(path) for name, path in zip(names, paths, strict=True)}


def _summaries(source: Any) -> list[Path]:
    if not isinstance(source, str | Path):
        raise InputError(f"published= got {source!r:.60}. Give a file, a folder, or a dict of them by name.")
    path = Path(source).expanduser().absolute()
    if path.is_file() and not is_archive(path):
        return [path.with_stem(re.sub(r"_(thr|img)$", "", path.stem))]
    if found := [own for own in list_files(as_folder(path)) if _SUMMARY_NAME.fullmatch(own.name)]:
        return found
    raise MissingData(f"{path} has no eval_bdry.txt or NAME_bdry.txt. Give the folder of Berkeley's result files.")


def _only_summary(name: str, source: Any) -> Path:
    first, *others = _summaries(source)
    if others:
        raise InputError(f"{source} holds {len(others) + 1} results, and {name!r} is one. Give its own file.")
    return first


def _method_name(summary: Path) -> str:
    named = _SUMMARY_NAME.fullmatch(summary.name)
    return summary.stem if named is None else named[1] or summary.parent.name


def _read_curve(summary: Path) -> PublishedCurve:
    table, rows = _data_rows(summary)
    if len(rows) != 1 or len(rows[0].cells) not in (7, 8):
        raise InputError(
            f"{summary} has {counted(len(rows), 'row')} of {len(rows[0].cells)} numbers. Berkeley's eval_bdry.txt has "
            "one: a threshold or none; R, P and F at ODS; R, P and F at OIS; and AP."
        )
    (row,) = rows
    *threshold, recall, precision, ods, ois_recall, ois_precision, ois = (table.number(row, c) for c in row.cells[:-1])
    _check_point(table, row, recall, precision, ods)
    _check_point(table, row, ois_recall, ois_precision, ois)
    area = table.number(row, row.cells[-1], finite=False)
    if area < 0 or area > 1.01:  # 101 samples of precision, each × 0.01
        raise table.error(row, f"the average precision {area:g} is not from 0 to 1. Write 84% as 0.84.")
    # Berkeley's benchmark writes 0 for a single point, and this one NaN.
    scores = {"ods": ods, "ois": ois, "average_precision": min(area, 1) if area > 0 else None}
    scores |= {"ods_precision": precision, "ods_recall": recall}
    scores |= {"ods_threshold": threshold[0]} if threshold else {}
    curve = summary.with_stem(f"{summary.stem}_thr")
    return PublishedCurve(scores, _read_points(curve, summary, ods) if curve.exists() else np.empty((0, 3)))


def _read_points(path: Path, summary: Path, ods: float) -> Rows:
    table, rows = _data_rows(path)
    points = table.numbers(rows)
    if points.shape[1] not in (3, 4):
        raise table.error(rows[0], f"{points.shape[1]} numbers. Give a threshold or none, then R, P and F.")
    for row, point in zip(rows, points[:, -3:], strict=True):
        _check_point(table, row, *point)
    # ODS is interpolated, so it may lie above the curve's points but not below them.
    if (best := points[:, -1].max()) > ods + _F_SLACK:
        raise InputError(f"{path} reaches F = {best:g}, but {summary.name} has ODS {ods:g}. Use one run's two files.")
    return points[:, -3:]


def _data_rows(path: Path) -> tuple[TextTable, list[Row]]:
    table = read_table(path)
    if not (rows := table.split_numbers()[1]):
        raise InputError(f"{path} holds no row of numbers. Give a result file of Berkeley's benchmark.")
    return table, rows


def _check_point(table: TextTable, row: Row, recall: float, precision: float, f: float) -> None:
    """F follows from the other two, which shows whether the columns are the expected ones."""
    stated = f"recall {recall:g}, precision {precision:g} and F {f:g}"
    if not all(0 <= value <= 1 for value in (recall, precision, f)):
        raise table.error(row, f"{stated} are not all from 0 to 1. Write 78.8% as 0.788.")
    if abs(f - 2 * recall * precision / ((recall + precision) or 1)) > _F_SLACK:
        raise table.error(row, f"{stated} do not belong together. Check that the columns are Berkeley's.")
