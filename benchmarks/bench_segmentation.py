"""Semantic segmentation at Cityscapes' size against `np.bincount`, and what it keeps of each image."""

import gc
import tracemalloc
from functools import partial

import numpy as np
from ratios import Ratio, cpu_seconds, show
from scipy import ndimage

import visiontest as vt
from visiontest.stats.rows import as_rows
from visiontest.tasks.segmentation import reductions
from visiontest.tasks.segmentation.counting import Coded, Confusion
from visiontest.tasks.segmentation.semantic_task import SemanticSegmentation

CLASSES = 19
CLEAN = {"degradations": "fog", "severities": 0, "classes": range(CLASSES), "ignore": 255, "jobs": 1}


def street(seed: int, times: int) -> tuple[np.ndarray, np.ndarray]:
    """An output and its truth, of 128 × 256 pixels `times` enlarged. One class of the truth is ignored."""
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 20, 128, 256)), (0, 0, 12, 12))
    maps = (fields[0] + fields[1] / 4)[:CLASSES].argmax(axis=0), fields[0].argmax(axis=0)
    found, truth = (own.repeat(times, axis=0).repeat(times, axis=1).astype(np.uint8) for own in maps)
    return found, np.where(truth == CLASSES, np.uint8(255), truth)


def usual_miou(found: np.ndarray, truth: np.ndarray) -> float:
    valid = truth != 255
    counts = np.bincount(CLASSES * truth[valid].astype(int) + found[valid], minlength=CLASSES**2).reshape(CLASSES, -1)
    union = counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal()
    return float(np.mean(counts.diagonal()[union > 0] / union[union > 0]))


def speed() -> list[Ratio]:
    found, truth = street(0, 8)
    dataset = vt.datasets.from_arrays([found] * 8, truth={"class_map": [truth] * 8})
    task = SemanticSegmentation(dataset, range(CLASSES), 255)

    def miou(output: np.ndarray) -> float:
        """From the output as it comes: checked, counted without the ignored pixels, and pooled."""
        counts = Confusion.of(task._read(output, truth.shape), Coded.of(truth), truth != 255)
        return reductions.miou.pool(as_rows([counts.by_class(task.classes.void)], reductions.COLUMNS))

    noise = np.random.default_rng(0).integers(CLASSES, size=found.shape, dtype=np.uint8)
    ratios = []
    for name, output in ("an 8-bit map", found), ("a 64-bit map", found.astype(np.int64)), ("noise", noise):
        assert np.isclose(miou(output), usual_miou(output, truth), rtol=1e-12)
        ours, peer = (cpu_seconds(partial(job, output), 20) for job in (miou, lambda own: np.bincount(own.ravel())))
        note = f"{ours * 1000:.1f} ms against {peer * 1000:.1f} ms"
        ratios.append(Ratio(f"segmentation: mIoU of {name}, 2048 × 1024, in np.bincounts", ours / peer, None, 1, note))
    whole = cpu_seconds(lambda: vt.evaluate.semantic_segmentation(np.asarray, dataset, **CLEAN)) / len(dataset)
    usual = cpu_seconds(lambda: usual_miou(found, truth), 10)
    name = "segmentation: all metrics and controls of an image, in NumPy confusion matrices"
    return [*ratios, Ratio(name, whole / usual, note=f"{whole * 1000:.1f} ms against {usual * 1000:.1f} ms")]


def memory() -> Ratio:
    """Only counts are kept of an image, so its size must not matter."""

    def peak(found: np.ndarray, truth: np.ndarray, count: int) -> int:
        made = {"image": found.copy, "truth": {"class_map": truth.copy}, "sources": ["street"]}
        items = [vt.Item(str(number), **made) for number in range(count)]
        gc.collect()
        tracemalloc.start()
        vt.evaluate.semantic_segmentation(np.asarray, items, **CLEAN)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    small, large = ((peak(*maps, 1200) - peak(*maps, 600)) / 600 for maps in (street(0, 1), street(0, 2)))
    name = "segmentation: memory for each further image, with four times the pixels"
    return Ratio(name, large / small, at_most=1.1, note=f"{large / 1000:.1f} kB")


def interval() -> Ratio:
    pairs = [street(seed, 2) for seed in range(10)] * 50
    dataset = vt.datasets.from_arrays([found for found, _ in pairs], truth={"class_map": [own for _, own in pairs]})
    results = []
    whole = cpu_seconds(lambda: results.append(vt.evaluate.semantic_segmentation(np.asarray, dataset, **CLEAN)), 2)
    ours = cpu_seconds(lambda: results.pop().interval("miou"), 2)
    return Ratio("segmentation: a 95% interval over 500 images, in evaluations", ours / whole, at_most=20)


def measure() -> list[Ratio]:
    return [*speed(), memory(), interval()]


if __name__ == "__main__":
    show(measure())
