"""Make the README's picture of a report, on built-in data: python docs/images/make_screenshot.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1]
TEST = """
import pytest, radial, visiontest as vt

@pytest.fixture(scope="module")
def result(silhouettes):
    mine = vt.Matcher(describe=radial.describe, distance=radial.distance)
    algorithms = {"mine": mine, "shape context": vt.algorithms.shape_context()}
    return vt.evaluate.contour_recognition(algorithms, silhouettes.one_per_class(), retained=[0.25, 0.5, 0.7, 0.85, 1])

def test_no_worse(result):
    vt.assert_no_regression(result.select(algorithm="mine"), tolerance=0.05)

def test_missing_pixels(result):
    vt.assert_recognition_rate(result.select(algorithm="mine", degradation="depletion", retained=[0.7, 0.85, 1]), 0.8)
"""


def failing_report(folder):
    sound = (DOCS.parent / "examples" / "shape_library" / "radial.py").read_text("utf-8")
    (folder / "test_shapes.py").write_text(TEST)
    (folder / "radial.py").write_text(sound)
    subprocess.run([sys.executable, "-m", "pytest", "--vision-update-baselines"], cwd=folder, check=True)
    (folder / "radial.py").write_text(sound.replace("points.mean(axis=0)", "np.median(points, axis=0)"))
    subprocess.run([sys.executable, "-m", "pytest", "--html=report.html", "--self-contained-html"], cwd=folder)
    return folder / "report.html"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1260, "height": 2000})
        page.goto(failing_report(Path(folder)).as_uri())
        row = page.locator(".vt-evidence").first.bounding_box()
        picture = DOCS / "images" / "report.png"
        page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 1260, "height": row["y"] + row["height"] + 6})
        with Image.open(picture) as image:
            image.convert("RGB").quantize(255, Image.Quantize.FASTOCTREE).save(picture, optimize=True)
