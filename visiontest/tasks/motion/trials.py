"""Running trials in rounds: each at most once, and each frame once for all the sequences that hold it."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.runner.caller import Caller
from visiontest.runner.invoke import Seconds
from visiontest.runner.runner import Runner
from visiontest.search.narrowing import Setting
from visiontest.tasks.motion.pipeline import Geometry, Matches, Trial, TrialOptions, detect, match_frame, reconstruct
from visiontest.tasks.motion.sequences import frame_of

# A task loads each frame once for this many settings.
_SETTINGS_IN_TASK = 25


class TrialKey(NamedTuple):
    algorithm: str
    sequence: str
    setting: Setting


class _Task(NamedTuple):
    """Sequences with one original, and for each setting the ids of those that want it."""

    algorithm: str
    items: list[Item]
    settings: dict[Setting, list[str]]


class Trials:
    """The outcome of every trial so far, and samples of each detector's time for a frame of each sequence."""

    def __init__(self, runner: Runner, dataset: Dataset, limits: TrialOptions) -> None:
        self.runner, self.dataset, self.limits = runner, dataset, limits
        self.outcomes: dict[TrialKey, Trial] = {}
        self.seconds: dict[tuple[str, str], list[float]] = {}

    def parameters(self, key: TrialKey) -> dict[str, float]:
        return _named(self.runner.callers[key.algorithm], key.setting)

    def run(self, keys: Iterable[TrialKey], description: str) -> None:
        groups: dict[tuple[str, str], dict[Setting, list[str]]] = {}
        for key in dict.fromkeys(keys):
            if key not in self.outcomes:
                group = groups.setdefault((key.algorithm, self.dataset[key.sequence].metadata["original"]), {})
                group.setdefault(key.setting, []).append(key.sequence)
        tasks = []
        for (algorithm, _), wanted in groups.items():
            settings = sorted(wanted)
            for start in range(0, len(settings), _SETTINGS_IN_TASK):
                part = {setting: wanted[setting] for setting in settings[start : start + _SETTINGS_IN_TASK]}
                ids = dict.fromkeys(item_id for item_ids in part.values() for item_id in item_ids)
                tasks.append(_Task(algorithm, [self.dataset[item_id] for item_id in ids], part))
        work = partial(_work, limits=self.limits, seed=self.runner.seed)
        answers = self.runner.map(work, tasks, description=description) if tasks else []
        for task, (outcomes, seconds) in zip(tasks, answers, strict=True):
            self.outcomes |= outcomes
            for item_id, value in seconds.items():
                self.seconds.setdefault((task.algorithm, item_id), []).append(value)


def _named(caller: Caller, setting: Setting) -> dict[str, float]:
    """The empty setting leaves the detector to its defaults."""
    return dict(zip(caller.algorithm.parameters, setting, strict=True)) if setting else {}


def _work(
    callers: Mapping[str, Caller], task: _Task, *, limits: TrialOptions, seed: int
) -> tuple[dict[TrialKey, Trial], dict[str, Seconds]]:
    caller = callers[task.algorithm]
    geometries = {item.id: Geometry(item, limits, seed) for item in task.items}
    holders = {number: (g, view) for g in geometries.values() for view, number in enumerate(g.frame_numbers)}
    found: dict[tuple[Setting, int], Matches | str] = {}
    seconds: dict[int, float] = {}
    for number, (geometry, view) in holders.items():
        frame = frame_of(geometry.item, view)
        for setting, ids in task.settings.items():
            if any(number in geometries[item_id].frame_numbers for item_id in ids):
                call = detect(caller, frame, geometry, view, _named(caller, setting))
                if call.error is None:
                    found[setting, number] = match_frame(call.output, geometry.segments[view], limits).without_strays()
                    # Only the first call on a frame is timed, since a detector may keep work for the next.
                    seconds.setdefault(number, call.seconds)
                else:
                    found[setting, number] = call.error
    outcomes = {
        TrialKey(task.algorithm, i, setting): _trial(
            [found[setting, n] for n in geometries[i].frame_numbers], geometries[i], limits
        )
        for setting, ids in task.settings.items()
        for i in ids
    }
    timed = {i: [seconds[n] for n in g.frame_numbers if n in seconds] for i, g in geometries.items()}
    # The median leaves out the call that compiles or loads a model.
    return outcomes, {item_id: Seconds(statistics.median(times)) for item_id, times in timed.items() if times}


def _trial(frames: Sequence[Matches | str], geometry: Geometry, limits: TrialOptions) -> Trial:
    for view, frame in enumerate(frames):
        if isinstance(frame, str):
            return Trial(0.0, {}, f"on frame {view} the detector {frame}", call_failed=True)
    return reconstruct([frame for frame in frames if not isinstance(frame, str)], geometry, limits).trial
