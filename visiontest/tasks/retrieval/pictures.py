"""Pictures of rankings: a query's nearest targets, and the tier image."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.views import Picture
from visiontest.core.where import Where, agrees
from visiontest.tasks.retrieval.query_conditions import Input, QueryCondition, input_of
from visiontest.tasks.retrieval.scoring import RunScores
from visiontest.tasks.retrieval.truth import ClassRelevance, RetrievalTruth

SHOWN_RANKS = 7
_THUMBNAIL = 96
_TIER_SIDE = 1000
# Nothing, the query's class, second tier, first tier, nearest neighbor; told apart by lightness as well as hue.
_TIER_COLORS = np.array([(255, 255, 255), (226, 226, 226), (86, 180, 233), (213, 94, 0), (0, 0, 0)], np.uint8)


def has_thumbnails(truth: RetrievalTruth) -> bool:
    datasets = truth.queries.dataset, truth.targets and truth.targets.dataset
    return all(dataset and any(item.has_image or "points" in item.truth for item in dataset) for dataset in datasets)


def ranked_pictures(
    everything: Sequence[RunScores],
    conditions: Sequence[QueryCondition],
    kind: Input | None,
    seed: int,
    item_id: str,
    where: Where,
) -> list[Picture]:
    """The query, and then its nearest targets and its first relevant one, each marked right or wrong."""
    scores = next(scores for scores in everything if agrees(scores.where, where))
    truth = scores.source.truth
    if not has_thumbnails(truth):
        return []
    assert truth.targets is not None
    queries, targets, query = truth.queries.dataset, truth.targets.dataset, truth.queries.position[item_id]
    assert queries is not None
    assert targets is not None
    condition = next(condition for condition in conditions if agrees(condition.where, where))
    caption = f"query: {truth.queries.labels(scores.level)[query]}"
    if kind == "points":
        degraded = condition.query(queries[query], kind, seed)
        pictures = [Picture.of_points(degraded, caption, behind=input_of(queries[query], kind), size=_THUMBNAIL)]
    elif kind == "image":
        pictures = [Picture.of(condition.query(queries[query], kind, seed), caption, size=_THUMBNAIL)]
    else:
        pictures = [_thumbnail(queries[query], caption, None)]
    ranked, grades = scores.source.ranking(query, scores.level)
    for place in sorted({*range(min(SHOWN_RANKS, len(ranked))), *np.flatnonzero(grades)[:1].tolist()}):
        target = targets[int(ranked[place])]
        pictures.append(_thumbnail(target, f"{place + 1}. {target.id}", "right" if grades[place] else "wrong"))
    return pictures


def _thumbnail(item: Item, caption: str, verdict: Literal["right", "wrong"] | None) -> Picture:
    if item.has_image:
        return Picture.of(item.image, caption, verdict=verdict, size=_THUMBNAIL)
    return Picture.of_points(item.truth.get("points", ()), caption, verdict=verdict, size=_THUMBNAIL)


def tier_image(scores: RunScores) -> Array:
    """A row for each query and a column for each target, both by class. A large run is sampled and shrunk."""
    relevance = scores.tally.relevance
    assert isinstance(relevance, ClassRelevance)
    queries = evenly(by_class(scores.tally.queries, relevance.query_classes), _TIER_SIDE)
    count = len(relevance.target_classes)
    width = min(count, _TIER_SIDE)
    column = np.argsort(by_class(np.arange(count), relevance.target_classes)) * width // count
    tiers = np.zeros((len(queries), width), np.uint8)
    for row, query in zip(tiers, queries.tolist(), strict=True):
        row[column[relevance.target_classes == relevance.query_classes[query]]] = 1
        ranked, relevant = scores.source.ranking(query, scores.level)[0], relevance.counts[query]
        for color, depth in enumerate((2 * relevant, relevant, 1), 2):
            row[column[ranked[:depth]]] = color
    zoom = max(1, 600 // max(tiers.shape))
    return _TIER_COLORS[tiers.repeat(zoom, axis=0).repeat(zoom, axis=1)]


def by_class(items: Array, classes: Array) -> Array:
    return items[np.lexsort((items, classes[items]))]


def evenly(values: Array, most: int) -> Array:
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).round().astype(int)]
