"""The pytest plugin. pytest loads it for every run, so it imports nothing heavy until a test needs it."""

import pytest

from visiontest.plugin import plain_imports as plain_imports  # first, so that it serves the others
from visiontest.plugin.fixtures import all_fixtures, parametrize_degradations
from visiontest.plugin.options import add_options, read_settings
from visiontest.plugin.partial import PartialRun
from visiontest.plugin.reporting import Reporting
from visiontest.plugin.running import TestRunning
from visiontest.plugin.selection import LeftOut

globals().update(all_fixtures())


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "vision: a test that uses one of visiontest's fixtures")
    config.pluginmanager.register(TestRunning(config), "visiontest-running")
    config.pluginmanager.register(left_out := LeftOut(), "visiontest-selection")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporting(config, left_out), "visiontest-reporting")
        if not (settings := read_settings(config)).is_whole:
            config.pluginmanager.register(PartialRun(settings), "visiontest-partial")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    parametrize_degradations(metafunc)
