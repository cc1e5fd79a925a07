import numpy as np
import pytest

import visiontest as vt


@pytest.fixture
def measured():
    """A result from `{algorithm: scores}`: a score for each size 1, 2, …, or for each size a row of items' scores."""

    def build(scores, *, better="higher", reduction="mean", sizes=None, flag=None):
        tables = {name: np.array(own, float) for name, own in scores.items()}
        tables = {name: table[:, None] if table.ndim == 1 else table for name, table in tables.items()}
        dataset = vt.Dataset(vt.Item(str(n)) for n in range(next(iter(tables.values())).shape[1]))
        builder = vt.ResultBuilder("made", dataset, {"score": vt.Metric(better=better, reduction=reduction)}, seed=0)
        for name, table in tables.items():
            for size, rows in zip(sizes or range(1, 1000), table, strict=False):
                where = size if isinstance(size, dict) else {"size": size}
                builder.add_cell("score", dataset.ids, rows, algorithm=name, **where)
        if flag:
            builder.flag(flag)
        return builder.build()

    return build


@pytest.fixture
def crossing(measured):
    """Over 20 items, "rising" slowly overtakes "flat" at size 6 of 10, while "twin" differs from "low" by noise."""
    noise = np.random.default_rng(0).normal(0, 0.2, (4, 10, 20))
    noise[:2] -= noise[:2].mean(axis=2, keepdims=True)
    rising = np.linspace(-0.45, 0.45, 10)[:, None]
    return measured({"flat": noise[0], "rising": rising + noise[1], "low": noise[2] - 5, "twin": noise[3] - 5})
