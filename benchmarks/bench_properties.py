"""How often the properties catch planted faults, and how often they accuse a correct algorithm."""

import time
from contextlib import suppress

from hypothesis import Phase, settings
from planted_faults import AT_THE_LIMIT, CORRECT, FAULTY
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

SEEDS = range(20)


def share_failing(gate, algorithm) -> float:
    # Shrinking comes after the verdict, and takes most of the time.
    settings.register_profile("as before", settings())
    settings.register_profile("verdict only", settings.get_profile("default"), phases=[Phase.generate])
    settings.load_profile("verdict only")
    passes = 0
    try:
        for seed in SEEDS:
            with suppress(AssertionError):
                gate(algorithm, seed=seed)
                passes += 1
    finally:
        settings.load_profile("as before")
    return 1 - passes / len(SEEDS)


def cost() -> list[Ratio]:
    spent = [0.0]

    def ten_milliseconds(a, b):
        start = time.process_time()
        while time.process_time() < start + 0.01:
            pass
        spent[0] += time.process_time() - start
        return len(a) - len(b)

    def run(count):
        return cpu_seconds(lambda: vt.assert_isometry_invariant(lambda a, b: len(a) - len(b), max_examples=count), 2)

    growth = run(1000) / run(100)
    whole = cpu_seconds(lambda: vt.assert_isometry_invariant(ten_milliseconds), 1)
    return [
        Ratio("properties: time for ten times the examples", growth, at_most=13),
        Ratio("properties: whole check / time inside an algorithm of 10 ms a call", whole / spent[0]),
    ]


def measure() -> list[Ratio]:
    return [
        *(
            Ratio(f"properties: caught / tried, {name}", share_failing(*case), at_least=0.95)
            for name, case in FAULTY.items()
        ),
        Ratio("properties: caught / tried, 5% only in a wedge of 10°", share_failing(*AT_THE_LIMIT)),
        *(
            Ratio(f"properties: passed / tried, {name}", 1 - share_failing(*case), at_least=1)
            for name, case in CORRECT.items()
        ),
        *cost(),
    ]


if __name__ == "__main__":
    show(measure())
