"""Whatever happens to a chart, the run ends as it would have and the report is written."""

import sys

import pytest
import toy

from visiontest.report import converter, page
from visiontest.report.converter import ChartError, Converter
from visiontest.report.export import read_run

SOUND = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
GATE = "import toy, visiontest as vt\ndef test_it(): vt.assert_recognition_rate(toy.run({}, levels=[5, 10]), 0.5)"


@pytest.mark.slow
def test_names_with_control_characters_are_drawn_and_spelt_out(project, xdist):
    names = r'{"a\x01\x1b[31m\ufffe": toy.dimmer, "b": toy.brightness}, toy.squares(name="caf\udce9")'
    project.makepyfile(GATE.format(names))
    run = project.runpytest_subprocess("--html=r.html", "--vision-summary=s.md", "--vision-export=runs", *xdist)
    spelt = r"a\x01\x1b[31m\ufffe"
    assert (run.ret, spelt in run.stdout.str(), "could not be drawn" in run.stdout.str()) == (0, True, False)
    text = (project.path / "r.html").read_text("utf-8")
    assert f"{spelt}</text>" in text
    assert r"caf\udce9" in text
    assert "\x1b" not in (project.path / "s.md").read_text("utf-8")
    assert spelt in next(project.path.glob("runs/*/*/recognition-rate.svg")).read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space that is enforced")
def test_a_limit_on_address_space_costs_only_the_still_charts(project):
    project.makeconftest("import resource\nresource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))")
    project.makepyfile(GATE.format("toy.brightness"))
    run = project.runpytest_subprocess("--html=r.html", "--vision-export=runs")
    assert run.ret == 0
    run.stdout.fnmatch_lines(["* of the export could not be drawn: *ulimit -v*", "* of the HTML report could not be*"])
    text = (project.path / "r.html").read_text("utf-8")
    assert ("1 gate passed" in text, "<h3>test_it" in text, "vtEmbed" in text) == (True, True, True)
    assert read_run(project.path / "runs").headline == "1 gate passed"


def test_a_page_that_cannot_be_made_leaves_its_verdicts(project):
    project.makeconftest("from visiontest.report import page\npage.leaderboard = lambda *_: 1 / 0")
    project.makepyfile(GATE.format("toy.brightness"))
    run = project.runpytest_subprocess("--html=r.html")
    run.stdout.fnmatch_lines(["ERROR: ZeroDivisionError*"])
    text = (project.path / "r.html").read_text("utf-8")
    assert ("1 gate passed; the HTML report could not be written" in text, "lowest is 0.75" in text) == (True, True)


def test_the_converter_outlives_a_crash_an_error_and_a_hang(monkeypatch):
    with Converter() as drawing:
        with pytest.raises(ChartError, match="crashed"):
            drawing.call("vegalite_to_svg", {"mark": "point", "title": "\x01"})
        with pytest.raises(ChartError, match="unknown token"):
            drawing.call("svg_to_pdf", "no picture")
        assert drawing.call("svg_to_pdf", SOUND).startswith(b"%PDF")
    monkeypatch.setattr(converter, "_LONGEST_SECONDS", 0)
    with Converter() as drawing, pytest.raises(ChartError, match="took more than 0 s"):
        drawing.call("svg_to_pdf", SOUND)


def test_a_chart_that_cannot_be_specified_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "view_specs", lambda *_: {}["axis"])
    assert page.write_page([toy.run()], tmp_path / "r.html") == [
        "3 charts of the HTML report could not be drawn: 'axis'"
    ]
    assert "A chart could not be drawn" in (tmp_path / "r.html").read_text("utf-8")


def test_a_call_that_was_begun_early_is_answered_even_if_the_process_has_ended_since():
    with Converter() as drawing:
        drawing.begin("svg_to_pdf", "no picture")
        drawing.begin("svg_to_pdf", SOUND)
        assert drawing.call("svg_to_pdf", SOUND).startswith(b"%PDF")
        with pytest.raises(ChartError, match="unknown token"):
            drawing.call("svg_to_pdf", "no picture")
        drawing.begin("vegalite_to_svg", {"mark": "point", "title": "\x01"})
        drawing._process.wait()
        assert drawing.call("svg_to_pdf", SOUND).startswith(b"%PDF")
