"""One number for each item, whose mean is a pooled score and whose spread is that score's uncertainty."""

import numpy as np

from visiontest.stats.rows import Rows


def pseudo_values(score: float, without_each: Rows, decimals: int) -> Rows:
    """Tukey's, from the score with each item left out, and shifted so that their mean is `score`.

    They are rounded to keep baselines short. Each passes what it loses to the next, and the last keeps all its digits.
    """
    values = score + (len(without_each) - 1) * (without_each.mean() - without_each)
    rounded = np.diff(np.cumsum(values).round(decimals), prepend=0).round(decimals)
    rounded[-1] = score * len(values) - rounded[:-1].sum()
    return rounded
