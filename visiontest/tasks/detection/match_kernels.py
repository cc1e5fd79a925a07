"""Matching detections with true objects, for many images at once. Each image's objects lie end to end."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel
from visiontest.kinds.run_length_kernels import shared_pixels

# An image's table has a row for each true object, with the rank -1, and one for each detection. `HITS` and `IGNORED`
# have a bit for each size and each least IoU. A true object's `HITS` has a bit for each size in which it counts.
CLASS, SCORE, RANK, HITS, IGNORED, VERDICT = range(6)
COLUMNS = 6
# What became of a detection that reaches the score threshold, or of an object that none of those found, at IoU 0.5.
UNCOUNTED, HIT, WRONG_CLASS, POOR_BOX, DUPLICATE, BACKGROUND, MISSED, NEARLY_FOUND = range(8)
# The size that holds all objects, and then small, medium and large ones, in square pixels.
SIZES = np.array([[0, 1e10], [0, 32**2], [32**2, 96**2], [96**2, 1e10]])
LEAST_IOUS = np.linspace(0.5, 0.95, 10)
# A detection that overlaps an object of its class by less is taken to be of something else.
_POOR_IOU = 0.1


@kernel()
def overlaps(found: tuple[Array, ...], truth: tuple[Array, ...], crowd: Array, by_mask: bool) -> Array:
    """Each image's detections × objects, end to end. With a crowd it is the share of the detection that lies in it.

    Each side is where its images begin, boxes as (x, y, width, height), areas, run lengths and where those begin.
    """
    starts, boxes, areas, runs, run_starts = found
    true_starts, true_boxes, true_areas, true_runs, true_run_starts = truth
    total = 0
    for image in range(len(starts) - 1):
        total += (starts[image + 1] - starts[image]) * (true_starts[image + 1] - true_starts[image])
    ious, place = np.zeros(total), -1
    for image in range(len(starts) - 1):
        for one in range(starts[image], starts[image + 1]):
            left, top = boxes[one, 0], boxes[one, 1]
            right, bottom = left + boxes[one, 2], top + boxes[one, 3]
            for other in range(true_starts[image], true_starts[image + 1]):
                place += 1
                x, y = true_boxes[other, 0], true_boxes[other, 1]
                width = min(right, x + true_boxes[other, 2]) - max(left, x)
                height = min(bottom, y + true_boxes[other, 3]) - max(top, y)
                if width <= 0 or height <= 0:
                    continue
                shared = width * height
                if by_mask:
                    shared = shared_pixels(
                        runs[run_starts[one] : run_starts[one + 1]],
                        true_runs[true_run_starts[other] : true_run_starts[other + 1]],
                    )
                if shared > 0:
                    ious[place] = shared / (areas[one] if crowd[other] else areas[one] + true_areas[other] - shared)
    return ious


@kernel()
def match(
    found: tuple[Array, ...], truth: tuple[Array, ...], ious: Array, order: Array, threshold: float, is_voc: bool
) -> tuple[Array, Array, Array]:
    """All images' tables, where each begins, and the index of each row's detection or object.

    `order` lists the detections by image, then by class, then by falling score.
    """
    starts, labels, scores, areas = found
    true_starts, true_labels, true_areas, crowd, difficult = truth
    table = np.zeros((len(labels) + len(true_labels), COLUMNS))
    table_starts, sources = np.zeros(len(starts), np.int64), np.zeros(len(table), np.int64)
    counted, taken, candidates = np.zeros((3, len(true_labels)), np.int64)
    row = block = 0
    for image in range(len(starts) - 1):
        first, last, top = true_starts[image], true_starts[image + 1], row
        for other in range(first, last):
            if not (crowd[other] or difficult[other]):
                counted[other] = _sizes_of(true_areas[other])
            table[row, CLASS], table[row, RANK], table[row, HITS] = true_labels[other], -1, counted[other]
            table[row, VERDICT], sources[row] = MISSED if counted[other] & 1 else UNCOUNTED, other
            row += 1
        rank = 0
        for place in range(starts[image], starts[image + 1]):
            one = order[place]
            rank = rank + 1 if place > starts[image] and labels[order[place - 1]] == labels[one] else 0
            if rank >= 100 and not is_voc:
                continue
            at = block + (one - starts[image]) * (last - first) - first
            # The nearest object of its own class, and of any other.
            own, stranger, near = -1, -1, 0
            own_iou = strangers_iou = 0.0
            for other in range(first, last):
                if true_labels[other] == labels[one]:
                    if ious[at + other] >= LEAST_IOUS[0]:
                        candidates[near] = other
                        near += 1
                    if ious[at + other] > own_iou:
                        own, own_iou = other, ious[at + other]
                elif ious[at + other] > strangers_iou and not crowd[other]:
                    stranger, strangers_iou = other, ious[at + other]
            hits = ignored = 0
            partner, sizes = own, _sizes_of(areas[one])
            for size in range(1 if is_voc else len(SIZES)):
                for level in range(1 if is_voc else len(LEAST_IOUS)):
                    if own_iou < LEAST_IOUS[level]:
                        break
                    bit, best = 1 << (size * len(LEAST_IOUS) + level), -1
                    if is_voc:  # only the nearest object is tried, even if it is taken
                        best = own if not (taken[own] and counted[own]) else -1
                    else:  # the nearest that is free, and one that need not be found only if there is no other
                        merit = 0.0
                        for candidate in range(near):
                            other = candidates[candidate]
                            iou = ious[at + other]
                            if iou >= LEAST_IOUS[level] and (crowd[other] or not taken[other] & bit):
                                is_better = best < 0 or counted[other] >> size & 1 > counted[best] >> size & 1
                                if is_better or (iou >= merit and (counted[other] ^ counted[best]) >> size & 1 == 0):
                                    best, merit = other, iou
                    if best >= 0:
                        taken[best] |= bit
                        partner = best if bit == 1 else partner
                        hits |= bit * (counted[best] >> size & 1)
                        ignored |= bit * (1 - (counted[best] >> size & 1))
                if not sizes >> size & 1:
                    ignored |= ((1 << len(LEAST_IOUS)) - 1) << size * len(LEAST_IOUS) & ~hits
            verdict = UNCOUNTED
            if scores[one] >= threshold and not ignored & 1:
                if hits & 1:
                    verdict, table[top + partner - first, VERDICT] = HIT, UNCOUNTED
                elif own_iou >= 0.5:
                    verdict = DUPLICATE
                elif strangers_iou >= 0.5 or own_iou >= _POOR_IOU:
                    verdict, partner = (WRONG_CLASS, stranger) if strangers_iou >= 0.5 else (POOR_BOX, own)
                    if table[top + partner - first, VERDICT] == MISSED:
                        table[top + partner - first, VERDICT] = NEARLY_FOUND
                else:
                    verdict = BACKGROUND
            table[row, CLASS], table[row, SCORE], table[row, RANK] = labels[one], scores[one], rank
            table[row, HITS], table[row, IGNORED], table[row, VERDICT], sources[row] = hits, ignored, verdict, one
            row += 1
        block += (starts[image + 1] - starts[image]) * (last - first)
        table_starts[image + 1] = row
    return table[:row], table_starts, sources[:row]


@kernel(inline="always")
def _sizes_of(area: float) -> int:
    bits = 0
    for size in range(len(SIZES)):
        if SIZES[size, 0] <= area <= SIZES[size, 1]:
            bits |= 1 << size
    return bits
