"""The plugin's work where tests run: set the current run, and put what happened on each test's report."""

import os
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from visiontest.base.errors import AlgorithmError, InputError, MissingData
from visiontest.base.run import CurrentTest, Run, use_run
from visiontest.plugin.fixtures import FIXTURES, is_ours
from visiontest.plugin.options import path_option, read_settings, wants_html
from visiontest.plugin.recorder import TestRecorder

_OUR_ERRORS = (InputError, MissingData, AlgorithmError)
_PACKAGE = Path(__file__).parents[1]


def _is_users(entry: Any) -> bool:
    return not (Path(entry.path).is_relative_to(_PACKAGE) or "joblib" in Path(entry.path).parts)


class TestRunning:
    __test__ = False

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._sent: set[str] = set()
        stack = ExitStack()
        config.add_cleanup(stack.close)
        worker = getattr(config, "workerinput", {})
        # Capturing is suspended while pytest configures itself, so this is the real terminal.
        terminal = os.dup(2) if not worker and os.isatty(2) and os.environ.get("TERM") != "dumb" else None
        if terminal is not None:
            stack.callback(os.close, terminal)
        reporting = wants_html(config) or path_option(config, "export") is not None
        self._recorder = TestRecorder(wants_pictures=reporting, terminal=terminal)
        self._run = Run(
            settings=read_settings(config),
            recorder=self._recorder,
            update_baselines=config.getoption("vision_update_baselines"),
            siblings=worker.get("workercount", 1),
            in_process=bool(config.getoption("usepdb", False) or config.getoption("trace", False)),
        )
        stack.enter_context(use_run(self._run, all_threads=True))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if used := FIXTURES.intersection(getattr(item, "fixturenames", ())):
                definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
                if any(is_ours(definitions.get(name)) for name in used):
                    item.add_marker("vision")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        module = getattr(item, "module", None)
        test = CurrentTest(item.path, item.nodeid.partition("::")[2], getattr(module, "__name__", None))
        patched = not {"monkeypatch", "mocker"}.isdisjoint(getattr(item, "fixturenames", ()))
        with use_run(replace(self._run, test=test, in_process=self._run.in_process or patched), all_threads=True):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        if call.excinfo and call.excinfo.errisinstance(_OUR_ERRORS) and not self._config.getoption("fulltrace", False):
            # These messages say it all; of the traceback, only the user's own frames are of interest.
            call.excinfo.traceback = call.excinfo.traceback.filter(_is_users) or call.excinfo.traceback
        report = yield
        error = call.excinfo.value if call.excinfo and report.failed else None
        facts: dict[str, Any] = {}
        if error is not None:
            ours = isinstance(error, _OUR_ERRORS) or item.get_closest_marker("vision")
            facts["asserted"] = call.when == "call" and isinstance(error, AssertionError | pytest.fail.Exception)
            facts["ours"] = bool(ours)
            facts["message"] = call.excinfo.exconly()[:2000].removeprefix("visiontest.base.errors.")  # type: ignore[union-attr]
        if self._recorder.results or self._recorder.outcomes:
            facts |= self._findings(item, report)
        if facts:
            report.visiontest = facts
        return report

    def _findings(self, item: pytest.Item, report: pytest.TestReport) -> dict[str, Any]:
        from visiontest.plugin.dispatch import findings, junit_properties

        results, outcomes = self._recorder.results, self._recorder.outcomes
        self._recorder.results, self._recorder.outcomes = [], []
        if self._config.getoption("xmlpath", None):
            properties = [*dict.fromkeys(junit_properties(results, outcomes))]
            item.user_properties += properties
            report.user_properties += properties
        return findings(item.nodeid, results, outcomes, self._sent if self._recorder.wants_pictures else None)
