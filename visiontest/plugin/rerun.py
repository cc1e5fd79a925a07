"""The command that runs a failure again."""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from visiontest.base.settings import PYTEST, RERUN_PREFIX, case_text
from visiontest.plugin.identity import plain_id

# The options that decide what is measured, and what it is held to.
_KEPT = ("seed", "data", "against")


def runnable_id(item: pytest.Item) -> str:
    """A test's id starts from the root folder, and a command from where pytest was started."""
    path = item.path
    with suppress(ValueError):  # on another drive
        path = Path(os.path.relpath(path, item.config.invocation_params.dir))
    return f"{path.as_posix()}::{plain_id(item).partition('::')[2]}"


def rerun_line(item: pytest.Item, case: Mapping[str, Any]) -> str:
    """For the folder that pytest was started in. Without a case, it repeats as much of the test as ran now."""
    config = item.config
    names = _KEPT if case else (*_KEPT, "sample", "only")
    options = {name: config.getoption(f"vision_{name}") for name in names} | ({"only": case_text(case)} if case else {})
    words = [*PYTEST.split(), runnable_id(item)]
    words += [f"--vision-{name}={value}" for name, value in options.items() if value is not None]
    return RERUN_PREFIX + shlex.join(words)


def case_of(outcome: Any) -> dict[str, Any]:
    """That of a failed gate's first piece of evidence, as far as its protocol can be narrowed to it."""
    if outcome.result is None or not outcome.evidence:
        return {}
    return {key: value for key, value in outcome.evidence[0].case.items() if key in outcome.result._study.narrowable}


def add_line(error: BaseException, line: str) -> None:
    """A shared fixture raises one error in several tests, so an earlier line is replaced."""
    error.__notes__ = [*(note for note in getattr(error, "__notes__", ()) if not note.startswith(RERUN_PREFIX)), line]
