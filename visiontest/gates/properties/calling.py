"""The algorithm that a property is about."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import hypothesis.core
import numpy as np

from visiontest.base.errors import AlgorithmError, InputError, unknown
from visiontest.base.run import resolve_seed
from visiontest.core.algorithm import Matcher, named_algorithms
from visiontest.core.arrays import Array
from visiontest.core.seeds import stable_hash
from visiontest.gates.properties.inputs import InputSource
from visiontest.gates.properties.spelling import output_words
from visiontest.gates.properties.values import Difference, FlatOutput, difference
from visiontest.runner.runner import Runner

INVARIANT_KINDS = ("distance", "descriptor", "classifier")
EQUIVARIANT_KINDS = ("edges", "mask", "labels", "map", "points")


class Fault(Exception):
    """A call that gave no usable output. `problem` follows the algorithm's name."""

    def __init__(self, call: str, inputs: Sequence[Array], problem: str, error: AlgorithmError) -> None:
        super().__init__(problem)
        self.call, self.inputs, self.problem, self.error = call, inputs, problem, error
        self.in_sample = False

    @property
    def is_costly(self) -> bool:
        """Each repeat of a crash or a hang would cost a new process, and a whole timeout."""
        return self.problem.startswith(("crashed", "passed its timeout"))

    @property
    def is_nan(self) -> bool:
        return self.problem.startswith("returned NaN")


class AlgorithmUnderTest:
    """One algorithm of one kind, called as protocols call it: on copies, seeded, and within its timeout."""

    def __init__(
        self,
        algorithm: Any,
        source: InputSource,
        kind: str | None,
        seed: int | None,
        adapter: Callable[[Any], Any] | None = None,
    ) -> None:
        if isinstance(algorithm, Mapping):
            raise InputError("A property takes one algorithm, not a dict. Call it for each, or use vt.checks.")
        self.given, self.source, self.kind = algorithm, source, kind
        self.seed = _seed(seed)
        ((self.name, wrapped),) = named_algorithms(algorithm).items()
        # A kept output would hide a change between calls, and a counted failure would hide itself.
        wrapped = replace(wrapped, cache_key=None, on_error="raise")
        wrapped = wrapped if kind == "distance" else wrapped.adapt(_for_one_input)
        self.runner = Runner({self.name: wrapped.adapt(adapter) if adapter else wrapped}, seed=self.seed, jobs=1)
        self.names = ("a", "b") if kind == "distance" else ("a",)
        self.fault_in_sample: Fault | None = None
        self._usual: list[FlatOutput] | None = None
        self._different_outputs: set[str] = set()

    def formula(self, *arguments: str) -> str:
        return f"{'d' if self.kind == 'distance' else 'f'}({', '.join(arguments or self.names)})"

    def call(
        self, inputs: Sequence[Array], formula: str, check: Callable[[Any], Any] | None = None, repeat: int = 0
    ) -> Any:
        """The global generators are seeded alike for calls with the same `repeat`."""
        try:
            return self.runner.callers[self.name](*inputs, item=str(repeat), check=check).output
        except AlgorithmError as error:
            problem = str(error).partition(f"the algorithm {self.name!r} ")[2] or str(error)
            if problem.startswith("raised TypeError") and "positional argument" in problem:
                problem += "\nOnly kind='distance' passes two inputs; kind='descriptor' and the others pass one."
            raise Fault(formula, inputs, problem, error) from None

    def value(self, inputs: Sequence[Array], formula: str, repeat: int = 0) -> FlatOutput:
        output = self.call(inputs, formula, self._checked, repeat)
        if len(self._different_outputs) < 2:
            self._different_outputs.add(output.digest)
        return output

    def compare(
        self, expected: FlatOutput, found: FlatOutput, tolerance: float, *, by_element: bool = True
    ) -> Difference | None:
        return difference(expected, found, tolerance, self.usual, by_element=by_element)

    def usual(self) -> list[FlatOutput]:
        """The outputs for a few inputs."""
        if self._usual is None:
            self._usual = []
            sample = [entry.data for entry in self.source.sample()]
            if len(sample) == 1:
                sample.append(_altered(sample[0], self.source.is_image))
            for pair in zip(sample, sample[1:] + sample[:1], strict=True):
                try:
                    self._usual.append(self.value(pair[: len(self.names)], self.formula()))
                except Fault as fault:
                    # The search goes on, as it may find a smaller input with the same fault.
                    fault.in_sample = True
                    self.fault_in_sample = self.fault_in_sample or fault
                    if fault.is_costly:
                        raise
        return self._usual

    def constant_output(self) -> str | None:
        """The one output that it gave for inputs that should differ, if that is all it gave."""
        if len(self.source.sample()) < 2 or (self.kind == "classifier" and self.source.has_one_class):
            return None
        usual = self.usual()
        return output_words(usual[0].output) if usual and len(self._different_outputs) == 1 else None

    def _checked(self, output: Any) -> FlatOutput:
        if self.kind == "distance":
            if not (isinstance(output, int | float | np.number | np.ndarray) and np.size(output) == 1):
                raise ValueError(f"{output_words(output)} as a distance. Return one number.")
            output = float(np.asarray(output).item())
        if output is None and self.kind != "points":
            raise ValueError("None. Return the output.")
        flat = FlatOutput(output, exact_integers=self.kind == "classifier")
        if np.isnan(flat.numbers).any():
            raise ValueError("NaN. Make it return numbers for every input.")
        return flat


def check_kind(kind: object, known: Sequence[str]) -> None:
    if kind not in known:
        raise unknown("kind", kind, known)


def check_tolerances(**tolerances: float) -> None:
    for name, value in tolerances.items():
        if not (isinstance(value, int | float | np.number) and 0 <= value < np.inf):
            raise InputError(f"{name}={value!r} is no tolerance. Give a finite number from 0 up.")


def _seed(seed: int | None) -> int:
    forced = getattr(hypothesis.core, "global_force_seed", None)  # from --hypothesis-seed, which may be text
    if seed is None and forced is not None:
        return forced if isinstance(forced, int) else stable_hash(forced)
    return resolve_seed(seed)


def _for_one_input(algorithm: Any) -> Any:
    if isinstance(algorithm, Matcher):
        return algorithm.describe
    return algorithm if callable(algorithm) else functools.partial(_predicted, algorithm)


def _predicted(model: Any, data: Any) -> Any:
    return model.predict([data])[0]


def _altered(data: Array, is_image: bool) -> Array:
    """Another shape, for a dataset that has only one."""
    if not is_image:
        return data * [1.5, 0.5]
    altered = data.copy()
    altered[len(data) // 2 :] = data[0, 0]
    return altered
