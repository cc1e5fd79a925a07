"""Degrading images, calling the algorithms on them, and keeping only the scores."""

import copy
import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import AlgorithmError, InputError
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.recipes import short_digest
from visiontest.core.seeds import rng_for, stable_hash
from visiontest.core.where import in_words
from visiontest.degradations.degradation import Degradation, Degraded
from visiontest.degradations.pixels import checked_image
from visiontest.engine.case import Case
from visiontest.engine.levels import CLEAN, Probe
from visiontest.runner.caller import Call, Caller, Check
from visiontest.runner.runner import Runner
from visiontest.tasks.segmentation.overlap import UnusableOutput

Scorer = Callable[[Any, Case], Any]
BLANK = "blank"


class Request(NamedTuple):
    """For one item, the algorithms that are to see it at each probe."""

    item: Item
    probes: Mapping[Probe, Sequence[str]]


@dataclass
class Findings:
    """What one algorithm did on one item.

    values: for each scorer, probes × repeats × statistics, in the request's order; NaN where there is none.
    compared: the scorers that read the clean output; `digest` stands for that output.
    """

    values: dict[str, Array] = field(default_factory=dict)
    errors: dict[Probe, str] = field(default_factory=dict)
    flags: list[tuple[Probe, str, str]] = field(default_factory=list)
    compared: tuple[str, ...] = ()
    digest: str = ""


class _CleanCallFailed(Exception):
    pass


