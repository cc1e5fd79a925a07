"""Peak memory for the fidelity of a 24-megapixel color photograph, in GB. Each job has a process of its own."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from PIL import Image
from ratios import Ratio, show

import visiontest as vt


def photograph():
    return np.array(Image.fromarray(vt.datasets.photos()["chelsea"].image).resize((6000, 4000)))


def alone(metric):
    image = photograph()
    getattr(vt.metrics, metric)(image // 2, image)


def swept(degradation):
    dataset = vt.datasets.from_arrays([photograph()])
    options = {"degradations": degradation, "severities": [0, 3], "jobs": 1}
    vt.evaluate.sweep(lambda image: image // 2 * 2, dataset, metrics=["ssim", "psnr"], **options)


JOBS = {
    "vt.metrics.ssim": (alone, "ssim"),
    "vt.metrics.psnr": (alone, "psnr"),
    "sweep of both with their controls, under jpeg": (swept, "jpeg"),
    "sweep of both with their controls, under gaussian_noise": (swept, "gaussian_noise"),
    "sweep of both with their controls, under rotation": (swept, "rotation"),
}


def peak(name):
    import resource  # not on Windows

    job, argument = JOBS[name]
    job(argument)
    unit = 1 if sys.platform == "darwin" else 1024
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    if argument == "rotation":
        return Ratio(f"{name}: GB", gigabytes, note="most of it is the warp's")
    return Ratio(f"{name}: GB", gigabytes, at_most=1.5)


def measure() -> list[Ratio]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(peak, JOBS))


if __name__ == "__main__":
    show(measure())
