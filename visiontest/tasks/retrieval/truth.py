"""What is relevant to each query, and which queries are scored."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.arrays import Array, Floats, Indices, Mask
from visiontest.core.fingerprints import without_truth
from visiontest.core.recipes import short_digest
from visiontest.tasks.retrieval.collection import Collection, read_truth
from visiontest.tasks.retrieval.formats.classifications import Level
from visiontest.tasks.retrieval.formats.ranked_lists import Qrels


class ClassRelevance:
    """The targets of a query's class are relevant, apart from the query's own item."""

    graded = False

    def __init__(self, query_labels: Sequence[Hashable], target_labels: Sequence[Hashable], own: Indices) -> None:
        # A file's labels are text, and an array's may be numbers.
        labels = [str(label) for label in (*target_labels, *query_labels)]
        names = {name: number for number, name in enumerate(dict.fromkeys(labels))}
        self.class_names = list(names)
        self.target_classes, self.query_classes = np.split(np.array([names[n] for n in labels]), [len(target_labels)])
        self._own = own
        self._members = np.argsort(self.target_classes, kind="stable")
        sizes = np.bincount(self.target_classes, minlength=len(names))
        self._starts = np.cumsum(sizes) - sizes
        self.class_sizes = sizes[self.query_classes]
        self.counts = self.class_sizes - ((own >= 0) & (self.target_classes[own] == self.query_classes))

    def targets_of(self, queries: Indices) -> Indices:
        """Each query's relevant targets, with -1 as padding."""
        sizes = self.class_sizes[queries, None]
        steps = np.arange(max(1, sizes.max()))
        members = self._members.take(self._starts[self.query_classes[queries], None] + steps, mode="clip")
        return np.where((steps < sizes) & (members != self._own[queries, None]), members, -1)

    def grades(self, query: int, targets: Indices) -> tuple[Floats, Floats]:
        """The grades of these targets, and those of the relevant targets that are not among them."""
        listed = (self.target_classes[targets] == self.query_classes[query]).astype(float)
        return listed, np.ones(self.counts[query] - int(listed.sum()))


class GradedRelevance:
    """Each query has its own grades, by the targets' names. Every query is in one class."""

    def __init__(self, grades: Sequence[dict[str, float]]) -> None:
        self._positive = [{target: grade for target, grade in own.items() if grade > 0} for own in grades]
        self.graded = any(grade != 1 for own in self._positive for grade in own.values())
        self.counts = np.array([len(own) for own in self._positive])
        self.class_names = ["all"]
        self.query_classes = np.zeros(len(grades), np.intp)

    def grades(self, query: int, targets: Array) -> tuple[Floats, Floats]:
        unlisted = dict(self._positive[query])
        listed = np.array([unlisted.pop(target, 0.0) for target in targets.tolist()], float)
        return listed, np.array(list(unlisted.values()), float)

    def digest(self) -> str:
        return short_digest(repr(sorted(sorted(own.items()) for own in self._positive)))


Relevance = ClassRelevance | GradedRelevance


@dataclass(frozen=True, eq=False)
class RetrievalTruth:
    """`targets` is None where the truth does not list them all, as with qrels.

    `own` gives each query's index among the targets, or -1. `chosen` marks the queries of the classes asked for.
    """

    queries: Collection
    targets: Collection | None
    own: Indices
    levels: dict[Level, Relevance]
    chosen: Mask

    @property
    def square(self) -> bool:
        return self.queries is self.targets

    @property
    def first_level(self) -> Level:
        return next(iter(self.levels))

    def digest(self) -> str:
        """For baselines: a query's score depends on all the targets."""
        if self.targets is not None:
            return self.targets.digest(list(self.levels))
        relevance = self.levels[self.first_level]
        assert isinstance(relevance, GradedRelevance)
        return relevance.digest()


def make_truth(dataset: Any, queries: Any, level: Any, classes: Any) -> RetrievalTruth:
    targets = read_truth(dataset, "labels")
    if not isinstance(targets, Collection):
        if any(option is not None for option in (queries, level, classes)):
            raise InputError(f"{dataset} holds qrels, which have no classes. Leave out queries=, level= and classes=.")
        return graded_truth(Path(dataset).name, targets, Path(dataset))
    asking = targets if queries is None else read_truth(queries, "query labels")
    if not isinstance(asking, Collection):
        raise InputError(f"{queries} holds qrels. Pass it in the dataset's place, and leave out queries=.")
    own = _own_items(asking, targets)
    wanted = list(targets.levels) if isinstance(level, str) and level == "all" else _as_list(level)
    if level is None:
        wanted = [next(iter(targets.levels))]
        if asking is not targets:  # each has its usual level, under whatever name
            asking = replace(asking, levels={**asking.levels, wanted[0]: next(iter(asking.levels.values()))})
    elif not wanted:
        raise InputError(f"level=[] selects no level. Choose from: {listing(targets.levels)}.")
    levels: dict[Level, Relevance] = {
        name: ClassRelevance(asking.labels(name), targets.labels(name), own) for name in wanted
    }
    return RetrievalTruth(asking, targets, own, levels, _of_classes(asking, classes))


def graded_truth(name: str, grades: Qrels, file: Path | None = None) -> RetrievalTruth:
    queries = Collection(name, list(grades), {}, file=file)
    relevance = GradedRelevance(list(grades.values()))
    return RetrievalTruth(queries, None, np.full(len(queries), -1), {"base": relevance}, np.ones(len(queries), bool))


def _as_list(option: Any) -> list[Any]:
    if option is None:
        return []
    return list(option) if isinstance(option, Iterable) and not isinstance(option, str) else [option]


def _own_items(queries: Collection, targets: Collection) -> Indices:
    """Separate truth files number their queries and their targets alike, so an equal id alone proves nothing."""
    if queries is targets:
        return np.arange(len(queries))
    own = np.full(len(queries), -1)
    if queries.dataset is not None and targets.dataset is not None:
        for index, item in enumerate(queries.dataset):
            twin = targets.position.get(item.id)
            if twin is not None and without_truth(targets.dataset[twin].fingerprint) == without_truth(item.fingerprint):
                own[index] = twin
    return own


def _of_classes(queries: Collection, classes: Any) -> Mask:
    if classes is None:
        return np.ones(len(queries), bool)
    wanted = {str(name) for name in _as_list(classes)}
    belonging = [queries.classes_of(index) for index in range(len(queries))]
    known = sorted(set().union(*belonging))
    if not wanted:
        raise InputError(f"classes=[] selects no query. Choose from: {listing(known)}.")
    if strangers := sorted(wanted.difference(known)):
        raise unknown("class", strangers[0], known)
    return np.array([not wanted.isdisjoint(own) for own in belonging])
