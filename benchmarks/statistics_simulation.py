"""Interval coverage, false alarms and power of the gates' statistics, by simulation.

python benchmarks/statistics_simulation.py [trials]
"""

import math
import sys

import numpy as np
from scipy import stats

from visiontest.core.cell import Cell
from visiontest.core.metric import Metric
from visiontest.gates.drops import Drop, judge_drops, judge_together
from visiontest.stats.intervals import interval

SIZES = (20, 50, 100, 200)
CURVE = np.linspace(0.5, 0.95, 18)
RATE = Metric(better="higher", rate=True)
SCORE = Metric(better="higher", bounds=(0, 1))
POOLED = Metric(better="higher", bounds=(0, 1), reduction="ratio")


def cell(metric, rows):
    rows = np.asarray(rows, float).reshape(len(rows), -1)
    return Cell(metric, {}, tuple(map(str, range(len(rows)))), rows)


def covers(metric, rows, truth):
    low, high = interval(cell(metric, rows).sample)
    return low <= truth <= high


def fails(metric, before, now, judge=judge_together):
    """Whether a regression gate with confidence=0.95 fails on these cells."""
    drops = [Drop("m", cell(metric, old), cell(metric, new), 1, 0) for old, new in zip(before, now, strict=True)]
    return any(failed for failed, _ in judge(drops, 0.95)[0])


def two_runs(rng, items, cells):
    """Two standard normal draws for each cell and item, which share the item's difficulty."""
    return math.sqrt(0.7) * rng.normal(size=items) + math.sqrt(0.3) * rng.normal(size=(2, cells, items))


def pooled_rows(rng, items):
    totals = rng.integers(100, 1000, items)
    return np.column_stack([rng.binomial(totals, rng.beta(7, 3, items)), totals])


def no_change_in_rates(rng, items):
    return fails(RATE, *(two_runs(rng, items, len(CURVE)) < stats.norm.ppf(CURVE)[:, None]))


def no_change_in_scores(rng, items):
    return fails(SCORE, *stats.norm.cdf(two_runs(rng, items, 5)))


def no_change_in_pooled(rng, items):
    totals = np.broadcast_to(rng.integers(100, 1000, items), (2, 3, items))
    found = rng.binomial(totals, stats.norm.cdf(two_runs(rng, items, 3)))
    return fails(POOLED, *np.stack([found, totals], axis=-1))


def curve_slips(cells_that_fall, drop, judge):
    def trial(rng, items):
        rates = np.linspace(0.5, 0.9, 12)[:, None]
        before, now = two_runs(rng, items, len(rates))
        fallen = rates - drop * (np.arange(len(rates)) < cells_that_fall)[:, None]
        return fails(RATE, before < stats.norm.ppf(rates), now < stats.norm.ppf(fallen), judge)

    return trial


def items_break(share):
    def trial(rng, items):
        draw = rng.random((1, items))
        return fails(RATE, draw < 0.9, draw < 0.9 - share)

    return trial


def scores_slip(rng, items):
    before = rng.uniform(0.4, 0.7, (1, items))
    return fails(SCORE, before, before - 0.02 + rng.normal(0, 0.05, before.shape))


# Each with the share of the trials that it gets: the slow ones get fewer.
QUESTIONS = {
    "Coverage: rate of 0.9": (lambda rng, n: covers(RATE, rng.random(n) < 0.9, 0.9), 1),
    "Coverage: rate of 0.8, mean of 4 repeats": (
        lambda rng, n: covers(RATE, rng.binomial(4, rng.beta(4, 1, n)) / 4, 0.8),
        1,
    ),
    "Coverage: skewed score, Beta(8, 1)": (lambda rng, n: covers(SCORE, rng.beta(8, 1, n), 8 / 9), 1),
    "Coverage: pooled ratio": (lambda rng, n: covers(POOLED, pooled_rows(rng, n), 0.7), 0.5),
    "False alarms: curve of 18 rates": (no_change_in_rates, 0.5),
    "False alarms: curve of 5 scores": (no_change_in_scores, 0.25),
    "False alarms: curve of 3 pooled ratios": (no_change_in_pooled, 0.075),
    "Power: rate falls from 0.9 to 0.8": (items_break(0.1), 1),
    "Power: rate falls from 0.9 to 0.7": (items_break(0.2), 1),
    "Power: score falls by 0.02, noise 0.05": (scores_slip, 0.25),
    "Power: all of 12 rates fall by 0.05": (curve_slips(12, 0.05, judge_together), 0.25),
    "The same, by tests of single cells alone": (curve_slips(12, 0.05, judge_drops), 0.25),
    "Power: one of 12 rates falls by 0.25": (curve_slips(1, 0.25, judge_together), 0.25),
    "That one, by tests of single cells alone": (curve_slips(1, 0.25, judge_drops), 0.25),
}


def main(trials):
    print(f"| At 95% confidence | {' | '.join(f'{n} items' for n in SIZES)} | trials |\n{'|---' * (len(SIZES) + 2)}|")
    for name, (trial, share) in QUESTIONS.items():
        rng, count = np.random.default_rng(0), round(trials * share)
        rates = [np.mean([trial(rng, items) for _ in range(count)]) for items in SIZES]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} | {count} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
