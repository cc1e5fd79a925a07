"""A dry run: make a few calls, and work out from them what all would cost."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from visiontest.base.run import Cost, current_run, use_run
from visiontest.runner.caller import Caller

T = TypeVar("T")


def rehearse(
    callers: Iterable[Caller], few: Callable[[], T], times: float = 1, warm_up: Callable[[], object] | None = None
) -> T:
    """Run `few`, and report `times` its cost. `warm_up` is work of the same kind, which loads and compiles."""
    run, callers = current_run(), list(callers)

    def measured(work: Callable[[], T]) -> tuple[T, int, float]:
        before, start = sum(caller._inputs for caller in callers), time.perf_counter()
        return work(), sum(caller._inputs for caller in callers) - before, time.perf_counter() - start

    with use_run(replace(run, settings=replace(run.settings, dry_run=False), in_process=True)):
        _, first_calls, first_seconds = measured(warm_up) if warm_up else (None, 0, 0.0)  # type: ignore[arg-type]
        value, calls, seconds = measured(few)
    starting = max(first_seconds - seconds * first_calls / max(calls, 1), 0)
    run.recorder.cost(Cost(round(calls * times), starting + seconds * times, first_calls + calls))
    return value
