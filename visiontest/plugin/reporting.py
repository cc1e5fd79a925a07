"""The plugin's work at the end of a run. Under xdist only the controller does it, so only it writes files."""

import html
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from visiontest.plugin.options import path_option

if TYPE_CHECKING:
    from visiontest.report.record import RunRecord


class Reporting:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._findings: list[tuple[str, bool, dict[str, Any]]] = []
        # For each test: passed, failed (an assertion), skipped or errored.
        self._states: dict[str, str] = {}
        self._failures: dict[str, dict[str, Any]] = {}
        self._deselected = False
        self._record: RunRecord | None = None
        self._lines: list[str] = []

    def pytest_deselected(self) -> None:
        self._deselected = True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._states[report.nodeid] = "errored"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        facts = getattr(report, "visiontest", {})
        if "gates" in facts:
            self._findings.append((report.nodeid, report.failed, facts))
        if report.failed:
            self._failures.setdefault(report.nodeid, facts)
        state = "errored" if report.failed and not facts.get("asserted") else report.outcome
        if state == "errored" or self._states.get(report.nodeid, "passed") in ("passed", "rerun"):
            self._states[report.nodeid] = state

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        summary = path_option(self._config, "summary")
        if not (self._findings or summary or any(facts.get("ours") for facts in self._failures.values())):
            return
        from visiontest.plugin.gathering import gather

        cut_short = session.exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        cut_short = cut_short or bool(session.shouldstop or session.shouldfail)
        self._record = gather(self._findings, self._failures, self._states, cut_short=cut_short)
        for step in (self._settle_baselines, self._write_summary, self._export):
            try:
                step(self._record, cut_short)
            except (OSError, ValueError) as error:
                self._lines.append(f"ERROR: {error}")
                self._record.warnings.append("a file could not be written")
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _settle_baselines(self, record: "RunRecord", cut_short: bool) -> None:
        from visiontest.plugin.baselines import stale_lines, write_staged

        if self._config.getoption("vision_update_baselines"):
            self._lines += write_staged(record, self._states, cut_short=cut_short)
        narrowing = ("keyword", "markexpr", "deselect", "lf", "stepwise")
        narrowed = self._deselected or any(self._config.getoption(option, None) for option in narrowing)
        if not (narrowed or cut_short or any("::" in argument for argument in self._config.args)):
            self._lines += stale_lines(record, self._states, self._config.rootpath)

    def _write_summary(self, record: "RunRecord", cut_short: bool) -> None:
        from visiontest.formats.atomic import write_atomically
        from visiontest.report.summary import markdown_summary

        if path := path_option(self._config, "summary"):
            write_atomically(path, markdown_summary(record))
        step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if step_summary and (path is None or path.resolve() != Path(step_summary).resolve()):
            with Path(step_summary).open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"\n{markdown_summary(record)}\n")

    def _export(self, record: "RunRecord", cut_short: bool) -> None:
        if parent := path_option(self._config, "export"):
            from visiontest.report.export import export_results, new_run_folder

            export_results(record, folder := new_run_folder(parent))
            self._lines.append(f"Exported to {folder}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._record is None:
            return
        from visiontest.report.summary import terminal_rows

        red, green = self._record.status == "failed", self._record.status == "passed"
        terminalreporter.write_sep("=", f"visiontest: {self._record.headline}", red=red, green=green)
        for status, text in terminal_rows(self._record, most=1000 if self._config.get_verbosity() > 0 else 15):
            terminalreporter.write_line(text, red=status in ("failed", "error"), yellow=status == "expected")
        for line in self._lines:
            terminalreporter.write_line(line)

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_summary(self, prefix: list[str]) -> None:
        if self._record is not None:
            from visiontest.report.page import report_section

            prefix.append(report_section(self._record))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        """pytest-html puts test ids into its page as they are, and ours often hold an algorithm's name."""
        if hasattr(report, "visiontest") or "vision" in getattr(report, "keywords", ()):
            cells[:] = [cell.replace(report.nodeid, html.escape(report.nodeid, quote=False)) for cell in cells]
