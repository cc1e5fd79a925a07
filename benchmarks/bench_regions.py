"""All 99 levels of a hierarchy, scored against five annotators, against only labelling each level with SciPy."""

import numpy as np
from ratios import Ratio, cpu_seconds, show
from scipy import ndimage
from scipy.spatial import KDTree

import visiontest as vt
from visiontest.base.run import current_run

IMAGES, SHAPE = 5, (321, 481)


def against_labelling(name: str, maps: list[np.ndarray], truths: list[list[np.ndarray]]) -> Ratio:
    """Our time is the whole protocol's, with its checks, controls and `Result`."""
    images = [np.full(own[0].shape, number, np.uint8) for number, own in enumerate(truths)]
    dataset = vt.datasets.from_arrays(images, truth={"segmentations": truths})

    def score() -> None:
        result = vt.evaluate.region_quality(lambda image: maps[image[0, 0]], dataset, severities=0, jobs=1)
        for metric in result.metrics:
            result.score(metric)

    def label() -> None:
        for contours in maps:
            for threshold in np.arange(1, 100) / 100:
                ndimage.label(contours <= threshold, np.ones((3, 3)))

    ours, peer = cpu_seconds(score) / len(maps), cpu_seconds(label, 2) / len(maps)
    note = f"{ours * 1000:.0f} ms against {peer * 1000:.0f} ms an image"
    return Ratio(f"regions: 99 levels of {name}, over labelling them with SciPy", ours / peer, at_most=1, note=note)


def mosaic(rng: np.random.Generator, count: int) -> np.ndarray:
    return KDTree(rng.uniform(0, SHAPE, (count, 2))).query(np.indices(SHAPE).transpose(1, 2, 0))[1]


def random_hierarchy(rng: np.random.Generator, count: int) -> np.ndarray:
    """Each border between two cells has a strength of its own, so that some merge at most thresholds."""
    doubled = np.pad(mosaic(rng, count).repeat(2, axis=0).repeat(2, axis=1), ((1, 0), (1, 0)), "edge")
    low, high = (extreme(doubled, 2, origin=-1) for extreme in (ndimage.minimum_filter, ndimage.maximum_filter))
    strengths = rng.random(count * 31) ** 0.25
    return np.where(low == high, 0, strengths[low * 30 + high])


def made_up(count: int) -> Ratio:
    rng = np.random.default_rng(0)
    truths = [mosaic(rng, 20) for _ in range(5)]
    return against_labelling(f"{count:,} random cells", [random_hierarchy(rng, count)] * IMAGES, [truths] * IMAGES)


def published() -> Ratio:
    try:
        dataset = vt.datasets.bsds500()[:IMAGES]
        folder = vt.Precomputed(current_run().settings.data_dir.absolute().parent / "reference/bsds_regions/ucm2_png16")
    except vt.MissingData as error:
        return Ratio("regions: 99 levels of gPb-owt-ucm", None, at_most=1, note=str(error).partition(". ")[0])
    maps = [folder.read(item.id) / 65535 for item in dataset]
    return against_labelling("gPb-owt-ucm", maps, [item.truth["segmentations"] for item in dataset])


if __name__ == "__main__":
    show([published(), made_up(2000), made_up(20_000)])
