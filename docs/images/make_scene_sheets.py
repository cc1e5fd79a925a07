"""Draws the pictures of scenes.md and edge-detectors.md."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import visiontest as vt

HERE = Path(__file__).parent
CONTROLS = {"light": -70, "reflectivity": 0.3, "aperture": 0.8, "arrangement": 1}
DETECTORS = ("canny", "rothwell", "susan", "bergholm", "sarkar", "zero_crossing", "sobel")


def scene(**controls):
    return vt.datasets.block_scenes(2, resolution=220, **controls)[1]


def save(name, pictures, columns, **options):
    tiles = []
    for title, pixels in pictures.items():
        tile = Image.fromarray(np.asarray(pixels)).convert("RGB")
        pen = ImageDraw.Draw(tile)
        pen.rectangle((0, 0, pen.textlength(title, font_size=13) + 10, 19), fill="white")
        pen.text((5, 2), title, fill="black", font_size=13)
        tiles.append(np.pad(tile, ((2, 2), (2, 2), (0, 0)), constant_values=255))
    rows = [np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    Image.fromarray(np.vstack(rows)).save(HERE / name, **options)


if __name__ == "__main__":
    item = scene()
    palette = np.vstack([(30, 30, 30), np.random.default_rng(3).integers(60, 250, (99, 3))]).astype(np.uint8)
    basics = {"image": item.image, "boundaries": ~item.truth["boundaries"][0]}
    labels = {"segmentations": palette[item.truth["segmentations"][0]], "objects": palette[item.truth["objects"]]}
    varied = {f"{name}={value}": scene(**{name: value}).image for name, value in CONTROLS.items()}
    save("block-scenes.jpg", basics | labels | varied, 4, quality=88, subsampling=0)

    found = {name: ~getattr(vt.algorithms, name)()(item.image) for name in DETECTORS}
    save("edge-detectors.png", basics | found, 3, optimize=True)

    originals = vt.datasets.turntable_sequences()[::3]
    frames = {s.id: Image.fromarray(s.truth["frame_2"]).resize((296, 222), Image.Resampling.LANCZOS) for s in originals}
    save("turntable-sequences.jpg", frames, 3, quality=88)
