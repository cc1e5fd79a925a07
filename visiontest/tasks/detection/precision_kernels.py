"""Average precision from detections that are sorted by group, and within a group by falling score.

`hits` and `ignored` have a bit for each curve: one size of object at one least IoU. `objects` is groups × curves.
"""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel

# A longer curve is thinned to this many points where only its changes are wanted.
_MOST_POINTS = 64


@kernel()
def average_precisions(starts: Array, hits: Array, ignored: Array, objects: Array, recalls: Array) -> Array:
    """Groups × curves: the mean of the best precision at or beyond each of `recalls`, or without them the area."""
    averages, precisions = np.zeros(objects.shape), np.zeros(len(hits) + 1)
    for group in range(len(objects)):
        last = starts[group + 1]
        while last > starts[group] and not hits[last - 1]:
            last -= 1
        for curve in range(objects.shape[1]):
            if not objects[group, curve]:
                continue
            found = tried = 0
            for index in range(starts[group], last):
                tried += 1 - (ignored[index] >> curve & 1)
                if hits[index] >> curve & 1:
                    precisions[found] = (found + 1) / tried
                    found += 1
            for point in range(found - 2, -1, -1):
                precisions[point] = max(precisions[point], precisions[point + 1])
            total, level = 0.0, 0
            for point in range(found):
                if not len(recalls):
                    total += precisions[point]
                recall = (point + 1) / objects[group, curve]
                while level < len(recalls) and recalls[level] <= recall:
                    total += precisions[point]
                    level += 1
            averages[group, curve] = total / (len(recalls) or objects[group, curve])
    return averages


@kernel()
def area_changes(whole: tuple[Array, ...], parts: tuple[Array, ...]) -> Array:
    """Parts × curves: how the area under a class's curve changes when one image's part of it is left out.

    `whole` is as for `average_precisions`, with a group for each class. `parts` are where each class's parts begin,
    where each part's detections begin, their rising positions in the whole, and its objects.
    """
    starts, hits, ignored, objects = whole
    first_parts, part_starts, positions, part_objects = parts
    changes = np.zeros(part_objects.shape)
    places, found, tried = np.zeros((3, _MOST_POINTS + 2), np.int64)
    for group in range(len(objects)):
        for curve in range(objects.shape[1]):
            total = 0
            for index in range(starts[group], starts[group + 1]):
                total += hits[index] >> curve & 1
            if not total:
                continue
            # Point 0 is the curve's start, before any detection.
            stride, points, so_far, counted = (total - 1) // _MOST_POINTS + 1, 0, 0, 0
            places[0] = -1
            for index in range(starts[group], starts[group + 1]):
                counted += 1 - (ignored[index] >> curve & 1)
                if hits[index] >> curve & 1:
                    so_far += 1
                    if so_far % stride == 0 or so_far == total:
                        points += 1
                        places[points], found[points], tried[points] = index, so_far, counted
            area = best = 0.0
            for point in range(points, 0, -1):
                best = max(best, found[point] / tried[point])
                area += best * (found[point] - found[point - 1])
            for part in range(first_parts[group], first_parts[group + 1]):
                left = objects[group, curve] - part_objects[part, curve]
                # The part's detections up to the point in hand, and how many of them are hits and are counted.
                end, own_hits, own_tries = part_starts[part], 0, 0
                while end < part_starts[part + 1] and positions[end] <= places[points]:
                    own_hits += hits[positions[end]] >> curve & 1
                    own_tries += 1 - (ignored[positions[end]] >> curve & 1)
                    end += 1
                if not left:
                    continue
                without = area
                if own_tries:
                    without = best = 0.0
                    for point in range(points, 0, -1):
                        remaining = found[point] - own_hits
                        best = max(best, remaining / max(tried[point] - own_tries, 1))
                        while end > part_starts[part] and positions[end - 1] > places[point - 1]:
                            end -= 1
                            own_hits -= hits[positions[end]] >> curve & 1
                            own_tries -= 1 - (ignored[positions[end]] >> curve & 1)
                        without += best * (remaining - found[point - 1] + own_hits)
                changes[part, curve] = without / left - area / objects[group, curve]
    return changes
