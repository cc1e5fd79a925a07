"""The range of the parameter that decides how many segments an algorithm makes."""

from visiontest.core.algorithm import Range


class CountRange(Range):
    """A `Range` for an algorithm that takes no count, such as Felzenszwalb's `scale`.

    The superpixel protocols search it on each image until the count meets the request, and call
    `fn(image, name=value)` instead of `fn(image, n_segments)`. The count may rise or fall along the range.
    """
