"""Running a distance function or a `Matcher` on a dataset: one call compares one query with every target."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Algorithm, Matcher, named_algorithms
from visiontest.core.arrays import Floats, Indices
from visiontest.core.item import Item
from visiontest.core.outputs import as_plain_output
from visiontest.core.recipes import describe
from visiontest.core.seeds import stable_hash
from visiontest.runner.caller import Caller
from visiontest.runner.determinism import seed_globals
from visiontest.runner.invoke import Misbehavior
from visiontest.runner.runner import Runner
from visiontest.runner.sandbox import raised_in_words
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.matrix_runs import MOST_VALUES
from visiontest.tasks.retrieval.query_conditions import Input, QueryCondition, input_of
from visiontest.tasks.retrieval.ranked_runs import MatrixRun
from visiontest.tasks.retrieval.truth import RetrievalTruth


@dataclass(frozen=True)
class AgainstTargets:
    """Turns a distance between two inputs into a query's distances to all targets."""

    targets: Sequence[Item]
    kind: Input
    channels: str
    seed: int

    def __call__(self, distance: Any) -> "_Comparison":
        return _Comparison(distance, self)

    def recipe(self) -> list[Any]:
        return [[(item.id, item.fingerprint) for item in self.targets], self.kind, self.channels]

    def load(self, item: Item) -> Any:
        data = input_of(item, self.kind)
        if self.channels == "bgr" and isinstance(data, np.ndarray) and data.shape[2:] in ((3,), (4,)):
            return np.dstack([data[..., 2::-1], data[..., 3:]])
        return data


class _Comparison:
    def __init__(self, algorithm: Any, setup: AgainstTargets) -> None:
        self._setup = setup
        self._matcher = algorithm if isinstance(algorithm, Matcher) else None
        self._distance: Callable[[Any, Any], Any]
        if isinstance(algorithm, Matcher):
            self._distance = partial(algorithm.distance, bound=math.inf) if algorithm.bounded else algorithm.distance
        else:
            self._distance = lambda query, target: algorithm(copy.deepcopy(query), copy.deepcopy(target))
        self._prepared: list[Any] = []
        self._by_content: dict[int, Any] = {}
        # Datasets list their items class by class, which the order of the calls must not give away.
        targets = setup.targets
        self._order = sorted(range(len(targets)), key=lambda index: stable_hash(setup.seed, "order", targets[index].id))

    def __call__(self, query: Any) -> Floats:
        setup = self._setup
        for index in self._order[len(self._prepared) :]:
            target = setup.targets[index]
            try:
                self._prepared.append(self._described(setup.load(target), remember=True))
            except Exception as error:
                problem = f"failed to describe the target {target.id!r}: {raised_in_words(error)}"
                if setup.kind == "image" and isinstance(error, InputError):
                    problem += " It was given an image; for contours, pass input='points'."
                raise Misbehavior(problem) from error
        described = self._described(query, remember=False)
        seed_globals(self._key(query))
        distances = np.empty(len(self._order))
        for index, prepared in zip(self._order, self._prepared, strict=True):
            value = self._distance(described, prepared)
            if not isinstance(value, float) or value != value:
                value = _as_distance(value, setup.targets[index])
            distances[index] = value
        return distances

    def _key(self, data: Any) -> int:
        return stable_hash(self._setup.seed, describe(data))

    def _described(self, data: Any, *, remember: bool) -> Any:
        """A clean query is a target too, and is not described again."""
        if self._matcher is None:
            return data
        key = self._key(data)
        if key in self._by_content:
            return self._by_content[key]
        seed_globals(key)
        descriptor = self._matcher.describe(data)
        # Only an array of some size is known by its content; `describe` shortens everything else.
        if remember and isinstance(data, np.ndarray) and data.size > 16 and not data.dtype.hasobject:
            self._by_content[key] = descriptor
        return descriptor


def _as_distance(output: Any, target: Item) -> float:
    value = np.asarray(as_plain_output(output))
    if value.size != 1 or value.dtype.kind not in "fiub":
        raise Misbehavior(f"returned {output!r:.60} for the target {target.id!r}. Return one number, the distance.")
    if math.isnan(distance := float(value.item())):
        raise Misbehavior(f"returned NaN for the target {target.id!r}. Make it return a number for every pair.")
    return distance


def function_runner(
    name: str, function: Any, truth: RetrievalTruth, kind: Input, seed: int, jobs: int | None
) -> Runner:
    assert truth.targets is not None
    assert truth.targets.dataset is not None
    algorithm: Algorithm = named_algorithms({name: function})[name]
    if algorithm.batch_size is not None:
        raise InputError(
            f"{name!r} has a batch_size, but a distance is called on one pair at a time. "
            "Leave it out, or embed the items in batches yourself and pass vt.Embeddings(vectors)."
        )
    adapter = AgainstTargets(tuple(truth.targets.dataset), kind, algorithm.channels, seed)
    return Runner({name: algorithm.adapt(adapter)}, seed=seed, jobs=jobs)


def function_source(
    runner: Runner, condition: QueryCondition, kind: Input, truth: RetrievalTruth, rules: Rules, *, keep: bool
) -> MatrixRun:
    """With `keep`, a small matrix stays in memory, so that drawing it calls the algorithm no more."""
    dataset, width = truth.queries.dataset, len(truth.targets or ())
    assert dataset is not None
    kept: dict[int, Floats] = {}
    failures: dict[int, str] = {}
    work = partial(_compare, condition=condition, kind=kind, seed=runner.seed)

    def read(rows: Indices) -> Floats:
        known = kept if keep and len(dataset) * width <= MOST_VALUES else {}
        if missing := [row for row in rows.tolist() if row not in known]:
            answers = runner.map(work, [dataset[row] for row in missing], description="retrieval")
            for row, (distances, error) in zip(missing, answers, strict=True):
                known[row] = np.zeros(width) if error else distances
                failures.update({row: error} if error else {})
        return rules.as_read(np.array([known[row] for row in rows.tolist()]))

    return MatrixRun(
        truth=truth,
        rules=rules,
        queries=np.arange(len(dataset)),
        columns=np.arange(width),
        read=read,
        block_rows=max(1, MOST_VALUES // width),
        altered=condition.degrade is not None,
        failures=failures,
    )


def _compare(
    callers: Mapping[str, Caller], item: Item, *, condition: QueryCondition, kind: Input, seed: int
) -> tuple[Any, str | None]:
    (caller,) = callers.values()
    call = caller(condition.query(item, kind, seed), item=item, where=condition.where)
    return call.output, call.error
