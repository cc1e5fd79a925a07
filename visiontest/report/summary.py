"""A run in brief: as Markdown for a pull request, and as lines for a terminal."""

from visiontest.base.errors import listing
from visiontest.core.where import in_words
from visiontest.report.record import GateRecord, RunRecord
from visiontest.report.tables import markdown_text

# GitHub refuses a comment of more than 65,536 characters; these keep a summary far below that.
_MOST_ROWS, _MOST_DETAILS, _MOST_CHANGES, _LONGEST = 20, 6, 8, 220
_SIGNS = {"passed": "✅", "failed": "❌", "expected": "⚠️", "none": "➖"}


def _text(text: str) -> str:
    return markdown_text(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")


def markdown_summary(record: RunRecord) -> str:
    gates = record.ordered_gates()
    rows = [f"| ❌ error | {_text(test)} | | {_text(message)} |" for test, message in sorted(record.errors.items())]
    rows += [
        f"| {_SIGNS[g.status]} {g.status} | {_text(g.test)} | {_text(g.outcome.claim)} | {_text(g.outcome.summary)} |"
        for g in gates
    ]
    lines = [f"## {_SIGNS[record.status]} visiontest: {_text(record.headline)}", ""]
    if rows:
        lines += ["| Verdict | Test | Gate | Finding |", "|---|---|---|---|", *rows[:_MOST_ROWS], ""]
    if len(rows) > _MOST_ROWS:
        lines += [f"{len(rows) - _MOST_ROWS} more are in the report.", ""]
    for details in [details for gate in gates if (details := _details(gate))][:_MOST_DETAILS]:
        lines += details
    return "\n".join(lines)


def _details(gate: GateRecord) -> list[str]:
    outcome = gate.outcome
    notable = [c for c in outcome.checks if c.change or (not c.passed and not gate.expected)]
    notable.sort(key=lambda check: (check.passed, check.change))
    broken = outcome.baseline.get("broken")
    if not notable and not broken:
        return []
    lines = [f"### {_text(gate.test)}: {_text(outcome.claim)}", ""]
    for check in notable[:_MOST_CHANGES]:
        word = "failed" if not check.passed else "better" if check.change > 0 else "worse"
        lines.append(f"- **{word}** at {_text(in_words(check.where))}: {_text(check.text)}")
    if len(notable) > _MOST_CHANGES:
        lines.append(f"- and {len(notable) - _MOST_CHANGES} more")
    if broken:
        lines += ["", f"Newly broken or worse: {_text(listing(broken))}"]
    return [*lines, ""]


def terminal_rows(record: RunRecord, most: int = 15) -> list[tuple[str, str]]:
    """The status and the text of a line for each gate, failures first."""
    rows = [("error", test, message.partition("\n")[0]) for test, message in sorted(record.errors.items())]
    rows += [(g.status, g.test, f"{g.outcome.claim}: {g.outcome.summary}") for g in record.ordered_gates()]
    rows = [(status, test.partition("::")[2] or test, text[:_LONGEST]) for status, test, text in rows]
    width = min(40, max((len(test) for _, test, _ in rows[:most]), default=0))
    lines = [(status, f"{status:<8} {test:<{width}}  {text}") for status, test, text in rows[:most]]
    return lines + [("", f"and {len(rows) - most} more")] * (len(rows) > most)
