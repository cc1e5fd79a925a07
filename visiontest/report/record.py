"""What a run found, as data that can cross from an xdist worker and be saved."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from visiontest.base.errors import counted
from visiontest.core.result import Result
from visiontest.core.views import Gallery, View, from_plain, to_plain
from visiontest.gates.outcome import Check, Outcome


@dataclass(frozen=True)
class GateRecord:
    """`expected` marks a failure that did not fail its test, as under `xfail` or `pytest.raises`."""

    test: str
    outcome: Outcome
    result_key: str | None = None
    selection: str = ""
    expected: bool = False

    @classmethod
    def of(cls, test: str, outcome: Outcome) -> "GateRecord":
        if outcome.result is None:
            return cls(test, outcome)
        return cls(test, outcome, outcome.result._root._key, "; ".join(outcome.result._steps))

    @property
    def status(self) -> str:
        return "passed" if self.outcome.passed else "expected" if self.expected else "failed"


@dataclass
class ResultRecord:
    key: str
    result: Result
    made_in: list[str] = field(default_factory=list)


@dataclass
class RunRecord:
    results: dict[str, ResultRecord] = field(default_factory=dict)
    gates: list[GateRecord] = field(default_factory=list)
    # Tests that went wrong other than at a gate, with their messages.
    errors: dict[str, str] = field(default_factory=dict)
    # What else keeps the run from being green, such as an interruption.
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, results: Iterable[Result], outcomes: Iterable[tuple[str, Outcome]] = ()) -> "RunRecord":
        record = cls()
        for result in results:
            record.results.setdefault(result._key, ResultRecord(result._key, result))
        record.gates = [GateRecord.of(test, outcome) for test, outcome in outcomes]
        return record

    def gates_of(self, key: str) -> list[GateRecord]:
        return [gate for gate in self.ordered_gates() if gate.result_key == key]

    def own_views(self, gate: GateRecord) -> list[View]:
        """The gate's views, without those that its result shows anyway."""
        if not gate.outcome.views or gate.result_key not in self.results:
            return list(gate.outcome.views)
        shown = to_plain([view for view in self.results[gate.result_key].result.views if not isinstance(view, Gallery)])
        return [view for view in gate.outcome.views if to_plain(view) not in shown]

    def tests_of(self, key: str) -> list[str]:
        """Which test first uses a shared fixture depends on xdist, so those that gate it are preferred."""
        return sorted({gate.test for gate in self.gates if gate.result_key == key} or set(self.results[key].made_in))

    def ordered_gates(self) -> list[GateRecord]:
        return sorted(self.gates, key=lambda gate: (("failed", "expected", "passed").index(gate.status), gate.test))

    def ordered_results(self) -> list[ResultRecord]:
        return sorted(self.results.values(), key=lambda entry: self.tests_of(entry.key)[:1])

    @property
    def failed(self) -> list[GateRecord]:
        return [gate for gate in self.ordered_gates() if gate.status == "failed"]

    @property
    def status(self) -> str:
        return "failed" if self.failed or self.errors or self.warnings else "passed" if self.gates else "none"

    @property
    def headline(self) -> str:
        passed = sum(gate.status == "passed" for gate in self.gates)
        if self.failed:
            parts = [f"{len(self.failed)} of {counted(len(self.gates), 'gate')} failed"]
        elif self.gates:
            parts = [f"{counted(passed, 'gate')} passed"]
            parts += [f"{len(self.gates) - passed} failed as expected"] * (passed < len(self.gates))
        else:
            parts = ["No gate was checked"]
        parts += [f"{counted(len(self.errors), 'test')} went wrong"] * bool(self.errors)
        return "; ".join([*parts, *self.warnings])


def encode_gate(gate: GateRecord) -> dict[str, Any]:
    outcome = gate.outcome
    return {
        "test": gate.test,
        "result": gate.result_key,
        "selection": gate.selection,
        "expected": gate.expected,
        "claim": outcome.claim,
        "summary": outcome.summary,
        "checks": [to_plain({**vars(check), "where": dict(check.where)}) for check in outcome.checks],
        **{name: to_plain(getattr(outcome, name)) for name in _PLAIN_FIELDS},
    }


_PLAIN_FIELDS = ("problems", "remarks", "evidence", "views", "baseline")


def decode_gate(plain: Mapping[str, Any]) -> GateRecord:
    outcome = Outcome(
        claim=plain["claim"],
        summary=plain["summary"],
        checks=[Check(**from_plain(check)) for check in plain["checks"]],
        **{name: from_plain(plain[name]) for name in _PLAIN_FIELDS},
    )
    return GateRecord(plain["test"], outcome, plain["result"], plain["selection"], plain["expected"])
