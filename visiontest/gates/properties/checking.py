"""Searching for a property's smallest counterexample, and recording the one outcome."""

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
from hypothesis import Phase, find, reject, settings, strategies as st
from hypothesis.errors import NoSuchExample

from visiontest.base.errors import AlgorithmError, InputError, counted, listing
from visiontest.base.run import current_run
from visiontest.core.transform import Transform
from visiontest.core.views import Evidence, Picture, in_detail
from visiontest.gates.outcome import Outcome, conclude
from visiontest.gates.properties.calling import AlgorithmUnderTest, Fault
from visiontest.gates.properties.drawing import Panel, draw_panels
from visiontest.gates.properties.inputs import Input
from visiontest.gates.properties.moving import TransformGroup
from visiontest.gates.properties.spelling import array_code, array_words, as_array

# Shrinking ends at whichever comes first. The verdict is known by then, so only the example's size is at stake.
_SHRINK_CASES = 1000
_SHRINK_SECONDS = 30

Example = dict[str, Any]


@dataclass(frozen=True)
class Violation:
    """`cause` is a few words, such as "rotation by 90°", and `finding` a sentence with both values."""

    cause: str
    finding: str
    panels: Callable[[], Sequence[Panel | Picture]]


@dataclass(kw_only=True)
class PropertyCheck:
    """A claim, the cases to try it on, and the judge of one case.

    A case maps "a", "b" and "between" to inputs, "transform" to a `Transform`, and other `keys` to lists of indices.
    `options` are the arguments of `gate` that bear on the verdict. `vacuous` says why a pass would mean nothing.
    """

    gate: Callable[..., None]
    claim: str
    subject: AlgorithmUnderTest
    cases: st.SearchStrategy[Example]
    keys: Sequence[str]
    judge: Callable[[Example], Violation | None]
    options: Mapping[str, Any]
    group: TransformGroup | None = None
    vacuous: Callable[[], str | None] = lambda: None
    _verdicts: dict[str, bool] = field(default_factory=dict)
    _smallest_key: str = ""
    _smallest: tuple[Example | None, Violation | Fault] | None = None

    def run(self, example: Mapping[str, Any] | None, max_examples: int | None) -> None:
        __tracebackhide__ = True
        if max_examples is not None and not (isinstance(max_examples, int) and max_examples > 0):
            raise InputError(f"max_examples={max_examples!r} would try nothing. Give a whole number from 1 up.")
        emptiness = None
        with self.subject.runner:
            if example is not None:
                self._fails(self._read(example))
            else:
                self._search(max_examples)
                with suppress(Fault):  # kept as the subject's fault_in_sample
                    emptiness = None if self._smallest else self.vacuous()
        if self._smallest is None and self.subject.fault_in_sample:
            self._smallest = None, self.subject.fault_in_sample
        if self._smallest is not None:
            self._report(*self._smallest)
        elif emptiness:
            conclude(Outcome(claim=self.claim, summary=emptiness, problems=[emptiness]))
        else:
            tried = f"Held on {counted(len(self._verdicts), 'example')} (seed {self.subject.seed})."
            conclude(Outcome(claim=self.claim, summary=tried))

    def _fails(self, case: Example) -> bool:
        """A case keeps its first verdict, so that an algorithm with a memory cannot make Hypothesis call it flaky."""
        key = repr(case)
        if self._verdicts.get(key) is False or key == self._smallest_key:
            return self._verdicts[key]
        verdict: Violation | Fault | None
        try:
            verdict = self.judge(case)
        except Fault as fault:
            verdict = fault
        if verdict is not None:
            # Hypothesis tries only smaller cases once one has failed, and ends by repeating the smallest.
            self._smallest = (None if isinstance(verdict, Fault) and verdict.in_sample else case), verdict
            self._smallest_key = key
        return self._verdicts.setdefault(key, verdict is not None)

    def _search(self, max_examples: int | None) -> None:
        profile = settings()
        phases = [phase for phase in profile.phases if phase in (Phase.generate, Phase.shrink)]
        if Phase.generate not in phases:
            raise InputError("The Hypothesis profile has no generate phase, so nothing would be tried. Add it.")
        plan = settings(deadline=None, database=None, phases=phases, max_examples=max_examples or profile.max_examples)
        limits: list[float] = []

        def is_counterexample(case: Example) -> bool:
            if self._smallest is None and self.group and self.group.is_repeat(case["transform"]):
                reject()
            try:
                failed = self._fails(case)
            except BaseException as error:  # not the algorithm's, as with pytest-timeout's, so it is not tried again
                raise _Stop(error) from None
            if self._smallest is not None:
                limits[:] = limits or [len(self._verdicts) + _SHRINK_CASES, time.monotonic() + _SHRINK_SECONDS]
                costly = isinstance(self._smallest[1], Fault) and self._smallest[1].is_costly
                if costly or len(self._verdicts) > limits[0] or time.monotonic() > limits[1]:
                    raise _Stop(None)
            return failed

        error = None
        try:
            find(self.cases, is_counterexample, settings=plan, random=Random(self.subject.seed))
        except NoSuchExample:
            pass
        except _Stop as stop:
            error = stop.args[0]
        if error is not None:
            raise error

    def _read(self, example: Mapping[str, Any]) -> Example:
        if not isinstance(example, Mapping) or set(example) != set(self.keys):
            raise InputError(f"example={example!r:.80} is not a case. Give a dict with the keys {listing(self.keys)}.")
        case: Example = {}
        for key in self.keys:
            value = example[key]
            if key == "transform" and not isinstance(value, Transform):
                raise InputError(f"The example's transform is {value!r:.60}. Give a vt.Transform.")
            if key in ("a", "b", "between"):
                value = self.subject.source.as_input(value)
            case[key] = value if isinstance(value, Input | Transform) else as_array(value).tolist()
        return case

    def _report(self, case: Example | None, verdict: Violation | Fault) -> None:
        __tracebackhide__ = True
        violation = self._as_violation(case, verdict) if isinstance(verdict, Fault) else verdict
        if case is not None:
            inputs = [f"{key} = {value}" for key, value in case.items() if isinstance(value, Input)]
        else:
            assert isinstance(verdict, Fault)
            words = [array_words(data, is_image=self.subject.source.is_image) for data in verdict.inputs]
            inputs = [f"{name} = {text}" for name, text in zip(self.subject.names, words, strict=True)]
        pictures: Sequence[Picture] = ()
        if current_run().recorder.wants_pictures:
            with in_detail():
                pictures = draw_panels(violation.panels(), joined=self.subject.source.form == "contours")
        evidence = Evidence("; ".join(inputs), pictures, self._line(case))
        outcome = Outcome(
            claim=self.claim,
            summary=f"Disproved by {violation.cause}.",
            problems=[violation.finding],
            evidence=[evidence],
        )
        if not isinstance(verdict, Fault) or verdict.is_nan:
            conclude(outcome)
            return
        with suppress(AssertionError):
            conclude(outcome)
        # With the original's traceback, a debugger opens in the user's frame.
        original = verdict.error
        raise AlgorithmError(outcome.message()).with_traceback(original.__traceback__) from original.__cause__

    def _as_violation(self, case: Example | None, fault: Fault) -> Violation:
        moved = f", where φ is {case['transform']}" if case and "φ" in fault.call else ""
        arguments = fault.call[2:-1].split(", ")
        panels = [
            Panel(data, name, is_image=self.subject.source.is_image, wrong=True)
            for data, name in zip(fault.inputs, arguments, strict=True)
        ]
        finding = f"The algorithm {self.subject.name!r} {fault.problem}"
        return Violation(f"the call {fault.call}{moved}", finding, lambda: panels)

    def _line(self, case: Example | None) -> str:
        """The call that fails again, on this case alone."""
        source, given = self.subject.source, self.subject.given
        named = inspect.isfunction(given) and given.__name__.isidentifier()
        defaults = {name: parameter.default for name, parameter in inspect.signature(self.gate).parameters.items()}
        arguments = [
            given.__name__ if named else "algorithm",
            source.code([value for value in (case or {}).values() if isinstance(value, Input)]),
            *(f"{name}={value!r}" for name, value in self.options.items() if value != defaults[name]),
            f"seed={self.subject.seed}" if self.subject.seed else None,
        ]
        if case is not None:
            arguments.append(f"example={{{', '.join(f'{key!r}: {self._code(case[key])}' for key in self.keys)}}}")
        return f"vt.{self.gate.__name__}({', '.join(filter(None, arguments))})"

    def _code(self, value: Any) -> str:
        if isinstance(value, Input):
            return self.subject.source.input_code(value)
        return repr(value) if isinstance(value, Transform) else array_code(np.array(value), exact_dtype=False)


class _Stop(BaseException):
    """Leaves Hypothesis at once; it would shrink an ordinary exception."""


def cases_of(parts: Mapping[str, st.SearchStrategy[Any]]) -> st.SearchStrategy[Example]:
    """Drawn in the order given, which is the order in which they are made simple."""
    return st.tuples(*parts.values()).map(lambda values: dict(zip(parts, values, strict=True)))
