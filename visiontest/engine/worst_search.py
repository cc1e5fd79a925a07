"""Which combinations to try on one item: first to find its worst, and then to shrink a failure."""

import itertools
import math
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from visiontest.engine.envelope import Combination, Envelope

# For each range, a position among its strengths.
Point = tuple[int, ...]

# Without a limit, a counterexample must keep this share of the worst fall from the clean value.
KEPT_SHARE = 0.9
_CANDIDATES = 24
# This share of the calls is spread over the envelope before the search follows any lead.
_SPREAD_SHARE = 0.5


@dataclass(frozen=True)
class Goal:
    """Here, as in the whole search, values are signed so that lower is worse. Nothing is worse than `floor`."""

    floor: float
    limit: float | None = None

    def failing(self, values: Mapping[Combination, float], clean: Combination) -> list[Combination]:
        """Those of the tried combinations that break the item."""
        worst, start = min(values.values()), values[clean]
        if self.limit is not None:
            return [own for own, value in values.items() if _is_below(value, self.limit)]
        if worst > self.floor and not _is_below(worst, start):
            return []
        bar = worst + (1 - KEPT_SHARE) * (start - worst) if math.isfinite(start - worst) else worst
        return [own for own, value in values.items() if value <= bar]


def _is_below(value: float, other: float) -> bool:
    """By more than rounding."""
    return value < other and not math.isclose(value, other, rel_tol=1e-9, abs_tol=1e-12)


