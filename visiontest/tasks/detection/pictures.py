"""One image's hits, misses and false alarms."""

from visiontest.core.arrays import Array
from visiontest.core.views import Picture
from visiontest.kinds.instances import Instances, Mark, marked
from visiontest.tasks.detection import match_kernels as verdicts
from visiontest.tasks.detection.classes import Classes
from visiontest.tasks.detection.reductions import COUNTED
from visiontest.tasks.detection.tables import Rules, match_image

# Okabe and Ito's green, sky blue and orange, made brighter for photographs.
_HIT, _MISS, _FALSE_ALARM = (0, 220, 140), (110, 190, 255), (255, 150, 0)
_TRUE = (255, 255, 255)


def verdict_picture(
    image: Array, found: Instances, truth: Instances, rules: Rules, classes: Classes, caption: str
) -> Picture:
    """Of the detections that reach the score threshold. In a crowded image, errors are the first to be named."""
    groups: dict[tuple[int, int, int], list[Mark]] = {_HIT: [], _MISS: [], _FALSE_ALARM: []}
    for row, index in zip(*match_image(found, truth, rules), strict=True):
        if (verdict := int(row[verdicts.VERDICT])) == verdicts.UNCOUNTED:
            continue
        source, text = (truth if verdict >= verdicts.MISSED else found), classes.name(row[verdicts.CLASS])
        if source is found:
            text += f" {row[verdicts.SCORE]:.2f}" + ("" if verdict == verdicts.HIT else f", {COUNTED[verdict - 1]}")
        color = _MISS if source is truth else _HIT if verdict == verdicts.HIT else _FALSE_ALARM
        mask = source["masks"][index] if rules.masks else None
        groups[color].append(Mark(source["boxes"][index], text, color, mask))
    # Beneath the others, so that they show where a hit is inexact.
    masks = truth["masks"] if rules.masks else [None] * len(truth["boxes"])
    marks = [Mark(box, "", _TRUE, mask) for box, mask in zip(truth["boxes"], masks, strict=True)]
    marks += [mark for group in groups.values() for mark in group]
    hits, misses, false_alarms = map(len, groups.values())
    legend = f"{hits} found (green), {misses} missed (blue), {false_alarms} false (orange)"
    return marked(image, marks, f"{caption}: {legend}, at a score of {rules.score_threshold:g} or more; truth in white")
