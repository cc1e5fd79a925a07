"""The table of verdicts, which the terminal, Markdown and HTML all show."""

from dataclasses import dataclass

from visiontest.base.errors import counted
from visiontest.report.record import STATUSES, GateRecord, RunRecord

_CAUGHT = (
    "This failure did not fail its test: an except clause or a thread kept it. "
    "If it is intended, use pytest.raises or xfail."
)


def short_name(test: str) -> str:
    return test.partition("::")[2] or test


@dataclass(frozen=True)
class Verdict:
    """A gate, a test that went wrong, or the tests that were skipped for one reason."""

    status: str
    test: str
    finding: str
    gate: GateRecord | None = None
    # The gate's place among the run's ordered gates.
    number: int | None = None

    @property
    def short_test(self) -> str:
        return short_name(self.test)

    @property
    def claim(self) -> str:
        return self.gate.outcome.claim if self.gate else ""

    @property
    def lead(self) -> str:
        return self.gate.outcome.explanation.lead if self.gate else ""

    @property
    def warnings(self) -> list[str]:
        if self.status == "caught":
            return [_CAUGHT]
        return list(self.gate.outcome.warnings) if self.gate and self.gate.outcome.passed else []


def verdicts(record: RunRecord) -> list[Verdict]:
    """The worst first."""
    rows = [Verdict("error", test, message) for test, message in sorted(record.errors.items())]
    rows += [
        Verdict(gate.status, gate.test, gate.outcome.explanation.plain(gate.outcome.summary), gate, number)
        for number, gate in enumerate(record.ordered_gates())
    ]
    by_reason: dict[str, list[str]] = {}
    for test, reason in sorted(record.skipped.items()):
        by_reason.setdefault(reason, []).append(test)
    for reason, (first, *others) in by_reason.items():
        finding = f"{reason} (and {counted(len(others), 'more test')})" if others else reason
        rows.append(Verdict("skipped", first, finding))
    return sorted(rows, key=lambda row: STATUSES.index(row.status))
