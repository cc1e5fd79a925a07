"""What the report shows: the paper's table and figures, and the lines behind them."""

import statistics
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from visiontest.core.result import Result
from visiontest.core.views import Evidence, Gallery, Plot, Series, Table, View
from visiontest.tasks.motion.pictures import LEGEND, TrialPictures
from visiontest.tasks.motion.training import GOALS

_AXIS_LABELS = {"motion": "motion error (fraction)", "structure": "structure error (°)"}
_SCENES_DRAWN = 4

Scenes = Mapping[str, list[str]]


def views(result: Result, *, pictures: TrialPictures) -> list[View]:
    scenes: dict[str, list[str]] = {}
    for item_id, facts in result.details["sequences"].items():
        scenes.setdefault("all" if facts["scene"] is None else str(facts["scene"]), []).append(item_id)
    if "training" in result.details:
        charts = [*_training(result, scenes), *_testing(result, scenes), _sensitivity(result, scenes), _chosen(result)]
    else:
        charts = list(_by_sequence(result)) if len(result.ids) * len(result.algorithms) > 1 else []
    return [*charts, *_lines(result, scenes, pictures), _sequences(result)]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _bars(
    title: str, goal: str, x_label: str, heights: Mapping[str, Mapping[str, float | None]], caption: str
) -> Iterator[Plot]:
    """A bar for each algorithm and place that has a value; no chart where none has."""
    known = {name: {x: y for x, y in bars.items() if y is not None} for name, bars in heights.items()}
    if series := [Series(name, list(bars), list(bars.values()), mark="bars") for name, bars in known.items() if bars]:
        yield Plot(title, series, x_label=x_label, y_label=_AXIS_LABELS[goal], caption=caption)


def _by_sequence(result: Result) -> Iterator[View]:
    for goal, metric in GOALS.items():
        heights = {}
        for name in result.algorithms:
            converged = result.per_item("convergence_rate", algorithm=name)
            heights[name] = {i: v for i, v in result.per_item(metric, algorithm=name).items() if converged[i]}
        caption = "A sequence has no bar where the solver did not converge."
        yield from _bars(f"{goal.capitalize()} error", goal, "sequence", heights, caption)


def _training(result: Result, scenes: Scenes) -> Iterator[View]:
    training = result.details["training"]
    for goal in GOALS:
        heights = {
            name: {
                f"{scene}: {kind}": _mean(found[i][goal][kind] for i in ids)
                for scene, ids in scenes.items()
                for kind in ("best", "mean")
            }
            for name, found in training.items()
        }
        caption = "Each sequence's best setting, against the mean of all the settings tried on it that converged."
        yield from _bars(f"Train: {goal}", goal, "scene", heights, caption)


def _testing(result: Result, scenes: Scenes) -> Iterator[View]:
    if not (testing := result.details["testing"]):
        return
    for goal, metric in GOALS.items():
        heights = {
            str(cell.where["algorithm"]): {scene: _mean(map(cell.per_item.get, ids)) for scene, ids in scenes.items()}
            for cell in result.cells(metric)
            if cell.where["stage"] == "common"
        }
        caption = "Parameters trained on other sequences of the scene, in the tests where every detector converged."
        yield from _bars(f"Test: {goal}", goal, "scene", heights, caption)
    rows = []
    for name, counts in testing.items():
        for scene, ids in scenes.items():
            if tallies := [counts[i] for i in ids if i in counts]:
                tests = sum(tally["motion"]["tests"] for tally in tallies)
                shares = [sum(tally[goal]["converged"] for tally in tallies) / tests for goal in GOALS]
                common = sum(tally[goal]["common"] for tally in tallies for goal in GOALS)
                rows.append([name, scene, tests * len(GOALS), *shares, common])
    columns = ["algorithm", "scene", "tests", *(f"converged, trained for {goal}" for goal in GOALS), "common tests"]
    yield Table("Test: convergence", columns, rows)


def _sensitivity(result: Result, scenes: Scenes) -> Table:
    places = [(goal, scene) for goal in GOALS for scene in scenes]
    rows = [
        [name, parameter, *(_mean(found[i][g]["sensitivity"][parameter] for i in scenes[s]) for g, s in places)]
        for name, found in result.details["training"].items()
        for parameter in next(iter(found.values()))["motion"]["sensitivity"]
    ]
    return Table(
        "Parameter sensitivity",
        ["algorithm", "parameter", *(f"{goal}, {scene}" for goal, scene in places)],
        rows,
        caption="The error's standard deviation where only this parameter varies, over the settings of the first grid "
        "that converged; the mean over the grid's rows and the scene's sequences.",
    )


def _chosen(result: Result) -> Table:
    def in_brief(parameters: Mapping[str, float] | None) -> str:
        return "none found" if parameters is None else ", ".join(f"{k}={v:.3g}" for k, v in parameters.items())

    rows = [
        [name, item_id, *(cell for found in goals.values() for cell in (in_brief(found["parameters"]), found["tried"]))]
        for name, sequences in result.details["training"].items()
        for item_id, goals in sequences.items()
    ]
    columns = [column for goal in GOALS for column in (f"best for {goal}", f"tried for {goal}")]
    return Table("Trained parameters", ["algorithm", "sequence", *columns], rows)


def _lines(result: Result, scenes: Scenes, pictures: TrialPictures) -> Iterator[View]:
    stage = {"stage": "train"} if "training" in result.details else {}
    rows = []
    for ids in list(scenes.values())[:_SCENES_DRAWN]:
        drawn = {name: pictures.drawn(ids[0], {"algorithm": name, **stage}) for name in result.algorithms}
        series = [
            Series(name, range(len(trial.lines_in_frame)), trial.lines_in_frame, mark="line+points")
            for name, trial in drawn.items()
        ]
        most = max(max(trial.lines_in_frame) for trial in drawn.values())
        yield Plot(f"Matched lines: {ids[0]}", series, x_label="frame", y_label="lines", y_domain=(0, most + 1))
        rows += [Evidence(f"{name} on {ids[0]}", trial.pictures) for name, trial in drawn.items()]
    caption = f"The first sequence of each scene{', with the parameters trained for motion' * bool(stage)}. {LEGEND}"
    yield Gallery("Matched lines and recovered structure", rows, caption=caption)


def _sequences(result: Result) -> Table:
    def row(item_id: str, facts: Mapping[str, Any]) -> list[Any]:
        errors = [facts["from_true_segments"].get(metric) for metric in GOALS.values()]
        sizes = [round(facts[key], 1) for key in ("frames", "total_rotation", "lines", "views_per_line", "mean_length")]
        return [item_id, *sizes, *(None if error is None else round(error, 6) for error in errors)]

    return Table(
        "Sequences",
        ["sequence", "frames", "rotation (°)", "lines", "views of a line", "length (px)", *_AXIS_LABELS.values()],
        [row(item_id, facts) for item_id, facts in result.details["sequences"].items()],
        caption="Counts and means are of the true segments, and the errors are what the solver makes of them.",
    )
