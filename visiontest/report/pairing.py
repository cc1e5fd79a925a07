"""Which result of one run corresponds to which of another."""

import itertools

from visiontest.core.result import Result
from visiontest.report.record import RunRecord


def pair_results(earlier: RunRecord, later: RunRecord) -> tuple[dict[str, tuple[Result, Result]], list[str], list[str]]:
    """The pairs by name, then the names of the results that are gone, and of those that are new.

    Tests with equal measurements share one result, so each result goes by the name of every test that has it.
    """
    old, new = _by_name(earlier), _by_name(later)
    if len(earlier.results) == len(later.results) == 1:
        (first,), (second,) = earlier.results.values(), later.results.values()
        return {second.result.protocol: (first.result, second.result)}, [], []
    shared = {(old[name], new[name]): name for name in reversed(old) if name in new}
    pairs = {name: (earlier.results[a].result, later.results[b].result) for (a, b), name in reversed(shared.items())}
    gone = {key: name for name, key in old.items() if all(key != a for a, _ in shared)}
    added = {key: name for name, key in new.items() if all(key != b for _, b in shared)}
    return pairs, list(gone.values()), list(added.values())


def _by_name(record: RunRecord) -> dict[str, str]:
    keys: dict[str, str] = {}
    for key, entry in record.results.items():
        result = entry.result
        what = f"{result.protocol} of {', '.join(result.algorithms)} on {result._study.dataset}"
        for test in sorted({*record.tests_of(key), *entry.made_in}) or [""]:
            names = (f"{test} ({what}{f', {number}' * (number > 1)})".strip() for number in itertools.count(1))
            keys[next(name for name in names if name not in keys)] = key
    return keys
