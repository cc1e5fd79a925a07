"""The page in a real browser, and the exported files."""

import csv
import json
import zipfile

import pytest
import toy
from PIL import Image

import visiontest as vt
from visiontest.base.run import Recorder, Run, use_run
from visiontest.formats.markup import markdown_text
from visiontest.gates.outcome import Outcome
from visiontest.report.colors import assign_colors
from visiontest.report.export import export_results, new_run_folder
from visiontest.report.leaderboard import leaderboard
from visiontest.report.page import write_page
from visiontest.report.record import RunRecord
from visiontest.report.summary import markdown_summary

MARKUP = "=1+1 </script><img src=x onerror=alert(1)>'\"\\ | *_$"


class Keeper(Recorder):
    wants_pictures = True

    def __init__(self):
        self.outcomes = []

    def outcome(self, outcome):
        self.outcomes.append((f"test_it.py::test_{len(self.outcomes)}[{MARKUP}]", outcome))


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """A run with a regression and a missed limit, whose names are all markup."""
    baseline = tmp_path_factory.mktemp("baselines") / "b.json"
    dataset = toy.squares(ids=[f"{MARKUP}{i}" for i in range(20)], name=MARKUP)
    vt.save_baseline(toy.run({"mine": toy.brightness}, dataset), baseline)
    with use_run(Run(recorder=(keeper := Keeper()))):
        result = toy.run({"mine": toy.dimmer, MARKUP: toy.brightness}, dataset)
        with pytest.raises(AssertionError):
            vt.assert_no_regression(result.select(algorithm="mine"), path=baseline)
        with pytest.raises(AssertionError):
            vt.assert_recognition_rate(result.select(level=[5, 10]), 0.8)
    views = vt.views
    builder = vt.ResultBuilder(MARKUP, dataset, {MARKUP: vt.Metric(better="higher", description=MARKUP)}, seed=0)
    builder.add(MARKUP, dataset[0], 1, algorithm=MARKUP, **{MARKUP: MARKUP})
    builder.note(MARKUP)
    series = [views.Series(MARKUP, [0, 1], [1, 2], mark=mark) for mark in ("line", "step", "points", "guide")]
    other = builder.build(
        views=[
            views.Curve(MARKUP, MARKUP),
            views.Plot(MARKUP, series, x_label=MARKUP, y_label=MARKUP, log_y=True),
            views.Plot("Bars", [views.Series(MARKUP, [MARKUP, "b"], [1, 2], mark="bars")], x_label="", y_label=""),
            views.Matrix(MARKUP, [MARKUP], [MARKUP], [[1]], row_label=MARKUP),
            views.Table(MARKUP, [MARKUP], [[MARKUP]]),
            views.Attachment("../../eval.txt", "1 2 3"),
        ]
    )
    return RunRecord.of([result, other], keeper.outcomes)


@pytest.fixture(scope="module")
def page_file(record, tmp_path_factory):
    write_page(record, path := tmp_path_factory.mktemp("report") / "report.html")
    return path


def live_chart(page):
    page.wait_for_function("!document.querySelector('.vt-chart:not(.vt-live)')")
    return page.locator(".vt-chart").first


def test_the_verdict_comes_first_and_names_stay_text(visit, page_file):
    page = visit(page_file)
    live_chart(page)
    assert "2 of 2 gates failed" in page.locator("h2").first.inner_text()
    assert page.locator(".vt-chart").count() == 7
    assert page.locator("img[src='x']").count() == 0
    assert page.locator(".vt-leaderboard tbody th").first.inner_text() == MARKUP
    assert "dashed: gate · broad: baseline · ×: failed" in live_chart(page).inner_text()
    assert page.locator(".vt-gate").first.locator("img").count() == 12


def test_hover_zoom_legend_and_save(visit, page_file):
    page = visit(page_file)
    chart = live_chart(page)
    chart.locator("g.mark-symbol.role-mark path[fill='#0072B2']").first.hover(force=True)
    assert page.wait_for_selector(".vt-tip").inner_text().startswith(f"{MARKUP}: 0.5 at level 0")

    def ticks():
        return chart.locator("g.role-axis-label text").all_text_contents()

    before = ticks()
    chart.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -600)
    page.keyboard.up("Control")
    page.wait_for_function("old => document.querySelector('g.role-axis-label').textContent != old", arg="0246810")
    assert ticks() != before

    orange = chart.locator("g.mark-line.role-mark path[stroke='#E69F00']")
    assert orange.count() == 2
    chart.locator("g.role-legend-label text", has_text="mine").click(force=True)
    orange.first.wait_for(state="detached")
    assert chart.locator("g.mark-line.role-mark path[stroke='#0072B2']").count() == 1

    with page.expect_download() as download:
        chart.get_by_text("Save PNG").click()
    assert download.value.suggested_filename.startswith("test_0[=1+1 ")
    assert download.value.suggested_filename.endswith(" - Recognition rate.png")
    with Image.open(download.value.path()) as image:
        assert image.width > 1000


