"""Confusion matrices, whose rows add up to 1."""

from collections import Counter
from collections.abc import Mapping, Sequence

from visiontest.core.views import Matrix

_MOST_OTHER_ANSWERS = 5


def confusion_matrix(
    title: str, counts: Mapping[str, Counter[str]], shown: Sequence[str], *, labels: tuple[str, str], caption: str
) -> Matrix:
    """Of the `shown` rows of `counts[true][answer]`. Answers without a column of their own share the last one."""
    shares = {name: Counter({key: n / counts[name].total() for key, n in counts[name].items()}) for name in shown}
    strangers = [answer for answer, _ in sum(shares.values(), Counter[str]()).most_common() if answer not in shown]
    columns, rest = [*shown, *strangers[:_MOST_OTHER_ANSWERS]], strangers[_MOST_OTHER_ANSWERS:]
    values = [[shares[name][answer] for answer in columns] for name in shown]
    if rest:
        columns.append(f"({len(rest)} more)")
        for row, name in zip(values, shown, strict=True):
            row.append(sum(shares[name][answer] for answer in rest))
    return Matrix(title, list(shown), columns, values, row_label=labels[0], column_label=labels[1], caption=caption)
