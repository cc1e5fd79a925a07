"""Asking an algorithm for a number of superpixels, whether it takes a count or not."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, listing
from visiontest.core.algorithm import Algorithm, named_algorithms
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.where import Where, choices, is_number
from visiontest.runner.caller import Call, Caller
from visiontest.tasks.superpixels.count_range import CountRange
from visiontest.tasks.superpixels.count_search import value_for_count
from visiontest.tasks.superpixels.regions import LabelMap, checked_labels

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


def count_in(where: Where) -> Count:
    return int(where["n_segments"]) if "n_segments" in where else None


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


class Request(NamedTuple):
    """The arguments of a call besides the image, so that it can be repeated on another."""

    n_segments: Count
    setting: Setting

    def call(self, caller: Caller, image: Array, item: Item, where: Where, *, warm: bool = False) -> Call:
        setting, counts = dict(self.setting), [] if self.n_segments is None else [self.n_segments]
        if counts and caller.algorithm.batch_size is not None:
            setting["n_segments"] = counts.pop()
        check = partial(checked_labels, shape=image.shape)
        return caller(image, *counts, item=item, where=where, parameters=setting, check=check, warm=warm)


class Segmented(NamedTuple):
    """`superpixels` is None where the call failed, and is counted as a failure."""

    request: Request
    superpixels: LabelMap | None
    seconds: float
    error: str | None


class _Failed(Exception):
    """Ends a search at its first failed call."""


class Segmenter:
    """One algorithm on one image. Only `area` of the image is kept, and is to get the wanted count."""

    def __init__(
        self,
        caller: Caller,
        item: Item,
        image: Array,
        area: tuple[slice, slice] = WHOLE,
        *,
        warm: bool = False,
    ) -> None:
        self._caller, self._item, self._image, self._area, self._warm = caller, item, image, area, warm
        self._probes: dict[object, Segmented] = {}

    def segment(self, count: Count, setting: Setting | None = None) -> Segmented:
        setting = setting or {}
        if count is None:
            return self.run(Request(None, setting))
        if (parameter := count_parameter(self._caller.algorithm)) is None:
            return self.run(Request(round(count * self._image.size / self._image[self._area].size), setting))

        def probe(value: float) -> Segmented:
            key = (value, *setting.items())
            if key not in self._probes:
                self._probes[key] = self.run(Request(None, {**setting, parameter: value}))
            return self._probes[key]

        def count_at(value: float) -> int:
            if (superpixels := probe(value).superpixels) is None:
                raise _Failed(value)
            return superpixels.count

        try:
            return probe(value_for_count(count_at, self._caller.algorithm.parameters[parameter], count))
        except _Failed as failure:
            return probe(failure.args[0])

    def run(self, request: Request) -> Segmented:
        call = request.call(self._caller, self._image, self._item, count_axis(request.n_segments), warm=self._warm)
        superpixels = LabelMap(call.output[self._area]) if call.error is None else None
        return Segmented(request, superpixels, call.seconds, call.error)


def searched_values(algorithms: Mapping[str, Algorithm], requests: Mapping[tuple[Item, str, Count], Request]) -> Any:
    """For a result's details: the count parameter's value on each image."""
    return [
        {"algorithm": name, "item": item.id, **item.conditions, "n_segments": count, parameter: value}
        for (item, name, count), request in requests.items()
        if (parameter := count_parameter(algorithms[name])) and (value := request.setting.get(parameter)) is not None
    ]
