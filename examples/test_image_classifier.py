"""Classifiers on COIL-20, trained on 8 poses of each object and tested on the other 64.

By default 100 of the test images meet six degradations. CLASSIFIER_STUDY=full takes all 1,280, and all degradations.
"""

import os

import numpy as np
import pytest
from skimage.feature import hog

import visiontest as vt

FULL = os.environ.get("CLASSIFIER_STUDY") == "full"
DEGRADATIONS = ["gaussian_noise", "gaussian_blur", "contrast", "jpeg", "occluding_patches", "rotation"]


@pytest.fixture(scope="module")
def poses(real_data):
    coil = vt.datasets.coil20(real_data("coil20"))
    training = coil.subset(item.id for item in coil if item.metadata["pose"] % 9 == 0)
    held_out = coil.subset(item.id for item in coil if item.metadata["pose"] % 9 != 0)
    return training, held_out if FULL else held_out.sample(100, seed=0)


def nearest_neighbor(describe, training):
    """A classifier whose score for a class is the best cosine similarity with one of its training images."""
    known = np.array([[describe(item.image) for item in training if item.label == c] for c in training.classes])
    known /= np.linalg.norm(known, axis=-1, keepdims=True)
    return lambda image: (known @ describe(image)).max(axis=1)


def gradients(image):
    return hog(image[::2, ::2], pixels_per_cell=(16, 16), cells_per_block=(2, 2))


def pixels(image):
    return image[2::4, 2::4].ravel() - image.mean()


def test_hog_survives_mild_degradations(poses):
    training, held_out = poses
    result = vt.evaluate.image_recognition(
        {"HOG": nearest_neighbor(gradients, training), "pixels": nearest_neighbor(pixels, training)},
        held_out,
        classes=training.classes,
        degradations=None if FULL else DEGRADATIONS,
        rival="pixels",
    )
    print(result.mean(over="severity"))
    mine = result.select(algorithm="HOG")
    vt.assert_recognition_rate(mine.select(severity=0), 0.85)
    vt.assert_recognition_rate(mine.select(degradation=["contrast", "rotation"], severity=[1, 2]), 0.8)
    vt.assert_at_least(mine.select(severity=0), "top@3", 0.95)
    vt.assert_at_least(mine.mean(over="degradation"), "recognition_rate_area", 0.5)


def test_hog_tolerates_some_rotation(poses):
    training, held_out = poses
    result = vt.evaluate.breaking_point(
        {"HOG": nearest_neighbor(gradients, training)},
        held_out,
        classes=training.classes,
        degradations="rotation",
        limit=0.8,
    )
    print(result)
    vt.assert_at_least(result, "breaking_point", 8)


def test_a_pretrained_network_resists_noise(poses):
    """Needs `pip install torch transformers`, and downloads facebook/dinov2-small (88 MB) from Hugging Face."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    training, held_out = poses

    def load_dinov2():
        model = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

        @torch.no_grad()
        def embed(images):
            gray = torch.nn.functional.interpolate(torch.tensor(images)[:, None] / 255, 112, mode="bilinear")
            return torch.nn.functional.normalize(model((gray - mean) / deviation).pooler_output)

        known = torch.stack([embed(np.stack([i.image for i in training if i.label == c])) for c in training.classes])
        return lambda images: (known @ embed(images).T).amax(dim=1).T

    result = vt.evaluate.image_recognition(
        {
            "DINOv2": vt.Algorithm.from_factory(load_dinov2, batch_size=10, max_workers=1),
            "HOG": nearest_neighbor(gradients, training),
        },
        held_out if FULL else held_out.sample(50, seed=0),
        classes=training.classes,
        degradations=DEGRADATIONS,
        severities=[0, 2, 4],
        rival="HOG",
    )
    print(result)
    vt.assert_recognition_rate(result.select(algorithm="DINOv2", degradation="gaussian_noise", severity=[0, 2]), 0.8)
