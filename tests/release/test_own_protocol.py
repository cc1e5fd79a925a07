"""The protocol that the manual of release 0.1.0 built from `Runner` and `ResultBuilder`, as it stood there."""
# ruff: noqa: B905

from functools import partial

import numpy as np

import visiontest as vt

METRICS = {"error": vt.Metric(better="lower", bounds=(0, 90), unit="°", description="How far the axis lags the turn.")}


def turned(item, angle, seed):
    noisy = vt.degradations.gaussian_noise(item.image, 0.05, rng=vt.rng_for(seed, item.id, "noise"))
    transform, frame = vt.Transform.rotation(angle).enclosing(noisy.shape)
    return transform.warp(noisy, frame)


def measure(callers, item, *, angles, seed):
    rows = []
    for angle in angles:
        for name, call in callers.items():
            before = call(item.image, item=item, check=float)
            after = call(turned(item, angle, seed), item=item, where={"angle": angle}, check=float)
            failure = before.error or after.error
            rows.append((name, angle, failure, failure or abs((after.output - before.output - angle + 90) % 180 - 90)))
    return rows


def direction_stability(algorithms, dataset, /, *, angles=(15, 45, 90), seed=None, jobs=None):
    runner = vt.Runner(algorithms, seed=seed, jobs=jobs)
    builder = vt.ResultBuilder("direction_stability", dataset, METRICS, seed=runner.seed, version=1)
    for item, rows in zip(dataset, runner.map(partial(measure, angles=angles, seed=runner.seed), dataset)):
        for name, angle, failure, error in rows:
            if failure:
                builder.add_failure(METRICS, item, failure, algorithm=name, angle=angle)
            else:
                builder.add("error", item, error, algorithm=name, angle=angle)
    return builder.build(
        pictures=lambda i, where: [vt.views.Picture.of(turned(dataset[i], where["angle"], runner.seed))]
    )


def principal_axis(image):
    y, x = np.nonzero(image > 127)
    (xx, xy), (_, yy) = np.cov(x, -y)
    return np.degrees(np.arctan2(2 * xy, xx - yy)) / 2


def test_direction(silhouettes, tmp_path):
    tools = silhouettes.one_per_class()[:4]
    result = direction_stability({"moments": principal_axis, "always 0": lambda image: 0}, tools)
    vt.assert_at_most(result.select(algorithm="moments"), "error", 1)
    vt.assert_outperforms(result, "error", better="moments", worse="always 0")
    # In a project: vt.assert_no_regression(result), after one run with --vision-update-baselines.
    vt.save_baseline(result, tmp_path / "direction.json")
    vt.assert_no_regression(result, path=tmp_path / "direction.json")


vt.register_reduction("root_mean_square", lambda rows: float(np.sqrt(np.mean(rows[:, 0] ** 2))))
RMS_ERROR = vt.Metric(better="lower", bounds=(0, 90), reduction="root_mean_square")
