"""The loop: load an item, degrade it, call the algorithms, and keep only the scores."""

import copy
import functools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from visiontest.base.errors import AlgorithmError, InputError
from visiontest.base.run import NotRun, current_run
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.precomputed import Precomputed
from visiontest.core.seeds import stable_hash
from visiontest.core.where import in_words
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.degradations.degradation import Degraded
from visiontest.degradations.pairs import DegradedPair
from visiontest.engine.ahead import Ahead, Job, is_ours
from visiontest.engine.case import Case
from visiontest.engine.constant import digest
from visiontest.engine.dry_run import count_cases, few_of
from visiontest.engine.findings import Entrant, Findings, Request, uneven_rows
from visiontest.engine.grouping import groups_of, holding
from visiontest.engine.odd_image import odd_image_hint
from visiontest.engine.task import Task
from visiontest.kinds.checking import UnusableOutput
from visiontest.runner.caller import Call, Caller
from visiontest.runner.invoke import ColdSeconds, Durations, Seconds
from visiontest.runner.rehearsal import rehearse
from visiontest.runner.runner import Runner
from visiontest.stats.rows import as_rows, holds_nan

# Some requests, the algorithms that answer them together, and whether to score the controls too.
Batch = tuple[Sequence[Request], Sequence[str], bool]
Answer = dict[Entrant, Findings]
# A dry run makes so few calls as they come.
_FEW_CASES = 16


def _seconds(output: Any, case: Case) -> float:
    return case.seconds


# The median leaves out the call that compiles or loads a model.
SECONDS = Metric(
    _seconds,
    better="lower",
    bounds=(0, math.inf),
    reduction="median",
    timing=True,
    unit="s",
    description="The median time of one call of the algorithm; of a batch, each image's share.",
)


UNTIMED = "a call failed, so its time says nothing"


class _CleanCallFailed(Exception):
    """The output for the clean image is needed, and there is none."""


