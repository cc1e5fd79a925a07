"""Class maps in color over their image, each with its legend."""

import itertools
from collections.abc import Callable, Collection
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.kinds.class_scores import nearest
from visiontest.kinds.sheet import Color, Sheet

_NOT_COUNTED, _NO_CLASS, _WRONG = (150, 150, 150), (255, 255, 255), (230, 40, 0)
# Four pictures fill a row of the report.
_SIDE = 296
_OPACITY = 0.7
_MOST_ENTRIES = 16
_LINE, _SWATCH, _GAP = 18, 12, 4


def draw(
    image: Array | None,
    found: Array,
    truth: Array,
    valid: Mask,
    caption: str,
    *,
    name: Callable[[int], str],
    no_class: Collection[int],
) -> list[Picture]:
    """The image, the output, the truth and the wrong pixels. Without an image, the maps lie on gray."""
    shape = tuple(max(round(side * _SIDE / max(truth.shape)), 1) for side in truth.shape)
    gray, counted = _gray(image, shape), nearest(valid, shape)
    grayed = [] if valid.all() else [("not counted", _NOT_COUNTED)]

    def colors_of(classes: Array) -> Array:
        return np.where(np.isin(classes, list(no_class))[..., None], _NO_CLASS, palette()[classes % 256])

    def entry(number: int) -> str:
        """Pillow's own font has few other letters."""
        return name(number) if name(number).isascii() else f"{number} {name(number)}"

    def picture(pixels: Array, legend: list[tuple[str, Color]], text: str) -> Picture:
        whole = _with_legend(np.where(counted[..., None], pixels, _NOT_COUNTED).astype(np.uint8), legend + grayed)
        return Picture.of(whole, text, size=max(whole.shape))

    def overlay(labels: Array, text: str) -> Picture:
        classes, areas = np.unique(labels[valid], return_counts=True)
        shown = np.sort(classes[np.argsort(-areas, kind="stable")[:_MOST_ENTRIES]])
        swatches = _blended(np.full(1, 128), colors_of(shown)).tolist()
        legend = [(entry(number), tuple(color)) for number, color in zip(shown.tolist(), swatches, strict=True)]
        more = (
            f", with the {len(shown)} largest of its {len(classes)} classes named" if len(shown) < len(classes) else ""
        )
        return picture(_blended(gray, colors_of(nearest(labels, shape))), legend, text + more)

    wrong = valid & (found != truth)
    marked = np.where(nearest(wrong, shape)[..., None], _WRONG, 190 + gray[..., None] // 4)
    errors = picture(marked, [("wrong class", _WRONG)], _commonest_error(found[wrong], truth[wrong], valid, name))
    inputs = [] if image is None else [Sheet(image, side=_SIDE).picture(caption)]
    return [*inputs, overlay(found, "its output"), overlay(truth, "truth"), errors]


@cache
def palette() -> Array:
    """Black for class 0, and then each color as far as can be from those before it, from gray and from white."""
    from skimage.color import rgb2lab

    colors = np.array([_NOT_COUNTED, _NO_CLASS, *itertools.product(range(0, 256, 34), repeat=3)], np.uint8)
    places, chosen = rgb2lab(colors), [0, 1, 2]
    nearest_chosen = np.linalg.norm(places[:, None] - places[chosen], axis=2).min(axis=1)
    while len(chosen) < 2 + 256:
        chosen.append(int(nearest_chosen.argmax()))
        nearest_chosen = np.minimum(nearest_chosen, np.linalg.norm(places - places[chosen[-1]], axis=1))
    return colors[chosen[2:]]


def _gray(image: Array | None, shape: tuple[int, ...]) -> Array:
    if image is None:
        return np.full(shape, 128, np.uint8)
    levels = np.atleast_3d(to_uint8(image))[..., :3].mean(axis=2).astype(np.uint8)
    return np.asarray(Image.fromarray(levels).resize((shape[1], shape[0]), Image.Resampling.LANCZOS))


def _blended(gray: Array, colors: Array) -> Array:
    return np.rint(_OPACITY * colors + (1 - _OPACITY) * gray[..., None]).astype(np.uint8)


def _commonest_error(found: Array, truth: Array, valid: Mask, name: Callable[[int], str]) -> str:
    if not len(found):
        return "no pixel is wrong"
    # As complex numbers, pairs are counted far faster than as rows.
    pairs, counts = np.unique(truth + 1j * found, return_counts=True)
    pair, share = pairs[counts.argmax()], 100 * len(found) / np.count_nonzero(valid)
    return f"{share:.3g}% wrong, most often {name(int(pair.real))} taken for {name(int(pair.imag))}"


def _with_legend(pixels: Array, legend: list[tuple[str, Color]]) -> Array:
    """The entries run on in lines below the picture."""
    font, width = ImageFont.load_default(13), max(pixels.shape[1], _SIDE // 2)
    sheet = Image.new("RGB", (width, len(pixels) + _GAP + _LINE * (len(legend) + 1)), "white")
    sheet.paste(Image.fromarray(pixels))
    pen, x, y = ImageDraw.Draw(sheet), _GAP, len(pixels) + _GAP
    for name, color in legend:
        text = " ".join(name.split())[:22]
        length = _SWATCH + _GAP + round(font.getlength(text))
        if x > _GAP and x + length > width:
            x, y = _GAP, y + _LINE
        pen.rectangle((x, y + 2, x + _SWATCH, y + 2 + _SWATCH), color, "black")
        pen.text((x + _SWATCH + _GAP, y), text, "black", font)
        x += length + 3 * _GAP
    return np.asarray(sheet)[: y + _LINE]
