"""The plugin's work where tests run: set the current run, and put what happened on each test's report."""

import json
import os
import threading
import traceback
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytest

from visiontest.base.errors import AlgorithmError, InputError, MissingData, counted
from visiontest.base.run import CurrentTest, NotRun, Run, current_run, use_run
from visiontest.base.user_code import remember_bindings
from visiontest.plugin import rerun
from visiontest.plugin.fates import fate
from visiontest.plugin.fixtures import FIXTURES, is_ours
from visiontest.plugin.identity import is_vision, plain_id
from visiontest.plugin.options import path_option, read_settings, wants_html
from visiontest.plugin.recorder import TestRecorder
from visiontest.plugin.threads import failing_with_threads, still_working

_OUR_ERRORS = (InputError, MissingData, AlgorithmError)
_PACKAGE = Path(__file__).parents[1]


@dataclass
class _Attempt:
    """One run of a test. pytest-rerunfailures and its like make several."""

    number: int = 0
    is_vision: bool = False
    # It asked for something outside a dry or partial run, and so did not reach its end.
    is_cut_short: bool = False
    threads: set[threading.Thread] = field(default_factory=set)
    properties: list[tuple[str, str]] = field(default_factory=list)


_ATTEMPT = pytest.StashKey[_Attempt]()


def _is_users(entry: Any) -> bool:
    return not (Path(entry.path).is_relative_to(_PACKAGE) or "joblib" in Path(entry.path).parts)


