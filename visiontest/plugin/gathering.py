"""Joining the tests' findings into the record of a run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from visiontest.base.errors import counted
from visiontest.core.result import Result
from visiontest.core.result_file import decode_measurements
from visiontest.report.record import ResultRecord, RunRecord, decode_gate


def gather(
    findings: Sequence[tuple[str, bool, Mapping[str, Any]]],
    failures: Mapping[str, Mapping[str, Any]],
    states: Mapping[str, str],
    *,
    cut_short: bool,
) -> RunRecord:
    """`findings` holds, for each phase of a test that found something, its id, whether it failed, and the facts."""
    record = RunRecord()
    for _, failed, facts in findings:
        for key, text in facts["results"].items():
            if key not in record.results:
                record.results[key] = ResultRecord(key, decode_measurements(json.loads(text), Result))
        record.gates += [replace(decode_gate(gate), expected=not failed) for gate in json.loads(facts["gates"])]
    for test, _, facts in findings:
        for key in record.results.keys() & set(facts["made"]):
            record.results[key].made_in.append(test)
    involved = {test for test, _, _ in findings}
    explained = {gate.test for gate in record.failed}
    for test, facts in failures.items():
        if (facts.get("ours") or test in involved) and not (test in explained and facts.get("asserted")):
            record.errors[test] = facts.get("message", "It failed; see pytest's output.")
    others = [test for test, state in states.items() if state in ("failed", "errored")]
    if count := len(set(others) - explained - record.errors.keys()):
        record.warnings.append(f"{counted(count, 'other test')} failed")
    if cut_short:
        record.warnings.append("the run was cut short")
    return record
