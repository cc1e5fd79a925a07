"""Every protocol takes every spelling of `degradations=`, and equal spellings give equal numbers."""

import numpy as np
import pytest

import visiontest as vt
from visiontest.degradations.condition import Condition, Step

D, E = vt.degradations, vt.evaluate
IMAGES = vt.datasets.from_arrays(np.random.default_rng(0).integers(0, 256, (4, 24, 24), np.uint8), labels="aabb")
POINTS = vt.datasets.from_arrays(labels="aabb", truth={"points": np.random.default_rng(0).uniform(0, 50, (4, 30, 2))})
FLIP = vt.Transform.reflection()


def left_half(data):
    return float(data[:, : data.shape[1] // 2].std())


def distance(first, second):
    return abs(left_half(first) - left_half(second))


LEVEL = {"level": vt.Metric(lambda output, case: output, better="higher")}
ON_IMAGES = {
    "sweep": lambda given: E.sweep(left_half, IMAGES, metrics=LEVEL, degradations=given),
    "image_recognition": lambda given: E.image_recognition(
        lambda im: "ab"[int(im[0, 0] > 99)], IMAGES, degradations=given
    ),
    "breaking_point": lambda given: E.breaking_point(
        left_half, IMAGES, metric=LEVEL, limit=9, steps=1, degradations=given
    ),
    "superpixel_stability": lambda given: E.superpixel_stability(lambda im: im // 128, IMAGES, degradations=given),
    "retrieval": lambda given: E.retrieval(distance, IMAGES, degradations=given),
}
ON_CONTOURS = {
    "contour_recognition": lambda given: E.contour_recognition(distance, POINTS, degradations=given),
    "breaking_point": lambda given: E.breaking_point(
        distance, POINTS, limit=0.5, steps=1, contours={}, degradations=given
    ),
    "retrieval": lambda given: E.retrieval(distance, POINTS, degradations=given),
}


def darken(image, strength, *, rng):
    return image // int(1 + strength)


def head(points, retained, *, rng):
    return points[: max(2, round(retained * len(points)))]


def numbers(result):
    names = [name for name, metric in result.metrics.items() if not (metric.timing or metric.cutoff)]
    return [(name, dict(cell.where), cell.per_item) for name in names for cell in result.cells(name)]


def alike(run, name, *spellings):
    first, *others = map(run, spellings)
    assert first.axes()["degradation"] == [name]
    assert [numbers(result) for result in others] == [numbers(first)] * len(others)
    return first


@pytest.mark.parametrize("run", ON_IMAGES.values(), ids=ON_IMAGES)
def test_image_degradations(run):
    name, noise = "gaussian_noise", D.gaussian_noise
    alike(run, name, name, noise, [name], (noise, name), {name: noise}, {name: name}, {name: None})
    result = alike(run, name, {name: [0, 0.1]}, {noise: (0, 0.1)}, {name: np.array([0, 0.1])})
    assert result.axes()["strength"] == [0, 0.1]
    alike(run, "darken", darken, [darken], {"darken": darken})
    alike(run, "mine", {"mine": "fog"}, {"mine": D.fog})
    alike(run, "left-right flip", FLIP, [FLIP], {"left-right flip": FLIP})


@pytest.mark.parametrize("run", ON_CONTOURS.values(), ids=ON_CONTOURS)
def test_contour_degradations(run):
    alike(run, "depletion", "depletion", D.depletion, ["depletion"], {"depletion": D.depletion}, {"depletion": None})
    assert alike(run, "depletion", {"depletion": [0.5, 1]}, {D.depletion: (0.5, 1)}).axes()["retained"] == [0.5, 1]
    alike(run, "head", head, {"head": head})


def test_a_transform_moves_an_image_or_a_contour_about_its_center():
    mirrored = [left_half(item.image[:, ::-1]) for item in IMAGES]
    assert list(ON_IMAGES["sweep"](FLIP).per_item("level", severity=1).values()) == mirrored
    plain, flipped = (E.contour_query(POINTS[0], given, 1, aligned=True) for given in ("depletion", FLIP))
    assert np.sort(flipped[:, 0]) == pytest.approx(np.sort(2 * plain[:, 0].mean() - plain[:, 0]))
    assert ON_CONTOURS["retrieval"](FLIP).axes()["degradation"] == ["left-right flip"]


@pytest.mark.parametrize("run", [*ON_IMAGES.values(), *ON_CONTOURS.values()])
@pytest.mark.parametrize(
    ("given", "words"),
    [("gausian_noise", "Did you mean"), ([], "is empty"), (3, "Unknown degradation"), ({"fog": ["a"]}, "strengths of")],
)
def test_mistakes_are_named_alike(run, given, words):
    with pytest.raises(vt.InputError, match=words):
        run(given)


def test_strengths_given_twice_are_refused():
    with pytest.raises(vt.InputError, match="Leave one out"):
        E.sweep(left_half, IMAGES, metrics=LEVEL, degradations={"fog": [0.1]}, severities=[1])
    with pytest.raises(vt.InputError, match="Leave one out"):
        E.contour_recognition(distance, POINTS, degradations={"deletion": [0.5]}, retained=[0.2])


def test_steps_follow_each_other_and_their_line_rebuilds_them():
    """A quarter turn and then a flip make a transpose about the other diagonal."""
    flip = D.Degradation(lambda image, strength, *, rng: FLIP.centered(image.shape))
    image = IMAGES[0].image
    made = Condition((Step("turn", 90, D.rotation), Step("flip", 1, flip))).apply(
        image, "0", 0, truth={"points": [[2, 5]]}
    )
    assert np.array_equal(made.image, image[::-1, ::-1].T)
    assert made.truth["points"].tolist() == made.transform([[2, 5]]).tolist() == [[18, 21]]
    noisy = Condition((Step("fog", 0.5, D.fog), Step("noise", 0.1, D.gaussian_noise)))
    assert np.array_equal(eval(noisy.expression("image", "0", 7)), noisy.apply(image, "0", 7).image)
