"""What `--vision-against` holds a gate to: its baseline at a git ref, or its result in an exported run."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from visiontest.base.errors import InputError
from visiontest.base.run import current_run
from visiontest.core.result import Result, load_result
from visiontest.formats.documents import read_document
from visiontest.formats.git import Repository
from visiontest.formats.runs import RUN_FILE, RUN_FORMAT, RUN_VERSION, commit_named, exported_run
from visiontest.gates.baseline_file import gated_metrics


@dataclass(frozen=True)
class Reference:
    baseline: Result
    is_export: bool = False
    warnings: Sequence[str] = ()


def find_reference(against: str, file: Path, result: Result, metrics: Sequence[str] | None) -> Reference | None:
    """None for a gate that is new since then."""
    if (run := exported_run(against)) is not None:
        try:
            return _from_export(run, file, result, metrics)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{run / RUN_FILE} is damaged ({error!r}). Export the run again.") from None
    baseline = committed_baseline(*commit_named(against, file), file)
    return None if baseline is None else Reference(baseline)


def committed_baseline(repository: Repository, commit: str, file: Path) -> Result | None:
    if (content := repository.content(commit, file)) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, file.name)).write_bytes(content)
        try:
            return load_result(copy)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), f"{repository.name_of(file)} at {commit[:10]}")) from None


def _from_export(run: Path, file: Path, result: Result, metrics: Sequence[str] | None) -> Reference | None:
    document = read_document(run / RUN_FILE, {RUN_FORMAT: RUN_VERSION})
    if any(gate["baseline"].get("partial_run") for gate in document["gates"]):
        raise InputError(f"{run} is a partial run, which would leave the rest unchecked. Export a whole one.")
    gates = [gate for gate in document["gates"] if _is_this_test(gate["test"])]
    # The path may be from another checkout, on another system.
    same = [gate for gate in gates if PureWindowsPath(gate["baseline"].get("path", "")).name == file.name]
    keys = {gate["result"] for gate in same or gates}
    found = [
        load_result(run / Path(name).name / "result.json")
        for name, entry in document["results"].items()
        if entry["key"] in keys or (not same and any(map(_is_this_test, entry["made_in"])))
    ]
    if not same:
        found = [old for old in found if (old.protocol, old._study.dataset) == (result.protocol, result._study.dataset)]
    if len(found) > 1:
        raise InputError(
            f"{run} has {len(found)} results that this gate could be held to. Export a run that has the gate itself."
        )
    if not found:
        if any(map(_is_this_test, [*document["errors"], *document.get("skipped", ())])):
            raise InputError(f"In {run} this test was skipped or went wrong, and has no result. Name a run that has.")
        return None
    was, now = same[0]["selection"] if same else None, "; ".join(result._steps)
    warnings = [f"The gate's selection was ({was}) and is ({now}); it is compared by the second."]
    return Reference(
        _selected_like(found[0], result, metrics), True, warnings if now and was not in (None, now) else ()
    )


def _is_this_test(test_id: str) -> bool:
    if (test := current_run().test) is None:
        return True
    file, _, name = test_id.partition("::")
    return name == test.name and test.path.as_posix().endswith(f"/{file}")


def _selected_like(whole: Result, result: Result, metrics: Sequence[str] | None) -> Result:
    """An export holds whole results. What this run lacks altogether is kept, so that it shows as gone."""
    selected, offered = result._before_mean or result, result._root.axes()
    chosen = selected.axes()
    where: dict[str, Any] = {"category": chosen["category"]} if "category" in chosen.keys() - offered else {}
    for axis, values in whole.axes().items():
        if left_out := set(offered.get(axis, ())) - set(chosen.get(axis, ())):
            where[axis] = [value for value in values if value not in left_out]
    if unselected := set(result._root.ids) - set(selected.ids):
        where["item"] = [item_id for item_id in whole.ids if item_id not in unselected]
    with suppress(InputError):  # nothing is shared, as the comparison will say
        whole = whole.select(**where)
        if averaged := [axis for axis in chosen if axis not in result.axes()]:
            whole = whole.mean(over=averaged)
    return replace(whole, _cells=_cells_of(whole, metrics))


def _cells_of(result: Result, metrics: Sequence[str] | None) -> Mapping[str, Any]:
    cells = {}
    for name in gated_metrics(result, None) if metrics is None else metrics:
        with suppress(InputError):  # the metric is new
            cells[name] = result.cells(name)
    return cells
