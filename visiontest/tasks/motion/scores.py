"""From trials to the result's cells and flags. No error may look better because a trial failed."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from visiontest.base.errors import listing
from visiontest.core.builder import ResultBuilder
from visiontest.core.metric import Metric
from visiontest.core.precomputed import Precomputed
from visiontest.search.narrowing import Narrowing
from visiontest.tasks.motion.motion_errors import MIN_TURN
from visiontest.tasks.motion.pipeline import Trial
from visiontest.tasks.motion.training import GOALS, Course, Transfer, summary
from visiontest.tasks.motion.trials import TrialKey, Trials

METRICS = {
    "motion_error": Metric(
        better="lower",
        # The probe misses by at most its circle's diameter, after moving along the shortest chord that counts.
        bounds=(0, math.ceil(1 / math.sin(math.radians(MIN_TURN / 2)))),
        description="How far a probe point, turned from the first view, ends from its true place, as a fraction of "
        f"how far it truly moves. The mean over the frames that are {MIN_TURN:g}° or more from the first.",
    ),
    "rotation_error": Metric(
        better="lower",
        bounds=(0, 180),
        unit="°",
        description="The angle between the solved and the true rotation from the first view; the mean over frames.",
    ),
    "structure_error": Metric(
        better="lower",
        bounds=(0, 180),
        unit="°",
        description="The error of the angle between two recovered lines; the mean over all pairs.",
    ),
    "convergence_rate": Metric(
        better="higher", rate=True, description="The share of trials with enough matched lines and a settled solver."
    ),
    "line_coverage": Metric(
        better="higher",
        bounds=(0, 1),
        description="Of the true lines that are long enough in enough frames, the share matched in enough frames.",
    ),
    "runtime": Metric(
        better="lower", bounds=(0, math.inf), timing=True, unit="s", description="The detector's time for one frame."
    ),
}
# A mean over training and testing would say nothing.
METRICS = {name: replace(metric, separate=("stage",)) for name, metric in METRICS.items()}
_ERRORS_OF = {"motion": ("motion_error", "rotation_error"), "structure": ("structure_error",)}
_ERRORS = (*_ERRORS_OF["motion"], *_ERRORS_OF["structure"])
_UNTRAINED = Trial(0.0, {}, "training found no setting that converged and reached min_coverage")


class TrialScores:
    def __init__(self, builder: ResultBuilder, trials: Trials) -> None:
        self._builder, self._trials = builder, trials
        # For each algorithm, sequence and stage, the trial that its pictures show.
        self.shown: dict[tuple[str, str, str | None], TrialKey] = {}

    def add_fixed(self) -> None:
        keys = [TrialKey(name, item.id, ()) for name in self._trials.runner.algorithms for item in self._trials.dataset]
        self._trials.run(keys, "reconstructing")
        for key in keys:
            self._add(key.algorithm, key.sequence, [key], _ERRORS, {})
        self._add_speed({})

    def add_training(self, searches: Mapping[Course, Narrowing]) -> dict[str, Any]:
        """Returns each training's summary, by algorithm, sequence and goal."""
        found: dict[str, Any] = {}
        for course, search in searches.items():
            name, sequence, goal = course
            key = None if search.best is None else course.key(search.best)
            self._add(name, sequence, [key], _ERRORS_OF[goal], {"stage": "train"})
            if key is None:
                tried = map(course.key, search.losses)
                self.shown[name, sequence, "train"] = max(tried, key=lambda k: self._trials.outcomes[k].coverage)
            found.setdefault(name, {}).setdefault(sequence, {})[goal] = summary(self._trials, course, search)
        for key, trial in self._trials.outcomes.items():
            self._list_failure(key, trial, {"stage": "train"})
        self._add_speed({"stage": "train"})
        return found

    def add_tests(self, transfers: Sequence[Transfer]) -> dict[str, Any]:
        """Returns how many tests were made and converged, by algorithm, tested sequence and goal."""
        groups: dict[tuple[str, str, str], list[Transfer]] = {}
        for test in transfers:
            groups.setdefault((test.course.algorithm, test.sequence, test.course.goal), []).append(test)
        lost = {(t.course.sequence, t.sequence, t.course.goal) for t in transfers if not self._outcome(t.key).errors}
        counts: dict[str, Any] = {}
        for (name, sequence, goal), tests in groups.items():
            keys = [test.key for test in tests]
            self._add(name, sequence, keys, _ERRORS_OF[goal], {"stage": "test"})
            common = [test.key for test in tests if (test.course.sequence, sequence, goal) not in lost]
            self._add_errors(name, sequence, common, _ERRORS_OF[goal], {"stage": "common"})
            if len(common) < len(tests):
                self._builder.flag(
                    "tests on which some detector did not converge are left out here. Gate on stage='test'",
                    metrics=_ERRORS_OF[goal],
                    items=[sequence],
                    where={"stage": "common"},
                )
            converged = sum(bool(self._outcome(key).errors) for key in keys)
            tally = {"tests": len(tests), "converged": converged, "common": len(common)}
            counts.setdefault(name, {}).setdefault(sequence, {})[goal] = tally
        if alone := [i for i in self._trials.dataset.ids if all(test.sequence != i for test in transfers)]:
            self._builder.note(f"No other sequence has the scene of {listing(alone)}, so there is no test on it.")
        return counts

    def _add_speed(self, where: dict[str, str]) -> None:
        for (name, item_id), seconds in self._trials.seconds.items():
            if not isinstance(self._trials.runner.algorithms[name].fn, Precomputed):
                self._builder.add("runtime", item_id, statistics.fmean(seconds), algorithm=name, **where)

    def _outcome(self, key: TrialKey | None) -> Trial:
        return _UNTRAINED if key is None else self._trials.outcomes[key]

    def _add(
        self, name: str, sequence: str, keys: Sequence[TrialKey | None], errors: Sequence[str], where: dict[str, str]
    ) -> None:
        builder, outcomes = self._builder, [self._outcome(key) for key in keys]
        for key, trial in zip(keys, outcomes, strict=True):
            builder.add("convergence_rate", sequence, bool(trial.errors), algorithm=name, **where)
            builder.add("line_coverage", sequence, trial.coverage, algorithm=name, **where)
            if trial.problem:
                reason = f"no convergence: {trial.problem}"
                builder.flag(reason, metrics=errors, items=[sequence], where={"algorithm": name, **where})
            if key is not None and where.get("stage") != "train":
                self._list_failure(key, trial, where)
        self._add_errors(name, sequence, keys, errors, where)
        if not any(trial.errors for trial in outcomes):
            for metric in errors:
                builder.add(metric, sequence, METRICS[metric].worst, algorithm=name, **where)

    def _add_errors(
        self, name: str, sequence: str, keys: Sequence[TrialKey | None], errors: Sequence[str], where: dict[str, str]
    ) -> None:
        least = self._trials.limits.min_coverage
        for key in filter(None, keys):
            trial, place = self._outcome(key), (name, sequence, where.get("stage"))
            for metric in errors if trial.errors else ():
                self._builder.add(metric, sequence, trial.errors[metric], algorithm=name, **where)
            if trial.errors and trial.coverage < least:
                self._builder.flag(
                    f"line_coverage is under min_coverage={least:g}, and dropping hard lines lowers the errors",
                    metrics=errors,
                    items=[sequence],
                    where={"algorithm": name, **where},
                )
            if where.get("stage") == "train":
                self.shown.setdefault(place, key)
            else:
                self.shown[place] = max(self.shown.get(place, key), key, key=self._badness)

    def _badness(self, key: TrialKey) -> float:
        return self._outcome(key).errors.get(GOALS["motion"], math.inf)

    def _list_failure(self, key: TrialKey, trial: Trial, where: dict[str, str]) -> None:
        if trial.call_failed:
            setting = f" with {self._trials.parameters(key)}" if key.setting else ""
            self._builder.add_failure((), key.sequence, f"{trial.problem}{setting}", algorithm=key.algorithm, **where)
