"""How many items `worst_case` breaks, beside the envelope's corners plus random search at the same budget.

    python benchmarks/worst_case_search.py hog [ITEMS] [SEEDS]     COIL-20, from VISIONTEST_DATA
    python benchmarks/worst_case_search.py resnet FOLDER [ITEMS]   needs torch and timm

FOLDER has a subfolder of ImageNet images for each WordNet id.
"""

import itertools
import sys
import time

import numpy as np
from skimage.feature import hog

import visiontest as vt

WITHIN = {"rotation": (0, 10), "gaussian_blur": (0, 2), "jpeg": (100, 40)}
BUDGET = 60


def corners_then_random(classify, item, seed):
    """The number of the first call that goes wrong, or None. The first corner is the clean image."""
    rng, image = vt.rng_for(seed, item.id, "random search"), item.image
    corners = list(itertools.product(*WITHIN.values()))
    drawn = [(rng.uniform(0, 10), rng.uniform(0, 2), rng.integers(40, 101)) for _ in range(BUDGET - len(corners))]
    for number, strengths in enumerate([*corners, *drawn]):
        degraded = image
        for name, strength in zip(WITHIN, strengths, strict=True):
            degraded = getattr(vt.degradations, name)(degraded, strength)
        if classify(degraded) != item.label:
            return number
    return None


def compare(scores, classes, dataset, seeds, *, also_labels=False):
    def label(image):
        return classes[int(np.argmax(scores(image)))]

    algorithms = {"scores": scores, **({"labels": label} if also_labels else {})}
    print(f"{len(dataset)} items. Broken: clean, by corners, by corners and random search; by worst_case with")
    for seed in range(seeds):
        start = time.process_time()
        first = {item.id: corners_then_random(label, item, seed) for item in dataset}
        theirs = {item_id for item_id, number in first.items() if number is not None}
        counts = [sum(first[item_id] < calls for item_id in theirs) for calls in (1, 2 ** len(WITHIN), BUDGET)]
        result = vt.evaluate.worst_case(
            algorithms, dataset, within=WITHIN, budget=BUDGET, classes=classes, seed=seed, jobs=1
        )
        line = f"seed {seed}: {counts[0]}, {counts[1]}, {counts[2]}"
        for name in algorithms:
            ours = {i for i, right in result.per_item("recognition_rate", algorithm=name).items() if not right}
            line += f"; {name} {len(ours)} (+{len(ours - theirs)} −{len(theirs - ours)})"
        print(f"{line}; {time.process_time() - start:.0f} s", flush=True)


def with_hog(items=200, seeds=5):
    """The nearest neighbor among 8 poses of each object, tested on other poses."""

    def describe(image):
        return hog(image[::2, ::2], pixels_per_cell=(16, 16), cells_per_block=(2, 2))

    coil = vt.datasets.coil20()
    training = coil.subset(item.id for item in coil if item.metadata["pose"] % 9 == 0)
    held_out = coil.subset(item.id for item in coil if item.metadata["pose"] % 9 != 0).sample(int(items), seed=0)
    known = np.array([[describe(item.image) for item in training if item.label == c] for c in training.classes])
    known /= np.linalg.norm(known, axis=-1, keepdims=True)
    classes = list(training.classes)
    compare(lambda image: (known @ describe(image)).max(axis=1), classes, held_out, int(seeds), also_labels=True)


def with_resnet(folder, items=100):
    """On the central 224 pixels of images whose shorter side is 256."""
    import timm
    import torch

    torch.set_num_threads(1)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval().to(memory_format=torch.channels_last)
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))

    @torch.inference_mode()
    def scores(image):
        top, left = ((side - 224) // 2 for side in image.shape[:2])
        pixels = (torch.tensor(image[top : top + 224, left : left + 224]) / 255 - mean) / deviation
        return model(pixels[None].permute(0, 3, 1, 2))[0].numpy()

    dataset = vt.datasets.folder(folder, color="rgb").sample(int(items), seed=0)
    compare(scores, list(timm.data.ImageNetInfo().label_names()), dataset, 1)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("hog", "resnet"):
        sys.exit(__doc__)
    {"hog": with_hog, "resnet": with_resnet}[sys.argv[1]](*sys.argv[2:])
