"""A reviewer's jobs in Chromium, on the page of a real run: by mouse, by keyboard, on a phone and under Jenkins."""

import functools
import http.server
import shutil
import subprocess
import sys
import threading

import pytest
import small_classifier

import visiontest as vt
from visiontest.report.facts import facts
from visiontest.report.page import write_page

pytestmark = pytest.mark.slow

# From Jenkins's handbook, "Configuring Content Security Policy".
JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
TESTS = """
import pytest, small_classifier, visiontest as vt

def test_model():
    models = {"new": small_classifier.classifier("another resize"), "old": small_classifier.classifier()}
    result = vt.evaluate.image_recognition(models, small_classifier.tiles(), degradations=["gaussian_noise", "jpeg"])
    vt.assert_no_regression(result.select(algorithm="new"), path="b.json")

@pytest.mark.parametrize("degradation", ["fog", "contrast", "shift"])
def test_sound(degradation):
    vt.assert_recognition_rate(small_classifier.run(degradations=[degradation]).select(severity=0), 0.9)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    shutil.copy(small_classifier.__file__, folder)
    (folder / "test_it.py").write_text(TESTS)
    model, names = {"new": small_classifier.classifier()}, ["gaussian_noise", "jpeg"]
    vt.save_baseline(
        vt.evaluate.image_recognition(model, small_classifier.tiles(), degradations=names), folder / "b.json"
    )
    (folder / "assets/visiontest-my files").mkdir(parents=True)
    for name in ("0123456789abcdef.webp", "notes.txt"):
        (folder / "assets/visiontest-my files" / name).touch()
    for options in (["--html=one.html", "--self-contained-html"], ["--html=my files.html"]):
        run = subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, text=True)
        assert "1 failed, 3 passed" in run.stdout
    return folder


@pytest.fixture
def page(visit, folder):
    return visit(folder / "one.html", viewport={"width": 1300, "height": 800})


def focused(page, selector):
    return page.evaluate("selector => document.activeElement.matches(selector)", selector)


def tab_to(page, selector):
    for _ in range(80):
        page.keyboard.press("Tab")
        if focused(page, selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_the_result_opens_with_its_change_from_the_baseline(page):
    result = page.locator(".vt-result").first
    assert page.locator(".vt-result h3").all_inner_texts()[:2] == ["test_model", "test_sound[contrast]"]
    assert page.locator(".vt-result[open]").count() == 1
    new = result.locator(".vt-heat table").first
    assert new.locator(".vt-clean td").all_inner_texts() == ["±0\n1.00"]
    now = small_classifier.run("another resize").score("recognition_rate", degradation="gaussian_noise", severity=4)
    assert new.locator("[title='Gaussian noise σ 0.18']").inner_text() == f"✕ −{1 - now:.2f}\n1.00 → {now:.2f}"
    clean, mean = result.locator(".vt-leaderboard tbody tr", has_text="new").locator(".vt-change").all_inner_texts()[:2]
    assert (clean, mean[0]) == ("±0", "−")
    scores = result.locator("details", has=page.get_by_text("All scores"))
    assert "recognition_rate, baseline" in scores.locator("th").all_text_contents()
    assert scores.locator("td", has_text="clean").count() == 2
    provenance = result.locator("dl", has_text="protocol version").text_content()
    assert ("degradationsgaussian_noise, jpeg" in provenance, "{" in provenance) == (True, False)


def test_the_large_view(page):
    page.locator(".vt-gate .vt-pictures a").nth(1).click()
    images, title = page.locator(".vt-stage img"), page.locator("#vt-viewer-title")
    images.nth(1).wait_for()
    left, right = (images.nth(position).bounding_box() for position in (0, 1))
    assert (left["y"] == right["y"], left["width"] > 500) == (True, True)
    assert images.first.evaluate("image => getComputedStyle(image).imageRendering") == "pixelated"
    places = []
    for verdict in ("wrong", "right"):
        page.keyboard.press("f")
        page.wait_for_selector(".vt-stage [hidden]", state="attached")
        places.append(page.wait_for_selector(f".vt-stage .vt-{verdict}:not([hidden]) img").bounding_box())
    assert places[0] == places[1]
    page.keyboard.press("ArrowRight")
    title.get_by_text("2 of 6").wait_for()
    page.keyboard.press("Escape")
    assert (title.is_visible(), focused(page, ".vt-pictures a")) == (False, True)


def test_a_pass_by_keyboard_alone(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.press("Tab")
    assert focused(page, ".vt-nav > a:first-child")
    tab_to(page, ".vt-heat th button")
    page.keyboard.press("Enter")
    page.wait_for_function("document.activeElement.matches('.vt-plot')")
    page.keyboard.press("ArrowRight")
    assert page.locator(".vt-tip").inner_text().startswith("new: 1 at severity 0")
    curves = page.locator(".vt-plot").first.locator("g.mark-line.role-mark path[stroke='#0072B2']")
    assert curves.count() > 0
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    curves.first.wait_for(state="detached")
    assert focused(page, "[aria-pressed=false]")
    tab_to(page, ".vt-pictures a")
    page.keyboard.press("Enter")
    page.wait_for_selector(".vt-stage img")
    page.keyboard.press("Escape")
    tab_to(page, ".vt-gate > .vt-command button")
    page.keyboard.press("Enter")
    page.get_by_text("Copied").wait_for()
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == "python -m pytest test_it.py::test_model --vision-update-baselines"
    )


def test_a_tap_at_360_px(visit, folder):
    page = visit(folder / "one.html", viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    page.locator(".vt-heat th button").first.tap()
    chart = page.locator(".vt-chart.vt-live").first
    mark = chart.locator(".mark-symbol.role-mark path[fill='#0072B2']").last
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.touchscreen.tap(box["x"] - 8, box["y"] + 8)  # a finger is not exact
    tip = page.wait_for_selector(".vt-tip")
    assert "at severity 5" in tip.inner_text()
    assert 0 <= tip.bounding_box()["x"] <= 360 - tip.bounding_box()["width"]
    assert chart.locator(".vt-hint").inner_text().startswith("Tap for a value")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.get_by_text("Scroll for more columns").first.is_visible()


def test_links_lead_to_a_gate_its_log_and_back(visit, folder):
    page = visit(folder / "one.html", "#vt-gate-3", viewport={"width": 1300, "height": 800})
    page.reload()
    page.wait_for_selector("#vt-gate-3[open]").query_selector(".vt-log").click()
    row = page.locator("[id='test_it.py::test_sound[shift]']")
    assert row.locator(".logwrapper").is_visible()
    assert 0 < row.bounding_box()["y"] < 800
    assert page.locator(".vt-nav").bounding_box()["y"] == 0
    page.locator(".vt-nav summary").click()
    page.locator(".vt-nav a", has_text="test_sound[fog]").click()
    page.wait_for_selector("[data-name='test_sound[fog]'][open]")
    page.get_by_role("link", name="Verdicts").click()
    page.wait_for_function("scrollY < 10")


def test_blanks_sort_last(visit, tmp_path):
    builder = vt.ResultBuilder("p", vt.Dataset([vt.Item("a")]), {"m": vt.Metric(better="higher")}, seed=0)
    builder.add("m", "a", 1, algorithm="mine")
    write_page([builder.build(views=[vt.views.Table("T", ["own"], [[None], [-1], [2]])])], tmp_path / "r.html")
    table = visit(tmp_path / "r.html").locator("table", has_text="own")
    for order in (["2", "-1", ""], ["-1", "2", ""]):
        table.locator("th button").click()
        assert table.locator("td").all_inner_texts() == order


def test_styles_and_pictures_survive_jenkins(browser, folder):
    class Jenkins(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Content-Security-Policy", JENKINS)
            super().end_headers()

    def look(name):
        page.goto(f"http://127.0.0.1:{server.server_port}/{name}")
        color = page.locator(".vt-missed").first.evaluate("tile => getComputedStyle(tile).backgroundColor")
        return color != "rgba(0, 0, 0, 0)", page.evaluate("[...document.images].every(image => image.naturalWidth)")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Jenkins, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = browser.new_page()
            assert (look("one.html"), look("my files.html")) == ((False, False), (True, True))
            page.get_by_text("Curves").first.click()
            assert page.locator(".vt-chart svg").first.bounding_box()["height"] > 200
            page.locator(".vt-pictures a").first.click()
            page.wait_for_url("**/*.webp")
            page.close()
        finally:
            server.shutdown()
    kept = {file.name for file in (folder / "assets/visiontest-my files").iterdir()}
    assert ("0123456789abcdef.webp" in kept, "notes.txt" in kept) == (False, True)


def test_provenance_is_whole_or_says_what_is_missing():
    shown = facts({"options": {"rival": None, "own": {"fog": [1, 2.5]}}, "table": list(range(1000))})
    assert shown == [
        ("options", [("rival", "none"), ("own", [("fog", "1, 2.5")])]),
        ("table", "1,000 values, which are in result.json of --vision-export"),
    ]
