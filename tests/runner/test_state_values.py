"""Fingerprints of the user's globals. The expected values are worked by hand."""

import numpy as np

from visiontest.runner.state_values import fingerprint, packed_value


def mark(value):
    return fingerprint(value, len(packed_value(value).content))


def test_only_the_content_counts():
    row = [1.5, "a"]
    assert mark([row, row]) == mark([row, list(row)]) != mark([row, [1.5, "b"]])
    weights = np.arange(40_000.0).reshape(200, 200).T
    assert mark(weights) == mark(weights.copy("F")) != mark(weights + 1)


def test_a_value_that_unfolds_without_end_is_given_up():
    doubled, circular = [], []
    for _ in range(60):
        doubled = [doubled, doubled]
    circular.append(circular)
    assert (mark(doubled), mark(circular)) == (None, None)
