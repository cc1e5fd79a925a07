"""A run in brief: as Markdown for a pull request, and as lines for a terminal."""

import itertools

from visiontest.base.errors import counted, listing
from visiontest.base.settings import RERUN_PREFIX
from visiontest.formats.markup import markdown_text, printable, shortened
from visiontest.gates.explanation import CAUSES
from visiontest.gates.outcome import Check
from visiontest.report.record import DOUBTS, GateRecord, RunRecord
from visiontest.report.verdicts import Verdict, verdicts

_MOST_ROWS, _MOST_DETAILS, _MOST_CHANGES, _MOST_FOLDED, _MOST_WARNINGS = 20, 6, 8, 30, 4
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
    shown = _fitting(details[:_MOST_DETAILS], _ROOM_FOR_DETAILS)
    if len(details) > len(shown):
        shown.append(f"The changes under {counted(len(details) - len(shown), 'more gate')} are in the report.\n")
    return "\n".join(lines + shown)


def _fitting(texts: list[str], room: int) -> list[str]:
    return [text for text, used in zip(texts, itertools.accumulate(map(len, texts)), strict=True) if used <= room]


def _row(verdict: Verdict) -> str:
    finding = [f"**{_text(verdict.lead, _LONGEST_FINDING)}**"] if verdict.lead else []
    finding += [_text(verdict.finding, _finding_length(verdict))]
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
    broken = outcome.baseline.get("broken")
    if not notable and not broken:
        return []
    lines = [f"### {_text(gate.test)}: {_text(outcome.claim)}", ""]
    lines += [f"**{_text(lead, _LONGEST_FINDING)}**", ""] if (lead := outcome.explanation.lead) else []
    for cause in (remark for remark in outcome.remarks if remark.startswith(CAUSES)):
        lines += [_text(outcome.explanation.plain(cause), _LONGEST_FINDING), ""]
    groups = outcome.explanation.by_condition(notable)
    listed = [_change(gate, group) for group in groups[: _MOST_CHANGES + _MOST_FOLDED]]
    listed += [f"- and {len(groups) - len(listed)} more in the report"] if len(groups) > len(listed) else []
    lines += listed[:_MOST_CHANGES]
    if folded := listed[_MOST_CHANGES:]:
        lines += [
            "",
            f"<details><summary>and {len(groups) - _MOST_CHANGES} more</summary>",
            "",
            *folded,
            "",
            "</details>",
        ]
    if broken:
        lines += ["", f"Newly broken or worse: {_text(listing(broken))}"]
    for remark in outcome.remarks:
        if remark.startswith(RERUN_PREFIX):
            # An indented block is code, whatever signs it holds.
            lines += [
                "",
                RERUN_PREFIX.strip(),
                "",
                *(f"    {line}" for line in printable(remark.removeprefix(RERUN_PREFIX)).splitlines()),
            ]
    return [*lines, ""]


def _change(gate: GateRecord, checks: list[Check]) -> str:
    """One line for the checks of one condition."""
    first, *others = checks
    word = "failed" if not first.passed else "better" if first.change > 0 else "worse"
    condition = gate.outcome.explanation.condition(first.where)
    also = f" (also {_text(listing([check.metric for check in others], 3))})" if others else ""
    return f"- **{word}**{f', {_text(condition)}' if condition else ''}: {_text(first.text)}{also}"


def terminal_rows(record: RunRecord, most: int = 15) -> list[tuple[str, str]]:
    """The status and the text of each line, failures first."""
    every = verdicts(record)
    width = min(40, max((len(verdict.short_test) for verdict in every[:most]), default=0))
    lines = []
    for verdict in every[:most]:
        finding = shortened(verdict.finding.partition("\n")[0], _finding_length(verdict))
        text = f"{verdict.claim}: {finding}" if verdict.claim else finding
        lines.append((verdict.status, f"{verdict.status:<9} {verdict.short_test:<{width}}  {verdict.lead or text}"))
        lines += [(verdict.status, f"{'':<9} {text}")] if verdict.lead else []
        lines += [(verdict.status, f"{'':<9} Warning: {warning}") for warning in _warnings(verdict)]
    if len(every) > most:
        lines.append(("", f"and {len(every) - most} more; -v shows them"))
    return [(status, printable(text)) for status, text in lines]
