"""The hint for a model that raises on the one image of another color."""

import numpy as np
import pytest

import visiontest as vt

GRAY, RGB, RGBA = (np.full((8, 8, *bands), 99, np.uint8) for bands in ((), (3,), (4,)))


def needs(shape):
    return lambda image: image.reshape(shape).size


def run(algorithm, images, color=None, **options):
    dataset = vt.datasets.from_arrays(images, labels=[192] * len(images), color=color)
    return vt.evaluate.image_recognition(algorithm, dataset, degradations="fog", severities=0, **options)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (needs(RGB.shape), {}),
        (needs(RGB.shape), {"jobs": 2}),
        (vt.Algorithm(needs(RGB.shape), isolate=True), {}),
        (vt.Algorithm(lambda images: [image.size for image in np.stack(images)], batch_size=4), {}),
    ],
    ids=["plain", "workers", "isolated", "batch"],
)
def test_a_gray_image_among_color_ones(algorithm, options):
    with pytest.raises(vt.AlgorithmError, match=r"""raised ValueError(?s:.*)Image '30' is gray.*color="rgb\""""):
        run(algorithm, [RGB] * 30 + [GRAY] + [RGB] * 9, **options)


def test_the_remedy_works():
    assert run(needs(RGB.shape), [RGB, GRAY, RGBA], color="rgb").score("recognition_rate") == 1


@pytest.mark.parametrize(("usual", "odd", "color"), [(GRAY, RGB, "gray"), (RGB, RGBA, "rgb")])
def test_other_odd_ones(usual, odd, color):
    with pytest.raises(vt.AlgorithmError, match=f"Image '2' .*color=\"{color}\""):
        run(needs(usual.shape), [usual, usual, odd])


@pytest.mark.parametrize(
    ("algorithm", "images"),
    [
        (needs(RGB.shape), [GRAY, GRAY]),
        (needs(GRAY.shape), [RGB, RGB, RGB, GRAY]),
        (lambda image: 1 if image.ndim == 3 else 0.5, [RGB, RGB, GRAY]),
    ],
    ids=["all alike", "a usual one", "did not raise"],
)
def test_no_hint_where_the_color_is_not_odd(algorithm, images):
    with pytest.raises(vt.AlgorithmError) as caught:
        run(algorithm, images)
    assert "color=" not in str(caught.value)
