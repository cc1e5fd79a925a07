"""The tests that were collected and then left out, by an option or by any hook."""

from typing import Any

import pytest

from visiontest.plugin.identity import plain_id

_KEY = "visiontest_left_out"


class LeftOut:
    """Hooks need not announce what they drop, and under xdist only the workers collect."""

    def __init__(self) -> None:
        self.tests: set[str] = set()
        self._collected: list[pytest.Item] = []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.tests = {plain_id(item) for item in set(self._collected).difference(session.items)}
        self._collected = []
        getattr(session.config, "workeroutput", {})[_KEY] = sorted(self.tests)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.tests.update(getattr(node, "workeroutput", {}).get(_KEY, ()))
