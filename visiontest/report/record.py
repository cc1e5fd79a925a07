"""What a run found, as data that can cross from an xdist worker and be saved."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from visiontest.base.errors import counted
from visiontest.core.result import Result
from visiontest.core.views import Gallery, View, from_plain, to_plain
from visiontest.gates.explanation import Explanation
from visiontest.gates.outcome import Check, Outcome

# What became of a gate's failure. It failed its test; it was expected by `xfail`; it was provoked under
# `pytest.raises`; or something else caught it, so that nobody is known to have seen it.
FATES = ("failed", "expected", "provoked", "caught")
# The statuses that fail no test, and still keep a run from being green.
DOUBTS = ("caught", "warned", "unchecked", "skipped")
# Every status, in the order in which they are shown.
STATUSES = ("error", "failed", *DOUBTS, "expected", "provoked", "passed")


@dataclass(frozen=True)
class GateRecord:
    """`fate` is one of `FATES`, and means nothing for a gate that passed."""

    test: str
    outcome: Outcome
    result_key: str | None = None
    selection: str = ""
    fate: str = "failed"

    @classmethod
    def of(cls, test: str, outcome: Outcome) -> "GateRecord":
        if outcome.result is None:
            return cls(test, outcome)
        return cls(test, outcome, outcome.result._root._key, "; ".join(outcome.result._steps))

    @property
    def status(self) -> str:
        if not self.outcome.passed:
            return self.fate
        if "text" in self.outcome.baseline:  # a new baseline, in place of a check
            return "unchecked"
        return "warned" if self.outcome.warnings else "passed"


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
    # What else makes the run a failure, such as an interruption.
    warnings: list[str] = field(default_factory=list)
    # Vision tests that did not run to their end and did not fail, with the reasons.
    skipped: dict[str, str] = field(default_factory=dict)
    # The number of skipped tests that are not known to be vision tests.
    others_skipped: int = 0

    @classmethod
    def of(cls, results: Iterable[Result], outcomes: Iterable[tuple[str, Outcome]] = ()) -> "RunRecord":
        record = cls()
        for result in results:
            record.results.setdefault(result._key, ResultRecord(result._key, result))
        record.gates = [GateRecord.of(test, outcome) for test, outcome in outcomes]
        return record

    def add(self, other: "RunRecord") -> None:
        self.results |= other.results
        self.gates += other.gates
        self.errors |= other.errors
        self.warnings += other.warnings
        self.skipped |= other.skipped
        self.others_skipped += other.others_skipped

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
        return sorted(self.gates, key=lambda gate: (STATUSES.index(gate.status), gate.test))

    def ordered_results(self) -> list[ResultRecord]:
        return sorted(self.results.values(), key=lambda entry: self.tests_of(entry.key)[:1])

    @property
    def failed(self) -> list[GateRecord]:
        return [gate for gate in self.ordered_gates() if gate.status == "failed"]

    @property
    def status(self) -> str:
        """One of failed, doubtful, passed and none. Only passed gets a green tick."""
        statuses = {gate.status for gate in self.gates}
        if "failed" in statuses or self.errors or self.warnings:
            return "failed"
        if self.skipped or not statuses.isdisjoint(DOUBTS):
            return "doubtful"
        return "passed" if "passed" in statuses else "none"

    @property
    def headline(self) -> str:
        count = Counter(gate.status for gate in self.gates)
        passed = count["passed"] + count["warned"]
        if count["failed"]:
            lead = f"{count['failed']} of {counted(len(self.gates), 'gate')} failed"
        elif passed:
            lead = f"{counted(passed, 'gate')} passed"
        else:
            lead = "No gate was checked" if count["unchecked"] == len(self.gates) else "No gate passed"
        warned = f"{count['warned']} passed with warnings"
        if count["warned"] and not count["failed"]:
            lead, warned = f"{lead}, {count['warned']} with warnings", ""
        parts = [
            (count["warned"], warned),
            (count["caught"], f"{count['caught']} failed without failing a test"),
            (count["expected"], f"{count['expected']} failed as expected"),
            (count["provoked"], f"{count['provoked']} failed under pytest.raises"),
            (count["unchecked"], f"{counted(count['unchecked'], 'baseline update')} unchecked"),
            (len(self.errors), f"{counted(len(self.errors), 'test')} went wrong"),
            (len(self.skipped), f"{counted(len(self.skipped), 'vision test')} skipped"),
            (self.others_skipped, f"{counted(self.others_skipped, 'other test')} skipped"),
        ]
        return "; ".join([lead, *(text for number, text in parts if number and text), *self.warnings])


def encode_gate(gate: GateRecord) -> dict[str, Any]:
    outcome, told = gate.outcome, gate.outcome.explanation
    return {
        "test": gate.test,
        "result": gate.result_key,
        "selection": gate.selection,
        "status": gate.status,
        "claim": outcome.claim,
        "summary": outcome.summary,
        "warnings": list(outcome.warnings),
        **({"explanation": to_plain(vars(told))} if told != Explanation() else {}),
        "checks": [to_plain({**vars(check), "where": dict(check.where)}) for check in outcome.checks],
        **{name: to_plain(getattr(outcome, name)) for name in _PLAIN_FIELDS},
    }


_PLAIN_FIELDS = ("problems", "remarks", "evidence", "views", "baseline")


def decode_gate(plain: Mapping[str, Any]) -> GateRecord:
    outcome = Outcome(
        claim=plain["claim"],
        summary=plain["summary"],
        warnings=plain.get("warnings", ()),
        saved_explanation=Explanation(**from_plain(plain.get("explanation")) or {}),
        checks=[Check(**from_plain(check)) for check in plain["checks"]],
        **{name: from_plain(plain[name]) for name in _PLAIN_FIELDS},
    )
    # Version 1 says only whether a failure left its test passing, and not why.
    status = plain["status"] if "status" in plain else "caught" if plain["expected"] else "failed"
    fate = status if status in FATES else "failed"
    return GateRecord(plain["test"], outcome, plain["result"], plain["selection"], fate)
