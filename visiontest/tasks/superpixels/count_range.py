"""The range of the parameter that decides how many segments an algorithm makes."""

from visiontest.core.algorithm import Range


class CountRange(Range):
    """A `Range` for the parameter that sets how many segments an algorithm makes, such as Felzenszwalb's `scale`.

    It is for an algorithm that takes no count. The superpixel protocols search it on each image until the count meets
    the request, and call `fn(image, name=value)` instead of `fn(image, n_segments)`. The search stops within 5% of the
    request, or takes the nearest of ten tries. The count may rise or fall along the range. An algorithm may have only
    one `CountRange`.

    Parameters
    ----------
    low, high : float
        The ends, in the parameter's unit. Both must be finite.
    log : bool
        Space values by equal ratios instead of equal steps. `low` must then be above zero.
    integer : bool
        Round values to whole numbers. Both ends must then be whole.

    Examples
    --------
    Sixteen squares on a 32×32 image have a side of 8:

    >>> def squares(image, side):
    ...     y, x = np.indices(image.shape) // side
    ...     return 100 * y + x
    >>> algorithm = vt.Algorithm(squares, parameters={"side": vt.CountRange(2, 32, log=True, integer=True)})
    >>> images = vt.datasets.from_arrays([np.zeros((32, 32), np.uint8)])
    >>> result = vt.evaluate.superpixel_quality(algorithm, images, n_segments=16, metrics="compactness")
    >>> result.score("segments"), result.details["count_search"][0]["side"]
    (16.0, 8)
    """
