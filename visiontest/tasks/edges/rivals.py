"""Published results beside a run, and whether the two were measured alike."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.dataset import Dataset
from visiontest.engine.sweep import Sweep
from visiontest.tasks.edges.berkeley_files import PublishedCurve
from visiontest.tasks.edges.detection import BenchmarkOptions

# How far Berkeley's annotators agree with each other on BSDS500, as Liu et al. draw it in "Richer Convolutional
# Features for Edge Detection".
PEOPLE = PublishedCurve({"ods": 0.8027, "ods_recall": 0.7235, "ods_precision": 0.9014}, np.empty((0, 3)))
# The test split is known by its truth, however it was loaded: the images, and all annotators' edge pixels.
BSDS500_TEST = (200, 3_059_750)
_BSDS500_PIXELS = 321 * 481
_BERKELEYS_DISTANCE = 0.0075


@dataclass(frozen=True)
class Rivals:
    """`caveat` says why they cannot be set against the run. `people` is their own caveat, or None on other data."""

    curves: Mapping[str, PublishedCurve]
    caveat: str
    people: str | None


def rivals_of(
    run: Sweep, options: BenchmarkOptions, curves: Mapping[str, PublishedCurve], published_on: Dataset | None
) -> Rivals:
    # For each image: its true pixels, those of any annotator, and all its pixels.
    sizes = np.array([facts["everything"][:3] for _, facts in run.groups[0].facts()])
    is_plain = not any(item.conditions for item in run.dataset)
    is_berkeleys = options.thin and options.max_distance == _BERKELEYS_DISTANCE
    is_test_split = is_plain and (len(sizes), sizes[:, 0].sum()) == BSDS500_TEST
    is_bsds500 = is_plain and run.dataset.name.startswith("bsds500") and (sizes[:, 2] == _BSDS500_PIXELS).all()
    here = f"this run has {counted(len(run.dataset.ids), 'image')} of {run.dataset.name}"
    here += "" if is_plain else " under other conditions"
    on_bsds500 = "" if is_test_split else f"published figures are for BSDS500's 200 test images as they are, and {here}"
    if not (on_bsds500 or is_berkeleys):
        on_bsds500 = f"published figures are for thinned maps and max_distance={_BERKELEYS_DISTANCE}"
    caveat = on_bsds500
    if published_on is not None:
        is_same = is_plain and _contents(published_on) == _contents(run.dataset)
        theirs = f"{counted(len(published_on.ids), 'image')} of {published_on.name}"
        caveat = "" if is_same else f"published figures are for {theirs}, and not for these: {here}"
    return Rivals(curves, caveat, on_bsds500 if is_berkeleys and (is_test_split or is_bsds500) else None)


def _contents(dataset: Dataset) -> list[str]:
    return sorted(item.fingerprint for item in dataset)
