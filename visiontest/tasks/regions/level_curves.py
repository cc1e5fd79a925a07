"""Each measure at each level of the clean images' outputs: as data, as charts, and as a table of the best levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.views import Plot, Series, Table, View
from visiontest.core.where import in_words
from visiontest.core.wording import capitalized, spoken
from visiontest.stats.rows import Rows
from visiontest.tasks.regions.measures import Scores
from visiontest.tasks.regions.reductions import MEASURES

_TITLES = {"covering": "covering", "pri": "probabilistic Rand index", "vi": "variation of information (bits)"}
_MOST_CONDITIONS = 4


def level_curves(tables: Rows, scores: Sequence[Scores], name: str, levels: Rows) -> dict[str, Any]:
    """From one cell's tables, and the scores of its calls that did not fail. `name` is what the levels are called."""
    curves = {key: measure.by_level(tables) for key, measure in MEASURES.items()}
    count = min(len(curves["covering"]), len(levels))
    return {
        "level_name": name,
        "levels": levels[:count].tolist(),
        "regions": np.mean([own.regions[:count] for own in scores], axis=0).tolist(),
        **{key: curve.tolist() for key, curve in curves.items()},
        "best": {key: levels[MEASURES[key].best_level(curve)].item() for key, curve in curves.items()},
    }


def level_views(entries: Sequence[dict[str, Any]]) -> list[View]:
    """Each entry has an `algorithm`, the items' `conditions`, and its `level_curves`."""
    if all(len(entry["levels"]) == 1 for entry in entries):
        return []
    by_condition: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        by_condition.setdefault(in_words(entry["conditions"]), []).append(entry)
    charted = list(by_condition.items())[:_MOST_CONDITIONS]
    return [*(_plot(key, own, condition) for condition, own in charted for key in MEASURES), _best_levels(entries)]


def _plot(key: str, entries: Sequence[dict[str, Any]], condition: str) -> Plot:
    series = []
    for entry in entries:
        name, regions, scores = entry["algorithm"], entry["regions"], entry[key]
        labels = [f"{entry['level_name']} {level:.3g}" for level in entry["levels"]]
        best = entry["levels"].index(entry["best"][key])
        if len(labels) > 1:
            order = np.argsort(regions, kind="stable").tolist()
            x, y, texts = ([values[at] for at in order] for values in (regions, scores, labels))
            series.append(Series(name, x, y, labels=texts))
        series.append(Series(name, [regions[best]], [scores[best]], mark="points", labels=[f"ODS, {labels[best]}"]))
    title = f"{capitalized(spoken(key))} at each level"
    return Plot(
        f"{title} ({condition})" if condition else title,
        series,
        x_label="mean number of regions",
        y_label=_TITLES[key],
        log_x=True,
        caption=f"On clean images; {'lower' if MEASURES[key].sign < 0 else 'higher'} is better. Dots mark ODS.",
    )


def _best_levels(entries: Sequence[dict[str, Any]]) -> Table:
    axes = list(dict.fromkeys(axis for entry in entries for axis in entry["conditions"]))
    rows = [
        [
            entry["algorithm"],
            *map(entry["conditions"].get, axes),
            counted(len(entry["levels"]), entry["level_name"]),
            *entry["best"].values(),
        ]
        for entry in entries
    ]
    caption = "Where each measure reaches its ODS on clean images."
    return Table("Best levels", ["algorithm", *axes, "among", *map(spoken, MEASURES)], rows, caption=caption)
