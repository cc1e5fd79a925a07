"""What a run costs beside its model. These are wall times, so run them on an idle machine with two cores."""

import functools
import importlib.util
import time

import numpy as np
from ratios import Ratio, show

import visiontest as vt
from visiontest.degradations.registry import image_degradations

WAIT_SECONDS = 0.002


@functools.cache
def crops(count):
    """Of 224×224 pixels, from the bundled photographs."""
    photos = [item.image for item in vt.datasets.photos().resized(288) if item.image.ndim == 3]
    images = [photos[n % len(photos)][2 * n : 2 * n + 224, 2 * n : 2 * n + 224] for n in range(count)]
    return vt.datasets.from_arrays(images, labels=[n % 2 for n in range(count)])


def inputs(dataset, degradations, severities):
    """As a sweep makes them: a list of all the items' images, clean and under each condition."""
    images = [item.image for item in dataset]
    yield images
    for degrade in degradations:
        for severity in severities:
            yield [degrade(image, degrade.strength(severity), rng=0) for image in images]


def least_seconds(*jobs, repeats=2):
    """The jobs take turns, so that other load meets them alike."""
    times = np.zeros((repeats, len(jobs)))
    for repeat, index in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[index]()
        times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def waiting_model(batch_size):
    dataset, every = crops(8), list(image_degradations().values())

    def model(images):
        time.sleep(WAIT_SECONDS * (len(images) if batch_size else 1))
        return [int(image[0, 0, 0] > 99) for image in images] if batch_size else int(images[0, 0, 0] > 99)

    def model_alone():
        image = dataset[0].image
        for _ in range(len(dataset) * (1 + 5 * len(every)) // (batch_size or 1)):
            model([image] * batch_size if batch_size else image)

    def run(items=dataset):
        vt.evaluate.image_recognition(vt.Algorithm(model, batch_size=batch_size), items, jobs=1)

    run(dataset[:1])
    whole, waiting, degrading = least_seconds(
        run, model_alone, lambda: sum(map(len, inputs(dataset, every, range(1, 6))))
    )
    return Ratio(
        f"cost: a model that waits 2 ms, {f'in batches of {batch_size}' if batch_size else 'image by image'}, "
        "against the longer part",
        whole / max(waiting, degrading),
        at_most=1.15,
        note=f"run {whole:.1f} s, model {waiting:.1f} s, degrading {degrading:.1f} s",
    )


def threaded_model():
    """ResNet-18 with random weights, which take as long as trained ones. Without it, products of matrices."""
    if not importlib.util.find_spec("torchvision"):
        weights = np.random.default_rng(0).normal(0, 0.03, (672, 672)).astype(np.float32)

        def multiply(images):
            return functools.reduce(np.matmul, [weights] * 4, np.float32(images).reshape(-1, 672))[::224, :2]

        return "NumPy's matrix products", multiply
    import torch
    import torchvision

    network = torchvision.models.resnet18(num_classes=2).eval()

    def classify(images):
        with torch.inference_mode():
            return network(torch.from_numpy(np.asarray(images)).permute(0, 3, 1, 2) / 255)

    return "ResNet-18", classify


def all_threads():
    (name, model), dataset, names = threaded_model(), crops(8), ["gaussian_noise", "gaussian_blur", "jpeg"]
    algorithm = vt.Algorithm(model, batch_size=8, threads="all")

    def run():
        vt.evaluate.image_recognition(algorithm, dataset, classes=[0, 1], degradations=names, jobs=1)

    def bare():
        for images in inputs(dataset, [image_degradations()[name] for name in names], range(1, 6)):
            model(np.stack(images))

    whole, alone = least_seconds(run, bare, repeats=3)
    note = f"{name}: run {whole:.1f} s, bare {alone:.1f} s"
    return Ratio('cost: a model with threads="all", against a bare loop', whole / alone, at_most=1.1, note=note)


def measure() -> list[Ratio]:
    return [waiting_model(None), waiting_model(4), all_threads()]


if __name__ == "__main__":
    show(measure())
