"""Which of the items that a gate suspects are shown as its evidence."""

from collections import Counter
from collections.abc import Sequence

from visiontest.base.run import current_run
from visiontest.core.cell import Cell
from visiontest.core.evidence import clean_twin, evidence_for
from visiontest.core.result import Result
from visiontest.core.views import Evidence, in_detail
from visiontest.core.where import where_key
from visiontest.core.wording import is_clean
from visiontest.gates.check import Check

# The metric, the cell, the item's id and a remark.
Suspect = tuple[str, Cell, str, str]
# The characters that one gate's large pictures may take. Its later items have only their small ones.
_ROOM_FOR_DETAIL = 3_000_000


def gather_evidence(
    result: Result, suspects: Sequence[Suspect], most: int = 6, *, checks: Sequence[Check] = ()
) -> list[Evidence]:
    """For a few suspects. `checks` say which cells failed, where some suspects come from cells that passed."""
    rows, pictures = [], current_run().recorder.wants_pictures
    room = 0 if checks and all(check.passed for check in checks) else _ROOM_FOR_DETAIL
    for metric, cell, item_id, remark in _most_telling_first(result, suspects, checks)[:most]:
        with in_detail(wanted=room > 0):
            rows.append(evidence_for(result, metric, item_id, cell.where, remark, pictures=pictures))
        room -= sum(len(picture.large) for picture in rows[-1].pictures)
    return rows


def _most_telling_first(result: Result, suspects: Sequence[Suspect], checks: Sequence[Check]) -> list[Suspect]:
    """Each item once for each algorithm: those that broke on clean input, then those that only a degradation broke."""
    passed = {(check.metric, where_key(check.where)) for check in checks if check.passed}
    rank = {name: position for position, name in enumerate(result.metrics)}
    cell_weights, as_bad_when_clean = {}, {}
    for metric, cell in dict.fromkeys(suspect[:2] for suspect in suspects):
        is_degraded, has_passed = not is_clean(result._study, cell.where), (metric, where_key(cell.where)) in passed
        cell_weights[metric, cell] = has_passed, is_degraded, rank.get(metric, len(rank))
        as_bad_when_clean[metric, cell] = _no_better_when_clean(result, metric, cell)

    def weight(suspect: Suspect) -> tuple[int, ...]:
        return *cell_weights[suspect[:2]], suspect[2] in as_bad_when_clean[suspect[:2]]

    chosen: dict[object, Suspect] = {}
    for suspect in sorted(suspects, key=weight):
        chosen.setdefault((suspect[1].where.get("algorithm"), suspect[2]), suspect)
    # One item of each class before a second of any, so that the pictures show different faults.
    seen, turns = Counter[object](), {}
    for suspect in chosen.values():
        label = result._study.items[suspect[2]].label
        seen[label] += 1
        turns[suspect] = *weight(suspect), seen[label]
    return sorted(turns, key=turns.__getitem__)


def _no_better_when_clean(result: Result, metric: str, cell: Cell) -> set[str]:
    if (twin := clean_twin(result, metric, cell)) is None:
        return set()
    clean = twin.per_item
    return {i for i, value in cell.per_item.items() if i in clean and cell.metric.sign * (clean[i] - value) <= 0}
