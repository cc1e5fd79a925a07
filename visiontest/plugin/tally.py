"""How each test ended, from its reports. It is kept in every run, so it imports no NumPy."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest


@dataclass(frozen=True)
class Phase:
    """One report: of collection, setup, the call, a subtest or teardown."""

    when: str
    outcome: str
    facts: dict[str, Any]

    @property
    def attempt(self) -> int:
        return self.facts.get("attempt", 1)


@dataclass
class History:
    """A test's reports. Where it was run again, only the last attempt counts."""

    phases: list[Phase] = field(default_factory=list)

    @property
    def attempts(self) -> int:
        return max(phase.attempt for phase in self.phases)

    @property
    def last(self) -> list[Phase]:
        attempts = self.attempts
        return [phase for phase in self.phases if phase.attempt == attempts and phase.outcome != "rerun"]

    @property
    def earlier_setups(self) -> list[Phase]:
        """A fixture of a wider scope is not made again for a rerun."""
        attempts = self.attempts
        return [p for p in self.phases if p.attempt < attempts and (p.when, p.outcome) == ("setup", "passed")]

    @property
    def state(self) -> str:
        """One of errored, failed (an assertion), skipped, unfinished and passed."""
        last = self.last
        if failed := [phase for phase in last if phase.outcome == "failed"]:
            # A call can fail without an exception, for its subtests or for a strict xfail.
            asserted = all(phase.when == "call" and phase.facts.get("asserted", True) for phase in failed)
            return "failed" if asserted else "errored"
        if any(phase.outcome == "skipped" for phase in last):
            return "skipped"
        return "passed" if any(phase.when == "call" for phase in last) else "unfinished"


class Tally:
    def __init__(self) -> None:
        self.tests: dict[str, History] = {}

    def add(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        facts = json.loads(getattr(report, "visiontest", "{}"))
        history = self.tests.setdefault(facts.get("test", report.nodeid), History())
        if report.when not in ("collect", "setup", "call", "teardown") and history.phases:
            facts["attempt"] = history.attempts  # xdist's report of a worker that died
        history.phases.append(Phase(str(report.when), report.outcome, facts))

    @property
    def states(self) -> dict[str, str]:
        return {test: history.state for test, history in self.tests.items()}

    @property
    def saw_vision(self) -> bool:
        return any(phase.facts.get("vision") for history in self.tests.values() for phase in history.phases)

    def advice(self) -> Iterator[str]:
        """Once for each test."""
        for test, history in sorted(self.tests.items()):
            yield from [f"{test}: {p.facts['advice']}" for p in history.phases if "advice" in p.facts][:1]

    def scores(self) -> Iterator[tuple[str, str]]:
        for test, history in sorted(self.tests.items()):
            scores = dict(pair for p in (*history.earlier_setups, *history.last) for pair in p.facts.get("scores", ()))
            yield from ((f"{test}::{name}", value) for name, value in scores.items())
