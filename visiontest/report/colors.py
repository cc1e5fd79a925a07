"""One color for each algorithm throughout a report."""

from collections.abc import Iterable, Mapping, Sequence

# Okabe and Ito's set without its yellow, then some of Tol's; all stay apart for color-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#661100", "#777777"),
)
FAILED = "#B3261E"


def assign_colors(groups: Iterable[Sequence[str]]) -> dict[str, str]:
    """Names that appear together differ in color for as long as the palette lasts."""
    together = list(groups)
    colors: dict[str, str] = {}
    for name in dict.fromkeys(name for group in together for name in group):
        taken = [colors.get(other) for group in together if name in group for other in group]
        colors[name] = min(
            PALETTE, key=lambda color: (color in taken, list(colors.values()).count(color) if len(colors) < 6 else 0)
        )
    return colors


def series_colors(names: Sequence[str], algorithms: Mapping[str, str]) -> list[str]:
    """Algorithms keep their colors, and other series get those that are left."""
    free = [color for color in PALETTE if color not in {algorithms.get(name) for name in names}] or list(PALETTE)
    others = [name for name in names if name not in algorithms]
    return [algorithms.get(name) or free[others.index(name) % len(free)] for name in names]
