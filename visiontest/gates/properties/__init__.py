"""Properties: claims about every input, tried on many, and disproved by the smallest that Hypothesis can find.

The options that they share:

dataset: a `Dataset`, a list of arrays, or a strategy of arrays. Without it, inputs are generated.
input: `"points"`, `"contours"` (closed curves, in order) or `"images"`.
max_examples: how many cases to try; by default, as many as the Hypothesis profile says.
seed: by default `--hypothesis-seed` if it is given, and else the run's seed.
example: try this one case and no other. A failure prints its own.
"""

from visiontest.gates.properties.equivariance import assert_equivariant
from visiontest.gates.properties.invariance import (
    assert_isometry_invariant,
    assert_order_invariant,
    assert_subset_invariant,
)
from visiontest.gates.properties.purity import assert_deterministic, assert_input_unchanged

__all__ = [
    "assert_deterministic",
    "assert_equivariant",
    "assert_input_unchanged",
    "assert_isometry_invariant",
    "assert_order_invariant",
    "assert_subset_invariant",
]
