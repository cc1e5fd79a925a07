"""The plugin's work at the end of a run. Under xdist only the controller does it, so only it writes files."""

import html
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from visiontest.base.errors import InputError, counted
from visiontest.formats.markup import printable
from visiontest.plugin.identity import is_vision
from visiontest.plugin.options import path_option, read_settings, wants_html
from visiontest.plugin.selection import LeftOut
from visiontest.plugin.tally import Tally

if TYPE_CHECKING:
    from visiontest.report.converter import Converter
    from visiontest.report.record import RunRecord


class Reporting:
    def __init__(self, config: pytest.Config, left_out: LeftOut) -> None:
        self._config = config
        self._settings = read_settings(config)
        self._left_out = left_out
        self._tally = Tally()
        self._cut_short = False
        self._interrupted = False
        self._record: RunRecord | None = None
        self._section = ""
        self._converter: Converter | None = None
        self._lines: list[str] = []

    def pytest_sessionstart(self) -> None:
        """A ref that cannot be found is said once, and before any model runs."""
        if (against := self._settings.against) is None:
            return
        from visiontest.formats.runs import commit_named, exported_run

        try:
            if exported_run(against) is None:
                commit_named(against, self._config.rootpath)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """The charts' process needs seconds to start, which a second core can spend while the tests run."""
        is_wanted = wants_html(self._config) and not self._config.getoption("collectonly") and (os.cpu_count() or 1) > 1
        if is_wanted and any(map(is_vision, session.items)):
            from visiontest.report.drawing import warmed_converter

            self._converter = warmed_converter()
            self._config.add_cleanup(self._converter.close)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._tally.add(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._tally.add(report)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, whose exit status may be 0."""
        self._cut_short = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not (self._tally.saw_vision or path_option(self._config, "summary") or self._settings.against):
            return
        from visiontest.plugin.gathering import gather
        from visiontest.plugin.junit import add_to_suite

        self._cut_short |= session.exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        self._cut_short |= bool(session.shouldstop or session.shouldfail)
        add_to_suite(self._config, self._tally.scores())
        self._lines += self._tally.advice()
        with warnings.catch_warnings():
            # -W error is for tests; here it would only cost the report.
            warnings.simplefilter("default")
            self._record = record = gather(self._tally, cut_short=self._cut_short)
            # The verdicts come last, so that they tell of what went wrong before them.
            if self._settings.against is not None and self._ran_every_test():
                self._try("list of removed gates", partial(self._find_removed_gates, session), record, session)
            steps = {
                "baselines": self._settle_baselines,
                "export": self._export,
                "HTML report": self._draw_page,
                "summary": self._write_summary,
            }
            for name, step in steps.items():
                self._try(name, step, record, session)

    def _try(
        self, name: str, step: Callable[["RunRecord"], None], record: "RunRecord", session: pytest.Session
    ) -> None:
        """No step's trouble costs the others their files."""
        try:
            step(record)
        except KeyboardInterrupt:
            self._interrupted = True
            record.warnings.append(f"interrupted while writing the {name}")
            session.exitstatus = pytest.ExitCode.INTERRUPTED
        except Exception as error:
            cause = error if isinstance(error, OSError | InputError) else repr(error)
            self._lines.append(f"ERROR: {cause}")
            record.warnings.append(f"the {name} could not be written")
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    @property
    def _states(self) -> dict[str, str]:
        return dict.fromkeys(self._left_out.tests, "left out") | self._tally.states

    def _ran_every_test(self) -> bool:
        narrowing = ("keyword", "markexpr", "deselect", "lf", "stepwise", "collectonly", "setuponly")
        narrowed = any(self._config.getoption(option, None) for option in narrowing)
        return not (narrowed or self._cut_short or any("::" in argument for argument in self._config.args))

    def _settle_baselines(self, record: "RunRecord") -> None:
        from visiontest.plugin.baselines import stale_lines, write_staged

        if self._config.getoption("vision_update_baselines"):
            if not self._settings.is_whole:
                self._lines.append("No baseline was written, because the run is partial. Write them from a whole one.")
            else:
                write_staged(record, self._states, self._lines, cut_short=self._cut_short)
        if self._ran_every_test() and not self._settings.dry_run:
            self._lines += stale_lines(record, self._states, self._config.rootpath)

    def _find_removed_gates(self, session: pytest.Session, record: "RunRecord") -> None:
        from visiontest.plugin.baselines import removed_gates

        against = str(self._settings.against)
        if not self._settings.dry_run and (gone := removed_gates(against, record, self._states, self._config.rootpath)):
            record.warnings.append(f"{counted(len(gone), 'gate')} of {against} removed or renamed")
            self._lines += [
                f"The run fails, since no test checks these any more, which {against} has:",
                *(f"  {name}" for name in gone),
            ]
            self._lines.append("If that is intended, run without --vision-against. If they are new there, merge it.")
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _write_summary(self, record: "RunRecord") -> None:
        from visiontest.formats.atomic import write_atomically
        from visiontest.report.summary import markdown_summary

        if path := path_option(self._config, "summary"):
            write_atomically(path, markdown_summary(record))
        step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if step_summary and (path is None or path.resolve() != Path(step_summary).resolve()):
            with Path(step_summary).open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"\n{markdown_summary(record)}\n")

    def _export(self, record: "RunRecord") -> None:
        if (parent := path_option(self._config, "export")) and not self._interrupted:
            from visiontest.report.export import export_results, new_run_folder

            self._lines += export_results(record, folder := new_run_folder(parent))
            self._lines.append(f"Exported to {folder}")

    def _draw_page(self, record: "RunRecord") -> None:
        if wants_html(self._config) and not self._interrupted:
            from visiontest.plugin.html_assets import assets_for
            from visiontest.report.page import report_section

            assets = assets_for(self._config)
            self._section, missing = report_section(record, in_pytest=True, assets=assets, converter=self._converter)
            self._lines += missing

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._record is None:
            return
        from visiontest.report.record import DOUBTS
        from visiontest.report.summary import terminal_rows

        status = self._record.status
        colors = {"red": status == "failed", "yellow": status == "doubtful", "green": status == "passed"}
        terminalreporter.write_sep("=", f"visiontest: {self._record.headline}", **colors)
        for status, text in terminal_rows(self._record, most=1000 if self._config.get_verbosity() > 0 else 15):
            terminalreporter.write_line(text, red=status in ("failed", "error"), yellow=status in DOUBTS)
        while self._lines:
            terminalreporter.write_line(printable(self._lines.pop(0)))

    def pytest_unconfigure(self) -> None:
        """After `--no-summary` or a late Ctrl-C there was no summary, and changed files must still be named."""
        for line in self._lines:
            print(printable(line), file=sys.stderr)

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_summary(self, prefix: list[str]) -> None:
        if self._record is not None:
            from visiontest.report.page import verdict_section

            prefix.append(self._section or verdict_section(self._record))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        """pytest-html puts test ids into its page as they are, and ours often hold an algorithm's name."""
        if hasattr(report, "visiontest") or "vision" in getattr(report, "keywords", ()):
            cells[:] = [cell.replace(report.nodeid, html.escape(report.nodeid, quote=False)) for cell in cells]
