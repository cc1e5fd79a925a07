"""The retrieval measures as metrics: their directions, ranges and definitions."""

import math
from typing import Any

from visiontest.core.metric import Metric
from visiontest.tasks.retrieval.conventions import TIES_IN_WORDS, Rules

WHOLE_LIST = {
    "average_precision": "The mean of the precisions at the relevant targets' ranks.",
    "nearest_neighbor": "Whether rank 1 is relevant.",
    "first_tier": "Hits in the top R, over R, where R targets are relevant.",
    "second_tier": "Hits in the top 2R, over R.",
    "ndcg": "DCG with the discount {discount}, over that of the ideal list.",
    "bulls_eye": "Hits in the top 2 × class size, the query included, over the class size.",
    "anmrr": "MPEG-7's normalized modified retrieval rank, with the window min(4R, 2 × the largest R); 0 is perfect.",
    "reciprocal_rank": "1 / the first relevant rank.",
    "second_neighbor": "Whether rank 2 is relevant.",
    "last_place": "1 − (last relevant rank − R) / (N − R), among N targets; 0 if a relevant one is not listed.",
    "average_dynamic_recall": "The mean over i ≤ R of the share of the top i graded at least as the ideal list's i-th.",
    "dcg": "The sum of the grades, each times {discount}.",
    "cg": "The sum of the listed targets' grades.",
}
AT_CUTOFF = {
    "average_precision": "The sum of the precisions at the hits in the top k, over R, as trec_eval's map_cut.",
    "precision": "Hits in the top k, over k.",
    "recall": "Hits in the top k, over R.",
    "f_measure": "(1 + β²)PR / (β²P + R) of the precision and recall in the top k, with β = {beta:g}.",
    "e_measure": "1 − the F-measure in the top k, with β = {beta:g}.",
    "fallout": "The targets in the top k that are not relevant, over all that are not.",
    "ndcg": "DCG of the top k with the discount {discount}, over that of the ideal top k.",
    "cg": "The sum of the grades in the top k.",
    "dcg": "The sum of the grades in the top k, each times {discount}.",
}
NEED_TARGET_COUNT = ("last_place", "fallout@k")
_LOWER_IS_BETTER = ("anmrr", "e_measure", "fallout")
_DISCOUNTS = {"psb": "1 at rank 1 and then 1 / log2(rank)", "trec": "1 / log2(rank + 1)"}


def retrieval_metrics(rules: Rules, *, graded: bool) -> dict[str, Metric]:
    plain = (rules.over, rules.statistic) == ("queries", "mean")
    summary = {} if plain else {"over": rules.over, "statistic": rules.statistic}
    ending = "" if plain else f" The score is the {rules.statistic} over {rules.over}."

    def metric(name: str, definition: str, **how: Any) -> Metric:
        return Metric(
            better="lower" if name in _LOWER_IS_BETTER else "higher",
            bounds=(0, math.inf if name in ("cg", "dcg") else 1),
            rate=plain and name.endswith("neighbor"),
            description=definition.format(discount=_DISCOUNTS[rules.discount], beta=rules.beta) + ending,
            separate=("level",),
            **how,
        )

    whole = "mean" if plain else "retrieval.summary"
    metrics = {name: metric(name, text, reduction=whole, options=summary) for name, text in WHOLE_LIST.items()}
    cut = "retrieval.mean_at_cutoff" if plain else "retrieval.summary_at_cutoff"
    for name, text in AT_CUTOFF.items():
        options = {"measure": name, "discount": rules.discount, "beta": rules.beta, "graded": graded, **summary}
        metrics[f"{name}@k"] = metric(name, text, reduction=cut, options=options, cutoff=True)
    return metrics


def method_in_words(rules: Rules, *, removes_query: bool) -> str:
    tools = {"psb": " The convention is that of Princeton's psbtable.", "trec": " The convention is trec_eval's."}
    return (
        "Each query ranks the targets, and is scored by where the relevant ones come. "
        + ("The query's own item is removed from its list. " if removes_query else "")
        + (f"Lists end after {rules.depth} targets. " if rules.depth else "")
        + f"Among equal distances, {TIES_IN_WORDS[rules.ties]}. A score is the {rules.statistic} over {rules.over}."
        + tools.get(rules.convention, "")
    )
