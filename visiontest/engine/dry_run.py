"""The few items and conditions on which a dry run tries the loop."""

from collections.abc import Sequence

from visiontest.core.seeds import stable_hash
from visiontest.degradations.condition import CLEAN
from visiontest.engine.findings import Request
from visiontest.engine.grouping import turn_of
from visiontest.runner.runner import Runner

_ITEMS, _CONDITIONS = 2, 10


def few_of(requests: Sequence[Request], runner: Runner) -> tuple[Request, list[Request]]:
    """One to warm up on, and enough others to fill a batch, all under the same few conditions."""
    count = max(_ITEMS, *(algorithm.batch_size or 1 for algorithm in runner.algorithms.values()))
    *_, last = ordered = sorted(requests, key=lambda request: turn_of(request.item.id, runner.seed))
    conditions = sorted(last.conditions, key=lambda c: (c != CLEAN, stable_hash(runner.seed, c.name, c.strength)))
    kept = set(conditions[:_CONDITIONS])
    first, *others = (
        Request(item, {c: entrants for c, entrants in asked.items() if c in kept} or asked)
        for item, asked in (last, *ordered[:count])
    )
    return first, others


def count_cases(requests: Sequence[Request], repeats: int) -> int:
    return sum(
        len(entrants) * (1 if condition == CLEAN else repeats)
        for request in requests
        for condition, entrants in request.conditions.items()
    )
