from . import algorithms, datasets, degradations, evaluate, metrics, search, strategies, views
from .base.errors import AlgorithmError, InputError, MissingData
from .base.run import configure
from .core.algorithm import Algorithm, Matcher, Range
from .core.builder import ResultBuilder
from .core.command import Command
from .core.count_range import CountRange
from .core.dataset import Dataset
from .core.item import Item
from .core.metric import Metric
from .core.precomputed import Precomputed
from .core.result import Result
from .core.result_file import load_result
from .core.runs import Distances, Embeddings, Similarities
from .core.seeds import rng_for
from .core.where import between
from .degradations.transform import Transform
from .gates.baseline_file import save_baseline
from .gates.comparisons import assert_monotonic, assert_outperforms
from .gates.properties import (
    assert_deterministic,
    assert_equivariant,
    assert_input_unchanged,
    assert_isometry_invariant,
    assert_order_invariant,
    assert_subset_invariant,
)
from .gates.ranking import assert_ranking_consistent
from .gates.regression import assert_no_regression, relative
from .gates.thresholds import assert_at_least, assert_at_most, assert_recognition_rate
from .plugin.named_checks import checks
from .runner.runner import Runner
from .stats.reductions import register_reduction

__all__ = [
    "Algorithm",
    "AlgorithmError",
    "Command",
    "CountRange",
    "Dataset",
    "Distances",
    "Embeddings",
    "InputError",
    "Item",
    "Matcher",
    "Metric",
    "MissingData",
    "Precomputed",
    "Range",
    "Result",
    "ResultBuilder",
    "Runner",
    "Similarities",
    "Transform",
    "algorithms",
    "assert_at_least",
    "assert_at_most",
    "assert_deterministic",
    "assert_equivariant",
    "assert_input_unchanged",
    "assert_isometry_invariant",
    "assert_monotonic",
    "assert_no_regression",
    "assert_order_invariant",
    "assert_outperforms",
    "assert_ranking_consistent",
    "assert_recognition_rate",
    "assert_subset_invariant",
    "between",
    "checks",
    "configure",
    "datasets",
    "degradations",
    "evaluate",
    "load_result",
    "metrics",
    "register_reduction",
    "relative",
    "rng_for",
    "save_baseline",
    "search",
    "strategies",
    "views",
]
