"""What the report shows of a semantic segmentation's classes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from visiontest.core.confusion import confusion_matrix
from visiontest.core.views import Matrix, Table, View
from visiontest.tasks.segmentation.class_list import UNNAMED, ClassList
from visiontest.tasks.segmentation.counting import Confusion

# The pixels of each pair of a true class and a found one.
Pairs = Counter[tuple[int, int]]
CLEAN_PART = "clean"
_MOST_CLASSES_DRAWN = 25


def add_up(pairs: Pairs, confusions: Iterable[Confusion]) -> None:
    for confusion in confusions:
        for true, found, pixels in zip(*(part.tolist() for part in confusion), strict=True):
            pairs[true, found] += pixels


def by_name(pairs: Pairs, classes: ClassList) -> dict[str, Counter[str]]:
    """`[true][found]`, in the order of the classes' numbers."""
    named: dict[str, Counter[str]] = {}
    for (true, found), pixels in sorted(pairs.items()):
        named.setdefault(classes.name(true), Counter())[classes.name(found)] += pixels
    return named


def class_views(confusions: Mapping[str, Mapping[str, Pairs]], classes: ClassList) -> list[View]:
    """From each algorithm's counts on clean input and under each degradation."""
    views: list[View] = []
    for algorithm, parts in confusions.items():
        pooled = {
            CLEAN_PART: parts.get(CLEAN_PART),
            "degraded": sum((pairs for name, pairs in parts.items() if name != CLEAN_PART), Pairs()),
        }
        named = {kind: by_name(pairs, classes) for kind, pairs in pooled.items() if pairs}
        views += [_class_table(algorithm, named)] if named else []
        views += [_matrix(algorithm, kind, counts) for kind, counts in named.items()]
    return views


def _ious(counts: Mapping[str, Counter[str]]) -> dict[str, float]:
    """Of the classes in the truth or the output."""
    found = sum(counts.values(), Counter[str]())
    in_truth = {name: own[name] / (own.total() + found[name] - own[name]) for name, own in counts.items()}
    return {name: 0.0 for name in found if name != UNNAMED} | in_truth


def _class_table(algorithm: str, named: Mapping[str, Mapping[str, Counter[str]]]) -> Table:
    first, *_ = named.values()
    *_, (last_kind, last) = named.items()
    ious, pixels = [_ious(counts) for counts in named.values()], sum(own.total() for own in first.values())
    rows: list[list[Any]] = []
    for name in dict.fromkeys(name for scores in ious for name in scores):
        share = first.get(name, Counter()).total() / pixels
        mistakes = (answer for answer, _ in last.get(name, Counter()).most_common(2) if answer != name)
        rows.append([name, share, *(scores.get(name) for scores in ious), next(mistakes, "")])
    columns = ["class", "share of true pixels", *(f"IoU, {kind}" for kind in named), "most often taken for"]
    pooling = " Degraded images are pooled over all levels." if last_kind != CLEAN_PART else ""
    rows.sort(key=lambda row: (not row[1], row[-2] or 0))
    caption = f"The true classes, hardest first, and then any that only the output has.{pooling}"
    return Table(f"Classes: {algorithm}", columns, rows, caption=caption)


def _matrix(algorithm: str, kind: str, counts: Mapping[str, Counter[str]]) -> Matrix:
    ious = _ious(counts)
    hardest = sorted(counts, key=ious.__getitem__)[:_MOST_CLASSES_DRAWN]
    shown = [name for name in counts if name in hardest]
    cut = f", for the {len(shown)} hardest of {len(counts)} classes" if len(shown) < len(counts) else ""
    title, caption = f"Confusion, {kind}: {algorithm}", f"Shares of each true class's pixels{cut}."
    return confusion_matrix(title, counts, shown, labels=("true class", "output"), caption=caption)
