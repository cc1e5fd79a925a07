"""The choices on which the field's tools differ."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array, Mask
from visiontest.tasks.retrieval.ranks import Ties
from visiontest.tasks.retrieval.reductions import STATISTICS
from visiontest.tasks.retrieval.truth import ClassRelevance, Relevance

TIES_IN_WORDS = {
    "worst": "relevant targets come last",
    "best": "relevant targets come first",
    "column": "the earlier column comes first",
    "id": "the greater id comes first",
}
_USUAL_TIES = {"standard": "worst", "psb": "column", "trec": "id"}


@dataclass(frozen=True)
class Rules:
    convention: str
    ties: str
    depth: int | None
    beta: float
    over: str
    statistic: str

    @property
    def discount(self) -> str:
        return "psb" if self.convention == "psb" else "trec"

    @property
    def ranking_ties(self) -> Ties:
        """Ties by id are ties by column, once the columns are in that order."""
        return "worst" if self.ties == "worst" else "best" if self.ties == "best" else "column"

    def as_read(self, scores: Array) -> Array:
        """A run's numbers in the tool's precision. trec_eval holds float32, in which close scores tie."""
        if self.convention != "trec":
            return scores
        with np.errstate(over="ignore"):
            return scores.astype(np.float32, copy=False)

    def unscored(self, relevance: Relevance) -> dict[str, Mask]:
        """The queries that are left out, by reason."""
        reasons = {} if self.convention == "trec" else {"nothing is relevant": relevance.counts == 0}
        if self.convention == "psb" and isinstance(relevance, ClassRelevance):
            miscellaneous = np.array(relevance.class_names)[relevance.query_classes] == "-1"
            small = (relevance.class_sizes <= 2) & (relevance.counts > 0)
            reasons["psbtable skips class -1 and classes of two"] = small | (miscellaneous & (relevance.counts > 0))
        return reasons


def make_rules(convention: str, ties: str | None, depth: int | None, beta: float, over: str, statistic: str) -> Rules:
    for option, value, known in (
        ("convention", convention, list(_USUAL_TIES)),
        ("ties", "worst" if ties is None else ties, list(TIES_IN_WORDS)),
        ("over", over, ["queries", "classes"]),
        ("statistic", statistic, list(STATISTICS)),
    ):
        if value not in known:
            raise unknown(option, value, known)
    if depth is not None and not (isinstance(depth, Integral) and depth > 0):
        raise InputError(f"depth={depth!r} is not a length of a list. Give a whole number above 0, or leave it out.")
    if not (isinstance(beta, Real) and 0 < beta < math.inf):
        raise InputError(f"beta={beta!r} cannot weigh recall against precision. Give a number above 0, such as 1.")
    return Rules(convention, ties or _USUAL_TIES[convention], depth and int(depth), float(beta), over, statistic)
