"""Which items are worked on together, and by which algorithms."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from visiontest.core.item import Item
from visiontest.core.seeds import stable_hash
from visiontest.engine.ahead import is_ours
from visiontest.engine.findings import Request
from visiontest.runner.runner import Runner

# The positions of some requests, and the algorithms that answer them.
Team = tuple[list[int], list[str]]


def turn_of(item_id: str, seed: int) -> int:
    """Groups are filled in this order. A sample is its start, and so consists of the full run's groups."""
    return stable_hash(seed, "group", item_id)


def groups_of(requests: Sequence[Request], runner: Runner, *, grouped: bool) -> Iterator[Team]:
    """Algorithms share a degraded image only where that leaves each one's batches as they would be alone."""
    teams: dict[tuple[object, tuple[int, ...]], list[str]] = {}
    order = sorted(range(len(requests)), key=lambda index: turn_of(requests[index].item.id, runner.seed))
    for name, algorithm in runner.algorithms.items():
        own = tuple(i for i in order if any(e.algorithm == name for es in requests[i].conditions.values() for e in es))
        key = (algorithm.batch_size, own if algorithm.batch_size else tuple(order))
        teams.setdefault(key if grouped else (name, own), []).append(name)
    for (batch_size, own), names in teams.items():
        # Items take turns in small, shuffled groups, so that a call does not follow from the one before.
        size = batch_size if isinstance(batch_size, int) else min(max(len(own) // 16, 2), 8)
        size = size if grouped else 1
        yield from ((list(own[start : start + size]), names) for start in range(0, len(own), size))


def holding(
    items: Collection[Item], groups: Iterable[Team], requests: Sequence[Request], runner: Runner
) -> Iterator[Team]:
    """What these items need of the groups. One stays whole where an item's values may depend on the others in it.

    A batch is seeded as one. And a user's degradation may draw from the global generators, as the last call left them.
    """
    is_plain = all(is_ours(condition) for condition in requests[0].conditions)
    for indices, names in groups:
        if own := [index for index in indices if requests[index].item in items]:
            stays_whole = not is_plain or runner.algorithms[names[0]].batch_size is not None
            yield indices if stays_whole else own, names
