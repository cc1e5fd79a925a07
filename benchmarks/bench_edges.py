"""The edge benchmarks against pyEdgeEval and scikit-image. pyEdgeEval takes a minute or two for each of four maps."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from ratios import Ratio, cpu_seconds, show
from skimage import color, draw, filters, morphology

import visiontest as vt
from visiontest.base.run import current_run
from visiontest.tasks.edges.thinning import thin

PEER_IMAGES = 2


def thick_gradient(image: Any) -> Any:
    gradient = filters.sobel(filters.gaussian(color.rgb2gray(image) if image.ndim == 3 else image, 2))
    return gradient / gradient.max()


def above(image: Any, threshold: float) -> Any:
    return thick_gradient(image) > threshold


def discs(count: int) -> vt.Dataset:
    rng, images, truths = np.random.default_rng(0), [], []
    for _ in range(count):
        image, truth = rng.uniform(0, 0.3, (120, 160)), np.zeros((120, 160), bool)
        row, column, radius = rng.integers((45, 45, 20), (75, 115, 40))
        image[draw.disk((row, column), radius)] += 0.5
        truth[draw.circle_perimeter(row, column, radius)] = True
        images.append(image)
        truths.append([truth])
    return vt.datasets.from_arrays(images, truth={"boundaries": truths})


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def against_pyedgeeval(kind: str, target: float) -> Ratio:
    name = f"edge_precision_recall, times faster than pyEdgeEval, {kind} maps"
    try:
        from pyEdgeEval.common.binary_label.evaluate_boundaries import evaluate_boundaries_threshold_multiple_gts

        dataset = vt.datasets.bsds500()[:PEER_IMAGES]
        if kind == "gPb":
            detector: Any = vt.Precomputed(current_run().settings.data_dir.absolute().parent / "reference/gpb/png16")
            maps = [detector.read(item.id) / 65535 for item in dataset]
        else:
            detector, maps = thick_gradient, [thick_gradient(item.image) for item in dataset]
    except (ImportError, vt.MissingData) as error:
        return Ratio(name, None, at_least=target, note=str(error).partition(". ")[0])
    # Our time includes reading the files and running the detector; the peer's does not.
    ours = cpu_seconds(lambda: vt.evaluate.edge_precision_recall(detector, dataset, jobs=1))
    cases, counts = [(own, item.truth["boundaries"]) for own, item in zip(maps, dataset, strict=True)], []
    theirs = cpu_seconds(
        lambda: counts.extend(evaluate_boundaries_threshold_multiple_gts(np.arange(1, 100) / 100, *c) for c in cases), 1
    )
    found, true, right, predicted = np.sum(counts, axis=0)
    their_f = np.max(2 * found * right / np.maximum(found * predicted + right * true, 1))
    our_f = vt.evaluate.edge_precision_recall(detector, dataset, jobs=1).score("ods")
    note = f"{ours / PEER_IMAGES:.2f} s and {theirs / PEER_IMAGES:.0f} s an image; ODS {our_f:.4f} and {their_f:.4f}"
    return Ratio(name, theirs / ours, at_least=target, note=note)


def measure_growth() -> list[Ratio]:
    few, many = discs(4), discs(40)
    searched = vt.Algorithm(above, parameters={"threshold": vt.Range(0, 1)})
    ratios = []
    for protocol, detector in ((vt.evaluate.edge_precision_recall, thick_gradient), (vt.evaluate.edge_roc, searched)):
        jobs = [lambda data=data, run=protocol, fn=detector: run(fn, data, jobs=1) for data in (few, many)]
        for what, cost, limit in (("time", cpu_seconds, 12), ("peak memory", peak_bytes, 1.5)):
            small, large = map(cost, jobs)
            ratios.append(Ratio(f"{protocol.__name__}, {what} for ten times the images", large / small, at_most=limit))
    mask = thick_gradient(vt.datasets.photos()["camera"].image) > 0.1
    speedup = cpu_seconds(lambda: morphology.thin(mask)) / cpu_seconds(lambda: [thin(mask) for _ in range(20)]) * 20
    return [*ratios, Ratio("thin, times faster than scikit-image", speedup)]


def measure() -> list[Ratio]:
    return [*measure_growth(), against_pyedgeeval("gPb", 1000), against_pyedgeeval("thick gradient", 400)]


if __name__ == "__main__":
    show(measure())
