"""Programs written against release 0.1.0, whose numbers every later one must give.

Baselines hold hashes of the metrics and degradations below, so their text must stay as it is.
"""

import functools

import numpy as np

import visiontest as vt

D = vt.degradations


@functools.cache
def scenes():
    return vt.datasets.block_scenes(3, resolution=64, oversampling=1)


@functools.cache
def shapes():
    """Bright rectangles of two classes, with their masks and boxes."""
    images, boxes, labels = [], [], []
    for number in range(6):
        width, height = (20, 8 + number) if number % 2 else (8 + number, 20)
        image = np.full((40, 48), 30, np.uint8)
        image[8 : 8 + height, 6 + number : 6 + number + width] = 220
        images.append(image)
        boxes.append([[5.5 + number, 7.5, 5.5 + number + width, 7.5 + height]])
        labels.append("wide" if number % 2 else "tall")
    return vt.datasets.from_arrays(images, labels=labels, truth={"mask": [i > 127 for i in images], "boxes": boxes})


@functools.cache
def outlines():
    turns = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    radii = [30 + (6 + member) * np.cos(lobes * turns) for lobes in (2, 3, 5) for member in (0, 2)]
    points = [np.round(np.column_stack([r * np.cos(turns), r * np.sin(turns)]), 6) for r in radii]
    return vt.datasets.from_arrays(labels="aabbcc", truth={"points": points})


# These draw from the global generator, so their numbers depend on each call's seed.
def jitter(shape):
    return np.random.normal(0, 1, shape)  # noqa: NPY002


def noisy_mask(image):
    return image + 45 * jitter(image.shape) > 127


def noisy_box(image):
    rows, columns = np.nonzero(image > 127)
    return [[columns.min(), rows.min(), columns.max(), rows.max()] + 0.9 * jitter(4)] if len(rows) > 40 else []


def noisy_scores(image):
    bright = image > 127
    return np.array([bright.any(axis=1).sum(), bright.any(axis=0).sum(), 12]) + 4 * jitter(3)


def noisy_edges(image):
    strength = np.hypot(*np.gradient(image.mean(axis=2)))
    return np.clip((strength + 2 * jitter(strength.shape)) / 40, 0, 1)


def noisy_tiles(image, n_segments=None, side=None):
    side = side or (image.shape[0] * image.shape[1] / n_segments) ** 0.5
    rows, columns = (np.indices(image.shape[:2]) + jitter(2)[:, None, None] + image[..., 0] / 64) // side
    return (rows * 100 + columns).astype(int)


def features(data):
    """Of an image, how tall and wide its bright part is; of a contour, its lobes."""
    if data.shape[1] != 2:
        return np.array([(data > 127).any(axis=axis).sum() for axis in (0, 1)])
    around = (data - data.mean(axis=0)) @ [1, 1j]
    return np.abs([np.mean(np.abs(around) * np.exp(1j * lobes * np.angle(around))) for lobes in (2, 3, 5)])


def noisy_distance(first, second):
    return float(np.linalg.norm(features(first) - features(second)) + 0.3 * abs(jitter(1)[0]))


def fragile(image):
    if image[10, 6] > 127:
        raise ValueError("too bright")
    return image > 127


def pixel_accuracy(output, case):
    return (output == case.truth["mask"])[case.valid].mean()


def darken(image, strength, *, rng):
    return (image * rng.uniform(1 - strength / 10, 1)).astype(image.dtype)


def keep_first(points, retained, *, rng):
    return points[: max(3, round(retained * len(points)))]


def sweep():
    return vt.evaluate.sweep(
        {"noisy": noisy_mask, "batched": vt.Algorithm(noisy_mask, batch_size=2)},
        shapes(),
        metrics={"iou": "iou", "stable": "iou_with_clean", "own": vt.Metric(pixel_accuracy, better="higher")},
        degradations=["shift", "gaussian_noise", D.compose(D.rotation, D.impulse_noise), darken],
        severities=[0, 2, 4],
        repeats=2,
        seed=3,
    )


def sweep_mean():
    return sweep().mean(over=["degradation", "severity"])