def test_the_leaderboard_sorts(visit, page_file):
    board = visit(page_file).locator(".vt-leaderboard").first
    board.locator("thead th", has_text="error").locator("button").click()
    assert board.locator("tbody th").all_inner_texts() == ["mine", MARKUP]


def test_charts_are_there_without_scripts(visit, page_file):
    page = visit(page_file, java_script_enabled=False)
    assert page.locator(".vt-chart svg").count() == 7
    assert page.locator(".vt-chart svg").first.bounding_box()["height"] > 200


def test_inside_pytest_html_at_phone_width(visit, project):
    project.makepyfile("import toy, visiontest as vt\ndef test_it(): vt.assert_recognition_rate(toy.run(), 0.9)")
    project.runpytest_subprocess("--html=r.html", "--self-contained-html")
    page = visit(project.path / "r.html", viewport={"width": 375, "height": 3000})
    live_chart(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator(".vt-verdict").bounding_box()["y"] < 70


def test_export(record, tmp_path):
    export_results(record, tmp_path / "run.zip")
    with zipfile.ZipFile(tmp_path / "run.zip") as archive:
        assert not [name for name in archive.namelist() if ".." in name]
        archive.extractall(tmp_path / "run")
    folder = next((tmp_path / "run").glob("*.toy"))
    assert (folder / "recognition-rate.pdf").read_bytes().startswith(b"%PDF")
    assert "recognition rate" in (folder / "recognition-rate.svg").read_text("utf-8")
    with Image.open(folder / "recognition-rate.png") as image:
        assert image.width > 1500
    with (folder / "scores.csv").open(encoding="utf-8", newline="") as file:
        assert ["recognition_rate", f"'{MARKUP}", "5", "20", "0.75"] in list(csv.reader(file))
    assert r"'" + '"' + r"\textbackslash{} \textbar{} {*}\_\$" in (folder / "leaderboard.tex").read_text("utf-8")
    assert vt.load_result(folder / "result.json").score("error", algorithm="mine", level=0) == 3
    assert len(json.loads((tmp_path / "run" / "run.json").read_text("utf-8"))["gates"]) == 2


def test_the_leaderboard_keeps_unlike_conditions_apart(from_values):
    values = {"a": {1: [1], 2: [40]}, "b": {1: [3], 2: [20]}}

    def rows(**options):
        board = leaderboard(from_values(values, vt.Metric(better="higher", **options)))
        return [
            (row.algorithm, *row.condition, row.standings["m"].score, row.standings["m"].best) for row in board.rows
        ]

    assert rows() == [("a", 20.5, True), ("b", 11.5, False)]
    assert rows(separate=["level"]) == [("b", 1, 3, True), ("a", 1, 1, False), ("a", 2, 40, True), ("b", 2, 20, False)]


def test_runs_lie_side_by_side(tmp_path):
    assert len({new_run_folder(tmp_path) for _ in range(3)}) == 3


def test_markdown_stays_text_and_fits_a_comment(record):
    """markdown-it-py is the outside reader."""
    from markdown_it import MarkdownIt

    reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tricky = f"{MARKUP} [a](b) `c` ~~d~~ &amp; ![e](f)"
    inline = reader.parse(markdown_text(tricky))[1].children
    assert [(token.type, token.content) for token in inline] == [("text", tricky)]
    assert "@o" not in markdown_text("@octocat")
    assert reader.render(markdown_summary(record)).count("<td>") == 8
    many = RunRecord(gates=record.gates * 500, errors={f"{'x' * 999}{i}": "<" * 999 for i in range(5)})
    assert len(markdown_summary(many)) < 65_536
    wordy = Outcome(claim="@" * 999, summary="@" * 9999, warnings=["@" * 9999] * 9)
    assert len(markdown_summary(RunRecord.of([], [("@" * 999, wordy)] * 30))) < 65_536


def test_algorithms_that_meet_differ_in_color():
    groups = [[f"{family}{i}" for i in range(5)] + ["common"] for family in "abcd"]
    colors = assign_colors(groups)
    assert [len({colors[name] for name in group}) for group in groups] == [6] * 4


def test_views_that_fail_do_not_end_the_run(project):
    project.makepyfile("""
        import toy, visiontest as vt
        def test_it():
            builder = vt.ResultBuilder("p", toy.squares(1), {"m": vt.Metric(better="higher")}, seed=0)
            builder.add("m", "s0", 1, algorithm="a")
            builder.build(views=lambda result: 1 / 0)
    """)
    project.runpytest_subprocess("--html=r.html").assert_outcomes(passed=1)
    assert "could not be made: ZeroDivisionError" in (project.path / "r.html").read_text("utf-8")


def test_reasons_to_doubt_a_pass_are_not_shown_on_a_failure(tmp_path):
    record = RunRecord.of([], [("test", Outcome(claim="c", summary="s", problems=["p"], warnings=["too easy"]))])
    write_page(record, tmp_path / "r.html")
    assert "too easy" not in markdown_summary(record) + (tmp_path / "r.html").read_text("utf-8")
