"""What the harness itself costs. These are wall times, so run them on an idle machine with two cores."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ratios import Ratio, show

import visiontest as vt

ROOT = Path(__file__).parents[1]
RELEASE = "06d9026"


def ten_milliseconds(query, reference):
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    return abs(len(query) - len(reference))


def wall_seconds(job, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def protocol(shapes, levels, jobs):
    vt.evaluate.contour_recognition(ten_milliseconds, shapes, degradations=["depletion"], retained=levels, jobs=jobs)


def overhead_and_workers():
    shapes, levels = vt.datasets.silhouettes().one_per_class()[:12], [step / 20 for step in range(1, 21)]
    protocol(shapes, [1], 1)
    calls = []
    vt.evaluate.contour_recognition(
        lambda query, reference: calls.append(1) or 1, shapes, degradations=["depletion"], retained=levels, jobs=1
    )
    points = vt.degradations.contour_of(shapes[0])
    bare = wall_seconds(lambda: [ten_milliseconds(points, points) for _ in calls])
    one, two = (wall_seconds(lambda jobs=jobs: protocol(shapes, levels, jobs)) for jobs in (1, 2))
    note = f"{len(calls)} calls"
    return [
        Ratio("harness: time against a bare loop of 10 ms calls", one / bare, at_most=1.05, note=note),
        Ratio("harness: speed-up from two workers, their start included", one / two, at_least=1.7, note=note),
    ]


def run_pytest(*arguments, folder, **environment):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)


def unused_plugin(folder):
    (folder / "test_other.py").write_text("def test_other():\n    pass\n")
    cached = {"PYTHONDONTWRITEBYTECODE": ""}
    times = {(): [], ("-p", "no:visiontest"): []}
    for _ in range(20):
        for options, taken in times.items():
            taken.append(wall_seconds(lambda options=options: run_pytest(*options, folder=folder, **cached)))
    with_it, without = map(min, times.values())
    note = f"{with_it / without:.3f} times a run without it"
    return Ratio(
        "plugin: milliseconds added to an unrelated pytest run", (with_it - without) * 1000, at_most=30, note=note
    )


def quick_example(commit, folder):
    """Seconds cold and warm, in a fresh copy of that commit. pytest finds the plugin in the current folder first."""
    with tempfile.TemporaryDirectory(dir=folder) as place:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "x"], cwd=place, input=archive, check=True)
        caches = {
            "NUMBA_CACHE_DIR": f"{place}/numba",
            "VISIONTEST_CACHE": f"{place}/cache",
            "PYTHONDONTWRITEBYTECODE": "",
        }
        arguments = ["examples/test_quickstart.py", "--html=report.html", "--self-contained-html"]
        return [wall_seconds(lambda: run_pytest(*arguments, folder=place, **caches)) for _ in range(2)]


def cold_start(folder):
    runs = [[*quick_example("HEAD", folder), *quick_example(RELEASE, folder)] for _ in range(3)]
    cold, warm, released_cold, released_warm = map(min, zip(*runs, strict=True))
    note = f"{cold:.1f} s against {released_cold:.1f} s; warm, {warm:.1f} s against {released_warm:.1f} s"
    return Ratio(
        "quick example: time from empty caches, over release 0.1.0's", cold / released_cold, at_most=0.5, note=note
    )


def measure() -> list[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        return [*overhead_and_workers(), unused_plugin(Path(folder)), cold_start(Path(folder))]


if __name__ == "__main__":
    show(measure())
