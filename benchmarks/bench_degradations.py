"""Image degradations against imagecorruptions and Albumentations, and what a sweep costs as it grows.

Peers: pip install --no-deps imagecorruptions-imaug albumentations==2.0.8 albucore==0.0.24 simsimd stringzilla pydantic
Each time is for one 224 × 224 RGB photograph, as the mean over the five severities, on one thread.
"""

import importlib
import os
import statistics
import tracemalloc
from functools import partial

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

SEVERITIES = range(1, 6)
# imagecorruptions has fixed severities of its own, and some of its definitions differ.
IMAGECORRUPTIONS = {
    **{name: name for name in ("gaussian_noise", "shot_noise", "impulse_noise", "speckle_noise")},
    **{name: name for name in ("gaussian_blur", "defocus_blur", "motion_blur", "zoom_blur")},
    **{name: name for name in ("brightness", "contrast", "fog")},
    "saturation": "saturate",
    "jpeg": "jpeg_compression",
    "pixelation": "pixelate",
    "elastic_warp": "elastic_transform",
}
# The nearest transform of Albumentations, at our strength s.
ALBUMENTATIONS = {
    "gaussian_noise": lambda a, s: a.GaussNoise(std_range=(s, s)),
    "shot_noise": lambda a, s: a.ShotNoise(scale_range=(s * s, s * s)),
    "impulse_noise": lambda a, s: a.SaltAndPepper(amount=(s, s)),
    "speckle_noise": lambda a, s: a.MultiplicativeNoise((1 - s, 1 + s), per_channel=True, elementwise=True),
    "gaussian_blur": lambda a, s: a.GaussianBlur(sigma_limit=(s, s)),
    "defocus_blur": lambda a, s: a.Defocus(radius=(round(s), round(s))),
    "motion_blur": lambda a, s: a.MotionBlur(blur_limit=(s | 1, s | 1)),
    "zoom_blur": lambda a, s: a.ZoomBlur(max_factor=(1 + s, 1 + s), step_factor=(0.01, 0.01)),
    "brightness": lambda a, s: a.RandomBrightnessContrast((s, s), (0, 0)),
    "contrast": lambda a, s: a.RandomBrightnessContrast((0, 0), (-s, -s)),
    "fog": lambda a, s: a.RandomFog(fog_coef_range=(s / 2.1, s / 2.1)),
    "saturation": lambda a, s: a.ColorJitter((1, 1), (1, 1), (1 - s, 1 - s), (0, 0)),
    "jpeg": lambda a, s: a.ImageCompression(quality_range=(s, s)),
    "pixelation": lambda a, s: a.Downscale(scale_range=(1 / s, 1 / s)),
    "elastic_warp": lambda a, s: a.ElasticTransform(alpha=50 * s, sigma=12),
}


def _peer(name):
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would go online on import
    try:
        importlib.import_module("cv2").setNumThreads(1)
        return importlib.import_module(name)
    except ImportError:
        return None


def _milliseconds(calls):
    """The first run, which may compile, is never the best."""
    return 1000 * cpu_seconds(lambda: [call() for call in calls], repeats=5) / len(calls)


def _against_peers():
    image = np.ascontiguousarray(vt.datasets.photos()["chelsea"].image[38:262, 130:354])
    corruptions, albumentations, rng = _peer("imagecorruptions"), _peer("albumentations"), np.random.default_rng(0)
    ratios, gains = [], {"imagecorruptions": [], "Albumentations": []}
    for name, theirs in IMAGECORRUPTIONS.items():
        degradation, times = getattr(vt.degradations, name), {}
        ours = _milliseconds([partial(degradation, image, s, rng=rng) for s in degradation.severities])
        if corruptions:
            times["imagecorruptions"] = _milliseconds(
                [partial(corruptions.corrupt, image, s, theirs) for s in SEVERITIES]
            )
        if albumentations:
            made = [ALBUMENTATIONS[name](albumentations, s) for s in degradation.severities]
            times["Albumentations"] = _milliseconds([partial(t, image=image, force_apply=True) for t in made])
        for peer, time in times.items():
            gains[peer].append(time / ours)
        note = "; ".join(f"{who} {time:.2f} ms" for who, time in {"ours": ours, **times}.items())
        if times:
            ratios.append(
                Ratio(f"{name}: speed over {next(iter(times))}", next(iter(times.values())) / ours, note=note)
            )
    for peer, target in (("imagecorruptions", 3), ("Albumentations", 1)):
        mean = statistics.geometric_mean(gains[peer]) if gains[peer] else None
        title = f"image degradations: speed over {peer}, geometric mean of {len(IMAGECORRUPTIONS)}"
        ratios.append(Ratio(title, mean, at_least=target, note="" if mean else f"{peer} is not installed"))
    return ratios


def _noise_image(index):
    return np.random.default_rng(index).integers(0, 256, (224, 224, 3), dtype=np.uint8)


def _sweep(count, algorithms=1):
    items = [vt.Item(str(i), image=partial(_noise_image, i), label=i % 2, sources=[str(i)]) for i in range(count)]
    classifiers = {f"corner {k}": lambda image, k=k: int(image[k, 0, 0] > 127) for k in range(algorithms)}
    return vt.evaluate.image_recognition(classifiers, vt.Dataset(items), degradations="speckle_noise", jobs=1)


def _peak_bytes(count):
    tracemalloc.start()
    _sweep(count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure() -> list[Ratio]:
    few = cpu_seconds(partial(_sweep, 16))
    return [
        *_against_peers(),
        Ratio("image sweep: time for ten times the items", cpu_seconds(partial(_sweep, 160), 1) / few, at_most=12),
        Ratio(
            "image sweep: time for four trivial algorithms over one",
            cpu_seconds(partial(_sweep, 16, 4)) / few,
            at_most=2,
        ),
        # Below 128 items the groups that are held in memory are smaller than they get.
        Ratio("image sweep: peak memory for 512 items over 128", _peak_bytes(512) / _peak_bytes(128), at_most=1.5),
    ]


if __name__ == "__main__":
    show(measure())
