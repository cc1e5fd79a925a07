from visiontest import (
    algorithms as algorithms,
    datasets as datasets,
    degradations as degradations,
    evaluate as evaluate,
    metrics as metrics,
    search as search,
    strategies as strategies,
    views as views,
)
from visiontest.base.errors import (
    AlgorithmError as AlgorithmError,
    InputError as InputError,
    MissingData as MissingData,
)
from visiontest.base.run import configure as configure
from visiontest.core.algorithm import Algorithm as Algorithm, Matcher as Matcher, Range as Range
from visiontest.core.builder import ResultBuilder as ResultBuilder
from visiontest.core.command import Command as Command
from visiontest.core.dataset import Dataset as Dataset
from visiontest.core.item import Item as Item
from visiontest.core.metric import Metric as Metric
from visiontest.core.precomputed import Precomputed as Precomputed
from visiontest.core.result import Result as Result, load_result as load_result
from visiontest.core.seeds import rng_for as rng_for
from visiontest.core.transform import Transform as Transform
from visiontest.core.where import between as between
from visiontest.engine.case import Case as Case
from visiontest.engine.task import Task as Task
from visiontest.gates.baseline_file import save_baseline as save_baseline
from visiontest.gates.comparisons import assert_monotonic as assert_monotonic, assert_outperforms as assert_outperforms
from visiontest.gates.properties.equivariance import assert_equivariant as assert_equivariant
from visiontest.gates.properties.invariance import (
    assert_isometry_invariant as assert_isometry_invariant,
    assert_order_invariant as assert_order_invariant,
    assert_subset_invariant as assert_subset_invariant,
)
from visiontest.gates.properties.purity import (
    assert_deterministic as assert_deterministic,
    assert_input_unchanged as assert_input_unchanged,
)
from visiontest.gates.ranking import assert_ranking_consistent as assert_ranking_consistent
from visiontest.gates.regression import assert_no_regression as assert_no_regression, relative as relative
from visiontest.gates.thresholds import (
    assert_at_least as assert_at_least,
    assert_at_most as assert_at_most,
    assert_recognition_rate as assert_recognition_rate,
)
from visiontest.plugin.named_checks import checks as checks
from visiontest.plugin.recall import item_from as item_from
from visiontest.runner.runner import Runner as Runner
from visiontest.stats.reductions import register_reduction as register_reduction
from visiontest.tasks.retrieval.runs import (
    Distances as Distances,
    Embeddings as Embeddings,
    Similarities as Similarities,
)
from visiontest.tasks.superpixels.count_range import CountRange as CountRange
