"""Keeping what a test's protocols and gates report, until it can go onto the test's report."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from visiontest.base.run import Cost, Recorder
from visiontest.plugin.fates import waiting_raises

_QUIET_SECONDS = 1.5


class TestRecorder(Recorder):
    """`terminal` is a file descriptor that pytest does not capture, or None."""

    __test__ = False

    def __init__(self, *, wants_pictures: bool, terminal: int | None) -> None:
        self.wants_pictures = wants_pictures
        self.results: list[Any] = []
        # Each with the `pytest.raises` blocks that were open, if it is a failure.
        self.outcomes: list[tuple[Any, list[Any]]] = []
        self.advised = ""
        self.costs: list[Cost] = []
        self.unjudged: list[str] = []
        self._terminal = terminal

    def result(self, result: Any) -> None:
        self.results.append(result)

    def outcome(self, outcome: Any) -> None:
        self.outcomes.append((outcome, [] if outcome.passed else waiting_raises()))

    def cost(self, cost: Cost) -> None:
        self.costs.append(cost)

    def passed_over(self, reason: str) -> None:
        self.unjudged.append(reason)

    def advice(self, text: str) -> None:
        self.advised = self.advised or text

    @contextmanager
    def progress(self, description: str, total: int) -> Iterator[Callable[[int], None]]:
        start = time.monotonic()
        done, next_time, shown = 0, start + _QUIET_SECONDS, False

        def advance(finished: int) -> None:
            nonlocal done, next_time, shown
            done += finished
            if self._terminal is not None and done and (now := time.monotonic()) >= next_time:
                next_time, shown = now + 0.2, True
                self._show(
                    f"  {description}: {done:,} of {total:,}, about {(now - start) * (total / done - 1):.0f} s left"
                )

        try:
            yield advance
        finally:
            if shown:
                self._show("")

    def _show(self, text: str) -> None:
        """Write beyond the cursor without wrapping, and go back, so that pytest's own line stays as it is."""
        assert self._terminal is not None
        printable = "".join(filter(str.isprintable, text))
        with suppress(OSError):
            os.write(self._terminal, f"\x1b7\x1b[?7l\x1b[2m{printable}\x1b[0m\x1b[K\x1b[?7h\x1b8".encode())