class WorstSearch:
    """Ask `proposals()` for a combination, and `record` how it went before asking for the next.

    It starts with the clean one, and proposes at most `calls`, each once.
    """

    def __init__(self, envelope: Envelope, goal: Goal, calls: int, rng: np.random.Generator) -> None:
        self._envelope, self._goal, self._calls, self._rng = envelope, goal, calls, rng
        self._strengths = [own.strengths for own in envelope.ranges]
        self._off = tuple(own.index(neutral) for own, neutral in zip(self._strengths, envelope.clean, strict=True))
        self._last = np.array([len(own) - 1 for own in self._strengths])
        self._values: dict[Combination, float] = {}
        self._ranks: dict[Point, tuple[float, float]] = {}
        self._asked = self._off
        self.finished = False

    def record(self, value: float, hint: float = 0.0) -> None:
        """Among equal values, a lower `hint` is nearer to failing."""
        self._values[self._combination(self._asked)] = value
        # Few digits, so that another machine's rounding does not steer the search.
        self._ranks[self._asked] = (float(f"{value:.6g}"), float(f"{hint:.4g}"))

    def proposals(self) -> Iterator[Combination]:
        for point in itertools.chain([self._off], self._explore(), self._shrink()):
            if len(self._ranks) == self._calls:
                return
            self._asked = point
            yield self._combination(point)
        self.finished = True

    def _combination(self, point: Point) -> Combination:
        return tuple(own[position] for own, position in zip(self._strengths, point, strict=True))

    def _failing(self) -> list[Combination]:
        return self._goal.failing(self._values, self._envelope.clean)

    def _explore(self) -> Iterator[Point]:
        spread, count = self._spread(), len(self._off)
        for turn in itertools.count():
            for_shrinking = min(5 * count if self._failing() else count, self._calls // 3)
            is_over = len(self._ranks) >= self._calls - for_shrinking or min(self._values.values()) <= self._goal.floor
            if is_over and turn:  # the strongest corner is always tried
                return
            is_guided = turn >= _SPREAD_SHARE * self._calls and turn % 4 and len(set(self._ranks.values())) > 1
            point = (self._near_the_worst() if is_guided else None) or next(spread, None)
            if point is None:
                return
            yield point

    def _spread(self) -> Iterator[Point]:
        """The strongest corner; then by turns the inside, other corners, and single degradations part of the way."""
        strongest = tuple(0 if off > last - off else int(last) for off, last in zip(self._off, self._last, strict=True))
        inside = self._inside()
        turns = itertools.cycle([inside, self._corners(), inside, self._singles(), inside])
        for point in itertools.chain([strongest], (next(own, None) or next(inside, None) for own in turns)):
            if point is None:
                return
            if point not in self._ranks:
                yield point

    def _corners(self) -> Iterator[Point]:
        for _ in range(8 * self._calls):
            point = tuple((self._last * self._rng.integers(2, size=len(self._off))).tolist())
            if point not in self._ranks:
                yield point

    def _singles(self) -> Iterator[Point]:
        """One degradation can hide the harm of another, as blur hides noise."""
        for share in (0.5, 0.75, 0.25):
            for axis in self._rng.permutation(len(self._off)).tolist():
                yield _moved(self._off, {axis: round(share * self._last[axis])})

    def _inside(self) -> Iterator[Point]:
        """Of some random points, the one that lies furthest from those tried, in every subset of the degradations.

        The measure is that of Joseph, Gul and Ba, "Maximum projection designs for computer experiments".
        """
        while len(self._ranks) < math.prod(map(len, self._strengths)):
            drawn = self._rng.integers(self._last + 1, size=(_CANDIDATES, len(self._off)))
            gaps = np.abs(drawn[:, None] - np.array(list(self._ranks))) / (self._last + 1)
            # Measured round a circle, or the ends of the ranges would always seem the emptiest.
            crowding = (1 / (np.minimum(gaps, 1 - gaps) + 0.1).prod(axis=2) ** 2).sum(axis=1)
            points = map(tuple, drawn[np.argsort(np.log(crowding).round(6), kind="stable")].tolist())
            yield from itertools.islice((point for point in points if point not in self._ranks), 1)

    def _near_the_worst(self) -> Point | None:
        """A random step from one of the worst points so far."""
        ranked = sorted(self._ranks, key=self._ranks.__getitem__)
        for _ in range(_CANDIDATES):
            start = ranked[min(self._rng.geometric(0.6), len(ranked)) - 1]
            step = self._rng.normal(size=len(start)) * self._rng.choice([0.06, 0.2]) * np.maximum(self._last, 8)
            step *= self._rng.random(len(start)) < 0.6
            point = tuple(np.clip(np.rint(start + step), 0, self._last).astype(int).tolist())
            if point not in self._ranks:
                return point
        return None

    def _shrink(self) -> Iterator[Point]:
        """Drop degradations, weaken the rest together and then each alone, until none of that helps."""
        if not (failing := self._failing()):
            return
        mildest = min(failing, key=self._envelope.harshness)
        point, before = next(own for own in self._ranks if self._combination(own) == mildest), None
        while point != before:
            before, point = point, (yield from self._drop(point))
            active = self._active(point)
            for axes in [active, *([axis] for axis in active)]:
                point = yield from self._weaken(point, axes)

    def _drop(self, point: Point) -> Generator[Point, None, Point]:
        """Of many degradations, several at a time first."""
        size = max(len(self._active(point)) // 4, 1)
        while size:
            active = self._active(point)
            for start in range(0, len(active), size):
                fewer = _moved(point, {axis: self._off[axis] for axis in active[start : start + size]})
                if (yield from self._fails(fewer)):
                    point = fewer
            size //= 2
        return point

    def _weaken(self, point: Point, axes: list[int]) -> Generator[Point, None, Point]:
        """Halve the way from where these degradations are off."""
        ways = {axis: point[axis] - self._off[axis] for axis in axes}
        steps = max(map(abs, ways.values()), default=0)
        holds, fails = 0, steps
        while fails - holds > 1:
            middle = (holds + fails) // 2
            weaker = _moved(point, {axis: self._off[axis] + round(way * middle / steps) for axis, way in ways.items()})
            if (yield from self._fails(weaker)):
                point, fails = weaker, middle
            else:
                holds = middle
        return point

    def _fails(self, point: Point) -> Generator[Point, None, bool]:
        if point not in self._ranks:
            yield point
        return self._combination(point) in self._failing()

    def _active(self, point: Point) -> list[int]:
        return [axis for axis, off in enumerate(self._off) if point[axis] != off]


def _moved(point: Point, positions: Mapping[int, int]) -> Point:
    return tuple(positions.get(axis, position) for axis, position in enumerate(point))
