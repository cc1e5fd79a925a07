"""One cell under one gate."""

from dataclasses import dataclass

from visiontest.core.where import Where


@dataclass(frozen=True, kw_only=True)
class Check:
    """`text` says what was found, without the condition."""

    metric: str
    where: Where
    value: float
    passed: bool
    text: str
    limit: float | None = None
    baseline: float | None = None
    # Against a baseline: -1 for worse, 1 for better, 0 for within rounding.
    change: int = 0
