"""Joining the tests' findings into the record of a run."""

import json
from collections.abc import Sequence
from dataclasses import replace

from visiontest.base.errors import counted
from visiontest.core.result import Result
from visiontest.core.result_file import decode_measurements
from visiontest.plugin.tally import History, Phase, Tally
from visiontest.report.record import GateRecord, ResultRecord, RunRecord, decode_gate


def gather(tally: Tally, *, cut_short: bool) -> RunRecord:
    record = RunRecord()
    _add_results(record, tally)
    others_failed = 0
    for test, history in tally.tests.items():
        gates = _gates(history)
        record.gates += gates
        is_vision = any(phase.facts.get("vision") for phase in history.phases)
        state = history.state
        if state in ("failed", "errored"):
            if not is_vision:
                others_failed += 1
            elif message := _error(history, gates):
                record.errors[test] = message
        elif reason := next((phase.facts["skipped"] for phase in history.last if "skipped" in phase.facts), None):
            record.skipped[test] = reason
        elif state == "skipped" and not is_vision:
            record.others_skipped += 1
    if others_failed:
        record.warnings.append(f"{counted(others_failed, 'other test')} failed")
    if cut_short:
        record.warnings.append("the run was cut short")
    return record


def _add_results(record: RunRecord, tally: Tally) -> None:
    counting = [(test, p.facts) for test, history in tally.tests.items() for p in history.earlier_setups + history.last]
    texts = {key: text for _, facts in counting for key, text in facts.get("results", {}).items()}
    for key, text in texts.items():
        record.results[key] = ResultRecord(key, decode_measurements(json.loads(text), Result))
    for test, key in dict.fromkeys((test, key) for test, facts in counting for key in facts.get("made", ())):
        if key in record.results:
            record.results[key].made_in.append(test)


def _gates(history: History) -> list[GateRecord]:
    def of(phases: Sequence[Phase]) -> list[GateRecord]:
        return [decode_gate(gate) for phase in phases for gate in phase.facts.get("gates", ())]

    gates = of(history.last)
    if (attempts := history.attempts) == 1:
        return gates
    repeated = {(gate.outcome.claim, gate.selection) for gate in gates}
    earlier = {(gate.outcome.claim, gate.selection): gate for gate in of(history.earlier_setups)}
    if history.state == "passed":
        warning = f"Its test failed at first, and passed only on attempt {attempts}."
        gates = [replace(g, outcome=replace(g.outcome, warnings=[*g.outcome.warnings, warning])) for g in gates]
    return [gate for key, gate in earlier.items() if key not in repeated] + gates


def _error(history: History, gates: Sequence[GateRecord]) -> str | None:
    """What went wrong in a test that failed, beyond its gates."""
    failed = [phase.facts for phase in history.last if phase.outcome == "failed"]
    for facts in failed:
        at_gate = facts.get("asserted") and any(gate["status"] == "failed" for gate in facts.get("gates", ()))
        if "message" in facts and not at_gate:
            return facts["message"]
    return None if any(gate.status == "failed" for gate in gates) else "It failed; see pytest's output."
