"""Make the README's picture of a report, on built-in data: python docs/images/make_screenshot.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import visiontest as vt

DOCS = Path(__file__).parents[1]
MODEL = """
import numpy as np
from PIL import Image
import visiontest as vt

def features(image):
    small = np.asarray(Image.fromarray(image).convert("L").resize((5, 5), Image.Resampling.BOX), float).ravel()
    return (small - small.mean()) / small.std()

KNOWN = {item.id: features(item.image) for item in vt.datasets.photos().resized(144, crop=136)}

def predict(image):
    return max(KNOWN, key=lambda name: KNOWN[name] @ features(image))
"""
TEST = """
import visiontest as vt
from my_project import predict

def test_no_worse():
    images = vt.datasets.folder("validation", color="rgb")
    result = vt.evaluate.image_recognition(predict, images, degradations=["gaussian_noise", "defocus_blur", "jpeg"])
    vt.assert_no_regression(result, tolerance=0.02)
"""


def failing_report(folder):
    """The pull request shrinks images without smoothing them first."""
    for photo in vt.datasets.photos().subset(["chelsea", "coffee", "rocket"]).resized(144, crop=136):
        (folder / "validation" / photo.id).mkdir(parents=True)
        for shift in range(1, 9):
            crop = photo.image[shift : shift + 128, 8 - shift : 136 - shift]
            Image.fromarray(crop).save(folder / "validation" / photo.id / f"{shift}.png")
    (folder / "test_vision.py").write_text(TEST)
    (folder / "my_project.py").write_text(MODEL)
    pytest = [sys.executable, "-B", "-m", "pytest"]
    subprocess.run([*pytest, "--vision-update-baselines"], cwd=folder, check=True)
    (folder / "my_project.py").write_text(MODEL.replace("BOX", "NEAREST"))
    subprocess.run([*pytest, "--html=report.html", "--self-contained-html"], cwd=folder)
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
            image.convert("RGB").quantize(255, Image.Quantize.MEDIANCUT).save(picture, optimize=True)
