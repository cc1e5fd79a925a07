"""Draw degradations.jpg: the default degradations and a camera's, at severities 1, 3 and 5.

The photograph is Stefan van der Walt's "Chelsea" (CC0), which scikit-image ships.
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import visiontest as vt

SEVERITIES, COLUMNS, TILE, GAP, CAPTION = (1, 3, 5), 3, 104, 14, 20


def contact_sheet() -> Image.Image:
    photo = vt.datasets.photos()["chelsea"].image[38:262, 130:354]
    entries = [("clean", [photo])]
    for name, degradation in {**vt.degradations.image_degradations(), **vt.degradations.camera()}.items():
        strengths = [degradation.strength(severity) for severity in SEVERITIES]
        images = [degradation(photo, strength, rng=0) for strength in strengths]
        entries.append((f"{name}: {', '.join(map(str, strengths))}", images))
    width, height = len(SEVERITIES) * (TILE + 2) + GAP, TILE + CAPTION + 4
    sheet = Image.new("RGB", (COLUMNS * width + GAP, -(-len(entries) // COLUMNS) * height + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, (caption, images) in enumerate(entries):
        left, top = GAP + index % COLUMNS * width, 4 + index // COLUMNS * height
        pen.text((left, top + 2), caption, "black", font)
        for position, image in enumerate(images):
            tile = Image.fromarray(image).resize((TILE, TILE), Image.Resampling.LANCZOS)
            sheet.paste(tile, (left + position * (TILE + 2), top + CAPTION))
    return sheet


if __name__ == "__main__":
    contact_sheet().save(Path(__file__).with_name("degradations.jpg"), quality=62, optimize=True)
