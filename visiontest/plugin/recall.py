"""Getting at an item that only a test can make, such as one of a fixture's arrays."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import pytest

from visiontest.base.errors import InputError
from visiontest.base.run import current_run, use_run


def item_from(test: str, item_id: str, fingerprint: str = "", /, *, seed: int | None = None) -> Any:
    """The item that a test gives to a protocol. Failures quote this for a dataset that has no files.

    It starts a dry run of the test, and stops it once a protocol gets the item.

    Parameters
    ----------
    test : str
        The test's id, as pytest takes it in the current folder.
    item_id : str
        The item's id.
    fingerprint : str, optional
        The start of its fingerprint, which tells it from another item with that id.
    seed : int, optional
        The run's seed, for data that is drawn by it. By default the project's.

    Returns
    -------
    Item
        The first that matches.
    """
    if (running := current_run().test) is not None and (item_id, fingerprint) in running.quoted:
        return running.quoted[item_id, fingerprint]
    if current_run().sought is not None:
        raise InputError(f"{test} asks for its own item before a protocol has got it. Move that line further down.")
    search, output = _Search(item_id, fingerprint), io.StringIO()
    with redirect_stdout(output):
        options = ["--vision-dry-run", "-o", "vision_summary=", "-o", "vision_export="]
        pytest.main([test, *options, *([] if seed is None else [f"--vision-seed={seed}"])], plugins=[search])
    if search.found is None:
        raise InputError(
            f"{test} gives no such item {item_id!r} to a protocol. Run this in the folder that pytest ran in, and "
            f"with the same data. pytest said:\n{output.getvalue()[-2000:]}"
        )
    return search.found


class _Search:
    def __init__(self, item_id: str, fingerprint: str) -> None:
        self._id, self._fingerprint = item_id, fingerprint
        self.found: Any = None

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Any:
        """Whatever the project's options, the test stays in this process, and no report is overwritten."""
        vars(config.option).update(numprocesses=0, htmlpath=None, xmlpath=None, vision_summary=None, vision_export=None)
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_protocol(self) -> Any:
        with use_run(replace(current_run(), sought=self._look), all_threads=True):
            return (yield)

    def _look(self, dataset: Any) -> None:
        for item in dataset:
            if item.id == self._id and item.fingerprint.startswith(self._fingerprint):
                self.found = item
                pytest.skip("the item was found")
