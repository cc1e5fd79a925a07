"""Moving an image about its center without cutting it off."""

import numpy as np

from visiontest.core.arrays import Array, Shape
from visiontest.core.transform import Transform
from visiontest.kinds import image as images, label_map


class Canvas:
    """A frame of `shape`, with an image in its middle, on the `area`. Transforms are given about the origin."""

    def __init__(self, image_shape: Shape, shape: Shape, fill: float = 0) -> None:
        self.shape, self.image_shape, self._fill = shape, image_shape[:2], fill
        top, left = ((outer - inner) // 2 for outer, inner in zip(shape, self.image_shape, strict=True))
        self.area = slice(top, top + image_shape[0]), slice(left, left + image_shape[1])
        self.placing = Transform.translation(left, top)

    def padded(self, image: Array) -> Array:
        canvas = np.full(self.shape + image.shape[2:], self._fill, image.dtype)
        canvas[self.area] = image
        return canvas

    def moved(self, image: Array, transform: Transform) -> Array:
        return images.move(self.padded(image), transform.centered(self.shape), self.shape, self.shape, fill=self._fill)

    def brought_back(self, labels: Array, transform: Transform) -> Array:
        """A map of the moved canvas, on the image's own pixels."""
        back = self.placing.inverse() @ transform.centered(self.shape).inverse()
        return label_map.move(labels, back, self.shape, self.image_shape)


def reach(shape: Shape, transform: Transform) -> Array:
    """The width and height of the smallest centered frame that holds the transformed image."""
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * [shape[1] / 2, shape[0] / 2]
    return 2 * np.abs(transform(corners)).max(axis=0)
