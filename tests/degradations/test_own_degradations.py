"""Composing degradations, and bringing in a user's function or an Albumentations transform."""

import numpy as np
import pytest

import visiontest as vt

D = vt.degradations


def test_parts_run_from_left_to_right_at_one_severity(cat):
    both = D.compose(D.gaussian_blur, D.jpeg.with_severities([50, 9]))
    assert (both.name, both.severities) == ("gaussian_blur+jpeg", (1, 2))
    assert np.array_equal(both(cat, 2), D.jpeg(D.gaussian_blur(cat, 1.5), 9))
    assert np.array_equal(both(cat, 0.5), D.jpeg(D.gaussian_blur(cat, 0.375), 75))
    assert np.array_equal(eval(repr(both))(cat, 2), both(cat, 2))


def test_a_part_used_twice_draws_twice():
    twice = D.compose(D.gaussian_noise, D.gaussian_noise)(np.full((100, 100), 0.5), 2, rng=0)
    assert twice.std() == pytest.approx(0.05 * 2**0.5, rel=0.03)


def test_what_one_movement_cuts_off_the_next_does_not_bring_back():
    def there(image, strength, *, rng):
        return vt.Transform.translation(4, 0)

    def back(image, strength, *, rng):
        return vt.Transform.translation(-4, 0)

    image, transform, _ = D.compose(there, back).apply(np.ones((3, 10)), 1)
    assert transform.valid((3, 10)).tolist() == (image == 1).tolist() == [[True] * 6 + [False] * 4] * 3


def test_a_function_may_write_into_its_input(cat):
    def dead_rows(image, count, *, rng):
        image[rng.choice(len(image), count, replace=False)] = 0
        return image

    degraded = D.Degradation(dead_rows, severities=[2, 5], integer=True)(cat, 5, rng=0)
    assert (degraded == 0).all(axis=(1, 2)).sum() == 5


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda image, strength, *, rng: image[1:], "Return the same dtype and shape"),
        (lambda image, strength, *, rng: image.astype(np.float32), "into float32"),
        (lambda image, strength, *, rng: None, "into object"),
        (lambda image, strength, *, rng: image + 1, "floats from 1.5"),
    ],
)
def test_a_function_that_breaks_the_laws_is_named(function, message):
    with pytest.raises(vt.InputError, match=f"'mine'.*{message}"):
        D.Degradation(function, name="mine")(np.full((4, 4), 0.5), 1)


class RandomMirroredCrop:
    """The calling convention of Albumentations 2, for machines without it."""

    def set_random_seed(self, seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, *, image, mask, force_apply):
        left = self.rng.integers(1, 20)
        return {"image": image[5:, left:][:, ::-1], "mask": mask[5:, left:][:, ::-1]}


@pytest.fixture
def albumentations(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")  # it would go online on import
    return pytest.importorskip("albumentations")


def check_that_truth_follows(degradation):
    image = np.zeros((60, 80), np.uint8)
    image[24:29, 44:49] = 255
    made = [
        degradation.apply(image, 1, rng=seed, truth={"points": [[46, 26]], "mask": image > 0}) for seed in (0, 0, 1)
    ]
    assert np.array_equal(made[0].image, made[1].image)
    assert not np.array_equal(made[0].image, made[2].image)
    for moved, _, truth in made:
        assert truth["points"][0] == pytest.approx(np.argwhere(moved > 127).mean(axis=0)[::-1], abs=1)
        assert vt.metrics.iou(moved > 127, truth["mask"]) > 0.7


def test_an_augmenter_is_seeded_and_moves_the_truth():
    check_that_truth_follows(D.from_albumentations(RandomMirroredCrop()))


@pytest.mark.parametrize(
    "make",
    [
        lambda a: a.Affine(rotate=(20, 60), p=0.01),
        lambda a: a.Compose([a.HorizontalFlip(p=1), a.RandomCrop(50, 60), a.GaussNoise((0.01, 0.02), p=1)]),
        lambda a: a.RandomScale((0.2, 0.9)),
    ],
)
def test_albumentations_itself_moves_the_truth(albumentations, make):
    check_that_truth_follows(D.from_albumentations(make(albumentations)))


def test_albumentations_itself_in_a_sweep(albumentations, squares):
    noise = D.from_albumentations(lambda s: albumentations.GaussNoise((s, s)), severities=[0.01, 0.5], name="noise")

    def run(jobs):
        both = [noise, albumentations.VerticalFlip()]
        return vt.evaluate.sweep(lambda image: image > 127, squares, metrics="iou", degradations=both, jobs=jobs)

    result = run(1)
    assert result.score("iou", degradation="noise", severity=2) < 0.6
    assert result.select(degradation="VerticalFlip").curve("iou", over="severity") == {0: 1, 1: 1}
    assert run(1).table("iou", decimals=12) == result.table("iou", decimals=12)


def test_severities_need_a_function_and_a_function_needs_severities():
    with pytest.raises(vt.InputError, match="fixed parameters"):
        D.from_albumentations(RandomMirroredCrop(), severities=[1, 2])
    with pytest.raises(vt.InputError, match="together with severities"):
        D.from_albumentations(lambda strength: RandomMirroredCrop())
