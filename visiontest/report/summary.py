"""A run in brief: as Markdown for a pull request, and as lines for a terminal."""

import itertools

from visiontest.base.errors import listing
from visiontest.core.where import in_words
from visiontest.report.record import DOUBTS, GateRecord, RunRecord
from visiontest.report.tables import markdown_text
from visiontest.report.text import printable, shortened
from visiontest.report.verdicts import Verdict, verdicts

_MOST_ROWS, _MOST_DETAILS, _MOST_CHANGES, _MOST_WARNINGS = 20, 6, 8, 4
_LONGEST, _LONGEST_FINDING = 220, 1000
# GitHub refuses a comment of more than 65,536 characters.
_ROOM_FOR_ROWS, _ROOM_FOR_DETAILS = 40_000, 20_000
_SIGNS = {"passed": "✅", "failed": "❌", "error": "❌", **dict.fromkeys(("doubtful", *DOUBTS), "⚠️")}
_NEUTRAL = "➖"


def _text(text: str, most: int = _LONGEST) -> str:
    return markdown_text(shortened(text, most))


def markdown_summary(record: RunRecord) -> str:
    every = verdicts(record)
    rows = _fitting([_row(verdict) for verdict in every[:_MOST_ROWS]], _ROOM_FOR_ROWS)
    lines = [f"## {_SIGNS.get(record.status, _NEUTRAL)} visiontest: {markdown_text(record.headline)}", ""]
    if rows:
        lines += ["| Verdict | Test | Gate | Finding |", "|---|---|---|---|", *rows, ""]
    if len(every) > len(rows):
        lines += [f"{len(every) - len(rows)} more are in the report.", ""]
    details = ["\n".join(details) for gate in record.ordered_gates() if (details := _details(gate))]
    return "\n".join(lines + _fitting(details[:_MOST_DETAILS], _ROOM_FOR_DETAILS))


def _fitting(texts: list[str], room: int) -> list[str]:
    return [text for text, used in zip(texts, itertools.accumulate(map(len, texts)), strict=True) if used <= room]


def _row(verdict: Verdict) -> str:
    finding = [_text(verdict.finding, _finding_length(verdict))]
    finding += [f"**Warning:** {_text(warning, _LONGEST_FINDING)}" for warning in _warnings(verdict)]
    status = f"{_SIGNS.get(verdict.status, _NEUTRAL)} {verdict.status}"
    return f"| {status} | {_text(verdict.test)} | {_text(verdict.claim)} | {'<br>'.join(finding)} |"


def _finding_length(verdict: Verdict) -> int:
    """pytest prints a failure in full, but what any other gate found is said only here."""
    return _LONGEST if verdict.status in ("error", "failed") else _LONGEST_FINDING


def _warnings(verdict: Verdict) -> list[str]:
    shown, rest = verdict.warnings[:_MOST_WARNINGS], verdict.warnings[_MOST_WARNINGS:]
    return [*shown, f"and {len(rest)} more"] if rest else shown


def _details(gate: GateRecord) -> list[str]:
    outcome = gate.outcome
    notable = [c for c in outcome.checks if c.change or (not c.passed and gate.fate in ("failed", "caught"))]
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
    """The status and the text of each line, failures first."""
    every = verdicts(record)
    width = min(40, max((len(verdict.short_test) for verdict in every[:most]), default=0))
    lines = []
    for verdict in every[:most]:
        finding = shortened(verdict.finding.partition("\n")[0], _finding_length(verdict))
        text = f"{verdict.claim}: {finding}" if verdict.claim else finding
        lines.append((verdict.status, f"{verdict.status:<9} {verdict.short_test:<{width}}  {text}"))
        lines += [(verdict.status, f"{'':<9} Warning: {warning}") for warning in _warnings(verdict)]
    if len(every) > most:
        lines.append(("", f"and {len(every) - most} more; -v shows them"))
    return [(status, printable(text)) for status, text in lines]
