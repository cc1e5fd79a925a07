"""The text files that Berkeley's benchmark writes, for tools that read them."""

from collections.abc import Iterable

from visiontest.stats.rows import Rows
from visiontest.tasks.edges import reductions as edges


def berkeley_files(rows: Rows, thresholds: Rows) -> dict[str, str]:
    """Each file's text by its name. Images are numbered from 1, in the dataset's order."""
    curve = edges.pooled_curve(rows)
    summary = [
        *edges.best_shared_threshold(rows, thresholds),
        *edges.best_own_thresholds(rows),
        edges.precision_area(rows),
    ]
    images = [(number, *edges.best_shared_threshold(row[None], thresholds)) for number, row in enumerate(rows, 1)]
    return {
        "eval_bdry.txt": _text([summary]),
        "eval_bdry_thr.txt": _text(zip(thresholds, *curve, strict=True)),
        "eval_bdry_img.txt": _text(images),
    }


def _text(lines: Iterable[Iterable[float]]) -> str:
    return "".join(" ".join(f"{value:10g}" for value in line) + "\n" for line in lines)
