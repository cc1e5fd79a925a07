"""Finding the reference that an algorithm takes a query for, without telling it anything on the way."""

import copy
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.core.algorithm import Matcher
from visiontest.core.arrays import Floats
from visiontest.core.outputs import as_plain_output
from visiontest.core.seeds import rng_for
from visiontest.runner.determinism import seed_globals
from visiontest.runner.invoke import Misbehavior, same_values

# These are fractions of a typical distance between two references, so that the unit does not matter.
TIE_TOLERANCE = 1e-9
_FIRST_BOUNDS = (1e-6, 1e-2)
_SAMPLED_PAIRS = 7
_CHANGED_INPUT = "changed its input. Work on a copy, such as points.copy()."


@dataclass(frozen=True, eq=False)
class References:
    """An adapter for `Algorithm.adapt`: the algorithm becomes `recognize(query, case)`.

    That returns the positions of the nearest references, several if they tie. `case` seeds the order in which they
    are tried, and is not passed on.
    """

    ids: Sequence[str]
    contours: Sequence[Floats]
    seed: int

    def __call__(self, algorithm: Any) -> "_Recognizer":
        is_model = hasattr(algorithm, "fit") and hasattr(algorithm, "predict")
        return (_Model if is_model else _Distances)(algorithm, self)


class _Recognizer(ABC):
    def __init__(self, algorithm: Any, references: References) -> None:
        self.algorithm = algorithm
        self.references = references
        self.shuffled: list[int] = rng_for(references.seed, "references").permutation(len(references.ids)).tolist()
        self._ready = False

    def __call__(self, query: Floats, case: int) -> list[int]:
        # Preparing is part of the first call, so that a timeout covers it too.
        if not self._ready:
            seed_globals(self.references.seed)
            self.prepare()
            self._ready = True
        # Which query comes first depends on the number of workers, and its random numbers must not.
        seed_globals(case)
        return self.nearest(query, np.random.default_rng(case))

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def nearest(self, query: Floats, rng: np.random.Generator) -> list[int]: ...


class _Model(_Recognizer):
    """`fit(contours, labels)` and `predict(contours)`, as in scikit-learn. The labels are 0, 1, ... in random order."""

    def prepare(self) -> None:
        with suppress(Exception):  # one that cannot be copied is fitted as it is
            self.algorithm = copy.deepcopy(self.algorithm)
        originals = [self.references.contours[index] for index in self.shuffled]
        contours = [contour.copy() for contour in originals]
        self.algorithm.fit(list(contours), np.arange(len(contours)))
        if not same_values(contours, originals):
            raise Misbehavior(_CHANGED_INPUT)

    def nearest(self, query: Floats, rng: np.random.Generator) -> list[int]:
        output = as_plain_output(self.algorithm.predict([query]))
        labels = np.asarray(output, dtype=object).ravel().tolist()
        if labels == [None]:
            return []
        if len(labels) != 1 or labels[0] not in range(len(self.shuffled)):
            raise Misbehavior(
                f"predicted {output!r:.60} for a list of one contour. Return a list of one of the labels given to fit."
            )
        return [self.shuffled[int(labels[0])]]


class _Distances(_Recognizer):
    """A plain distance, or a `Matcher`."""

    def prepare(self) -> None:
        self.matcher = self.algorithm if isinstance(self.algorithm, Matcher) else None
        self.descriptions = {index: self.described(self.references.contours[index]) for index in self.shuffled}
        sample = [self.sampled_distance(*pair) for pair in self.sampled_pairs()]
        sizes = [abs(value) for value in sample if 0 < abs(value) < math.inf]
        self.scale = float(np.median(sizes)) if sizes else 0.0

    def sampled_pairs(self) -> Iterator[tuple[int, int]]:
        following = self.shuffled[1:] + self.shuffled[:1]
        return zip(self.shuffled[:_SAMPLED_PAIRS], following, strict=False)

    def sampled_distance(self, first: int, second: int) -> float:
        """Descriptors are too large to copy for every call, so these calls also show whether they get changed."""
        pair = [self.descriptions[first], self.descriptions[second]]
        before = _checksums(pair)
        distance = self.distance(pair[0], second, math.inf)
        if _checksums(pair) != before:
            raise Misbehavior("changed a descriptor while comparing. Make its distance work on copies.")
        return distance

    def described(self, contour: Floats) -> Any:
        if self.matcher is None:
            return contour
        own = contour.copy()
        description = self.matcher.describe(own)
        if not np.array_equal(own, contour):
            raise Misbehavior(_CHANGED_INPUT)
        # A descriptor may be a buffer that the next call fills again.
        return description.copy() if isinstance(description, np.ndarray) else description

    def distance(self, query: Any, index: int, bound: float) -> float:
        reference = self.descriptions[index]
        if self.matcher is None:
            copies = query.copy(), reference.copy()
            output = self.algorithm(*copies)
            if copies[0].tobytes() != query.tobytes() or copies[1].tobytes() != reference.tobytes():
                raise Misbehavior(_CHANGED_INPUT)
        elif self.matcher.bounded:
            output = self.matcher.distance(query, reference, bound=bound)
        else:
            output = self.matcher.distance(query, reference)
        if isinstance(output, float) and output == output:
            return output
        return _as_number(output, self.references.ids[index])

    def nearest(self, query: Floats, rng: np.random.Generator) -> list[int]:
        """Each round bounds all references alike, or by the best so far; none knows which is the right one.

        What a distance returns beyond its bound is only used to choose the order of the next round.
        """
        description = self.described(query)
        order: list[int] = rng.permutation(len(self.shuffled)).tolist()
        tolerance = TIE_TOLERANCE * self.scale
        bounded = self.matcher is not None and self.matcher.bounded
        for cap in [*(self.scale * bound for bound in _FIRST_BOUNDS if bounded), math.inf]:
            best, exact, returned = math.inf, {}, {}
            for index in order:
                bound = min(cap, best + tolerance) if bounded else math.inf
                returned[index] = value = self.distance(description, index, bound)
                if value <= bound:
                    exact[index] = value
                    best = min(best, value)
            if best + tolerance <= cap:
                break
            order.sort(key=returned.__getitem__)
        return sorted(index for index, value in exact.items() if value <= best + tolerance)


def _as_number(output: Any, reference_id: str) -> float:
    array = as_plain_output(output)
    if isinstance(array, int | float | np.generic | np.ndarray):
        array = np.asarray(array)
        if array.size == 1 and array.dtype.kind in "biuf" and not np.isnan(array).any():
            return float(array.item())
    shown = "NaN" if isinstance(array, np.ndarray) and array.size == 1 and array != array else f"{output!r:.60}"
    raise Misbehavior(
        f"returned {shown} against the reference {reference_id!r}. "
        "Return one number, the distance, for every pair; a query may have as few as one point."
    )


def _checksums(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_checksums(part) for part in value]
    return zlib.crc32(value.tobytes()) if isinstance(value, np.ndarray) else None
