"""Superpixel scoring against scikit-image's SLIC, and how time and memory grow."""

import tracemalloc
from functools import partial

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

_SCORING = "superpixels: all default metrics, five annotators / skimage slic"


def measure() -> list[Ratio]:
    return [_scoring(), *_large_images(), *_more_items()]


def _scoring() -> Ratio:
    from skimage.segmentation import slic

    try:
        items = [item for item in vt.datasets.bsds500()[:12] if len(item.truth["segmentations"]) == 5][:5]
    except vt.MissingData:
        return Ratio(_SCORING, None, at_most=0.03, note="needs BSDS500")
    ours = peer = 0.0
    for item in items:
        image = item.image
        score = partial(vt.metrics.superpixel_scores, slic(image, 250), image=image, **item.truth)
        peer += cpu_seconds(partial(slic, image, 250))
        ours += cpu_seconds(score, 15)
    note = f"{ours / len(items) * 1000:.1f} ms against {peer / len(items) * 1000:.0f} ms"
    return Ratio(_SCORING, ours / peer, at_most=0.03, note=note)


def _cost_per_pixel(height: int, width: int) -> tuple[float, float]:
    """Peak bytes and seconds, with a label for each 120 pixels and a truth of a segment for each 2,400."""
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    box, pixels = vt.algorithms.box(), height * width
    truths = [box(image, pixels // 2400 + annotator * 50).astype(np.uint16) for annotator in range(5)]
    score = partial(vt.metrics.superpixel_scores, box(image, pixels // 120), image=image, segmentations=truths)
    seconds = cpu_seconds(score, 2)
    tracemalloc.start()
    score()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / pixels, seconds / pixels


def _large_images() -> list[Ratio]:
    (small_bytes, small_time), (large_bytes, large_time) = _cost_per_pixel(1000, 1200), _cost_per_pixel(3000, 4000)
    sizes = "at 12 MP and 100,000 labels / at a tenth of both"
    return [
        Ratio(
            f"superpixels: bytes a pixel {sizes}", large_bytes / small_bytes, at_most=1.2, note=f"{large_bytes:.0f} B"
        ),
        Ratio(f"superpixels: time a pixel {sizes}", large_time / small_time, note=f"{large_time * 12e6:.2f} s"),
    ]


def _more_items() -> list[Ratio]:
    box, rng = vt.algorithms.box(), np.random.default_rng(0)
    images = rng.integers(0, 256, (100, 120, 160, 3), np.uint8)
    dataset = vt.datasets.from_arrays(images, truth={"segmentations": [[box(image, 7)] for image in images]})
    protocols = {
        "superpixel_quality": partial(vt.evaluate.superpixel_quality, n_segments=[25, 100, 250], jobs=1),
        "superpixel_stability": partial(vt.evaluate.superpixel_stability, degradations={"rotation": 30}, jobs=1),
    }
    ratios = []
    for name, protocol in protocols.items():
        few, many = (cpu_seconds(partial(protocol, box, dataset[:size]), 2) for size in (10, 100))
        ratios.append(Ratio(f"{name}: time for 100 images / for 10", many / few, at_most=12))
    return ratios


if __name__ == "__main__":
    show(measure())
