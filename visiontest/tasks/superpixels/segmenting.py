"""Asking an algorithm for a number of superpixels, whether it takes a count or not."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, listing
from visiontest.core.algorithm import Algorithm, named_algorithms
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.where import Where, choices, is_number
from visiontest.engine.case import Case
from visiontest.engine.sweep import Sweep
from visiontest.kinds import label_map
from visiontest.runner.caller import Call, Caller
from visiontest.tasks.superpixels.count_range import CountRange
from visiontest.tasks.superpixels.count_search import value_for_count
from visiontest.tasks.superpixels.regions import LabelMap

Count = int | None
Setting = Mapping[str, float]
WHOLE = (slice(None), slice(None))


def requested_counts(n_segments: int | Iterable[int] | None) -> list[Count]:
    """The option `n_segments`, checked. Without it there is one run, which asks for no count."""
    if n_segments is None:
        return [None]
    counts = choices(n_segments)
    if not counts or not all(is_number(count) and count >= 1 and float(count).is_integer() for count in counts):
        raise InputError(f"n_segments={n_segments!r} is no count. Give whole numbers of 1 or more, such as [100, 250].")
    return [*sorted({int(count) for count in counts})]


def count_axis(count: Count) -> dict[str, int]:
    return {} if count is None else {"n_segments": count}


def count_parameter(algorithm: Algorithm) -> str | None:
    return next((name for name, values in algorithm.parameters.items() if isinstance(values, CountRange)), None)


def superpixel_algorithms(algorithms: Any, *, precomputed: bool) -> dict[str, Algorithm]:
    """A protocol's first argument, checked."""
    named = named_algorithms(algorithms, precomputed=precomputed)
    for name, algorithm in named.items():
        marked = [parameter for parameter, values in algorithm.parameters.items() if isinstance(values, CountRange)]
        if len(marked) > 1:
            raise InputError(f"{name!r} has a CountRange for {listing(marked)}. Keep one, and give the rest a Range.")
    return named


class Arguments(NamedTuple):
    """Those of a call besides the image, so that it can be repeated on another."""

    n_segments: Count
    setting: Setting

    def call(self, caller: Caller, image: Array, item: Item, where: Where | None = None, *, warm: bool = False) -> Call:
        setting, counts = dict(self.setting), [] if self.n_segments is None else [self.n_segments]
        if counts and caller.algorithm.batch_size is not None:
            setting["n_segments"] = counts.pop()
        where, check = where or count_axis(self.n_segments), partial(label_map.check, shape=image.shape)
        return caller(image, *counts, item=item, where=where, parameters=setting, check=check, warm=warm)


class _SearchFailed(Exception):
    """Ends a search at its first failed call."""


def segment(
    caller: Caller, case: Case, setting: Setting, area: tuple[slice, slice] = WHOLE, *, warm: bool = False
) -> Call:
    """The case's `n_segments` are to land on the `area` of its image. `case.facts` gets the arguments that did it."""
    count, parameter = case.setting.get("n_segments"), count_parameter(caller.algorithm)

    def probe(value: float) -> tuple[Arguments, Call]:
        # The searches for several counts on one image start alike.
        if (key := (caller.name, value, *setting.items())) not in case.shared:
            arguments = Arguments(None, {**setting, str(parameter): value})
            case.shared[key] = arguments, arguments.call(caller, case.image, case.item, warm=warm)
        return case.shared[key]

    def count_at(value: float) -> int:
        if (call := probe(value)[1]).error is not None:
            raise _SearchFailed(value)
        return LabelMap(call.output[area]).count

    if count is None or parameter is None or "arguments" in case.facts:
        raised = count and round(count * case.image.size / case.image[area].size)
        return case.facts.setdefault("arguments", Arguments(raised, setting)).call(
            caller, case.image, case.item, warm=warm
        )
    try:
        value = value_for_count(count_at, caller.algorithm.parameters[parameter], count)
    except _SearchFailed as failure:
        value = failure.args[0]
    case.facts["arguments"], call = probe(value)
    return call


def searched_values(sweep: Sweep) -> list[dict[str, Any]]:
    """For a result's details: the count parameter's value on each image. It may have the name of the axis."""
    found = [
        (item, {"algorithm": name, "item": item.id, **item.conditions, **dict(setting), key: value})
        for group in sweep.groups
        for name, setting in [group.entrant]
        if setting and (parameter := count_parameter(sweep.runner.algorithms[name]))
        for key in [f"{parameter} asked" if parameter in dict(setting) else parameter]
        for item, facts in group.facts()
        for value in [facts["arguments"].setting[parameter]]
    ]
    position = {item: index for index, item in enumerate(sweep.dataset)}
    return [entry for _, entry in sorted(found, key=lambda pair: position[pair[0]])]
