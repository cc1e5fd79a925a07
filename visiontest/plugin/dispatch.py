"""What one phase of a test found, as plain data that can cross from an xdist worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pytest

from visiontest.base.run import unrecorded
from visiontest.core.result import Result
from visiontest.core.result_file import result_text
from visiontest.gates.outcome import Outcome
from visiontest.report.failing_files import failing_files
from visiontest.report.record import GateRecord, encode_gate


def findings(
    test: str, results: Sequence[Result], outcomes: Sequence[Outcome], fates: Sequence[str], sent: set[str] | None
) -> dict[str, Any]:
    """`sent` has the keys of the results that this process has sent; it is None where no report will use them."""
    whole = {}
    if sent is not None:
        gated = [outcome.result._root for outcome in outcomes if outcome.result is not None]
        new = {result._key: result for result in (*results, *gated) if result._key not in sent}
        sent.update(new)
        whole = {key: _with_views(result) for key, result in new.items()}
    return {
        "made": [result._key for result in results],
        "results": whole,
        "gates": [
            encode_gate(replace(GateRecord.of(test, outcome), fate=fate))
            for outcome, fate in zip(outcomes, fates, strict=True)
        ],
    }


def with_failing_files(outcome: Outcome) -> Outcome:
    try:
        with unrecorded():
            return replace(outcome, views=[*outcome.views, *failing_files(outcome)])
    except pytest.fail.Exception:  # pytest-timeout
        return outcome


def _with_views(result: Result) -> str:
    try:
        with unrecorded():
            return result_text(result, result.views)
    # Views may call the algorithm again. If that fails or meets pytest-timeout, the run must go on.
    except (Exception, pytest.fail.Exception) as error:
        note = f"The protocol's own charts and pictures could not be made: {type(error).__name__}: {error}"
        study = replace(result._study, notes=(*result.notes, note))
        return result_text(replace(result, _study=study), ())
