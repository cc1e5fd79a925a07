"""What became of the exception that a failed gate raised."""

import gc
import traceback
from collections.abc import Sequence
from typing import Any

import pytest


def waiting_raises() -> list[pytest.ExceptionInfo[BaseException]]:
    """The `excinfo` of each `pytest.raises` block that is open now. pytest has no hook or list for them."""
    found = [info for info in gc.get_referrers(pytest.ExceptionInfo) if type(info) is pytest.ExceptionInfo]
    return [info for info in found if _value(info) is None]


def fate(
    outcome: Any,
    waiting: Sequence[pytest.ExceptionInfo[BaseException]],
    error: BaseException | None,
    report: pytest.TestReport,
) -> str:
    """`waiting` is from when the gate failed, and `error` is what ended this phase of its test."""
    if any(_tells_of(_value(info), outcome) for info in waiting):
        return "provoked"
    if _tells_of(error, outcome):
        if report.failed:
            return "failed"
        if hasattr(report, "wasxfail"):
            return "expected"
    return "caught"


def _value(info: pytest.ExceptionInfo[BaseException]) -> BaseException | None:
    try:
        return info.value
    except (AssertionError, TypeError):  # its block has not ended; python -O drops the assertion
        return None


def _tells_of(error: BaseException | None, outcome: Any) -> bool:
    """By its text, so that a failure is still known after it was wrapped, chained or put into a group."""
    return error is not None and outcome.message().partition("\n")[0] in "".join(traceback.format_exception(error))
