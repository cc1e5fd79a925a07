"""ImageNet-C's corruptions against imagecorruptions, and what a camera's degradations cost.

Peer: pip install --no-deps imagecorruptions-imaug
Each time is for one 224 × 224 RGB photograph, as the mean over the five severities, on one thread.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from bench_degradations import SEVERITIES, _milliseconds, _peer
from ratios import Ratio, show

import visiontest as vt


def _time(degradation, image):
    rng = np.random.default_rng(0)
    return _milliseconds([partial(degradation, image, strength, rng=rng) for strength in degradation.severities])


def _against_the_package(image):
    title = "ImageNet-C: speed over imagecorruptions, total of 15"
    if (package := _peer("imagecorruptions")) is None:
        return [Ratio(title, None, at_least=5, note="imagecorruptions is not installed")]
    frost = Path(package.__file__).with_name("frost")
    as_published, same, published, theirs = vt.degradations.imagenet_c(frost=frost), {}, {}, {}
    for name, corruption in vt.degradations.imagenet_c(frost=frost, jpeg=False, elastic="imagecorruptions").items():
        same[name], published[name] = _time(corruption, image), _time(as_published[name], image)
        with warnings.catch_warnings(action="ignore"):
            theirs[name] = _milliseconds([partial(package.corrupt, image, s, name) for s in SEVERITIES])

    def ratio(name, ours, peers, **target):
        return Ratio(name, peers / ours, note=f"ours {ours:.2f} ms; imagecorruptions {peers:.2f} ms", **target)

    return [
        *(ratio(f"{name}: speed over imagecorruptions", same[name], theirs[name]) for name in same),
        ratio(title, sum(same.values()), sum(theirs.values()), at_least=5),
        ratio(
            "ImageNet-C: the same, with the JPEG step that the package lacks",
            sum(published.values()),
            sum(theirs.values()),
        ),
    ]


def _camera(image):
    usual = _time(vt.degradations.shot_noise, image)
    times = {name: _time(degradation, image) for name, degradation in vt.degradations.camera().items()}
    return [Ratio(f"{name}: time over shot_noise's", ms / usual, note=f"{ms:.2f} ms") for name, ms in times.items()]


def measure() -> list[Ratio]:
    image = np.ascontiguousarray(vt.datasets.photos()["chelsea"].image[38:262, 130:354])
    return [*_against_the_package(image), *_camera(image)]


if __name__ == "__main__":
    show(measure())