@dataclass(frozen=True)
class Trials:
    """The work that is sent to each worker."""

    degradations: Mapping[str, Degradation]
    scorers: Mapping[str, Scorer]
    seed: int
    repeats: int
    check: Check | None = None

    def run(self, runner: Runner, requests: Sequence[Request], description: str) -> list[dict[str, Findings]]:
        """For each request, each algorithm's findings."""
        # Items take turns in small, shuffled groups, so that a call does not follow from the one before.
        size = max(a.batch_size or min(max(len(requests) // 16, 2), 8) for a in runner.algorithms.values())
        order = sorted(range(len(requests)), key=lambda index: stable_hash(self.seed, "group", requests[index].item.id))
        groups = [[requests[index] for index in order[start : start + size]] for start in range(0, len(order), size)]
        answers = [answer for part in runner.map(self, groups, description=description) for answer in part]
        return [answers[position] for position in np.argsort(order)]

    def degrade(self, item: Item, image: Array, probe: Probe, repeat: int) -> Degraded:
        if probe == CLEAN:
            return Degraded(image, truth=item.truth)
        rng = rng_for(self.seed, item.id, probe.degradation, repeat)
        try:
            return self.degradations[probe.degradation].apply(image, probe.strength, rng=rng, truth=item.truth)
        except Exception as error:
            error.add_note(f"Raised by the degradation, on item {item.id!r} ({in_words(_where(probe, repeat))}).")
            raise

    def call(self, caller: Caller, items: Sequence[Item], images: Sequence[Array], probe: Probe, repeat: int) -> Any:
        return caller.batch(images, items=items, where=_where(probe, repeat), check=self.check)

    def __call__(self, callers: Mapping[str, Caller], group: Sequence[Request]) -> list[dict[str, Findings]]:
        subjects = [_Subject(self, request, callers) for request in group]
        probes = list(dict.fromkeys(probe for request in group for probe in request.probes))
        first = group[0].item.id
        probes.sort(key=lambda probe: (probe != CLEAN, stable_hash(self.seed, "order", first, probe)))
        for probe in probes:
            for repeat in range(1 if probe == CLEAN else self.repeats):
                self._try(callers, [s for s in subjects if probe in s.probes], probe, repeat)
        return [subject.findings for subject in subjects]

    def _try(self, callers: Mapping[str, Caller], subjects: list["_Subject"], probe: Probe, repeat: int) -> None:
        subjects.sort(key=lambda subject: stable_hash(self.seed, "turn", subject.item.id, probe, repeat))
        made = {subject: self.degrade(subject.item, subject.image, probe, repeat) for subject in subjects}
        for name, caller in callers.items():
            own = [subject for subject in subjects if name in subject.probes[probe]]
            calls = self.call(caller, [s.item for s in own], [made[s].image for s in own], probe, repeat)
            for subject, call in zip(own, calls, strict=True):
                subject.score(name, call, made[subject], probe, repeat)


class _Subject:
    """One item, while its group is worked on."""

    def __init__(self, trials: Trials, request: Request, callers: Mapping[str, Caller]) -> None:
        self.item, self.probes = copy.copy(request.item), request.probes
        self.item.truth = self.item.truth.remembered()
        self.image = checked_image(self.item.image, f"For item {self.item.id!r}, the protocol").view()
        self.findings = {name: Findings() for name in callers}
        self._trials, self._callers = trials, callers
        self._rows = {probe: row for row, probe in enumerate(self.probes)}
        self._clean: dict[str, Call] = {}
        self.image.flags.writeable = False

    def score(self, name: str, call: Call, degraded: Degraded, probe: Probe, repeat: int) -> None:
        findings = self.findings[name]
        if probe == CLEAN:
            self._clean[name] = call
        if call.error is not None:
            findings.errors[probe] = call.error
            return
        # Every metric and algorithm shares these, so none may change them.
        degraded.image.flags.writeable = False
        if isinstance(call.output, np.ndarray):
            call.output.flags.writeable = False
        for metric, scorer in self._trials.scorers.items():
            case = Case(self.item, self.image, probe, degraded, functools.partial(self._clean_output, name))
            try:
                self._keep(findings, metric, scorer(call.output, case), probe, repeat)
            except _CleanCallFailed:
                findings.errors[probe] = f"on the clean image {self._clean[name].error}"
            except UnusableOutput as error:
                findings.errors[probe] = f"returned what {metric} cannot score. {error}"
                if self._callers[name].algorithm.on_error == "raise":
                    problem = f"On {self._case(probe, repeat)}, the algorithm {name!r} {findings.errors[probe]}"
                    raise AlgorithmError(problem) from None
            except Exception as error:
                error.add_note(f"In the metric {metric!r}, for {name!r} on {self._case(probe, repeat)}.")
                raise
            findings.flags += [(probe, metric, reason) for reason in case._flags]
            if case._compared and metric not in findings.compared:
                findings.compared += (metric,)
                findings.digest = _digest(self._clean[name].output, self.item)

    def _keep(self, findings: Findings, metric: str, value: Any, probe: Probe, repeat: int) -> None:
        row = np.ravel(value)
        if row.dtype.kind not in "biuf" or not row.size or np.isnan(row).any():
            raise InputError(
                f"The metric {metric!r} gave {value!r:.60} for {self._case(probe, repeat)}. Make it return a number."
            )
        if metric not in findings.values:
            findings.values[metric] = np.full((len(self._rows), self._trials.repeats, len(row)), np.nan)
        if len(row) != findings.values[metric].shape[2]:
            raise InputError(f"The metric {metric!r} gave rows of different lengths. Return as many numbers each time.")
        findings.values[metric][self._rows[probe], slice(None) if probe == CLEAN else repeat] = row

    def _clean_output(self, name: str) -> Any:
        if name not in self._clean:
            self._clean[name] = self._trials.call(self._callers[name], [self.item], [self.image], CLEAN, 0)[0]
        if self._clean[name].error is not None:
            raise _CleanCallFailed
        return self._clean[name].output

    def _case(self, probe: Probe, repeat: int) -> str:
        return f"item {self.item.id!r} ({in_words({**self.item.conditions, **_where(probe, repeat)})})"


def _where(probe: Probe, repeat: int) -> dict[str, Any]:
    if probe == CLEAN:
        return {"degradation": CLEAN.degradation}
    return probe._asdict() | ({"repeat": repeat} if repeat else {})


def _digest(output: Any, item: Item) -> str:
    """The same for equal outputs, and for uniform or empty ones of any size."""
    if isinstance(output, list | tuple) and not output:
        return BLANK
    if isinstance(output, np.ndarray) and output.size != 1 and (output == output.flat[:1]).all():
        return BLANK
    try:
        return short_digest(pickle.dumps(output))
    except Exception:  # as with OpenCV's keypoints; such an output is taken to differ from the others
        return item.id
