"""The end of a dry or partial run: what it cost or left out, and an exit status that is no pass if nothing passed."""

import json
from typing import Any

import pytest

from visiontest.base.errors import counted
from visiontest.base.run import Cost
from visiontest.base.settings import Settings
from visiontest.formats.markup import printable


class PartialRun:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._costs: dict[str, list[Cost]] = {}
        self._cut_short: set[str] = set()
        self._has_results = self._checked = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        facts = json.loads(getattr(report, "visiontest", "{}"))
        test = facts.get("test", report.nodeid)
        self._has_results |= bool(facts.get("made"))
        # A test may also check a result with a plain assert.
        self._checked |= bool(facts.get("gates")) or (
            self._has_results and report.when == "call" and not report.skipped
        )
        if facts.get("cut short") or report.failed:
            self._cut_short.add(test)
        if "costs" in facts or "cut short" in facts:
            self._costs.setdefault(test, []).extend(Cost(*cost) for cost in facts.get("costs", ()))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.config.getoption("collectonly"):
            return
        if self._settings.dry_run or (self._settings.only and not self._checked):
            session.exitstatus = session.exitstatus or pytest.ExitCode.NO_TESTS_COLLECTED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._settings.dry_run:
            terminalreporter.write_sep("=", "visiontest: dry run, in which nothing is checked", yellow=True)
            for test, costs in sorted(self._costs.items()):
                terminalreporter.write_line(printable(f"{test}: {_in_words(costs, test in self._cut_short)}"))
            every = [cost for costs in self._costs.values() for cost in costs]
            terminalreporter.write_line(f"In all, in one process: {_in_words(every, bool(self._cut_short))}")
        elif self._settings.only and not self._checked:
            terminalreporter.write_line(printable(f"No test checked the case {self._settings.only!r}."), red=True)
        else:
            terminalreporter.write_line("This run was partial, and says nothing of what it left out.", yellow=True)


def _in_words(costs: list[Cost], is_cut_short: bool) -> str:
    if not costs:
        return "no call could be counted"
    calls, seconds, made = (sum(cost[part] for cost in costs) for part in range(3))
    text = f"{counted(int(calls), 'call')}, about {_duration(seconds)} (estimated from {made:,})"
    return f"at least {text}" if is_cut_short else text


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
