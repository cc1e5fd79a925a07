"""Settings shared by the project's tests and examples."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["pytester"]
# It is a repository of its own, with its own settings; tests/plugin/test_story.py runs it.
collect_ignore = ["examples/shape_library"]

settings.register_profile("visiontest", derandomize=True, database=None, deadline=None)
settings.load_profile("visiontest")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow; run with --slow"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    """pytester forgets the modules that were imported during a test, and compiled ones cannot be imported twice."""
    loaded = dict(sys.modules) if "pytester" in getattr(item, "fixturenames", ()) else {}
    try:
        return (yield)
    finally:
        for name, module in loaded.items():
            if not name.rpartition(".")[2].startswith(("test_", "conftest")):
                sys.modules.setdefault(name, module)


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
