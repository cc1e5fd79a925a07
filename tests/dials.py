"""Degradations that write their strength into the image, so that a fault can be planted at exact strengths."""

import numpy as np

import visiontest as vt

NAMES = "abc"


def _dial(position):
    def turn(image, strength, *, rng):
        image[0, position] = strength
        return image

    return vt.degradations.Degradation(turn, name=NAMES[position], severities=[1], bounds=(0, 1))


DIALS = [_dial(position) for position in range(len(NAMES))]
WITHIN = dict.fromkeys(DIALS, (0, 1))


def items(count=2):
    """Each image holds its own number, and is labelled even or odd."""
    images = np.zeros((count, 2, len(NAMES)))
    images[:, 1] = np.arange(count)[:, None] / 100
    return vt.datasets.from_arrays(list(images), labels=[("even", "odd")[n % 2] for n in range(count)])


def read(image):
    """The item's number, and the strengths of a, b and c."""
    return round(image[1, 0] * 100), *image[0].tolist()


def classifier(fault):
    """Right, unless `fault(number, a, b, c)`."""

    def model(image):
        number, *strengths = read(image)
        return ("even", "odd")[(number + bool(fault(number, *strengths))) % 2]

    return model


def search(fault, count=2, **options):
    return vt.evaluate.worst_case(classifier(fault), items(count), **{"within": WITHIN, **options})
