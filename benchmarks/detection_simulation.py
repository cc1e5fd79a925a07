"""How often AP's interval covers the truth, and how often its paired test raises a false alarm.

Sets are drawn from 4,000 simulated images with 20 classes of falling frequency, on which two detectors are equally
good. The truth is the AP of all 4,000. An argument gives another number of trials.
"""

import sys

import numpy as np

import visiontest as vt
from visiontest.stats import intervals, paired

IMAGES, CLASSES = 4000, 20
rng = np.random.default_rng(0)
SHARES = 1 / np.arange(1, CLASSES + 1)


def scattered(count):
    corners = rng.uniform(0, 400, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(20, 120, (count, 2))])
    return {"boxes": boxes, "labels": rng.choice(CLASSES, count, p=SHARES / SHARES.sum())}


def detections(truth, hardness, skill=1.0):
    errors = hardness * rng.uniform(0, 0.3, (len(hardness), 1)) / skill
    sides = np.tile(truth["boxes"][:, 2:] - truth["boxes"][:, :2], 2)
    near, stray = truth["boxes"] + errors * sides * rng.uniform(-1, 1, sides.shape), scattered(rng.poisson(4))
    scores = np.concatenate([rng.uniform(0.3, 1, len(near)), rng.uniform(0, 0.6, len(stray["labels"]))])
    return np.column_stack([np.vstack([near, stray["boxes"]]), scores, [*truth["labels"], *stray["labels"]]])


def main(trials):
    truths = [scattered(rng.geometric(1 / 5)) for _ in range(IMAGES)]
    hardness = [rng.uniform(0.3, 1.3) * np.ones((len(truth["boxes"]), 1)) for truth in truths]
    skills = {"first": 1, "second": 1, "worse": 0.85}
    found = {name: list(map(detections, truths, hardness, [skill] * IMAGES)) for name, skill in skills.items()}
    images = [np.full((1, 1), number, np.uint16) for number in range(IMAGES)]
    dataset = vt.datasets.from_arrays(images, truth={"instances": truths})
    algorithms = {name: lambda image, own=own: own[image[0, 0]] for name, own in found.items()}
    whole = vt.evaluate.object_detection(algorithms, dataset, severities=0).cells("ap")
    print("AP of all images:", *(f"{cell.where['algorithm']} {cell.score:.3f}" for cell in whole))
    for count in 20, 50, 200:
        outcomes = []
        for _ in range(trials):
            ids = rng.choice(dataset.ids, count, replace=False).tolist()
            first, second, worse = (cell.ordered(ids).sample for cell in whole)
            low, high = intervals.interval(first)
            # Swapping the two at random makes them equal on average, whatever these 4,000 images happened to give.
            pair = (first, second) if rng.random() < 0.5 else (second, first)
            alarms = [paired.p_greater(*own) <= 0.05 for own in (pair, (first, worse))]
            outcomes.append([low <= whole[0].score <= high, *alarms])
        print("{} images: coverage {:.1%}, false alarms {:.1%}, power {:.1%}".format(count, *np.mean(outcomes, axis=0)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
