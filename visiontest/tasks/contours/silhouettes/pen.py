"""Drawing a figure from parts, a little differently each time."""

import numpy as np

from visiontest.core.arrays import Floats, Mask

Curve = Floats

_CIRCLE = np.exp(2j * np.pi * np.arange(40) / 40).view(np.float64).reshape(-1, 2)


class Pen:
    """Collects filled parts on a page of about 100×100, y down. A path is text: `"x,y x,y ..."`."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._parts: list[tuple[Curve, bool]] = []

    def about(self, value: float, spread: float = 0.12) -> float:
        return value * self._rng.uniform(1 - spread, 1 + spread)

    def polygon(self, path: str, *, mirror: bool = False, smooth: bool = False, ink: bool = True) -> None:
        """With `mirror`, the path is the right half of a figure that is symmetric about x = 50."""
        corners = self._corners(path)
        if mirror:
            corners = np.concatenate([corners, (corners * (-1, 1) + (100, 0))[::-1]])
        self._parts.append((_rounded(corners, closed=True) if smooth else corners, ink))

    def ellipse(self, x: float, y: float, half_width: float, half_height: float, *, ink: bool = True) -> None:
        self._parts.append((_CIRCLE * (self.about(half_width, 0.07), self.about(half_height, 0.07)) + (x, y), ink))

    def stroke(self, path: str, width: float, end_width: float | None = None, *, swing: float = 0) -> None:
        """A smooth, tapering line with round ends, turned about its start by up to `swing` degrees."""
        spine = _rounded(self._corners(path), closed=False)
        spine = _turned(spine - spine[0], self._rng.uniform(-swing, swing)) + spine[0]
        lengths = np.cumsum(np.hypot(*np.diff(spine, axis=0, prepend=spine[:1]).T))
        radii = self.about(0.5) * np.interp(lengths, (0, lengths[-1]), (width, end_width or width))
        tangents = np.gradient(spine, axis=0)
        offsets = tangents[:, ::-1] * (1, -1) * (radii / np.hypot(*tangents.T))[:, None]
        self._parts.append((np.concatenate([spine + offsets, (spine - offsets)[::-1]]), True))
        self._parts += [(spine[end] + radii[end] * _CIRCLE, True) for end in (0, -1)]

    def render(self, size: int) -> Mask:
        """Stretch, bend and turn the whole figure, and fit it to the image."""
        uniform = self._rng.uniform
        stretch, bend, taper = uniform(0.86, 1.14, 2), uniform(-0.07, 0.07, 2), uniform(-0.12, 0.12, 2)
        angle, fill = uniform(-20, 20), uniform(0.8, 0.94)
        page = (np.concatenate([part for part, _ in self._parts]) - 50) / 50
        page = _turned((page * (1 + taper * page[:, ::-1]) + bend * page[:, ::-1] ** 2) * stretch, angle)
        inked = page[np.concatenate([np.full(len(part), ink) for part, ink in self._parts])]
        page = (page - (inked.min(axis=0) + inked.max(axis=0)) / 2) * (fill * size / np.ptp(inked, axis=0).max())
        placed = np.split(page + (size - 1) / 2, np.cumsum([len(part) for part, _ in self._parts])[:-1])
        mask = np.zeros((size, size), bool)
        for corners, (_, ink) in zip(placed, self._parts, strict=True):
            mask[_inside(corners, size)] = ink
        return mask

    def _corners(self, path: str) -> Curve:
        corners = np.array([pair.split(",") for pair in path.split()], float)
        return corners + self._rng.uniform(-0.7, 0.7, corners.shape)


def _turned(points: Curve, degrees: float) -> Curve:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points * cos + points[:, ::-1] * (-sin, sin)


def _rounded(path: Curve, *, closed: bool) -> Curve:
    """Chaikin's corner cutting, three times. An open path keeps its ends."""
    for _ in range(3):
        following = np.roll(path, -1, axis=0)
        cuts = np.stack([0.75 * path + 0.25 * following, 0.25 * path + 0.75 * following], axis=1).reshape(-1, 2)
        path = cuts if closed else np.concatenate([path[:1], cuts[:-2], path[-1:]])
    return path


def _inside(corners: Curve, size: int) -> Mask:
    """The pixels whose centers a polygon winds round. Pillow's filling differs from one release to the next."""
    (x0, y0), (x1, y1) = corners.T, np.roll(corners, -1, axis=0).T
    rows = np.arange(size)[:, None]
    row, side = np.nonzero((y0 <= rows) != (y1 <= rows))
    crossing = x0[side] + (row - y0[side]) * (x1 - x0)[side] / (y1 - y0)[side]
    winding = np.zeros((size, size + 1), np.int8)
    np.add.at(winding, (row, np.ceil(crossing).clip(0, size).astype(int)), np.where(y1 > y0, 1, -1)[side])
    return winding[:, :size].cumsum(axis=1, dtype=np.int8) != 0
