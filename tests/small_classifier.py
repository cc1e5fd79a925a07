"""A linear classifier of colored tiles, with the four faults that a change of a real model's pipeline may bring."""

import numpy as np

import visiontest as vt

CLASSES = ["brick", "moss", "slate", "sand"]
_TEMPLATES = np.random.default_rng(0).normal(0, 3, (4, 4, 4, 3)) + np.array([150, 120, 90])


def tiles(count=40):
    small = _TEMPLATES[np.arange(count) % 4] + np.random.default_rng(1).normal(0, 1.5, (count, 4, 4, 3))
    images = [np.kron(own, np.ones((16, 16, 1))).round().astype(np.uint8) for own in small]
    return vt.datasets.from_arrays(images, labels=[CLASSES[i % 4] for i in range(count)], name="tiles")


def classifier(fault=None):
    mean = _TEMPLATES.mean(axis=0)
    weights = (_TEMPLATES - mean).reshape(4, -1)

    def classify(image):
        image = image[..., ::-1] if fault == "swapped channels" else image
        small = image[8::16, 8::16] if fault == "another resize" else image.reshape(4, 16, 4, 16, 3).mean(axis=(1, 3))
        features = small if fault == "lost normalization" else small - mean
        if fault == "int8":  # with a scale for a far wider range than the features have
            features = np.rint(features / 14).astype(np.int8)
        return CLASSES[int(np.argmax(weights @ features.ravel()))]

    return classify


def run(fault=None, degradations=("gaussian_noise", "jpeg"), **options):
    options = {"severities": [0, 2, 4], **options}
    return vt.evaluate.image_recognition(classifier(fault), tiles(), degradations=list(degradations), **options)
