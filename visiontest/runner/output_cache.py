"""The outputs of an algorithm with a `cache_key`, kept on disk."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Algorithm
from visiontest.core.outputs import FormerTensor, alike, contents, parts_of, refilled
from visiontest.core.recipes import describe, short_digest
from visiontest.formats.cache import cached
from visiontest.runner.invoke import Seconds
from visiontest.runner.shipping import pack

# The first outputs that come from the cache are computed again, and so is about one in a hundred of the others.
_FIRST_CHECKED, _THEN_ONE_IN = 3, 100


class OutputCache:
    def __init__(self, name: str, algorithm: Algorithm) -> None:
        self._name, self._algorithm = name, algorithm
        self._hits = 0
        # Nothing is unpickled, so a container of the user's is rebuilt after one that this process has seen.
        self._containers: dict[str, Any] = {}

    def get(
        self,
        inputs: tuple[Any, ...],
        parameters: Mapping[str, Any],
        seed: int,
        case: str,
        compute: Callable[[], tuple[Any, Seconds]],
    ) -> tuple[Any, Seconds]:
        algorithm, computed = self._algorithm, []

        def for_the_disk() -> tuple[Any, float]:
            computed.append(call := compute())
            return self._plain(call[0]), float(call[1])

        parts = [algorithm.cache_key, self._name, algorithm._adapters, inputs, seed, self._exactly(parameters)]
        stored, seconds = cached("outputs-2", json.dumps(describe(parts), sort_keys=True), for_the_disk)
        if computed:
            return computed[0]
        self._hits += 1
        if self._hits <= _FIRST_CHECKED or seed % _THEN_ONE_IN == 0:
            if not alike(contents(stored), contents(for_the_disk()[0])):
                raise InputError(
                    f"On {case}, {self._name!r} no longer gives the output that is kept under cache_key="
                    f"{algorithm.cache_key!r}. Change the key, as the algorithm has changed."
                )
            return computed[0]
        try:
            return self._rebuilt(stored), Seconds(seconds)
        except KeyError:
            for_the_disk()
            return computed[0]

    def _plain(self, output: Any) -> tuple[str, Any]:
        if (parts := parts_of(output)) is None:
            return ("tensor", np.asarray(output)) if isinstance(output, FormerTensor) else ("leaf", output)
        kind = f"{type(output).__module__}.{type(output).__qualname__}"
        if type(output) not in (list, tuple, dict):
            kind += f" {getattr(output, 'shape', '')}{list(parts)!r:.200}"
        self._containers.setdefault(kind, type(output)() if type(output) in (list, tuple, dict) else output)
        return kind, {key: self._plain(part) for key, part in parts.items()}

    def _rebuilt(self, stored: tuple[str, Any]) -> Any:
        kind, content = stored
        if kind in ("leaf", "tensor"):
            return content if kind == "leaf" else content.view(FormerTensor)
        return refilled(self._containers[kind], {key: self._rebuilt(part) for key, part in content.items()})

    def _exactly(self, parameters: Mapping[str, Any]) -> str:
        """A description may leave things out; a cache's key must not, though it may miss."""
        try:
            return short_digest(pack((dict(self._algorithm._bound), dict(parameters))).content)
        except Exception as error:
            raise InputError(
                f"{self._name!r} has a cache_key, but its parameters cannot be hashed ({error}). "
                "Move them into the function, and name them in the key."
            ) from None
