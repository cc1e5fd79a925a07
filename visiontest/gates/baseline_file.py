"""What a baseline holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from visiontest.base.errors import InputError, listing
from visiontest.base.run import current_run
from visiontest.core.result import Result
from visiontest.core.result_file import BASELINE_FORMAT, encode_measurements
from visiontest.core.searched import kept_details
from visiontest.core.where import where_key
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import LineByLine, dump_document
from visiontest.gates.fallen_classes import CLASS_SCORES, class_scores
from visiontest.gates.outcome import flag_problems, require_result


def save_baseline(result: Result, path: str | Path, /, *, metrics: Sequence[str] | None = None) -> None:
    """Write a baseline from a script. Under pytest, use `--vision-update-baselines` instead.

    Parameters
    ----------
    result : Result
        The scores that `assert_no_regression` is to hold later ones against.
    path : str or Path
        The JSON file. One that exists is replaced.
    metrics : list of str, optional
        Which to keep; give the gate the same. By default all that have a direction, except timings, those that need a
        cut-off, and `calibration_error`.

    Raises
    ------
    InputError
        If one of these metrics is flagged or has no direction, or the run is partial.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add("error", "a", 10, algorithm="mine")
    >>> vt.save_baseline(builder.build(), "baseline.json")
    >>> vt.load_result("baseline.json").score("error")
    10.0
    """
    require_result(result)
    if not current_run().settings.is_whole:
        raise InputError(f"{path} was not written, because this run is partial. Write it from a whole one.")
    names = gated_metrics(result, metrics)
    if problems := flag_problems(result, names):
        raise InputError(f"{path} was not written, because no gate could pass on this result. {problems[0]}")
    write_atomically(Path(path), baseline_text(result, names))


def has_metric(result: Result, name: str) -> bool:
    """`top@5` is had through `top@k`."""
    return name in result.metrics or f"{name.partition('@')[0]}@k" in result.metrics


def is_undefined(result: Result, name: str) -> bool:
    """Whether the metric is not defined in any cell."""
    return not has_metric(result, name) and any(gap.covers(name) for gap in result.undefined)


def gated_metrics(result: Result, metrics: Sequence[str] | None) -> list[str]:
    """Those asked for; by default, all that have a direction and do not depend on the machine."""
    if metrics is None:
        names = [
            name for name, m in result.metrics.items() if m.better and m.in_baseline and not (m.timing or m.cutoff)
        ]
    else:
        names = [metrics] if isinstance(metrics, str) else list(metrics)
        names = [name for name in names if not is_undefined(result, name)] or names
    for name in names:
        if result.cells(name)[0].metric.better is None:
            raise InputError(
                f"{name!r} has no better direction, so it cannot regress. Use assert_at_least or assert_at_most."
            )
    if not names:
        raise InputError(f"There is no metric to compare. Pass metrics=[...] from {listing(result.metrics)}.")
    return names


def condensed(result: Result, metrics: Sequence[str]) -> Result:
    """With these metrics as a baseline holds them."""
    own = {name: tuple(cell.condensed for cell in result._cells[name]) for name in metrics if name in result._cells}
    return replace(result, _cells={**result._cells, **own})


def baseline_text(result: Result, metrics: Sequence[str]) -> str:
    classes, result = class_scores(result, metrics), condensed(result, metrics)
    cells = {name: sorted(result.cells(name), key=lambda cell: where_key(cell.where)) for name in sorted(metrics)}
    # Flags here concern other metrics only.
    document = encode_measurements(replace(result, flags=()), cells, BASELINE_FORMAT, digits=10)
    if details := kept_details(result) | ({CLASS_SCORES: classes} if classes else {}):
        document["details"] = LineByLine({key: LineByLine(entries) for key, entries in details.items()})
    return dump_document(document)
