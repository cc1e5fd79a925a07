"""Neubert and Protzel's study on BSDS500's test images: python benchmarks/study_superpixels.py FOLDER [NAME ...]

It measures what FOLDER does not hold yet, in a file for each algorithm, and then prints the manual's tables. So it can
be stopped and started again, and a new algorithm costs only its own time. All of it takes about an hour of CPU time.
"""

import json
import sys
from pathlib import Path

from ratios import cpu_seconds

import visiontest as vt

NAMES = ["box", "opencv_watershed", "opencv_seeds", "watershed", "opencv_slic", "slic", "slic_zero", "vlfeat_slic"]
NAMES += ["felzenszwalb", "turbopixels", "mean_shift", "normalized_cuts", "quickshift", "entropy_rate"]
QUALITY_IMAGES, STABILITY_IMAGES, TIMED_IMAGES = 200, 10, 5

COUNTS = [25, 250, 1000]
# The SLICs miss a request, and need more points on their curves. Quick shift takes a minute an image at 25.
REQUESTS = {
    "slic": [25, 40, 250, 340, 1000, 1250],
    "opencv_slic": [25, 30, 250, 280, 1000, 1100],
    "vlfeat_slic": [20, 25, 250, 1000],
    "quickshift": [250, 1000],
}
# On the padded canvas these miss the count, so their request is searched.
SEARCHED = ["slic", "opencv_slic", "vlfeat_slic", "entropy_rate", "normalized_cuts"]
CHANGES = {"shift": [0, 10], "rotation": [45, 90], "scale": [0.8], "shear": [0.2]}


def quality(name, images):
    metrics = ["boundary_recall", "undersegmentation_error"]
    algorithm, counts = getattr(vt.algorithms, name)(), REQUESTS.get(name, COUNTS)
    return rows_of(vt.evaluate.superpixel_quality(algorithm, images, n_segments=counts, metrics=metrics, jobs=1))


def stability(name, images):
    algorithm = getattr(vt.algorithms, name)()
    if name in SEARCHED:
        algorithm = vt.Algorithm(algorithm, parameters={"n_segments": vt.CountRange(150, 1100, log=True, integer=True)})
    return rows_of(vt.evaluate.superpixel_stability(algorithm, images, n_segments=250, degradations=CHANGES, jobs=1))


def times(name, images):
    """The CPU seconds of one call for 250 segments, without the search for that count."""
    algorithm = getattr(vt.algorithms, name)()
    result = vt.evaluate.superpixel_quality(algorithm, images, n_segments=250, metrics="compactness", jobs=1)
    searched = {entry["item"]: entry for entry in result.details["count_search"]}
    rows = []
    for item in images:
        setting = {key: value for key, value in searched.get(item.id, {}).items() if key in algorithm.parameters}
        seconds = cpu_seconds(lambda image=item.image, setting=setting: algorithm(image, 250, **setting), 1)
        rows.append({"metric": "cpu_seconds", "where": {"algorithm": name}, "values": {item.id: seconds}})
    return rows


def rows_of(result):
    cells = [(metric, cell) for metric in result.metrics if metric != "seconds" for cell in result.cells(metric)]
    return [{"metric": metric, "where": dict(cell.where), "values": cell.per_item} for metric, cell in cells]


def saved_rows(folder, part, name):
    path = folder / f"{name}.{part.__name__}.json"
    return path, json.loads(path.read_text("utf-8")) if path.exists() else []


def measure(folder, part, names, size, batch):
    """In rounds, so that a study that is stopped has all algorithms on the same images. Each sample holds the last."""
    dataset = vt.datasets.bsds500()
    for end in range(batch, size + 1, batch):
        for name in names:
            path, rows = saved_rows(folder, part, name)
            done = {item_id for row in rows for item_id in row["values"]}
            if missing := [item for item in dataset.sample(end, seed=0) if item.id not in done]:
                path.with_suffix(".new").write_text(json.dumps(rows + part(name, vt.Dataset(missing))), "utf-8")
                path.with_suffix(".new").replace(path)
                print(f"{name}: {part.__name__} on {end} of {size} images", file=sys.stderr, flush=True)


def joined(folder, part, names, metrics):
    """One result, on the images that all these algorithms have."""
    saved = [saved_rows(folder, part, name)[1] for name in names]
    ids = set.intersection(*({item_id for row in rows for item_id in row["values"]} for rows in saved))
    builder = vt.ResultBuilder(part.__name__, vt.datasets.from_arrays(ids=sorted(ids), name="BSDS500"), metrics, seed=0)
    for row in (row for rows in saved for row in rows if row["metric"] in metrics):
        for item_id in sorted(ids.intersection(row["values"])):
            builder.add(row["metric"], item_id, row["values"][item_id], **row["where"])
    return builder.build()


def print_tables(folder, names):
    """`table` takes the scores at equal real counts."""
    counts = {"segments": vt.Metric(better=None, requested_by="n_segments")}
    scores = {
        name: vt.Metric(better=better, bounds=(0, 1), at_equal="segments")
        for name, better in (("boundary_recall", "higher"), ("undersegmentation_error", "lower"))
    }
    result = joined(folder, quality, names, scores | counts).select(n_segments=COUNTS)
    decimals = {"boundary_recall": 2, "segments": 0}
    print(result.table([*scores, *counts], across="n_segments", decimals=decimals).markdown())
    stable = {"f_measure": vt.Metric(better="higher", bounds=(0, 1), at_equal="unchanged_segments")}
    result = joined(folder, stability, names, stable | {"unchanged_segments": counts["segments"]})
    changed = result.select(strength=vt.between(0.1, 90))
    print(changed.table("f_measure", across="strength", decimals=2).markdown())
    print(changed.table("unchanged_segments", decimals=0).markdown())
    print(joined(folder, times, names, {"cpu_seconds": vt.Metric(better="lower")}).table().markdown())


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    measure(folder, quality, names, QUALITY_IMAGES, batch=10)
    measure(folder, times, names, TIMED_IMAGES, batch=5)
    measure(folder, stability, names, STABILITY_IMAGES, batch=5)
    print_tables(folder, names)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or NAMES)
