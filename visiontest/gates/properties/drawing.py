"""A counterexample as pictures."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.views import Picture
from visiontest.kinds import point_plot
from visiontest.kinds.sheet import Sheet


@dataclass(frozen=True)
class Panel:
    """An image, or points colored from blue to orange by their order, over the pale points `behind`."""

    data: Array
    caption: str
    _: KW_ONLY
    is_image: bool
    behind: Array | None = None
    numbered: bool = False
    wrong: bool = False


def draw_panels(panels: Sequence[Panel | Picture], *, joined: bool) -> list[Picture]:
    """All points share one scale, so that a change of size shows."""
    plots = [panel for panel in panels if isinstance(panel, Panel) and not panel.is_image]
    extent = max((np.ptp(point_plot.every_point(p.data, p.behind), axis=0).max() for p in plots), default=0) or 1

    def drawn(panel: Panel) -> Picture:
        image = panel.data
        if not panel.is_image:
            image = point_plot.plot(image, panel.behind, extent, joined=joined, numbered=panel.numbered)
        return Sheet(image).picture(panel.caption, "wrong" if panel.wrong else None)

    return [drawn(panel) if isinstance(panel, Panel) else panel for panel in panels]
