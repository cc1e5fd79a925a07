"""Speed and memory as ratios to a peer in the same run, so that they mean the same on any machine."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """`value` is None where the peer or the data is absent; `note` then says which."""

    name: str
    value: float | None
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def target(self) -> str:
        return f"≥ {self.at_least:g}" if self.at_least is not None else f"≤ {self.at_most:g}" if self.at_most else ""

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "not run"
        if not self.target:
            return ""
        met = self.value >= self.at_least if self.at_least is not None else self.value <= (self.at_most or 0)
        return "met" if met else "MISSED"


def cpu_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of this process over several runs, which other load disturbs less than wall time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def show(ratios: Iterable[Ratio]) -> None:
    for ratio in ratios:
        value = "" if ratio.value is None else f"{ratio.value:.4g}"
        print(f"{ratio.name:<78} {value:>9} {ratio.target:>8} {ratio.verdict:<7} {ratio.note}", flush=True)
