"""Holding an algorithm to the trivial ones of its task, and a gate to degradations that did something."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean

from visiontest.base.errors import listing
from visiontest.core.cell import Cell
from visiontest.core.measurements import WORST
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.where import agrees
from visiontest.engine.summaries import source_of

# What a baseline's ten digits, or another order of adding, can change.
_ROUNDING = 1e-9


def trivial_problems(result: Result, metrics: Sequence[str], algorithms: Collection[str] | None = None) -> list[str]:
    """Why no gate on these metrics can pass in favor of these algorithms; by default, of all that are selected."""
    if result._study.part is not None and result._study.part.is_case:
        return []  # a sound algorithm may be no better on a case that was chosen for being hard
    whole, controls = result._root.metrics, result._study.controls
    own = [base if (base := source_of(metric)) in whole else metric for metric in metrics]
    controlled = [name for name in whole if not whole[name].cutoff and any(name in own for own in controls.values())]
    plain = [name for name in controlled if "@" not in name]
    # A metric that has no control of its own is judged by the first that has. So is one with a threshold, besides,
    # since the control may be perfect there.
    judges = [name for name in own if name in controlled] + ([] if set(own) <= set(plain) else plain[:1])
    selected = result.algorithms or (result._before_mean or result).algorithms
    problems = []
    for algorithm in selected if algorithms is None else algorithms:
        found = [_no_better(result, judge, algorithm, control) for judge in judges for control in [*controls, WORST]]
        # One score of many may be the worst by its nature.
        worst = [_no_better(result, name, algorithm, WORST) for name in own]
        problems += [*filter(None, [*found, *(worst if all(worst) else ())])][:1]
    for metric in metrics:
        cells = result.cells(metric)
        chance = [_control_score(result, "chance", metric, cell) for cell in cells]
        if "@" in metric and all(score is not None and _is_best(score, cells[0]) for score in chance):
            problems.append(f"Even chance has a perfect {metric}, so this gate could never fail. Lower the cut-off.")
    return problems


def limit_warnings(result: Result, metric: str, limit: float, sign: int) -> list[str]:
    """Why meeting this limit shows little. `sign` is 1 for a lower limit."""
    cells = result.cells(metric)
    if (better := cells[0].metric.better) is None:
        return []
    if cells[0].metric.sign != sign:
        gate = "assert_at_most" if sign > 0 else "assert_at_least"
        return [f"A {better} {metric} is better, so this limit rejects only good scores. Did you mean {gate}?"]
    found = []
    for control in result._study.controls:
        scores = [_control_score(result, control, metric, cell) for cell in cells]
        if all(score is not None and sign * (score - limit) >= 0 for score in scores):
            least = show(sign * min(sign * score for score in scores if score is not None))
            is_perfect = all(score is not None and _is_best(score, cells[0]) for score in scores)
            remedy = "Check the truth, or gate another metric" if is_perfect else "Choose a stricter one"
            found.append(f"The trivial algorithm {control!r} meets this limit too, with {least}. {remedy}.")
    return found[:1]


def unchanged_problems(result: Result, metrics: Sequence[str]) -> list[str]:
    """A gate on robustness is void where every degradation in it left every input as it was."""
    study, degraded = result._study, []
    for metric in metrics if study.unchanged else ():
        cells = result.cells(metric)
        if result._before_mean is not None:
            cells = tuple(c for c in result._before_mean.cells(metric) if any(agrees(c.where, m.where) for m in cells))
        degraded += [cell for cell in cells if study.clean_key(cell.where) is None]
    if degraded and all(any(place.items() <= cell.where.items() for place in study.unchanged) for cell in degraded):
        names = listing(dict.fromkeys(cell.where.get("degradation") for cell in degraded))
        return [f"{names} changed no pixel of any image, so nothing was tested. Choose other degradations or images."]
    return []


def _no_better(result: Result, metric: str, algorithm: str, control: str) -> str | None:
    """On all the items, whatever is selected: on clean input, or everywhere if that was not run."""
    cells = [cell for cell in result._root.cells(metric) if cell.where.get("algorithm") == algorithm]
    clean = [cell for cell in result._once(cells) if result._study.clean_key(cell.where) is not None]
    if not (cells := clean or cells) or cells[0].metric.better is None:
        return None
    for cell in reversed(cells):
        if (
            (score := _control_score(result, control, metric, cell)) is None
            or _is_best(score, cell)
            or _beats(cell, score)
        ):
            return None
    rival = "the worst possible," if control == WORST else f"the trivial algorithm {control!r}, with"
    when = (
        "On clean input"
        if clean
        else "On these items"
        if cell.where.keys() == {"algorithm"}
        else "Under every condition"
    )
    return (
        f"{when}, {algorithm!r} is no better than {rival} "
        f"{show(score)} (its {metric} is {show(cell.score)}). Mend it, or the truth. If this is meant, gate "
        f"result.without_controls({control!r})."
    )


def _control_score(result: Result, control: str, metric: str, cell: Cell) -> float | None:
    """On the cell's items; None where it has none, or is switched off. A control's curve is taken to be flat."""
    if control in result._controls_off:
        return None
    if control == WORST:
        return cell.metric.worst if abs(cell.metric.worst) < float("inf") else None
    by_metric = result._study.controls.get(control, {})
    # In a metric such as bad@2 the threshold is fixed, and is no cut-off.
    name, _, cutoff = (metric, "", "") if metric in result._root._cells else metric.partition("@")
    # A curve's area has the control of its metric, and a worst case that of its clean score.
    keys = [f"{name}@k"] if cutoff else [name, name.removesuffix("_area"), f"clean_{name}"]
    own = next((by_metric[key] for key in keys if key in by_metric), ())
    # One item stands for all, where the control is the same for each.
    ids = set(cell.ids)
    matching = filter(None, (c if len(c.ids) == 1 else c.within(ids) for c in own if agrees(c.where, cell.where)))
    if "category" in cell.where:
        category = cell.where["category"]
        matching = filter(None, (c if c.metric.categories is None else c.of_category(category) for c in matching))
    scores = [(replace(c, metric=c.metric.at(int(cutoff))) if cutoff else c).score for c in matching]
    return fmean(scores) if scores else None


def _beats(cell: Cell, score: float) -> bool:
    return cell.metric.sign * (cell.score - score) > _ROUNDING * abs(score)


def _is_best(score: float, cell: Cell) -> bool:
    return abs(score - cell.metric.bounds[cell.metric.sign > 0]) <= _ROUNDING