@dataclass(frozen=True)
class Loop:
    """The work that is sent to each worker. `metrics` are the task's, and any that a protocol needs besides."""

    task: Task
    metrics: Mapping[str, Metric]
    seed: int
    repeats: int = 1
    # Whether all inputs are known before any output, so that they can be made ahead.
    foreseeable: ClassVar[bool] = True

    def run(
        self, runner: Runner, requests: Sequence[Request], description: str, *, controls: bool = True
    ) -> list[Answer]:
        """For each request, each entrant's findings."""
        run = functools.partial(self._run, runner, description=description, controls=controls)
        if not current_run().settings.dry_run:
            return run(requests)
        if count_cases(requests, self.repeats) <= _FEW_CASES:
            return rehearse(runner.callers.values(), lambda: run(requests))
        self.run_part(runner, requests, {request.item for request in requests}, description)
        raise NotRun("A dry run ends here, since the calls that follow depend on the answers.")

    def run_part(
        self, runner: Runner, requests: Sequence[Request], items: Collection[Item], description: str
    ) -> list[tuple[Request, Answer]]:
        """For these items, with the values that they have among all the requests. A dry run tries fewer still."""
        run = functools.partial(self._run, runner, description=description)
        if not current_run().settings.dry_run:
            return [pair for pair in zip(requests, run(requests, items=items), strict=True) if pair[0].item in items]
        if (sought := current_run().sought) is not None:
            sought([request.item for request in requests])  # a protocol may have changed the truth of those it got
        wanted = [request for request in requests if request.item in items]
        first, few = few_of(wanted, runner)
        times = count_cases(wanted, self.repeats) / count_cases(few, self.repeats)
        with runner:
            answers = rehearse(runner.callers.values(), lambda: run(few), times, lambda: run([first]))
        return list(zip(few, answers, strict=True))

    def _run(
        self,
        runner: Runner,
        requests: Sequence[Request],
        *,
        description: str,
        controls: bool = True,
        items: Collection[Item] | None = None,
    ) -> list[Answer]:
        jobs = list(groups_of(requests, runner, grouped=self.task._grouped))
        if items is not None and len(items) < len(requests):
            jobs = list(holding(items, jobs, requests, runner))
        first = next(iter(runner.algorithms))
        groups = [
            ([requests[index] for index in indices], names, controls and first in names) for indices, names in jobs
        ]
        merged: list[dict[Entrant, Findings]] = [{} for _ in requests]
        try:
            with closing(_Overlapping(self, runner, groups)) as work:
                answered = runner.map(work, groups, description=description)
        except AlgorithmError as error:
            if error._raised_on:
                error.args = (f"{error}{odd_image_hint(error._raised_on, [request.item for request in requests])}",)
            raise
        for (indices, _), answers in zip(jobs, answered, strict=True):
            for index, answer in zip(indices, answers, strict=True):
                merged[index] |= answer
        return merged

    def __call__(self, callers: Mapping[str, Caller], group: Batch) -> list[Answer]:
        return self._work(Ahead(self._jobs(callers, group, lambda _: False)), overlap=False)

    def _jobs(
        self, callers: Mapping[str, Caller], group: Batch, is_plain: Callable[[Condition], bool]
    ) -> Iterator[Job]:
        """The first loads the group's images. Each of the others degrades them for one turn."""
        requests, names, with_controls = group
        works = [ItemWork(self, request, {name: callers[name] for name in names}, loads=False) for request in requests]
        conditions = list(dict.fromkeys(condition for work in works for condition in work.entrants))
        first = requests[0].item.id
        conditions.sort(key=lambda c: (c != CLEAN, stable_hash(self.seed, "order", first, (c.name, c.strength))))
        turns = [(c, repeat) for c in conditions for repeat in range(1 if c == CLEAN else self.repeats)]

        def load() -> tuple[list[ItemWork], list[tuple[Condition, int]], bool]:
            for work in works:
                work.load()
            return works, turns, with_controls

        yield Job(load, all(is_ours(request.item._image) for request in requests))
        # A second image is read when it is first degraded.
        reads_safely = all(is_ours(request.item._second_image) for request in requests)
        for condition, repeat in turns:
            yield Job(functools.partial(self._degrade, works, condition, repeat), reads_safely and is_plain(condition))

    def _degrade(self, works: list["ItemWork"], condition: Condition, repeat: int) -> dict["ItemWork", Any]:
        turn = (condition.name, condition.strength), repeat
        works = [work for work in works if condition in work.entrants]
        works.sort(key=lambda work: stable_hash(self.seed, "turn", work.item.id, *turn))
        return {work: work.degrade(condition, repeat) for work in works}

    def _work(self, inputs: Ahead, *, overlap: bool) -> list[Answer]:
        """One group, from what its `_jobs` give."""
        works, turns, with_controls = inputs.take()
        for condition, repeat in turns:
            degraded, seconds = inputs.take(), {}
            for entrant in dict.fromkeys(entrant for work in degraded for entrant in work.entrants[condition]):
                own = [work for work in degraded if entrant in work.entrants[condition]]
                cases = [work.case(entrant, condition, repeat, degraded[work]) for work in own]
                calls = own[0].call(entrant, cases)
                seconds[entrant] = sum(call.seconds for call in calls)
                for work, case, call in zip(own, cases, calls, strict=True):
                    work.score(entrant, case, call, repeat)
            if overlap:
                size = sum(getattr(image, "nbytes", 0) for made in degraded.values() for image in _images(made))
                inputs.note(seconds, len(degraded), size)
        return [work.finish(with_controls) for work in works]


class _Overlapping:
    """A loop in the test's process, where the order of the groups is known. A worker gets the plain loop."""

    def __init__(self, loop: Loop, runner: Runner, groups: Sequence[Batch]) -> None:
        self._loop = loop
        # An algorithm with threads of its own has no core to spare, and a debugger or a patch wants one thread.
        pays = loop.foreseeable and all(algorithm.threads == 1 for algorithm in runner.algorithms.values())
        order = [groups[index] for index in runner._order(len(groups))] if pays and not current_run().in_process else []
        self._expected = iter(order)
        is_plain = functools.cache(is_ours)
        self._inputs = Ahead(job for group in order for job in loop._jobs(runner.callers, group, is_plain))

    def __call__(self, callers: Mapping[str, Caller], group: Batch) -> list[Answer]:
        if next(self._expected, None) is group:
            return self._loop._work(self._inputs, overlap=True)
        self._expected = iter(())  # workers have taken some groups
        return self._loop(callers, group)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (self._loop,)

    def close(self) -> None:
        self._inputs.close()


