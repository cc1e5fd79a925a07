"""Training each detector on each sequence, and testing it on the others: sections 3.5 and 4 of the paper."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from visiontest.search.narrowing import Narrowing, Schedule, Setting
from visiontest.tasks.motion.trials import TrialKey, Trials

# What each training minimizes.
GOALS = {"motion": "motion_error", "structure": "structure_error"}


class Course(NamedTuple):
    """One training."""

    algorithm: str
    sequence: str
    goal: str

    def key(self, setting: Setting) -> TrialKey:
        return TrialKey(self.algorithm, self.sequence, setting)


class Transfer(NamedTuple):
    """One test: what was trained on one sequence, tried on another. `key` is None where training found nothing."""

    course: Course
    sequence: str
    key: TrialKey | None


def train(trials: Trials, schedule: Schedule) -> dict[Course, Narrowing]:
    searches = {
        Course(name, item.id, goal): Narrowing(algorithm.parameters, schedule)
        for name, algorithm in trials.runner.algorithms.items()
        for item in trials.dataset
        for goal in GOALS
    }
    while going := {course: search for course, search in searches.items() if search.wanted}:
        trials.run((course.key(setting) for course, search in going.items() for setting in search.wanted), "training")
        for course, search in going.items():
            search.advance(partial(_loss, trials, course))
    return searches


def _loss(trials: Trials, course: Course, setting: Setting) -> float | None:
    trial = trials.outcomes[course.key(setting)]
    return trial.errors.get(GOALS[course.goal]) if trial.coverage >= trials.limits.min_coverage else None


def transfer(trials: Trials, searches: dict[Course, Narrowing]) -> list[Transfer]:
    transfers = [
        Transfer(course, other.id, None if search.best is None else TrialKey(course.algorithm, other.id, search.best))
        for course, search in searches.items()
        for other in trials.dataset
        if other.id != course.sequence and other.label == trials.dataset[course.sequence].label
    ]
    trials.run((test.key for test in transfers if test.key), "testing")
    return transfers


def summary(trials: Trials, course: Course, search: Narrowing) -> dict[str, Any]:
    """What one training found, as plain data."""
    tried = {setting: trials.outcomes[course.key(setting)] for setting in search.losses}
    errors = {setting: trial.errors[GOALS[course.goal]] for setting, trial in tried.items() if trial.errors}
    names = trials.runner.algorithms[course.algorithm].parameters
    on_grid = {setting: errors[setting] for setting in search.first_grid if setting in errors}
    spreads = {name: list(_spreads(on_grid, index)) for index, name in enumerate(names)}
    return {
        "parameters": None if search.best is None else trials.parameters(course.key(search.best)),
        "best": None if search.best is None else errors[search.best],
        "mean": statistics.fmean(errors.values()) if errors else None,
        "tried": len(tried),
        "converged": len(errors),
        "refinements": search.refinements,
        "sensitivity": {name: statistics.fmean(values) if values else None for name, values in spreads.items()},
    }


def _spreads(errors: dict[Setting, float], index: int) -> Iterator[float]:
    """The error's standard deviation along each row of the grid in which only this parameter varies."""
    rows: dict[Setting, list[float]] = {}
    for setting, error in errors.items():
        rows.setdefault(setting[:index] + setting[index + 1 :], []).append(error)
    return (statistics.stdev(row) for row in rows.values() if len(row) > 1)