def sweep_boxes():
    strengths = {"scale": [1, 0.7], "elastic_warp": [0, 2]}
    return vt.evaluate.sweep(noisy_box, shapes(), metrics=["box_f1", "box_recall"], strengths=strengths)


def renamed(algorithm, metric):
    """A ready metric under another name enters the recipe."""
    return vt.evaluate.sweep(algorithm, shapes(), metrics={"mine": metric}, degradations="shear", severities=2)


def renamed_boxes():
    return renamed(noisy_box, "box_precision")


def renamed_psnr():
    return renamed(np.copy, "psnr")


def renamed_repeatability():
    return renamed(lambda image: np.reshape(noisy_box(image), (2, 2)), "repeatability")


def sweep_failures():
    dataset = D.at_resolutions(shapes(), [36, 48])
    algorithm = vt.Algorithm(fragile, on_error="count")
    return vt.evaluate.sweep(algorithm, dataset, metrics="dice", degradations=["shift", "fog"], severities=[0, 3])


def image_recognition():
    return vt.evaluate.image_recognition(
        {"noisy": noisy_scores, "rival": noisy_scores},
        shapes(),
        degradations={"turn": "rotation", "noise": D.gaussian_noise.with_severities([0.2, 0.4])},
        classes=["tall", "wide", "other"],
        rival="rival",
        repeats=2,
    )


def breaking_point():
    up_to = {"gaussian_noise": 0.4, "scale": 0.3}
    return vt.evaluate.breaking_point(noisy_mask, shapes(), metric="iou", limit=0.6, up_to=up_to, steps=2)


def breaking_point_contours():
    return vt.evaluate.breaking_point(noisy_distance, outlines(), limit=0.3, degradations="depletion", steps=2)


def contour_recognition():
    return vt.evaluate.contour_recognition(
        {"noisy": noisy_distance, "multiset": vt.algorithms.distance_multiset()},
        outlines(),
        degradations=["deletion", "occlusion", keep_first],
        retained=[0.3, 1],
    )


def edge_precision_recall():
    binary = vt.Algorithm(lambda batch: [noisy_edges(image) > 0.4 for image in batch], batch_size=2)
    return vt.evaluate.edge_precision_recall(
        {"noisy": noisy_edges, "binary": binary}, scenes(), thresholds=5, max_distance=0.02
    )


def edge_roc():
    detector = vt.Algorithm(lambda image, cut: noisy_edges(image) > cut, parameters={"cut": vt.Range(0.1, 0.9)})
    return vt.evaluate.edge_roc({"noisy": detector}, scenes())


def superpixel_algorithms():
    return {"asked": noisy_tiles, "searched": vt.Algorithm(noisy_tiles, parameters={"side": vt.CountRange(4, 40)})}


def superpixel_quality():
    return vt.evaluate.superpixel_quality(superpixel_algorithms(), scenes(), n_segments=[16, 30], metrics="all")


def superpixel_stability():
    changes = {"shift": [0, 3], "scale": None, "gaussian_noise": [0.05], "flip": vt.Transform.reflection()}
    return vt.evaluate.superpixel_stability(superpixel_algorithms(), scenes(), n_segments=20, degradations=changes)


def retrieval():
    changes = {"shift": [0, 9], darken: [0, 5]}
    return vt.evaluate.retrieval(noisy_distance, shapes(), degradations=changes)


def retrieval_contours():
    return vt.evaluate.retrieval(noisy_distance, outlines(), degradations={"depletion": [1, 0.9]})


def structure_from_motion():
    sequences = vt.datasets.turntable_sequences().subset("blocks-1.a")
    return vt.evaluate.structure_from_motion(vt.algorithms.canny(), sequences, quick=True)


SCENARIOS = {
    run.__name__: run
    for run in (
        sweep,
        sweep_mean,
        sweep_boxes,
        sweep_failures,
        renamed_boxes,
        renamed_psnr,
        renamed_repeatability,
        image_recognition,
        breaking_point,
        breaking_point_contours,
        contour_recognition,
        edge_precision_recall,
        edge_roc,
        superpixel_quality,
        superpixel_stability,
        retrieval,
        retrieval_contours,
        structure_from_motion,
    )
}
