"""What one phase of a test found, as JSON text. Under xdist, anything but built-in types would kill the worker."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from visiontest.base.run import unrecorded
from visiontest.core.result import Result
from visiontest.core.result_file import result_text
from visiontest.core.tabulate import plain_metrics
from visiontest.core.where import in_words
from visiontest.gates.outcome import Outcome
from visiontest.report.record import GateRecord, encode_gate


def findings(
    test: str, results: Sequence[Result], outcomes: Sequence[Outcome], sent: set[str] | None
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
        "gates": json.dumps([encode_gate(GateRecord.of(test, outcome)) for outcome in outcomes]),
    }


def _with_views(result: Result) -> str:
    try:
        with unrecorded():
            return result_text(result, result.views)
    except Exception as error:  # views may call the algorithm again; that must not end the whole run
        note = f"The protocol's own charts and pictures could not be made: {type(error).__name__}: {error}"
        study = replace(result._study, notes=(*result.notes, note))
        return result_text(replace(result, _study=study), ())


def junit_properties(results: Sequence[Result], outcomes: Sequence[Outcome]) -> Iterator[tuple[str, str]]:
    """Every score of the results that the test made, and those that its gates checked."""
    for result in results:
        for name in plain_metrics(result):
            for cell in result.cells(name):
                yield f"{result.protocol}.{name}[{in_words(cell.where)}]", f"{cell.score:.10g}"
    for outcome in outcomes:
        if (gated := outcome.result) is not None and (gated._steps or all(gated is not made for made in results)):
            subset = len(gated.ids) < len(gated._root.ids)
            for check in outcome.checks:
                condition = "; ".join([in_words(check.where), *(gated._steps if subset else ())])
                yield f"{gated.protocol}.{check.metric}[{condition}]", f"{check.value:.10g}"
