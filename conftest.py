"""Settings shared by the project's tests and examples."""

import os
from pathlib import Path

import pytest

# It is a repository of its own, with its own settings; tests/plugin/test_story.py runs it.
collect_ignore = ["examples/shape_library"]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--no-skips", action="store_true", help="fail a test that is skipped for want of data or a tool")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow; run with --slow"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _insisting((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _insisting((yield), collector.config)


def _insisting(report, config):
    """A comparison with an outside tool that never runs would leave CI green."""
    if config.getoption("no_skips") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"--no-skips refuses this. {report.longrepr[2]}"
    return report


def _existing(folder, name, what):
    if folder is None or not (folder / name).exists():
        pytest.skip(f"needs {what} {name!r}, which may not be redistributed; see docs/development.md")
    return folder / name


def _data_folder():
    return Path(os.environ["VISIONTEST_DATA"]).absolute() if os.environ.get("VISIONTEST_DATA") else None


@pytest.fixture(scope="session")
def real_data():
    """`real_data("mpeg7")` is that dataset's folder; the test is skipped where it is absent."""
    folder = _data_folder()
    return lambda name: _existing(folder, name, "the dataset")


@pytest.fixture(scope="session")
def reference_data():
    """`reference_data("gpb")` is a folder of other tools' outputs, kept in `reference/` beside the datasets."""
    folder = _data_folder() and _data_folder().parent / "reference"
    return lambda name: _existing(folder, name, "the reference outputs")