@dataclass(eq=False)
class ItemWork:
    """One item, while it is worked on."""

    loop: Loop
    request: Request
    callers: Mapping[str, Caller]
    findings: dict[Entrant, Findings] = field(default_factory=dict)
    # Whether the image is loaded at once.
    loads: bool = True

    def __post_init__(self) -> None:
        self.item: Item = copy.copy(self.request.item)
        self.item.truth = self.item.truth.remembered()
        if callable(load_second := self.item._second_image):
            self.item._second_image = functools.cache(lambda: _read_only(load_second()))
        self.image: Any = None
        if self.loads:
            self.load()
        wanted = {c: [e for e in all_ if e.algorithm in self.callers] for c, all_ in self.request.conditions.items()}
        self.entrants = {condition: own for condition, own in wanted.items() if own}
        self._rows = {condition: row for row, condition in enumerate(wanted)}
        self._clean: dict[Entrant, Call] = {}
        self._shared: dict[Any, Any] = {}
        self._changed = {CLEAN}

    def load(self) -> None:
        if self.item.has_image or not all(isinstance(c.algorithm.fn, Precomputed) for c in self.callers.values()):
            self.image = _read_only(self.item.image)

    def degrade(self, condition: Condition, repeat: int) -> Degraded | DegradedPair:
        made = self.loop.task._degrade(self.item, self.image, condition, self.loop.seed, repeat)
        if condition not in self._changed and not all(map(np.array_equal, _images(made), self._clean_inputs)):
            self._changed.add(condition)
        return made._replace(image=_read_only(made.image))

    @functools.cached_property
    def _clean_inputs(self) -> list[Any]:
        return _images(self.loop.task._degrade(self.item, self.image, CLEAN, self.loop.seed, 0))

    def finish(self, with_controls: bool) -> dict[Entrant, Findings]:
        unchanged = tuple(self._rows[condition] for condition in self.entrants if condition not in self._changed)
        for findings in self.findings.values():
            findings.unchanged = unchanged
        if with_controls and self.findings:
            next(iter(self.findings.values())).controls = dict(self._control_rows())
        return self.findings

    def _control_rows(self) -> Iterator[tuple[tuple[str, str], Any]]:
        """Not by a metric that reads the clean output, since there a control only agrees with itself."""
        for control, makers in self.loop.task._controls.items():
            made: dict[object, tuple[Any, Case]] = {}
            for name in filter(self.loop.metrics.__contains__, makers):
                make, metric = makers[name], self.loop.metrics[name]
                assert metric.fn is not None
                try:
                    if make not in made:
                        case = Case(self.item, self.image, CLEAN, 0, self.degrade(CLEAN, 0), _no_output)
                        case.shared = self._shared
                        made[make] = _read_only(make(case)), case
                    yield (control, name), as_rows([metric.fn(*made[make])], metric.columns)[0]
                except _CleanCallFailed:
                    continue
                except Exception as error:
                    error.add_note(f"In the metric {name!r}, for the control {control!r} on {_named(case)}.")
                    raise

    def case(self, entrant: Entrant, condition: Condition, repeat: int, degraded: Degraded | DegradedPair) -> Case:
        case = Case(self.item, self.image, condition, repeat, degraded, functools.partial(self._clean_output, entrant))
        case.setting, case.shared = dict(entrant.setting), self._shared
        return case

    def call(self, entrant: Entrant, cases: Sequence[Case]) -> list[Call]:
        try:
            calls = self.loop.task.call(self.callers[entrant.algorithm], cases)
        except _CleanCallFailed as failure:
            if len(cases) > 1:
                return [call for case in cases for call in self.call(entrant, [case])]
            return [Call(None, Seconds(0), str(failure))]
        return [call._replace(output=_read_only(call.output)) for call in calls]

    def output(self, entrant: Entrant, case: Case, call: Call) -> Any:
        """What is scored or drawn; None for a failure that has no stand-in."""
        case.seconds = call.seconds
        if case._condition == CLEAN:
            self._clean[entrant] = call
        return call.output if call.error is None else self.loop.task.if_failed(case)

    def score(self, entrant: Entrant, case: Case, call: Call, repeat: int) -> None:
        findings, row = self.findings.setdefault(entrant, Findings()), self._rows[case._condition]
        output = self.output(entrant, case, call)
        if call.error is not None:
            findings.errors[row] = call.error
        if isinstance(call.seconds, ColdSeconds):
            findings.cold = np.array([row]).view(Durations)
        known: dict[object, tuple[Any, bool, list[str]]] = {}
        for name, metric in self.loop.metrics.items():
            if call.error is not None and output is None and metric is not SECONDS:
                continue
            if (key := (id(metric.fn), metric.columns)) not in known:
                case._compared, case._flags = False, []
                known[key] = self._value(entrant, name, output, case), case._compared, case._flags
            value, compared, flags = known[key]
            if value is not None:
                self._keep(findings, name, value, (row, slice(None) if case._condition == CLEAN else repeat))
            for reason in flags:
                findings.flags.setdefault((row, reason), {})[name] = None
            if compared and name not in findings.compared:
                findings.compared += (name,)
                findings.digest = findings.digest or digest(self._clean[entrant].output, self.item.id)
        if case.facts:
            findings.facts.setdefault(row, case.facts)

    def _value(self, entrant: Entrant, name: str, output: Any, case: Case) -> Any:
        """The metric's row of statistics, or None once the failure has been noted."""
        metric, errors, row = self.loop.metrics[name], self.findings[entrant].errors, self._rows[case._condition]
        assert metric.fn is not None
        try:
            value = metric.fn(output, case)
            if metric.columns is None and isinstance(value, int | float) and not math.isnan(value):
                return (value,)  # NumPy would take longer than most metrics do
            values = np.ravel(value) if metric.columns is None else as_rows([value], metric.columns)[0]
        except _CleanCallFailed as failure:
            errors[row] = str(failure)
            return None
        except UnusableOutput as error:
            errors[row] = f"returned what {name} cannot score. {error}"
            if self.callers[entrant.algorithm].algorithm.on_error == "raise":
                raise AlgorithmError(f"On {_named(case)}, the algorithm {entrant.algorithm!r} {errors[row]}") from None
            return None
        except Exception as error:
            error.add_note(f"In the metric {name!r}, for {entrant.algorithm!r} on {_named(case)}.")
            if isinstance(error, ValueError) and "read-only" in str(error):
                error.add_note("All metrics share the output and the images, so none may change them. Work on a copy.")
            raise
        if not (metric.columns or values.dtype.kind in "biuf") or not values.size or holds_nan(values).any():
            raise InputError(f"The metric {name!r} gave {value!r:.60} for {_named(case)}. Make it return a number.")
        return values

    def _keep(self, findings: Findings, name: str, values: Any, place: tuple[int, Any]) -> None:
        if name not in findings.values:
            metric = self.loop.metrics[name]
            table = np.full(
                (len(self._rows), self.loop.repeats, len(values)), np.nan, object if metric.columns else float
            )
            findings.values[name] = table.view(Durations) if metric.timing else table
        if len(values) != findings.values[name].shape[2]:
            raise uneven_rows(name)
        findings.values[name][place] = values

    def _clean_output(self, entrant: Entrant) -> Any:
        if entrant not in self._clean:
            (self._clean[entrant],) = self.call(entrant, [self.case(entrant, CLEAN, 0, self.degrade(CLEAN, 0))])
        if self._clean[entrant].error is not None:
            raise _CleanCallFailed(f"on the clean image {self._clean[entrant].error}")
        return self._clean[entrant].output


def _no_output() -> Any:
    raise _CleanCallFailed


def _images(made: Degraded | DegradedPair) -> list[Any]:
    return [made.image, made.second_image] if isinstance(made, DegradedPair) else [made.image]


def _read_only(value: Any) -> Any:
    """Every metric and algorithm shares the images and outputs, so none may change them."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _named(case: Case) -> str:
    return f"item {case.item.id!r} ({in_words({**case.item.conditions, **case.setting, **case.where})})"
