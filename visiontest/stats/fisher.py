"""Fisher's exact test, without `scipy.stats`, whose import would take longer than a small benchmark's report."""

import numpy as np


def p_of_at_least(found: int, items: int, marked: int, drawn: int) -> float:
    """The chance that `drawn` of `items` hold `found` or more of the `marked` ones."""
    from scipy.special import gammaln

    counts = np.arange(max(0, drawn + marked - items), min(marked, drawn) + 1)
    cells = [counts, marked - counts, drawn - counts, items - marked - drawn + counts]
    logarithms = -gammaln(np.add(cells, 1)).sum(axis=0)
    chances = np.exp(logarithms - logarithms.max())
    return float(chances[counts >= found].sum() / chances.sum())
