"""Calling one algorithm as a protocol must: on copies, seeded, checked, and blamed by name."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import AlgorithmError, InputError
from visiontest.base.run import NotRun, current_run
from visiontest.core.algorithm import Algorithm
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.outputs import alike, as_plain_output, contents
from visiontest.core.precomputed import Precomputed
from visiontest.core.seeds import stable_hash
from visiontest.core.where import in_words
from visiontest.runner.determinism import library_threads, seed_globals
from visiontest.runner.invoke import ColdSeconds, Misbehavior, Seconds, invoke
from visiontest.runner.output_cache import OutputCache
from visiontest.runner.sandbox import Sandbox, raised_in_words

Check = Callable[[Any], Any]
# The first calls are repeated at the end, unless there were so few that this would add much to the time.
_REMEMBERED, _FEWEST_CALLS = 2, 4


class Call(NamedTuple):
    """`error` is set, and `output` is None, only where the algorithm has `on_error="count"`."""

    output: Any
    seconds: Seconds
    error: str | None = None


class _CaseName(str):
    """The words for a call, with its first item and condition as `--vision-only` takes them."""

    only: Mapping[str, Any]


class Caller:
    """One named algorithm in one process."""

    def __init__(self, name: str, algorithm: Algorithm, seed: int) -> None:
        self.name = name
        self.algorithm = algorithm
        self._seed = seed
        self._loaded: Any = None
        self._sandbox: Sandbox | None = None
        self._warm = False
        self._cache = None if algorithm.cache_key is None else OutputCache(name, algorithm)
        self._calls = self._inputs = 0
        self._first_calls: list[tuple[str, tuple[Any, ...], dict[str, Any], int, list[Array]]] = []

    def __call__(
        self,
        *inputs: Any,
        item: Item | str,
        where: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        check: Check | None = None,
        warm: bool = False,
    ) -> Call:
        """Call the algorithm once, with its timeout and isolation.

        Parameters
        ----------
        *inputs
            The algorithm's positional arguments. It gets copies of arrays, lists and dicts.
        item : Item or str
            The item, or its id. It names the case in errors; the algorithm never sees it.
        where : dict, optional
            The condition, such as `{"degradation": "fog"}`. Like the item, it names the case in errors and goes into
            the call's seed; the algorithm never sees it.
        parameters : dict, optional
            Keyword arguments for the algorithm.
        check : callable, optional
            `check(output)` returns the output in the form that the protocol needs, or raises `ValueError` with words
            that follow "returned", such as "a 3×4 map for a 5×6 image. Return ...".
        warm : bool
            Make the first call in each process twice, so that `seconds` holds no compilation. It does not apply to a
            batch.

        Returns
        -------
        Call
            With `output`, the `seconds` that the call took, and `error`. Under `on_error="count"`, a call that went
            wrong has its reason in `error`, and None as its output.

        Raises
        ------
        AlgorithmError
            If the algorithm raises, crashes, hangs, changes its input, returns NaN or fails `check`, unless it has
            `on_error="count"`.
        """
        if self.algorithm.batch_size is not None and len(inputs) == 1:
            return self.batch(inputs, items=[item], where=where, parameters=parameters, check=check)[0]
        case = self._case([item], where, parameters)
        self._count(1)
        call = self._guarded(case, [item], lambda: self._output(inputs, item, parameters or {}, case, warm))
        return self._checked(call, check, case)

    def batch(
        self,
        inputs: Sequence[Any],
        *,
        items: Sequence[Item | str],
        where: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        check: Check | Sequence[Check | None] | None = None,
    ) -> list[Call]:
        """Call the algorithm on each input, in batches where it has a `batch_size`.

        A batch is one stacked array where its images agree in shape and dtype, and else a list.

        Parameters
        ----------
        inputs : sequence
            The algorithm's one argument, for each item.
        items : sequence of Item or str
            The item, or its id, for each input.
        where : dict, optional
            The condition, such as `{"degradation": "fog"}`. Like the item, it names the case in errors and goes into
            the call's seed; the algorithm never sees it.
        parameters : dict, optional
            Keyword arguments for the algorithm.
        check : callable or sequence of callable, optional
            One function for all outputs, or one for each. It converts an output or raises `ValueError`, as in a single
            call.

        Returns
        -------
        list of Call
            One for each input. A batch's time is shared equally among its inputs.

        Raises
        ------
        AlgorithmError
            If a call goes wrong, unless the algorithm has `on_error="count"`. Then only the inputs at fault are counted
            as failures.
        """
        size, checks = self.algorithm.batch_size, check if isinstance(check, Sequence) else [check] * len(inputs)
        if size is None:
            calls = zip(inputs, items, checks, strict=True)
            return [self(data, item=item, where=where, parameters=parameters, check=own) for data, item, own in calls]
        self._count(len(inputs))
        made = [
            call
            for start in range(0, len(inputs), size)
            for call in self._one_batch(inputs[start : start + size], items[start : start + size], where, parameters)
        ]
        cases = (self._case([item], where, parameters) for item in items)
        return [self._checked(*entry) for entry in zip(made, checks, cases, strict=True)]

    def close(self) -> None:
        if self._sandbox is not None:
            self._sandbox.close()

    def _count(self, inputs: int) -> None:
        if current_run().settings.dry_run:
            raise NotRun(f"A dry run cannot count the calls of {self.name!r} that follow.")
        self._inputs += inputs

    def _one_batch(self, inputs: Sequence[Any], items: Sequence[Item | str], where: Any, parameters: Any) -> list[Call]:
        case = self._case(items, where, parameters)
        batch: Any = [self._in_channel_order(data) for data in inputs]
        if all(isinstance(data, np.ndarray) for data in batch) and len({(d.shape, d.dtype) for d in batch}) == 1:
            batch = np.stack(batch)

        def counted_outputs(outputs: Any) -> Any:
            if isinstance(outputs, str) or not hasattr(outputs, "__len__") or len(outputs) != len(inputs):
                raise ValueError(f"{outputs!r:.60} for a batch of {len(inputs)}. Return one output for each input.")
            return outputs

        call = self._guarded(case, items, lambda: self._cached((batch,), parameters or {}, case, warm=False))
        call = self._checked(call, counted_outputs, case)
        if call.error is None:
            return [Call(output, type(call.seconds)(call.seconds / len(inputs))) for output in call.output]
        if len(inputs) == 1:
            return [call]
        # Only the inputs at fault are to be counted as failures.
        return [self._one_batch([data], [item], where, parameters)[0] for data, item in zip(inputs, items, strict=True)]

    def _output(self, inputs: Any, item: Item | str, parameters: Any, case: str, warm: bool) -> tuple[Any, Seconds]:
        if isinstance(self.algorithm.fn, Precomputed):
            return self.algorithm.fn.read(item.id if isinstance(item, Item) else item), Seconds(0)
        return self._cached(tuple(map(self._in_channel_order, inputs)), parameters, case, warm)

    def _in_channel_order(self, data: Any) -> Any:
        if self.algorithm.channels == "bgr" and isinstance(data, np.ndarray) and data.shape[2:] in ((3,), (4,)):
            return np.ascontiguousarray(data[..., [2, 1, 0, 3][: data.shape[2]]])
        return data

    def _cached(self, inputs: tuple[Any, ...], parameters: Any, case: str, warm: bool) -> tuple[Any, Seconds]:
        seed = stable_hash(self._seed, "call", case)

        def compute() -> tuple[Any, Seconds]:
            if warm and not self._warm:
                self._invoke(inputs, parameters, seed)
                self._warm = True
            output, seconds = self._invoke(inputs, parameters, seed)
            self._calls += 1
            if self._calls <= _REMEMBERED:
                self._first_calls.append(
                    (case, (*map(as_plain_output, inputs),), dict(parameters), seed, contents(output))
                )
            return output, ColdSeconds(seconds) if self._calls == 1 and not self._warm else seconds

        return compute() if self._cache is None else self._cache.get(inputs, parameters, seed, case, compute)

    def _unrepeatable(self) -> str | None:
        """The case of an early call that gets another answer now that other calls have been made."""
        if self._calls < _FEWEST_CALLS:
            return None
        remembered, self._first_calls = self._first_calls[: 1 + self._calls // 40], []
        for case, inputs, parameters, seed, before in remembered:
            with suppress(Misbehavior):
                if alike(before, contents(self._invoke(inputs, parameters, seed)[0])):
                    continue
            return case
        return None

    def _invoke(self, inputs: tuple[Any, ...], parameters: Any, seed: int) -> tuple[Any, Seconds]:
        if self.algorithm.isolated:
            if self._sandbox is None or not self._sandbox.alive:
                self._sandbox = Sandbox(self.name, self.algorithm, stable_hash(self._seed, "load"))
            return self._sandbox.invoke(inputs, parameters, seed)
        try:
            with library_threads(self.algorithm.threads):
                if self._loaded is None:
                    seed_globals(stable_hash(self._seed, "load"))
                    self._loaded = self.algorithm.load()
                return invoke(self._loaded, inputs, parameters, seed)
        except Misbehavior:
            raise
        except (Exception, SystemExit) as error:
            raise Misbehavior(raised_in_words(error)) from error

    def _guarded(self, case: str, items: Sequence[Item | str], call: Callable[[], tuple[Any, Seconds]]) -> Call:
        __tracebackhide__ = True
        try:
            return Call(*call())
        except Misbehavior as caught:
            problem, original = str(caught), caught.__cause__
        return self._fail(case, problem, original, items if problem.startswith("raised") else ())

    def _checked(self, call: Call, check: Check | None, case: str) -> Call:
        if call.error is not None:
            return call
        try:
            if isinstance(self.algorithm.fn, Precomputed) and np.isnan(call.output).any():
                raise ValueError("NaN. Save a number for every pixel.")
            return call if check is None else call._replace(output=check(call.output))
        except (ValueError, TypeError) as error:
            problem = f"returned {error}"
        if isinstance(self.algorithm.fn, Precomputed):
            raise InputError(f"The saved output of {self.name!r} for {case} is {problem.removeprefix('returned ')}")
        return self._fail(case, problem, None)

    def _fail(
        self, case: str, problem: str, original: BaseException | None, raised_on: Sequence[Item | str] = ()
    ) -> Call:
        __tracebackhide__ = True
        if self.algorithm.on_error == "count":
            return Call(None, Seconds(0), problem.partition("\n")[0])
        error = AlgorithmError(f"On {case}, the algorithm {self.name!r} {problem}")
        error._raised_on = tuple(item.id if isinstance(item, Item) else item for item in raised_on)
        error._case = getattr(case, "only", {})
        if original is None:
            raise error
        # With the original's traceback, a debugger opens in the user's frame and not in this one.
        raise error.with_traceback(original.__traceback__) from original.__cause__

    @staticmethod
    def _case(
        items: Sequence[Item | str], where: Mapping[str, Any] | None, parameters: Mapping[str, Any] | None
    ) -> str:
        ids = [item.id if isinstance(item, Item) else item for item in items]
        own = items[0].conditions if isinstance(items[0], Item) else {}
        condition = in_words({**own, **(where or {}), **(parameters or {})})
        named = f"item{'s' * (len(items) > 1)} {', '.join(map(repr, ids))}"
        case = _CaseName(f"{named} ({condition})" if condition else named)
        # A clean call is made whichever degradation is chosen.
        axes = {} if where is None or where.get("degradation") == "none" else where
        case.only = {**own, **{axis: value for axis, value in axes.items() if axis != "repeat"}, "item": ids[0]}
        return case
