"""Reductions for limits on time. Rows are an item's value, and after it the rival's, if there is one."""

import numpy as np

from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows


def _pool(rows: Rows, percentile: float | None = None) -> float:
    """Without a percentile, it is the mean."""
    own, *rival = rows.mean(axis=0) if percentile is None else np.percentile(rows, percentile, axis=0)
    if not rival:
        return float(own)
    return float(own / rival[0]) if rival[0] else np.inf if own else 1.0


percentile = Reduction(pool=_pool)
