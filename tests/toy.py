"""A protocol of a few lines, from public parts, for testing everything that knows no protocol by name.

Item i is a gray square of value i, labelled by its parity. At level k the algorithm sees it plus k, and is right
if it answers at least 10.
"""

import numpy as np

import visiontest as vt


def squares(count=20, **options):
    images = [np.full((8, 8), i, np.uint8) for i in range(count)]
    labels = ["odd" if i % 2 else "even" for i in range(count)]
    options = {"ids": [f"s{i}" for i in range(count)], "labels": labels, **options}
    return vt.datasets.from_arrays(images, metadata={"size": [i // 10 for i in range(count)]}, **options)


def brightness(image):
    return float(image.mean())


def dimmer(image):
    return float(image.mean()) - 3


def measure(callers, task):
    item, level = task
    return {name: call(item.image + level, item=item, where={"level": level}) for name, call in callers.items()}


def run(algorithms=brightness, dataset=None, *, levels=(0, 5, 10), seed=None, jobs=None, version=1, recipe=None):
    dataset = dataset or squares()
    runner = vt.Runner(algorithms, seed=seed, jobs=jobs)
    metrics = {
        "recognition_rate": vt.Metric(better="higher", rate=True),
        "error": vt.Metric(better="lower", bounds=(0, 255)),
        "seconds": vt.Metric(better="lower", timing=True, unit="s"),
    }
    builder = vt.ResultBuilder("toy", dataset, metrics, seed=runner.seed, version=version, recipe=recipe)
    tasks = [(item, level) for item in dataset for level in levels]
    for (item, level), calls in zip(tasks, runner.map(measure, tasks), strict=True):
        for name, call in calls.items():
            if call.error:
                builder.add_failure(metrics, item, call.error, algorithm=name, level=level)
                continue
            builder.add("recognition_rate", item, call.output >= 10, algorithm=name, level=level)
            builder.add("error", item, abs(call.output - item.image.mean() - level), algorithm=name, level=level)
            builder.add("seconds", item, call.seconds, algorithm=name, level=level)

    def pictures(item_id, where):
        image = np.kron(dataset[item_id].image, np.ones((12, 12), np.uint8))
        return [vt.views.Picture.of(image * 8, "clean"), vt.views.Picture.of(image * 8 + 40, "seen", verdict="wrong")]

    return builder.build(
        pictures=pictures, rebuild=lambda item_id, where: f"{dataset.expression_for(item_id)}.image + {where['level']}"
    )
