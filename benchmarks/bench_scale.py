"""Each protocol at a size that is usual for a pull request, and at ten times that: CPU time and peak memory.

The algorithms are cheap, so that the protocol's own work is what grows. Each protocol has a process of its own.
"""

import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

evaluate, data = vt.evaluate, vt.datasets


def repeated(dataset, count):
    """`count` items that are loaded one by one, like files. A few are repeated, so that any count is alike in cost."""
    return vt.Dataset(
        vt.Item(f"{item.id}#{number}", image=lambda i=item: i.image, label=item.label, truth=item.truth, sources=["x"])
        for number, item in zip(range(count), itertools.cycle(dataset.sample(min(10, len(dataset)))))
    )


def radii(points):
    return np.sort(np.hypot(*(points - points.mean(axis=0)).T))[np.linspace(0, len(points) - 1, 9).astype(int)]


def contours(count):
    shapes = data.silhouettes()
    members = [item.id for item in shapes if not item.id.endswith("-1")]
    chosen = shapes.subset([*shapes.one_per_class().ids, *members[:count]])
    matcher = vt.Matcher(describe=radii, distance=lambda a, b: np.abs(a - b).sum())
    return lambda: evaluate.contour_recognition(matcher, chosen, queries="class", retained=[0.25, 0.5, 0.85], jobs=1)


def on_images(protocol, algorithm, source, **options):
    def prepare(count):
        dataset = repeated(source(), count)
        return lambda: protocol(algorithm(), dataset, jobs=1, **options)

    return prepare


def motion(count):
    sequence = data.turntable_sequences()["blocks-1.a"]
    copies = [
        vt.Item(f"copy-{n}", truth=sequence.truth, metadata={"original": str(n)}, sources=[str(n)])
        for n in range(count)
    ]
    return lambda: evaluate.structure_from_motion(vt.algorithms.canny(), vt.Dataset(copies), quick=True, jobs=1)


def retrieval(count):
    """The targets stay the same, so that the job grows tenfold and not a hundredfold."""
    labels = np.arange(907) % 90
    run = vt.Distances(np.random.default_rng(0).random((count, 907), dtype=np.float32))
    return lambda: evaluate.retrieval(run, labels.tolist(), queries=np.resize(labels, count).tolist())


def mask():
    return lambda image: image > 127


noise = {"degradations": ["gaussian_noise", "jpeg"]}
CASES = {
    "contour_recognition": (57, contours),
    "image_recognition": (
        100,
        on_images(evaluate.image_recognition, lambda: lambda image: "horse", data.silhouettes, **noise),
    ),
    "sweep": (100, on_images(evaluate.sweep, mask, data.silhouettes, metrics="iou", **noise)),
    "breaking_point": (
        30,
        on_images(evaluate.breaking_point, mask, data.silhouettes, metric="iou", limit=0.9, **noise),
    ),
    "edge_precision_recall": (
        40,
        on_images(evaluate.edge_precision_recall, lambda: vt.algorithms.sobel(strengths=True), data.block_scenes),
    ),
    "edge_roc": (8, on_images(evaluate.edge_roc, vt.algorithms.canny, data.block_scenes)),
    "structure_from_motion": (6, motion),
    "superpixel_quality": (
        200,
        on_images(evaluate.superpixel_quality, vt.algorithms.box, data.block_scenes, n_segments=250),
    ),
    "superpixel_stability": (
        8,
        on_images(evaluate.superpixel_stability, vt.algorithms.box, data.block_scenes, n_segments=250),
    ),
    "retrieval": (907, retrieval),
}


def grow(name):
    import resource  # not on Windows

    usual, prepare = CASES[name]
    times, peaks = [], []
    for count in (usual, 10 * usual):
        prepare(count)()  # fills the caches for this size, and compiles
        times.append(cpu_seconds(prepare(count), repeats=1))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    label = f"{name}, {10 * usual} items over {usual}"
    return [
        Ratio(f"{label}: time", times[1] / times[0], at_most=13, note=f"{times[0]:.2f} s, {times[1]:.2f} s"),
        Ratio(f"{label}: peak memory", peaks[1] / peaks[0], at_most=1.5),
    ]


def measure() -> list[Ratio]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        return [ratio for ratios in pool.map(grow, CASES) for ratio in ratios]


if __name__ == "__main__":
    show(measure())
