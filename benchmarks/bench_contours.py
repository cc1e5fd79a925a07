"""The distance multiset, and the contour protocol, against solving every pair of points with SciPy."""

import math

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

PAIRS = 10
PROTOCOL = "contours: the whole MPEG-7 protocol, both descriptors, in SciPy comparisons"


def log_distances(points: np.ndarray) -> np.ndarray:
    return np.log(np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1:])


def scipy_comparison(query: np.ndarray, reference: np.ndarray, every: int = 1) -> float:
    from scipy.optimize import linear_sum_assignment

    def cost(short: np.ndarray, long: np.ndarray) -> float:
        differences = np.abs(short[:, None] - long)
        return differences[linear_sum_assignment(differences)].sum()

    rows = log_distances(reference)
    return sum(min(cost(short, long) for long in rows) for short in log_distances(query)[::every])


def evenly(points: np.ndarray, count: int) -> np.ndarray:
    return points[np.linspace(0, len(points), count, endpoint=False).astype(int)]


def one_comparison(shapes: vt.Dataset) -> tuple[Ratio, float]:
    """Ten pairs of outlines. SciPy does every tenth query point of each, which adds up to one comparison."""
    outlines = [points for points in map(vt.degradations.contour_of, shapes) if len(points) >= 180]
    pairs = [(evenly(outlines[2 * k], 100), evenly(outlines[2 * k + 1], 180)) for k in range(PAIRS)]
    multiset = vt.algorithms.distance_multiset()
    small = evenly(pairs[0][0], 20), evenly(pairs[0][1], 36)
    assert math.isclose(multiset(*small), scipy_comparison(*small), rel_tol=1e-9)
    peer = sum(cpu_seconds(lambda pair=pair: scipy_comparison(*pair, every=PAIRS), 1) for pair in pairs)
    ours = sum(cpu_seconds(lambda pair=pair: multiset(*pair), 1) for pair in pairs) / PAIRS
    name = "contours: one distance-multiset comparison, times faster than SciPy"
    return Ratio(name, peer / ours, at_least=500, note=f"{ours * 1000:.1f} ms against {peer:.1f} s"), peer


def protocol(shapes: vt.Dataset, peer: float) -> Ratio:
    both = {"multiset": vt.algorithms.distance_multiset(), "context": vt.algorithms.shape_context()}
    vt.evaluate.contour_recognition(both, shapes[:2], retained=1, jobs=1)
    seconds = cpu_seconds(lambda: vt.evaluate.contour_recognition(both, shapes, jobs=1), 1)
    return Ratio(PROTOCOL, seconds / peer, at_most=6, note=f"{seconds:.1f} s")


def growth() -> Ratio:
    """The references stay the same, since each query meets them all."""
    shapes, context = vt.datasets.silhouettes(), vt.algorithms.shape_context()

    def seconds(members: int) -> float:
        some = shapes.subset(f"{label}-{k + 1}" for label in shapes.classes[:6] for k in range(members + 1))
        options = {"queries": "class", "retained": [0.2, 0.4, 0.6], "jobs": 1}
        return cpu_seconds(lambda: vt.evaluate.contour_recognition(context, some, **options), 2)

    return Ratio("contours: time for ten times the query shapes", seconds(10) / seconds(1), at_most=12)


def measure() -> list[Ratio]:
    try:
        shapes = vt.datasets.mpeg7().one_per_class()
    except vt.MissingData:
        single, _ = one_comparison(vt.datasets.silhouettes().one_per_class())
        return [single, Ratio(PROTOCOL, None, at_most=6, note="needs MPEG-7"), growth()]
    single, peer = one_comparison(shapes)
    return [single, protocol(shapes, peer), growth()]


if __name__ == "__main__":
    show(measure())
