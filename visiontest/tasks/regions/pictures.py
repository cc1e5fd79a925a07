"""One output against the people who drew its image."""

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.views import Picture
from visiontest.engine.case import Case
from visiontest.kinds.label_map import boundary_of
from visiontest.kinds.sheet import HIT, IGNORED, OUTLINE, Sheet
from visiontest.tasks.regions.measures import TrueRegions
from visiontest.tasks.regions.outputs import Hierarchy, LabelMaps

# Okabe and Ito's sky blue, on which black outlines show.
_MISSED = (86, 180, 233)


def region_pictures(case: Case, output: LabelMaps | Hierarchy | None, truth: TrueRegions) -> list[Picture]:
    """The level that covers best, and the annotator whom it covers worst. A failed call has no output."""
    image, condition = np.full(truth.valid.shape, 128, np.uint8) if case.image is None else case.image, case._condition
    if output is None or not truth.pixels:
        problem = "the call failed" if output is None else "no pixel counts"
        return [Sheet(image).picture(f"{condition}: {problem}", "wrong")]
    scores = truth.score(output.overlaps(truth))
    best = int(scores.covering.argmax())
    labels, regions = output.labels(best), counted(int(scores.regions[best]), "region")
    level = f" at its best {output.level_name}, {output.levels[best]:.3g}" if len(output.levels) > 1 else ""
    found = Sheet(image).fill(boundary_of(labels), OUTLINE).picture(f"{condition}: {regions}{level}")

    matches = truth.match_maps(labels)
    worst = int(np.nanmean(matches, axis=(1, 2)).argmin())
    whose = f"annotator {worst + 1} of {len(matches)}, the worst covered" if len(matches) > 1 else "truth"
    sheet = Sheet(image, tone="pale").fill(matches[worst] < 0.5, _MISSED).fill(~truth.valid, IGNORED)
    sheet.fill(boundary_of(truth.maps[worst]), HIT)
    return [found, sheet.picture(f"{whose}: regions in blue have no match of IoU 0.5")]
