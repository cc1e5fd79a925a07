"""The plugin's work in the process that runs the tests: set the current run, and put what happened on each report."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pytest

from visiontest.base.run import CurrentTest, Run, use_run
from visiontest.plugin.fixtures import FIXTURES, is_ours
from visiontest.plugin.options import read_settings


class TestRunning:
    __test__ = False

    def __init__(self, config: pytest.Config) -> None:
        self._run = Run(
            settings=read_settings(config),
            update_baselines=config.getoption("vision_update_baselines"),
            siblings=getattr(config, "workerinput", {}).get("workercount", 1),
            in_process=bool(config.getoption("usepdb", False) or config.getoption("trace", False)),
        )
        stack = ExitStack()
        stack.enter_context(use_run(self._run, all_threads=True))
        config.add_cleanup(stack.close)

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