def _comes_from(error: BaseException, package: str) -> bool:
    """Every error of a test passes through this plugin's own hooks, which says nothing about it."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(name.partition(".")[0] == package and not name.startswith("visiontest.plugin") for name in modules)


def _is_assertion(error: BaseException) -> bool:
    """pytest-timeout stops a test with `pytest.fail`, but that is an accident and not a verdict."""
    return isinstance(error, AssertionError | pytest.fail.Exception) and not _comes_from(error, "pytest_timeout")


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped").removeprefix(": ") or "No reason was given."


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

    def pytest_collection_finish(self) -> None:
        remember_bindings()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        module = getattr(item, "module", None)
        name = plain_id(item).partition("::")[2]
        test = CurrentTest(item.path, name, getattr(module, "__name__", None), id=rerun.runnable_id(item))
        patched = not {"monkeypatch", "mocker"}.isdisjoint(getattr(item, "fixturenames", ()))
        with use_run(replace(self._run, test=test, in_process=self._run.in_process or patched), all_threads=True):
            return (yield)

    @pytest.hookimpl(tryfirst=True, wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        earlier = item.stash.get(_ATTEMPT, _Attempt())
        item.stash[_ATTEMPT] = _Attempt(earlier.number + 1)
        if earlier.number:
            # What the earlier attempt claimed and sent no longer counts.
            self._sent.clear()
            item.user_properties[:] = [pair for pair in item.user_properties if pair not in earlier.properties]
            if (test := current_run().test) is not None:
                test.baselines_used.clear()
        self._recorder.unjudged = []
        with self._skipping_what_is_not_run(item):
            return (yield)

    @contextmanager
    def _skipping_what_is_not_run(self, item: pytest.Item) -> Iterator[None]:
        """In a dry run, a test's own assertions are on a few calls, and mean nothing."""
        __tracebackhide__ = True
        try:
            yield
        except (NotRun, AssertionError, pytest.fail.Exception) as error:
            if not (isinstance(error, NotRun) or self._run.settings.dry_run):
                raise
            attempt = item.stash.setdefault(_ATTEMPT, _Attempt(1))
            attempt.is_cut_short = attempt.is_vision = True
            reason = str(error) if isinstance(error, NotRun) else "A dry run ends at an assertion that needs all of it."
            raise pytest.skip.Exception(reason, _use_item_location=True) from None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        before = set(threading.enumerate())
        with self._skipping_what_is_not_run(item), failing_with_threads(lambda e: _comes_from(e, "visiontest")):
            returned = yield
        attempt = item.stash.setdefault(_ATTEMPT, _Attempt(1))
        attempt.threads = set(threading.enumerate()) - before
        if self._run.settings.dry_run:
            raise pytest.skip.Exception("dry run", _use_item_location=True)
        if unjudged := self._recorder.unjudged:
            attempt.is_vision = True
            reason = f"This partial run left out {counted(len(unjudged), 'gate')}. {unjudged[0]}"
            raise pytest.skip.Exception(reason, _use_item_location=True)
        return returned

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if report.skipped and is_vision(collector):
            report.visiontest = json.dumps({"vision": True, "skipped": _skip_reason(report)})
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        if call.excinfo and call.excinfo.errisinstance(_OUR_ERRORS) and not self._config.getoption("fulltrace", False):
            # These messages say it all; of the traceback, only the user's own frames are of interest.
            call.excinfo.traceback = call.excinfo.traceback.filter(_is_users) or call.excinfo.traceback
        error = call.excinfo.value if call.excinfo else None
        failed = [outcome for outcome, _ in self._recorder.outcomes if not outcome.passed]
        if isinstance(error, AlgorithmError):
            rerun.add_line(error, rerun.rerun_line(item, error._case))
        elif isinstance(error, AssertionError) and failed:
            rerun.add_line(error, rerun.rerun_line(item, rerun.case_of(failed[-1])))
        report = yield
        attempt = item.stash.setdefault(_ATTEMPT, _Attempt(1))
        facts: dict[str, Any] = {}
        if self._run.settings.dry_run:
            self._recorder.results = []  # of a few calls, and not to be reported
            if self._recorder.costs:
                facts["costs"], self._recorder.costs = self._recorder.costs, []
            if attempt.is_cut_short:
                facts["cut short"] = True
        if self._recorder.results or self._recorder.outcomes:
            facts |= self._findings(item, report, error)
            attempt.is_vision = True
        if call.excinfo and report.failed:
            facts["asserted"] = _is_assertion(call.excinfo.value)
            facts["message"] = call.excinfo.exconly()[:2000].removeprefix("visiontest.base.errors.")
            marked = item.get_closest_marker("vision") is not None
            attempt.is_vision |= (
                marked or isinstance(error, _OUR_ERRORS) or _comes_from(call.excinfo.value, "visiontest")
            )
        elif (reason := _why_unchecked(item, report, error, facts)) and (attempt.is_vision or is_vision(item)):
            facts["skipped"] = reason
            attempt.is_vision = True
        if attempt.is_vision:
            facts["vision"] = True
        if self._recorder.advised:
            facts["advice"], self._recorder.advised = self._recorder.advised, ""
        if attempt.number > 1:
            facts["attempt"] = attempt.number
        if (test := plain_id(item)) != item.nodeid:
            facts["test"] = test
        if facts:
            # As ASCII text, because a NumPy scalar or half a surrogate pair would kill an xdist worker.
            report.visiontest = json.dumps(facts)
        return report

    def _findings(self, item: pytest.Item, report: pytest.TestReport, error: BaseException | None) -> dict[str, Any]:
        from visiontest.plugin import junit
        from visiontest.plugin.dispatch import findings, with_failing_files

        results, decided = self._recorder.results, self._recorder.outcomes
        self._recorder.results, self._recorder.outcomes = [], []
        outcomes = [outcome for outcome, _ in decided]
        fates = ["failed" if outcome.passed else fate(outcome, waiting, error, report) for outcome, waiting in decided]
        for index, outcome in enumerate(outcomes):
            if not outcome.passed and fates[index] != "provoked":
                outcome = replace(outcome, remarks=[*outcome.remarks, rerun.rerun_line(item, rerun.case_of(outcome))])
                outcomes[index] = with_failing_files(outcome) if path_option(self._config, "export") else outcome
        facts = findings(
            plain_id(item), results, outcomes, fates, self._sent if self._recorder.wants_pictures else None
        )
        if self._config.getoption("xmlpath", None):
            properties = junit.properties(results, outcomes)
            if junit.scores_go_on_tests(self._config):
                item.stash[_ATTEMPT].properties += properties
                item.user_properties += properties
                report.user_properties += properties
            else:
                facts["scores"] = properties
        return facts


def _why_unchecked(
    item: pytest.Item, report: pytest.TestReport, error: BaseException | None, facts: dict[str, Any]
) -> str | None:
    """Why gates of a test that has not failed may have gone unchecked."""
    if report.skipped and not hasattr(report, "wasxfail"):
        return _skip_reason(report)
    if report.skipped and not any(gate["status"] == "expected" for gate in facts.get("gates", ())):
        cause = traceback.format_exception_only(error)[0].strip() if error else report.wasxfail
        return f"It is marked xfail, and ended other than at a gate: {cause[:300]}"
    if report.when == "teardown" and still_working(item.stash[_ATTEMPT].threads, item.path, _PACKAGE / "gates"):
        return "It ended while a thread of its own was still working. Join the thread, so that its gates count."
    return None
