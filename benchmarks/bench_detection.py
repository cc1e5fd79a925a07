"""COCO's evaluation of 5,000 images and 500,000 detections, beside pycocotools and hotcoco (pip install hotcoco).

Every tool has read its files before the clock starts. An argument gives another number of images.
"""

import contextlib
import io
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from ratios import Ratio, show

import visiontest as vt

HEIGHT, WIDTH, CLASSES, DETECTIONS = 480, 640, 80, 100
CIRCLE = np.column_stack([part(np.linspace(0, 2 * np.pi, 24, endpoint=False)) for part in (np.cos, np.sin)])


def ellipse(box):
    return (box[:2] + box[2:] * (1 + CIRCLE) / 2).round(2).ravel().tolist()


def write_files(folder, images):
    """Seven objects in an image, a third of them of one class. Half of the detections lie near an object."""
    rng, shares = np.random.default_rng(0), np.array([CLASSES / 2, *[1] * (CLASSES - 1)])
    objects, boxes, masks = [], [], []

    def scattered(count):
        sides = np.exp(rng.uniform(2.3, 5.6, (count, 1)) + rng.normal(0, 0.2, (count, 2))).clip(max=HEIGHT)
        return np.hstack([rng.random((count, 2)) * ([WIDTH, HEIGHT] - sides), sides]).round(2)

    for image in range(1, images + 1):
        true = scattered(count := rng.geometric(1 / 7.3))
        labels = rng.choice(CLASSES, count + DETECTIONS, p=shares / shares.sum()) + 1
        for box, label in zip(true, labels.tolist(), strict=False):
            entry = {"id": len(objects) + 1, "image_id": image, "category_id": label, "bbox": box.tolist()}
            objects.append(entry | {"segmentation": [ellipse(box)], "area": box[2] * box[3] * 0.78, "iscrowd": 0})
        near, errors = rng.integers(count, size=DETECTIONS // 2), rng.uniform(0.02, 0.4, (DETECTIONS // 2, 1))
        close = true[near] + errors * true[near][:, [2, 3, 2, 3]] * rng.uniform(-1, 1, (len(near), 4))
        found = np.vstack([close, scattered(DETECTIONS // 2)]).round(2)
        scores = np.concatenate([(1 - 2 * errors[:, 0]) * rng.random(len(near)), 0.3 * rng.random(len(near))])
        encoded = mask.frPyObjects(list(map(ellipse, found)), HEIGHT, WIDTH)
        for box, label, score, runs in zip(found, [*labels[near], *labels[count:]], scores, encoded, strict=False):
            entry = {"image_id": image, "category_id": int(label), "score": round(score, 5)}
            boxes.append(entry | {"bbox": box.tolist()})
            masks.append(entry | {"segmentation": {**runs, "counts": runs["counts"].decode()}})
    truth = {
        "info": {},
        "images": [{"id": n, "file_name": f"{n}.jpg", "height": HEIGHT, "width": WIDTH} for n in range(1, images + 1)],
        "categories": [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)],
        "annotations": objects,
    }
    for name, content in {"truth": truth, "bbox": boxes, "segm": masks}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def timed(job, repeats):
    """The least time by the clock, since hotcoco uses every core; and the answer."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peer(reader, evaluator, folder, kind, repeats):
    def evaluate():
        run = evaluator(truth, found, kind)
        run.evaluate()
        run.accumulate()
        run.summarize()
        return list(run.stats)

    with contextlib.redirect_stdout(io.StringIO()):
        truth = reader(str(folder / "truth.json"))
        found = truth.loadRes(str(folder / f"{kind}.json"))
        return timed(evaluate, repeats)


def ratios(folder, kind):
    dataset, saved = vt.datasets.coco(folder / "truth.json"), vt.Precomputed(folder / f"{kind}.json")

    def evaluate():
        result = vt.evaluate.object_detection(saved, dataset, masks=kind == "segm")
        return result, [result.score(name) for name in list(result.metrics)[:12]]

    evaluate()[0].interval("ap")
    seconds, (result, figures) = timed(evaluate, 3)
    name = "boxes" if kind == "bbox" else "masks"
    theirs, expected = peer(COCO, COCOeval, folder, kind, 1)
    np.testing.assert_allclose(figures, expected, atol=1e-9)
    note = f"{seconds:.2f} s against {theirs:.1f} s"
    yield Ratio(f"{name}: speed over pycocotools", theirs / seconds, at_least=50 if kind == "bbox" else 10, note=note)
    if kind == "bbox":
        yield Ratio(
            "a 95% interval of AP, in evaluations", timed(lambda: result.interval("ap"), 1)[0] / seconds, at_most=20
        )
    try:
        import hotcoco
    except ImportError:
        yield Ratio(f"{name}: speed over hotcoco", None, note="needs hotcoco")
    else:
        theirs, _ = peer(hotcoco.COCO, hotcoco.COCOeval, folder, kind, 3)
        yield Ratio(f"{name}: speed over hotcoco", theirs / seconds, at_least=1 if kind == "bbox" else None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        write_files(Path(place), int(sys.argv[1]) if sys.argv[1:] else 5000)
        for kind in ("bbox", "segm"):
            show(ratios(Path(place), kind))
